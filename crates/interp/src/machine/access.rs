//! Loads and stores: where they lead, when they are undefined, and the record that they leave.

use gisel_mir::{MemBase, MemFlags, MemOperand, Operand};

use crate::{Aperture, Bits, Execution, Memory, Stop, Transfer, UndefinedBehaviour, Value};

impl Execution<'_, '_> {
    /// Reads `size` bytes through the pointer in argument `pointer`, which is aligned to `align`.
    pub fn load(&mut self, pointer: usize, size: u32, align: u64) -> Result<Value, Stop> {
        let (space, address) = self.locate(pointer, size, align)?;
        let is_pooled = |access: MemOperand| matches!(access.base, MemBase::Pseudo(name) if name.as_str() == "constant-pool");
        if self.access(0).is_ok_and(is_pooled)
            && let Some(bytes) = self.pooled_bytes(&address, size)
        {
            return Ok(bytes.into());
        }
        let transfer = self.transfer(pointer, space, &address, size, false)?;
        if transfer.is_invariant && self.machine.is_tracked() {
            let has_changed = self.machine.outcome.memory.is_written(space, &address, size);
            self.undefined_if(&has_changed, UndefinedBehaviour::InvariantChanged)?;
        }
        self.record_access(transfer.clone(), None);
        self.machine.hooks.announce.inspect(|announce| announce(self.instruction.inst, Some(&address)));
        Ok(self.after_other_threads(&transfer, self.peek(space, &address, size)))
    }

    /// Writes `value`, a whole number of bytes, through the pointer in argument `pointer`.
    pub fn store(&mut self, pointer: usize, value: Value, align: u64) -> Result<(), Stop> {
        let size = value.width() / 8;
        let (space, address) = self.locate(pointer, size, align)?;
        // Splitting a store changes which lane writes last, so the original must not depend on that.
        if self.machine.lanes > 1 && self.machine.is_tracked() && !self.access(0)?.is_atomic() {
            let is_race = self.machine.outcome.memory.is_race(space, &address, &value, self.lane);
            self.undefined_if(&is_race.into(), UndefinedBehaviour::Race)?;
        }
        self.record_access(self.transfer(pointer, space, &address, size, true)?, Some(&value));
        self.machine.outcome.memory.write(space, address, value, self.lane);
        Ok(())
    }

    /// The `size` bytes at `address`, read with no check and no effect.
    #[doc(hidden)]
    pub fn peek(&self, space: u32, address: &Bits, size: u32) -> Value {
        self.machine.outcome.memory.read(self.machine.environment, space, address, size)
    }

    /// Checks an access through argument `pointer`, and gives the address space and address that it reaches.
    pub(crate) fn locate(&mut self, pointer: usize, size: u32, align: u64) -> Result<(u32, Bits), Stop> {
        let (value, space) = (self.arg(pointer)?.clone(), self.arg_type(pointer).address_space());
        self.undefined_if(&value.unknown().any(), UndefinedBehaviour::UnknownPointer)?;
        let last_of = |first: &Bits| first.add(&first.like(size.saturating_sub(1).into()));
        let (first, last) = (value.bits(), last_of(value.bits()));
        let low_bits = first.and(&first.like(align.saturating_sub(1)));
        self.undefined_if(&low_bits.any(), UndefinedBehaviour::Misaligned)?;
        self.undefined_if(&last.ult(first), UndefinedBehaviour::PastAddressSpace)?;
        let (space, first) = self.through_apertures(space, first, &last)?;
        // The legalizer may add stack objects after the last, and no pointer of the original may reach those.
        let owned = self.machine.frame.contains(&first.sub(&Memory::stack_base(first.width())), size);
        let reaches_stack = Memory::stack_base(first.width()).sub(&first).is_below(size.into());
        let on_stack = Memory::is_stack(&first).or(&reaches_stack);
        self.undefined_if(&on_stack.and(&owned.not()), UndefinedBehaviour::PastStack)?;
        Ok(self.machine.definitions.alias(space, &first).unwrap_or((space, first)))
    }

    /// The segment that a flat address lies in, and its offset there. Any other address stays as it is.
    fn through_apertures(&mut self, space: u32, first: &Bits, last: &Bits) -> Result<(u32, Bits), Stop> {
        for aperture in self.machine.apertures.iter().filter(|it| it.flat == space && first.width() == 64) {
            let Aperture { segment, ref input, field, .. } = *aperture;
            let register = self.entry_value(&input.register)?.zext(64);
            let base = match field {
                Some((space, offset)) => {
                    self.peek(space, &register.add(&register.like(offset)), 4).bits().clone()
                }
                None => register.extract(32, 32),
            };
            // No segment lies at the null pointer, so a base of zero stands for none.
            let [starts, ends] = [first, last].map(|it| it.extract(32, 32).equals(&base).and(&base.any()));
            self.undefined_if(&starts.xor(&ends), UndefinedBehaviour::PastAddressSpace)?;
            if self.decide(&starts)? {
                return Ok((segment, first.extract(0, 32)));
            }
        }
        Ok((space, first.clone()))
    }

    fn transfer(
        &self,
        pointer: usize,
        space: u32,
        address: &Bits,
        size: u32,
        is_store: bool,
    ) -> Result<Transfer, Stop> {
        let ((function, inst), pointer_space) = (self.source(), self.arg_type(pointer).address_space());
        let (operands, direction) =
            (function.memory(inst), if is_store { MemFlags::STORE } else { MemFlags::LOAD });
        let own = operands.iter().find(|it| it.flags.contains(direction)).or(operands.first()).copied();
        let operand =
            own.unwrap_or_else(|| MemOperand::new(direction, gisel_mir::Type::NONE, 1, pointer_space));
        let named = match operand.base {
            MemBase::Stack(slot) => Some(Operand::Stack(slot)),
            MemBase::Pseudo(name) if name.as_str().starts_with("%fixed-stack.") => {
                Some(Operand::Verbatim(name))
            }
            _ => None,
        };
        let describe = |space| self.machine.definitions.address_space(space);
        let is_constant =
            operand.flags.contains(MemFlags::INVARIANT) || describe(operand.address_space).is_constant;
        Ok(Transfer {
            inst,
            is_store,
            space,
            address: address.clone(),
            size,
            operand,
            pointer_space,
            stack_object: named.map(|it| self.address_of(it, address.width())).transpose()?,
            is_invariant: !is_store && is_constant,
            is_private: describe(space).is_private,
            acquires: if is_constant { 0 } else { self.machine.interference.acquires },
            lane: self.lane,
            moment: self.machine.outcome.work,
        })
    }
}
