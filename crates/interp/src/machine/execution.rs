//! What an operation sees of the machine.

use gisel_mir::{Flags, Function, Inst, MemOperand, Type};

use super::{Flow, Instruction, Machine, Stop, UndefinedBehaviour, Unsupported};
use crate::{Bits, FloatMode, Tolerance, Unit, Value};

/// One instruction, as all the lanes of a wave execute it.
pub struct Wave<'m, 'a> {
    pub(crate) machine: &'m mut Machine<'a>,
    pub(crate) instruction: &'m Instruction,
    pub(crate) mask: u64,
}

impl<'a> Wave<'_, 'a> {
    /// The number of lanes: that of the subtarget's waves, or 1 in a run with no mask.
    pub fn lanes(&self) -> usize {
        self.machine.lanes
    }

    /// The active lanes, a bit each. In a whole-wave region all are active.
    pub fn mask(&self) -> u64 {
        self.mask
    }

    /// Whether `lane` is active.
    pub fn is_active(&self, lane: usize) -> bool {
        lane < self.lanes() && self.mask >> lane & 1 == 1
    }

    /// The instruction in one lane, active or not. A register is undefined in the lanes that did
    /// not compute it. Lane numbers wrap around.
    pub fn lane(&mut self, lane: usize) -> Execution<'_, 'a> {
        Execution { lane: lane % self.lanes(), machine: self.machine, instruction: self.instruction }
    }
}

/// One instruction, as one lane executes it.
pub struct Execution<'m, 'a> {
    pub(crate) machine: &'m mut Machine<'a>,
    pub(crate) instruction: &'m Instruction,
    pub(crate) lane: usize,
}

impl Execution<'_, '_> {
    /// The instruction's flags.
    pub(crate) fn flags(&self) -> Flags {
        self.instruction.flags
    }

    /// The number of arguments.
    pub fn num_args(&self) -> usize {
        self.instruction.args.len()
    }

    /// The number of results.
    pub fn num_results(&self) -> usize {
        self.instruction.results.len()
    }

    /// Argument `index`. A plain number has 64 bits.
    #[inline]
    pub fn arg(&self, index: usize) -> Result<&Value, Stop> {
        let slot = self.instruction.args.get(index).ok_or_else(|| self.malformed())?;
        Ok(self.machine.slot(*slot, self.lane))
    }

    /// Argument `index`, which must be a known number.
    pub fn number(&self, index: usize) -> Result<u64, Stop> {
        let value = self.arg(index)?;
        let number = value.bits().to_u64().filter(|_| value.is_known());
        number.ok_or(Stop::Unsupported(Unsupported::UnknownOperand(self.instruction.name)))
    }

    /// The type of argument `index`.
    #[inline]
    pub fn arg_type(&self, index: usize) -> Type {
        self.instruction.args.get(index).map_or(Type::NONE, |slot| slot.ty)
    }

    /// The type of result `index`.
    #[inline]
    pub fn result_type(&self, index: usize) -> Type {
        self.instruction.results.get(index).map_or(Type::NONE, |slot| slot.ty)
    }

    /// Sets result `index`. The value must be as wide as the register.
    #[inline]
    pub fn set(&mut self, index: usize, value: impl Into<Value>) -> Result<(), Stop> {
        let value = value.into();
        let slot = self.instruction.results.get(index);
        let slot = slot.filter(|slot| slot.ty.bits() == value.width() || !slot.ty.is_valid());
        let slot = *slot.ok_or_else(|| self.malformed())?;
        *self.machine.slot_mut(slot, self.lane) = value;
        Ok(())
    }

    /// Changes what the register of argument `index` holds. The caller puts it back.
    pub(crate) fn replace_arg(&mut self, index: usize, value: Value) {
        *self.machine.slot_mut(self.instruction.args[index], self.lane) = value;
    }

    /// The reason to stop if the operands are not those that the operation takes.
    pub fn malformed(&self) -> Stop {
        Stop::Unsupported(Unsupported::Operands(self.instruction.name))
    }

    /// Goes to the instruction's block operand if the lowest bit of `condition` is set.
    pub fn branch_if(&mut self, condition: &Value) -> Result<(), Stop> {
        self.undefined_if(&condition.unknown().bit(0), UndefinedBehaviour::UnknownCondition)?;
        if self.decide(&condition.bits().bit(0))? {
            let (function, inst) = self.source();
            let target = function.sources(inst).iter().find_map(|operand| operand.as_block());
            self.machine.flow = Flow::Jump(target.ok_or_else(|| self.malformed())?);
        }
        Ok(())
    }

    /// Whether `condition` holds on the path that the run takes.
    pub(crate) fn decide(&self, condition: &Bits) -> Result<bool, Stop> {
        let holds =
            condition.to_u64().map(|bit| bit == 1).or_else(|| self.machine.environment.decide(condition));
        holds.ok_or(Stop::Unsupported(Unsupported::TooManyBranches(self.instruction.name)))
    }
}

/// What the generic opcodes and the built-in targets need besides.
#[doc(hidden)]
impl<'a> Execution<'_, 'a> {
    /// Takes this lane out of the execution mask if `condition` holds, until it is [put back](Self::enable_if).
    pub fn disable_if(&mut self, condition: &Value) -> Result<(), Stop> {
        self.move_mask(condition, Bits::add)
    }

    /// Undoes one [`disable_if`](Self::disable_if), if `condition` holds.
    pub fn enable_if(&mut self, condition: &Value) -> Result<(), Stop> {
        self.move_mask(condition, Bits::sub)
    }

    fn move_mask(&mut self, condition: &Value, count: fn(&Bits, &Bits) -> Bits) -> Result<(), Stop> {
        self.undefined_if(&condition.unknown().bit(0), UndefinedBehaviour::UnknownCondition)?;
        // A branch on the condition is near, so deciding it makes no more paths.
        let holds = condition.bits().bit(0);
        let holds = self.decide(&holds).map_or(holds, Bits::from);
        let disabled = &mut self.machine.outcome.disabled;
        *disabled = count(&disabled.zext(16), &holds.zext(16));
        Ok(())
    }

    /// Makes each element of a result poison as a whole if any bit of it is, unless it may hold several lanes.
    #[inline]
    pub(crate) fn spread_poison(&mut self) {
        if self.machine.packs_lanes {
            return;
        }
        for &slot in &self.instruction.results {
            let value = self.machine.slot(slot, self.lane);
            if value.is_poison() && slot.ty.is_valid() {
                let spread = |element: Value| element.clone().poison_if(&element.poison_bits().any());
                let value = value.elements(slot.ty).into_iter().map(spread).collect();
                *self.machine.slot_mut(slot, self.lane) = value;
            }
        }
    }

    /// A float that may be anything within `tolerance`, or with `None` anything at all.
    pub(crate) fn approximately(&self, nominal: Value, tolerance: Option<Tolerance>) -> Value {
        match tolerance {
            _ if !self.machine.is_tracked() => nominal,
            Some(tolerance) => Value::with_tolerance(nominal.bits().clone(), tolerance),
            None => nominal.unknown_if(&true.into(), false),
        }
    }

    /// The floating-point mode.
    pub fn mode(&mut self) -> &mut FloatMode {
        &mut self.machine.outcome.mode
    }

    /// The function, and the instruction in it.
    pub fn source(&self) -> (&'a Function, Inst) {
        (self.machine.function, self.instruction.inst)
    }

    /// The reason to stop at a form of this instruction that has no model. `form` follows the name of
    /// the instruction in the message, as in "in rotate mode".
    pub fn unsupported(&self, form: &'static str) -> Stop {
        Stop::Unsupported(Unsupported::Form(self.instruction.name, form))
    }

    /// Has undefined behaviour if `condition` holds.
    pub fn undefined_if(&mut self, condition: &Bits, kind: UndefinedBehaviour) -> Result<(), Stop> {
        match condition.to_u64() {
            Some(0) => {}
            Some(_) => return Err(Stop::Undefined(self.instruction.inst, kind)),
            None => self.machine.outcome.undefined = self.machine.outcome.undefined.or(condition),
        }
        Ok(())
    }

    /// Ends the function at the end of this block.
    pub fn finish(&mut self) {
        self.machine.flow = Flow::Return;
        self.machine.outcome.exit.get_or_insert(self.instruction.opcode);
    }

    /// Ends the whole program, which is all that a trap does where nothing handles it.
    pub fn halt(&mut self) {
        self.machine.outcome.has_halted |= self.machine.outcome.exit.is_none();
        self.finish();
    }

    /// What the physical register `name` held on entry. It must be a [hidden input](crate::Semantics::hidden_input).
    pub fn entry_value(&self, name: &str) -> Result<Bits, Stop> {
        let units = self.machine.definitions.register(name).ok_or_else(|| self.malformed())?;
        let read = |unit: Unit| self.machine.environment.register(unit, unit.lane_for(self.lane));
        Ok(units.into_iter().map(read).collect())
    }

    /// The instruction's memory operand `index`.
    pub fn access(&self, index: usize) -> Result<MemOperand, Stop> {
        let (function, inst) = self.source();
        function.memory(inst).get(index).copied().ok_or_else(|| self.malformed())
    }
}
