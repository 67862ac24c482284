//! Runs a program: one lane, or a whole wave in lock step.

use gisel_mir::{Block, Reg};

use crate::element::Elementwise;
use crate::machine::{Definitions, Flow, Instruction, Machine};
use crate::operation::Body;
use crate::program::{Prepared, Program};
use crate::{
    AddressSpace, Bits, Environment, Execution, Operation, Outcome, Output, Place, Settings, Stop, Unit,
    Unsupported, Value, WAVE_LANES, Wave,
};

/// Sees each value as a register gets it, and may change it.
type Tap<'a> = &'a dyn Fn(Reg, &mut Value);

struct Run<'a> {
    program: &'a Program<'a>,
    machine: Machine<'a>,
    tap: Option<Tap<'a>>,
    /// The physical registers, by unit and then by lane; `None` until one is written.
    units: Vec<Option<Value>>,
}

impl Program<'_> {
    /// Runs the function from its entry.
    pub fn run(&self, environment: &dyn Environment, settings: Settings) -> Outcome {
        self.run_with_tap(environment, settings, None)
    }

    /// The same, but `tap` sees each value as a register gets it, and may change it.
    #[doc(hidden)]
    pub fn run_with_tap(&self, inputs: &dyn Environment, settings: Settings, tap: Option<Tap>) -> Outcome {
        let lanes = if settings.mask.is_some() { self.wave_lanes() } else { 1 };
        let machine = Machine {
            function: self.function,
            definitions: self,
            environment: inputs,
            settings,
            lanes,
            packs_lanes: self.packs_lanes,
            slots: match lanes {
                1 => self.slots.clone(),
                _ => self.slots.iter().flat_map(|value| std::iter::repeat_n(value.clone(), lanes)).collect(),
            },
            flow: Flow::Next,
            undefs_taken: 0,
            opaque_effects: 0,
            outcome: Outcome { mode: self.mode, undefined: false.into(), ..Outcome::default() },
        };
        let mut run = Run { program: self, machine, tap, units: vec![None; self.units.len() * lanes] };
        let stop = run.run().err();
        let units = run.units.into_iter().enumerate();
        let written =
            units.filter_map(|(at, value)| Some((self.units[at / lanes], at % lanes, value?))).collect();
        Outcome { stop, written, ..run.machine.outcome }
    }
}

impl Definitions for Program<'_> {
    fn register(&self, name: &str) -> Option<Vec<Unit>> {
        self.semantics.register(name)
    }

    fn alias(&self, space: u32, address: &Bits) -> Option<(u32, Bits)> {
        self.semantics.alias(self.function, space, address)
    }

    fn address_space(&self, space: u32) -> AddressSpace {
        self.semantics.address_space(space).unwrap_or_default()
    }

    fn elementwise(&self, opcode: gisel_mir::Opcode) -> Option<Elementwise> {
        if let Body::Elements(operation) = Operation::generic(opcode)?.body { Some(operation) } else { None }
    }
}

fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl<'a> Run<'a> {
    fn run(&mut self) -> Result<(), Stop> {
        let (program, step_limit) = (self.program, self.machine.settings.step_limit);
        let limit = step_limit.saturating_add((program.code.len() + program.blocks.len()) as u64);
        let (mut steps, mut previous, mut next) = (0, None, program.function.blocks().first().copied());
        while let Some(block) = next {
            let code = &program.blocks[&block];
            steps += 1 + (code.phis.len() + code.body.len()) as u64;
            if steps > limit {
                return Err(Stop::StepLimit(step_limit));
            }
            self.enter(&program.code[code.phis.clone()], previous);
            next = code.fallthrough;
            for prepared in &program.code[code.body.clone()] {
                match self.execute(prepared)? {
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

    /// Executes the PHIs of a block. All of them read before any writes.
    fn enter(&mut self, phis: &[Prepared], from: Option<Block>) {
        let (machine, mut moves) = (&mut self.machine, Vec::new());
        for Prepared { instruction: phi, .. } in phis {
            let mut blocks = machine.function.sources(phi.inst).iter().filter_map(|it| it.as_block());
            let source = blocks.position(|block| Some(block) == from).and_then(|index| phi.args.get(index));
            for (lane, &result) in (0..machine.lanes).flat_map(|lane| Some(lane).zip(phi.results.first())) {
                let value = source.map(|&source| machine.slot(source, lane).clone());
                moves.push((result, lane, value.unwrap_or_default()));
            }
        }
        for (result, lane, value) in moves {
            *machine.slot_mut(result, lane) = value;
        }
    }

    fn execute(&mut self, prepared: &'a Prepared) -> Result<Flow, Stop> {
        let (instruction, lanes) = (&prepared.instruction, self.machine.lanes);
        let body = &prepared.operation.as_ref().map_err(|&stop| stop)?.body;
        let mask = self.machine.settings.mask.filter(|_| !prepared.is_whole_wave).unwrap_or(u64::MAX);
        let mask = mask & u64::MAX >> (WAVE_LANES - lanes);
        self.machine.outcome.work += u64::from(mask.count_ones());
        let mut flow = None;
        if let Body::Wave(f) = body {
            (0..lanes).for_each(|lane| self.fetch(instruction, lane));
            f(&mut Wave { machine: &mut self.machine, instruction, mask })?;
        }
        for lane in lanes_of(mask) {
            self.fetch(instruction, lane);
            let mut step = Execution { machine: &mut self.machine, instruction, lane };
            match body {
                Body::Elements(operation) => step.run_elements(operation)?,
                Body::Lane(f) => f(&mut step)?,
                Body::Wave(_) => {}
            }
            step.apply_value_flags()?;
            step.spread_poison();
            if let Some(tap) = self.tap {
                for (reg, &slot) in self.program.function.defs(instruction.inst).zip(&instruction.results) {
                    tap(reg, self.machine.slot_mut(slot, lane));
                }
            }
            let chosen = std::mem::replace(&mut self.machine.flow, Flow::Next);
            if *flow.get_or_insert(chosen) != chosen {
                return Err(Stop::Unsupported(Unsupported::DivergentBranch));
            }
            self.publish(instruction, lane);
        }
        Ok(flow.unwrap_or(Flow::Next))
    }

    /// Brings physical registers into their slots, and makes a register that is not set undefined.
    #[inline]
    fn fetch(&mut self, instruction: &Instruction, lane: usize) {
        for &slot in instruction.args.iter().chain(&instruction.observed) {
            if let Some(reg) = slot.physical {
                let read = |&index: &usize| {
                    let (unit, written) = (self.program.units[index], &self.units[self.unit_at(index, lane)]);
                    let on_entry = || self.machine.environment.register(unit, unit.lane_for(lane)).into();
                    written.clone().unwrap_or_else(on_entry)
                };
                *self.machine.slot_mut(slot, lane) = self.program.physical[&reg].iter().map(read).collect();
            } else if self.machine.slot(slot, lane).width() == 0 {
                let width = if slot.ty.is_valid() { slot.ty.bits() } else { 32 };
                *self.machine.slot_mut(slot, lane) = self.machine.undefined(width);
            }
        }
    }

    /// Records the outputs of an instruction that has run.
    #[inline]
    fn publish(&mut self, instruction: &Instruction, lane: usize) {
        for (index, &slot) in instruction.observed.iter().enumerate() {
            let (place, value) =
                (Place::Use(instruction.opcode, index), self.machine.slot(slot, lane).clone());
            self.machine.outcome.outputs.push(Output { place, lane, ty: slot.ty, value });
        }
        for &slot in &instruction.results {
            let Some(reg) = slot.physical else { continue };
            let value = self.machine.slot(slot, lane).clone();
            let (value, mut offset) = (self.machine.resize(&value, slot.ty.bits()), 0);
            for &index in &self.program.physical[&reg] {
                let (width, at) = (self.program.units[index].width, self.unit_at(index, lane));
                self.units[at] = Some(value.extract(offset, width));
                offset += width;
            }
            let ty = instruction.args.first().filter(|arg| arg.ty.bits() == offset).unwrap_or(&slot).ty;
            let place = self.program.function.reg_name(reg).map(Place::Register);
            self.machine.outcome.outputs.extend(place.map(|place| Output { place, lane, ty, value }));
        }
    }

    fn unit_at(&self, index: usize, lane: usize) -> usize {
        index * self.machine.lanes + self.program.units[index].lane_for(lane)
    }
}
