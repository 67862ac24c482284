//! What an operation sees of the machine.

use std::hash::BuildHasher;

use gisel_mir::{Flags, Function, Inst, MemBase, MemOperand, Operand, StackSlot, Type};
use rustc_hash::FxBuildHasher;

use super::{Flow, Instruction, Machine, Stop, UndefinedBehaviour, Unsupported};
use crate::{Bits, FloatMode, Memory, Tolerance, Unit, Value};

/// One instruction, as all the lanes of a wave execute it.
pub struct Wave<'m, 'a> {
    pub(crate) machine: &'m mut Machine<'a>,
    pub(crate) instruction: &'a Instruction,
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
    pub(crate) instruction: &'a Instruction,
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

    /// A new undefined value.
    pub fn undefined(&mut self, width: u32) -> Value {
        self.machine.undefined(width)
    }

    /// Goes to the instruction's block operand if the lowest bit of `condition` is set.
    pub fn branch_if(&mut self, condition: &Value) -> Result<(), Stop> {
        self.undefined_if(&condition.unknown().bit(0), UndefinedBehaviour::UnknownCondition)?;
        let condition = condition.bits().bit(0);
        let taken =
            condition.to_u64().map(|bit| bit == 1).or_else(|| self.machine.environment.decide(&condition));
        if taken.ok_or(Stop::Unsupported(Unsupported::TooManyBranches(self.instruction.name)))? {
            let (function, inst) = self.source();
            let target = function.sources(inst).iter().find_map(|operand| operand.as_block());
            self.machine.flow = Flow::Jump(target.ok_or_else(|| self.malformed())?);
        }
        Ok(())
    }

    /// Reads `size` bytes through the pointer in argument `pointer`, which is aligned to `align`.
    pub fn load(&mut self, pointer: usize, size: u32, align: u64) -> Result<Value, Stop> {
        let (space, address) = self.locate(pointer, size, align)?;
        let is_pooled = |access: MemOperand| matches!(access.base, MemBase::Pseudo(name) if name.as_str() == "constant-pool");
        if self.access(0).is_ok_and(is_pooled)
            && let Some(bytes) = self.pooled_bytes(&address, size)
        {
            return Ok(bytes.into());
        }
        self.record_access(space, &address, size, None);
        Ok(self.peek(space, &address, size))
    }

    /// Writes `value`, a whole number of bytes, through the pointer in argument `pointer`.
    pub fn store(&mut self, pointer: usize, value: Value, align: u64) -> Result<(), Stop> {
        let (space, address) = self.locate(pointer, value.width() / 8, align)?;
        // Splitting a store changes which lane writes last, so the original must not depend on that.
        if self.machine.lanes > 1 && self.machine.is_tracked() && !self.access(0)?.is_atomic() {
            let is_race = self.machine.outcome.memory.is_race(space, &address, &value, self.lane);
            self.undefined_if(&is_race.into(), UndefinedBehaviour::Race)?;
        }
        self.record_access(space, &address, value.width() / 8, Some(&value));
        self.machine.outcome.memory.write(space, address, value, self.lane);
        Ok(())
    }
}

/// What the generic opcodes and the built-in targets need besides.
#[doc(hidden)]
impl<'a> Execution<'_, 'a> {
    /// Truncates, or extends with undefined bits.
    pub fn resize(&mut self, value: &Value, width: u32) -> Value {
        self.machine.resize(value, width)
    }

    /// `value`, with undefined bits in place of its unknown ones.
    pub(crate) fn freeze(&mut self, value: &Value) -> Value {
        if !value.is_poison() {
            return value.clone();
        }
        let undef = self.undefined(value.width());
        let frozen = value.settled(value.poison_bits(), undef.bits());
        frozen.unknown_in(&undef.unknown().and(value.poison_bits())).derived_from(&[value, &undef])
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

    /// The `size` bytes at `address`, read with no check and no effect.
    pub fn peek(&self, space: u32, address: &Bits, size: u32) -> Value {
        self.machine.outcome.memory.read(self.machine.environment, space, address, size)
    }

    /// The address that a global, a stack object or another symbolic operand stands for.
    /// A symbol's address is a hash of its name.
    pub fn address_of(&self, operand: Operand, width: u32) -> Result<Bits, Stop> {
        let scatter = |name: &str| Bits::new(width, (FxBuildHasher.hash_one(name) % 0x3ffe + 2) << 16);
        match operand {
            Operand::Stack(slot) => {
                Ok(Memory::stack_base(width).add(&Bits::new(width, self.stack_offset(Some(slot)))))
            }
            Operand::Global(name, offset) => {
                Ok(scatter(name.as_str()).add(&Bits::new(64, offset as u64).sext(width)))
            }
            Operand::Verbatim(text) => Ok(match text.as_str().strip_prefix("%const.").map(str::parse) {
                Some(Ok(id)) => pool_address(id, width),
                _ => scatter(text.as_str()),
            }),
            _ => Err(self.malformed()),
        }
    }

    /// The `size` bytes at `address`, if they lie within a scalar of the constant pool.
    fn pooled_bytes(&self, address: &Bits, size: u32) -> Option<Bits> {
        self.machine.function.header.pooled_constants().find_map(|(id, value)| {
            let offset = address.sub(&pool_address(id, address.width())).to_u64()?;
            let value = Bits::from(value);
            let fits = offset.checked_add(size.into())? <= (value.width() / 8).into();
            fits.then(|| value.extract(offset as u32 * 8, size * 8))
        })
    }

    /// Where `slot` starts, or with `None` where the last object ends.
    fn stack_offset(&self, slot: Option<StackSlot>) -> u64 {
        let mut end = 0u64;
        for (this, object) in &self.machine.function.stack {
            let start = end.checked_next_multiple_of(object.align).unwrap_or(end);
            if Some(this) == slot {
                return start;
            }
            end = start.saturating_add(object.size);
        }
        end
    }

    /// Checks an access through argument `pointer`, and gives the address space and address that it reaches.
    pub(crate) fn locate(&mut self, pointer: usize, size: u32, align: u64) -> Result<(u32, Bits), Stop> {
        let (value, space) = (self.arg(pointer)?.clone(), self.arg_type(pointer).address_space());
        self.undefined_if(&value.unknown().any(), UndefinedBehaviour::UnknownPointer)?;
        let first = value.bits();
        let last = first.add(&first.like(size.saturating_sub(1).into()));
        let low_bits = first.and(&first.like(align.saturating_sub(1)));
        self.undefined_if(&low_bits.any(), UndefinedBehaviour::Misaligned)?;
        self.undefined_if(&last.ult(first), UndefinedBehaviour::PastAddressSpace)?;
        // The legalizer may add stack objects after the last, and no pointer of the original may reach those.
        let owned = last.sub(&Memory::stack_base(last.width())).is_below(self.stack_offset(None));
        let on_stack = Memory::is_stack(first).or(&Memory::is_stack(&last));
        self.undefined_if(&on_stack.and(&owned.not()), UndefinedBehaviour::PastStack)?;
        Ok(self.machine.definitions.alias(space, first).unwrap_or_else(|| (space, first.clone())))
    }
}

/// The entries of the constant pool lie in order above the addresses of the symbols.
fn pool_address(id: u32, width: u32) -> Bits {
    Bits::new(width, (0x4000 + u64::from(id)) << 16)
}
