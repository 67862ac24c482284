//! Runs a program: one lane, or a whole wave in lock step.

mod effects;
mod element;
mod environment;
mod execution;
mod fast_math;
mod memory;

use std::fmt;

pub use effects::{Access, Effect, EffectKind};
pub(crate) use element::Context;
pub use element::Element;
pub use environment::{Environment, Inputs};
pub use execution::{Execution, Wave};
pub use fast_math::FAST_MATH;
use gisel_mir::{Block, Flags, Inst, Opcode, Reg, Symbol, Type};
pub use memory::Memory;

use crate::program::{Instruction, Slot};
use crate::semantics::Body;
use crate::{Approximation, Bits, FloatMode, Program, Unit, Value};

/// The most lanes that a wave can have.
pub const WAVE_LANES: usize = 64;

/// How to run a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// What happens where MIR leaves a choice.
    pub nondeterminism: Nondeterminism,
    /// The active lanes of a wave. With `None` there is one lane.
    pub mask: Option<u64>,
    /// How many instructions a run may execute, beyond as many as the function has.
    pub step_limit: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { nondeterminism: Nondeterminism::Tracked, mask: None, step_limit: 1_000_000 }
    }
}

/// What happens where MIR leaves a choice: at undefined bits, and in a float's tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Nondeterminism {
    /// The bits are unknown. The outcome tells what the function promises.
    Tracked,
    /// The environment's garbage and the nominal floats are taken, so that only poison is unknown.
    /// The outcome is one that the function may have.
    Resolved,
}

/// Why a run ended before the function did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The instruction has undefined behaviour, for this reason.
    Undefined(Inst, &'static str),
    /// The function trapped.
    Trap,
    /// The run took more steps than the limit.
    StepLimit(u64),
    /// The interpreter does not model this.
    Unsupported(String),
    /// The subtarget lacks this.
    Unavailable(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Undefined(_, reason) => write!(f, "undefined behaviour: {reason}"),
            Stop::Trap => f.write_str("a trap"),
            Stop::StepLimit(limit) => write!(f, "no end within the limit of {limit} steps"),
            Stop::Unsupported(what) => write!(f, "no model of {what}"),
            Stop::Unavailable(what) => write!(f, "{what}, which the subtarget lacks"),
        }
    }
}

/// What a run did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it ended early, if it did.
    pub stop: Option<Stop>,
    /// The writes to physical registers and the implicit uses, in order.
    pub outputs: Vec<Output>,
    /// The last value of each unit that was written, by lane.
    pub written: Vec<(Unit, usize, Value)>,
    /// The stores.
    pub memory: Memory,
    /// The other things that the run did, in order.
    pub effects: Vec<Effect>,
    /// The instruction that ended the function, if one did.
    pub exit: Option<Opcode>,
    /// Whether that [halted](Execution::halt) the program.
    pub has_halted: bool,
    /// The floating-point mode at the end.
    pub mode: FloatMode,
    /// In a run on terms, the condition under which it has undefined behaviour.
    pub undefined: Bits,
    /// Whether an approximate float was computed with, which makes the results unknown.
    pub uses_approximation: bool,
    /// How many instructions were executed, counting each lane.
    pub work: u64,
}

/// A value that leaves the function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Where it goes.
    pub place: Place,
    /// The lane whose value it is.
    pub lane: usize,
    /// The type of the register that it comes from.
    pub ty: Type,
    /// The value.
    pub value: Value,
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// A physical register.
    Register(Symbol),
    /// An instruction's implicit use, counted from 0.
    Use(Opcode, usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Register(name) => write!(f, "${name}"),
            Place::Use(opcode, index) => write!(f, "{opcode} use {index}"),
        }
    }
}

/// Where control goes after the current instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Jump(Block),
    Return,
}

/// Sees each value as a register gets it, and may change it.
pub type Tap<'a> = &'a dyn Fn(Reg, &mut Value);

struct Machine<'a> {
    program: &'a Program<'a>,
    environment: &'a dyn Environment,
    settings: Settings,
    tap: Option<Tap<'a>>,
    lanes: usize,
    /// By slot, then by lane. One that is not set yet has no bits.
    slots: Vec<Value>,
    /// By unit, then by lane; `None` until it is written.
    units: Vec<Option<Value>>,
    mode: FloatMode,
    flow: Flow,
    undefs_taken: usize,
    /// How many unknown effects there have been.
    opaque_effects: u64,
    approximation: Approximation,
    exploited_flags: Flags,
    outcome: Outcome,
}

impl Program<'_> {
    /// Runs the function from its entry.
    pub fn run(&self, environment: &dyn Environment, settings: Settings) -> Outcome {
        self.run_with_tap(environment, settings, None)
    }

    /// The same, with each result passing through `tap`.
    pub fn run_with_tap(
        &self,
        environment: &dyn Environment,
        settings: Settings,
        tap: Option<Tap>,
    ) -> Outcome {
        let lanes = if settings.mask.is_some() { self.wave_lanes() } else { 1 };
        let mut machine = Machine {
            program: self,
            environment,
            settings,
            tap,
            lanes,
            slots: match lanes {
                1 => self.slots.clone(),
                _ => self.slots.iter().flat_map(|value| std::iter::repeat_n(value.clone(), lanes)).collect(),
            },
            units: vec![None; self.units.len() * lanes],
            mode: self.mode,
            flow: Flow::Next,
            undefs_taken: 0,
            opaque_effects: 0,
            approximation: environment.approximation(),
            exploited_flags: environment.exploited_flags() & FAST_MATH,
            outcome: Outcome {
                stop: None,
                outputs: Vec::new(),
                written: Vec::new(),
                memory: Memory::default(),
                effects: Vec::new(),
                exit: None,
                has_halted: false,
                mode: self.mode,
                undefined: false.into(),
                uses_approximation: false,
                work: 0,
            },
        };
        let stop = machine.run().err();
        let units = machine.units.into_iter().enumerate();
        let written =
            units.filter_map(|(at, value)| Some((self.units[at / lanes], at % lanes, value?))).collect();
        Outcome { stop, written, mode: machine.mode, ..machine.outcome }
    }
}

fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl<'a> Machine<'a> {
    fn run(&mut self) -> Result<(), Stop> {
        let program = self.program;
        let limit =
            self.settings.step_limit.saturating_add((program.code.len() + program.blocks.len()) as u64);
        let (mut steps, mut previous, mut next) = (0, None, program.function.blocks().first().copied());
        while let Some(block) = next {
            let code = &program.blocks[&block];
            steps += 1 + (code.phis.len() + code.body.len()) as u64;
            if steps > limit {
                return Err(Stop::StepLimit(self.settings.step_limit));
            }
            self.enter(&program.code[code.phis.clone()], previous);
            next = code.fallthrough;
            for instruction in &program.code[code.body.clone()] {
                match self.execute(instruction)? {
                    Flow::Next => {}
                    // Tests list several returns in a row, to keep several values alive.
                    Flow::Return => next = None,
                    Flow::Jump(target) => {
                        next = Some(target);
                        break;
                    }
                }
            }
            previous = Some(block);
        }
        Ok(())
    }

    /// All PHIs read before any writes.
    fn enter(&mut self, phis: &[Instruction], from: Option<Block>) {
        let mut moves = Vec::new();
        for phi in phis {
            let mut blocks =
                self.program.function.sources(phi.inst).iter().filter_map(|operand| operand.as_block());
            let source = blocks.position(|block| Some(block) == from).and_then(|index| phi.args.get(index));
            for (lane, result) in (0..self.lanes).flat_map(|lane| Some(lane).zip(phi.results.first())) {
                let value = source.map(|&source| self.slots[self.at(source, lane)].clone());
                moves.push((self.at(*result, lane), value.unwrap_or_default()));
            }
        }
        for (at, value) in moves {
            self.slots[at] = value;
        }
    }

    fn execute(&mut self, instruction: &'a Instruction) -> Result<Flow, Stop> {
        let operation = instruction.operation.as_ref().map_err(Stop::clone)?;
        let mask = self.settings.mask.filter(|_| !instruction.whole_wave).unwrap_or(u64::MAX);
        let mask = mask & u64::MAX >> (WAVE_LANES - self.lanes);
        self.outcome.work += u64::from(mask.count_ones());
        let mut flow = None;
        if let Body::Wave(f) = &operation.body {
            (0..self.lanes).for_each(|lane| self.fetch(instruction, lane));
            f(&mut Wave { machine: self, instruction, mask })?;
        }
        for lane in lanes_of(mask) {
            self.fetch(instruction, lane);
            let mut step = Execution { machine: self, instruction, lane };
            match &operation.body {
                Body::Elements(..) => step.run_elements(operation)?,
                Body::Lane(f) => f(&mut step)?,
                Body::Wave(_) => {}
            }
            if instruction.flags.intersects(fast_math::ABOUT_VALUES) {
                step.heed_value_flags()?;
            }
            if let Some(tap) = self.tap {
                for (reg, &slot) in self.program.function.defs(instruction.inst).zip(&instruction.results) {
                    let at = self.at(slot, lane);
                    tap(reg, &mut self.slots[at]);
                }
            }
            let chosen = std::mem::replace(&mut self.flow, Flow::Next);
            if *flow.get_or_insert(chosen) != chosen {
                return Err(Stop::Unsupported("a branch on which the lanes of a wave disagree".to_owned()));
            }
            self.publish(instruction, lane);
        }
        Ok(flow.unwrap_or(Flow::Next))
    }

    /// Brings physical registers into their slots, and makes a register that is not set undefined.
    #[inline]
    fn fetch(&mut self, instruction: &Instruction, lane: usize) {
        for &slot in instruction.args.iter().chain(&instruction.observed) {
            let at = self.at(slot, lane);
            if let Some(reg) = slot.physical {
                let read = |&unit: &usize| {
                    let (description, lane) = (self.program.units[unit], self.unit_lane(unit, lane));
                    let written = self.units[unit * self.lanes + lane].clone();
                    written.unwrap_or_else(|| self.environment.register(description, lane).into())
                };
                self.slots[at] =
                    Value::join(&self.program.physical[&reg].iter().map(read).collect::<Vec<_>>());
            } else if self.slots[at].width() == 0 {
                self.slots[at] = self.undefined(if slot.ty.is_valid() { slot.ty.bits() } else { 32 });
            }
        }
    }

    /// Records the outputs of an instruction that has run.
    #[inline]
    fn publish(&mut self, instruction: &Instruction, lane: usize) {
        for (index, &slot) in instruction.observed.iter().enumerate() {
            let (place, value) =
                (Place::Use(instruction.opcode, index), self.slots[self.at(slot, lane)].clone());
            self.outcome.outputs.push(Output { place, lane, ty: slot.ty, value });
        }
        for &slot in &instruction.results {
            let Some(reg) = slot.physical else { continue };
            let value = self.slots[self.at(slot, lane)].clone();
            let value = self.resize(&value, slot.ty.bits());
            let mut offset = 0;
            for &unit in &self.program.physical[&reg] {
                let (width, at) =
                    (self.program.units[unit].width, unit * self.lanes + self.unit_lane(unit, lane));
                self.units[at] = Some(value.extract(offset, width));
                offset += width;
            }
            let ty = instruction
                .args
                .first()
                .map(|arg| arg.ty)
                .filter(|ty| ty.bits() == offset)
                .unwrap_or(slot.ty);
            let place = self.program.function.reg_name(reg).map(Place::Register);
            self.outcome.outputs.extend(place.map(|place| Output { place, lane, ty, value }));
        }
    }

    fn undefined(&mut self, width: u32) -> Value {
        let undef_bits = self.environment.undef_bits(self.undefs_taken, width);
        self.undefs_taken += 1;
        match self.settings.nondeterminism {
            Nondeterminism::Tracked => Value::new(undef_bits, Bits::ones(width), false),
            Nondeterminism::Resolved => undef_bits.into(),
        }
    }

    fn resize(&mut self, value: &Value, width: u32) -> Value {
        if width > value.width() {
            value.concat(&self.undefined(width - value.width()))
        } else {
            value.zext(width)
        }
    }

    #[inline]
    fn at(&self, slot: Slot, lane: usize) -> usize {
        slot.index as usize * self.lanes + lane
    }

    fn unit_lane(&self, unit: usize, lane: usize) -> usize {
        if self.program.units[unit].uniform { 0 } else { lane }
    }
}
