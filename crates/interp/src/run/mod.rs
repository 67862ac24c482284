//! Runs a program: one lane, or a whole wave in lock step.

mod paths;
mod uses;

use gisel_mir::{Block, Properties};
use paths::{Edge, Paths};
use uses::Derivations;

use crate::element::Elementwise;
use crate::machine::{Definitions, Flow, Instruction, Machine};
use crate::operation::Body;
use crate::program::{Prepared, Program};
use crate::{
    AddressSpace, Bits, Environment, Execution, FloatMode, Hooks, Operation, Outcome, Output, Place,
    Settings, Stop, Unit, Value, WAVE_LANES, Wave,
};

/// After so many blocks, a run starts to look out for a state that it has been in before.
const FIRST_SNAPSHOT: u64 = 64;

struct Run<'a> {
    program: &'a Program<'a>,
    machine: Machine<'a>,
    derivations: Derivations<'a>,
    /// The physical registers, by unit and then by lane; `None` until one is written.
    units: Vec<Option<Value>>,
    paths: Paths,
}

/// Where control goes after an instruction, and in which lanes. The others go on to the next.
type Turn = (Flow, u64);

/// All that the rest of a run depends on, at the start of a block.
struct Snapshot {
    block: Block,
    /// The numbers of stores, effects and undefined values so far.
    counts: [usize; 3],
    mode: FloatMode,
    slots: Vec<Value>,
    units: Vec<Option<Value>>,
    paths: Paths,
}

impl Program<'_> {
    /// Runs the function from its entry.
    pub fn run(&self, environment: &dyn Environment, settings: Settings) -> Outcome {
        self.run_with_hooks(environment, settings, Hooks::default())
    }

    /// The same, while `hooks` watch and steer.
    #[doc(hidden)]
    pub fn run_with_hooks(&self, inputs: &dyn Environment, settings: Settings, hooks: Hooks) -> Outcome {
        let lanes = if settings.mask.is_some() { self.wave_lanes() } else { 1 };
        let (mode, no) = (self.mode_under(settings.flushes), Bits::from(false));
        let machine = Machine {
            function: self.function,
            definitions: self,
            environment: inputs,
            settings,
            hooks,
            frame: &self.frame,
            apertures: &self.apertures,
            lanes,
            packs_lanes: self.packs_lanes,
            slots: match lanes {
                1 => self.slots.clone(),
                _ => self.slots.iter().flat_map(|value| std::iter::repeat_n(value.clone(), lanes)).collect(),
            },
            flow: Flow::Next,
            undefs_taken: 0,
            opaque_effects: 0,
            interference: Default::default(),
            expressions: Default::default(),
            outcome: Outcome {
                mode,
                undefined: no.clone(),
                disabled: Bits::zero(16),
                acts_while_disabled: no,
                ..Outcome::default()
            },
        };
        let (derivations, units) = (Derivations::new(self.code.len()), vec![None; self.units.len() * lanes]);
        let mut run = Run { program: self, machine, derivations, units, paths: Paths::default() };
        let stop = run.run().err();
        let units = run.units.into_iter().enumerate();
        let written =
            units.filter_map(|(at, value)| Some((self.units[at / lanes], at % lanes, value?))).collect();
        Outcome { stop, written, ..run.machine.outcome }
    }

    fn mode_under(&self, flushes: u8) -> FloatMode {
        let (mut mode, dynamic) = (self.mode, self.dynamic_modes);
        let settings = [
            &mut mode.single.inputs,
            &mut mode.single.outputs,
            &mut mode.others.inputs,
            &mut mode.others.outputs,
        ];
        for (index, setting) in
            settings.into_iter().enumerate().filter(|(index, _)| dynamic >> index & 1 == 1)
        {
            *setting = flushes >> index & 1 == 1;
        }
        mode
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
        let (mut steps, mut entered, mut snapshot) = (0, 0u64, None);
        self.paths.add(None, program.function.blocks().first().copied(), self.active_lanes());
        while let edges = self.paths.take_next(|block| program.blocks[&block].rank)
            && let Some(&Edge { to: block, .. }) = edges.first()
        {
            let code = &program.blocks[&block];
            steps += 1 + (code.phis.len() + code.body.len()) as u64;
            if steps > limit {
                return Err(Stop::StepLimit(step_limit));
            }
            self.enter(&program.code[code.phis.clone()], &edges)?;
            entered += 1;
            if snapshot.as_ref().is_some_and(|it| self.is_in(it, block)) {
                return Err(Stop::Endless);
            }
            // Snapshots at doubling distances find a cycle of any length.
            if entered >= FIRST_SNAPSHOT && entered.is_power_of_two() {
                snapshot = Some(self.snapshot(block));
            }
            let (mut running, mut returned) = (edges.iter().fold(0, |all, edge| all | edge.lanes), 0);
            for prepared in &program.code[code.body.clone()] {
                match self.execute(prepared, running)? {
                    (Flow::Next, _) => {}
                    // Tests list several returns in a row, to keep several values alive.
                    (Flow::Return, lanes) => returned |= lanes,
                    (Flow::Jump(target), lanes) => {
                        self.paths.add(Some(block), Some(target), lanes);
                        running &= !lanes;
                    }
                }
                if running == 0 {
                    break;
                }
                if self.machine.outcome.alias_steps() > limit {
                    return Err(Stop::StepLimit(step_limit));
                }
            }
            self.paths.add(Some(block), code.fallthrough, running & !returned);
        }
        Ok(())
    }

    fn all_lanes(&self) -> u64 {
        u64::MAX >> (WAVE_LANES - self.machine.lanes)
    }

    /// Those that are active on entry.
    fn active_lanes(&self) -> u64 {
        self.machine.settings.mask.unwrap_or(u64::MAX) & self.all_lanes()
    }

    fn counts(&self) -> [usize; 3] {
        let Machine { outcome, undefs_taken, .. } = &self.machine;
        [outcome.memory.num_stores(), outcome.effects.len(), undefs_taken + outcome.choices.len()]
    }

    fn snapshot(&self, block: Block) -> Snapshot {
        let (slots, units, paths) = (self.machine.slots.clone(), self.units.clone(), self.paths.clone());
        Snapshot { block, counts: self.counts(), mode: self.machine.outcome.mode, slots, units, paths }
    }

    fn is_in(&self, state: &Snapshot, block: Block) -> bool {
        (block, self.counts(), self.machine.outcome.mode) == (state.block, state.counts, state.mode)
            && (&self.machine.slots, &self.units, &self.paths) == (&state.slots, &state.units, &state.paths)
    }

    /// Executes the PHIs of a block. All of them read before any writes.
    fn enter(&mut self, phis: &[Prepared], edges: &[Edge]) -> Result<(), Stop> {
        // The lanes that were never active may hold the results of a whole-wave region.
        let idle = self.all_lanes() & !self.active_lanes();
        let (machine, mut moves) = (&mut self.machine, Vec::new());
        for (Prepared { instruction: phi, .. }, edge) in
            phis.iter().flat_map(|phi| edges.iter().map(move |it| (phi, it)))
        {
            let mut blocks = machine.function.sources(phi.inst).iter().filter_map(|it| it.as_block());
            let source =
                blocks.position(|block| Some(block) == edge.from).and_then(|index| phi.args.get(index));
            machine.outcome.shares_choice |= source.is_some_and(|&it| self.derivations.contains(it));
            for (lane, &result) in
                lanes_of(edge.lanes | idle).flat_map(|lane| Some(lane).zip(phi.results.first()))
            {
                let value = source.map(|&source| machine.slot(source, lane).clone());
                moves.push((phi, result, lane, value.unwrap_or_default()));
            }
        }
        moves.into_iter().try_for_each(|(instruction, result, lane, value)| {
            let is_set = value.width() > 0;
            *machine.slot_mut(result, lane) = value;
            if is_set { Execution { machine, instruction, lane }.apply_value_flags() } else { Ok(()) }
        })
    }

    fn execute(&mut self, prepared: &'a Prepared, running: u64) -> Result<Turn, Stop> {
        let (instruction, all) = (&prepared.instruction, self.all_lanes());
        let operation = prepared.operation.as_ref().map_err(|&stop| stop)?;
        let mask = if prepared.is_whole_wave { all } else { running };
        let mut is_plain = self.derivations.is_empty();
        for lane in lanes_of(if operation.is_cross_lane() { all } else { mask }) {
            is_plain &= self.fetch(instruction, lane);
        }
        let turn = match is_plain {
            true => self.compute(operation, instruction, mask)?,
            false => self.compute_with_own_uses(prepared, mask)?,
        };
        lanes_of(mask).for_each(|lane| self.publish(instruction, lane));
        if !self.machine.outcome.disabled.is_zero() && self.is_observable(instruction) {
            let Outcome { disabled, acts_while_disabled, .. } = &mut self.machine.outcome;
            *acts_while_disabled = acts_while_disabled.or(&disabled.any());
        }
        Ok(turn)
    }

    /// Sets the results of `instruction` in the lanes of `mask`.
    fn compute(&mut self, operation: &Operation, instruction: &Instruction, mask: u64) -> Result<Turn, Stop> {
        self.machine.outcome.work += u64::from(mask.count_ones());
        let mut turn = (Flow::Next, 0);
        if let Body::Wave(f) = &operation.body {
            f(&mut Wave { machine: &mut self.machine, instruction, mask })?;
        }
        for lane in lanes_of(mask) {
            let mut step = Execution { machine: &mut self.machine, instruction, lane };
            operation.precondition.map_or(Ok(()), |check| check(&mut step))?;
            match &operation.body {
                Body::Elements(operation) => step.run_elements(operation)?,
                Body::Lane(f) => f(&mut step)?,
                Body::Wave(_) => {}
            }
            step.apply_value_flags()?;
            step.spread_poison();
            if let Some(tap) = self.machine.hooks.tap {
                for (index, &slot) in instruction.results.iter().enumerate() {
                    tap(instruction.inst, index, self.machine.slot_mut(slot, lane));
                }
            }
            match std::mem::replace(&mut self.machine.flow, Flow::Next) {
                Flow::Next => {}
                flow => turn = (flow, turn.1 | 1 << lane),
            }
        }
        Ok(turn)
    }

    /// Whether a lane that the execution mask leaves out would miss a store or an output here.
    fn is_observable(&self, instruction: &Instruction) -> bool {
        instruction.opcode.is(Properties::STORE) || instruction.results.iter().any(|it| it.physical.is_some())
    }

    /// Brings physical registers into their slots, and makes a register that is not set undefined. It tells
    /// whether all bits of the operands are known.
    #[inline]
    fn fetch(&mut self, instruction: &Instruction, lane: usize) -> bool {
        let mut is_known = true;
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
            is_known &= self.machine.slot(slot, lane).is_known();
        }
        is_known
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
