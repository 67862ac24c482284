//! One call, by the target's `convention`.

use gisel_mir::op::*;
use gisel_mir::{CType, MemBase, MemFlags, MemOperand, Reg, Routine, Type};
use gisel_rules::{MachineLine, Query};

use super::places::{Allocator, Place};
use crate::actions::memory::stack::stack_pointer;
use crate::{Outcome, Regs, Rewriter, choices, parameters, require};

/// Calls `routine`, which defines `result`. Arguments past its parameters are addresses.
pub(super) fn build(
    rw: &mut Rewriter<'_>,
    routine: &Routine,
    result: Option<Reg>,
    arguments: &[Reg],
) -> Outcome {
    let convention = rw.table().convention();
    let types = routine.parameters.iter().copied().chain(std::iter::repeat(CType::Address));
    let mut free = Allocator::new(&convention.arguments);
    let places: Vec<Place> =
        arguments.iter().zip(types).map(|(&value, seen_as)| free.place(rw, value, seen_as)).collect();
    let returned = result.zip(routine.result);
    let returned =
        returned.map(|(value, seen_as)| Allocator::new(&convention.results).place(rw, value, seen_as));
    let is_in_registers = returned.iter().all(|place| place.offsets.is_empty());
    require(is_in_registers, "the `convention` has too few registers for the result")?;
    let stack = (free.stack_bytes > 0).then(|| Stack::of(rw)).transpose()?;
    let reserving = |line: &MachineLine| line.reserving(free.stack_bytes);

    let insert = |rw: &mut Rewriter<'_>, line: Option<&MachineLine>, uses: &[Reg], defs: &[Reg]| {
        if let Some(line) = line {
            let inst = line.create(rw.function_mut(), &routine.name, uses, defs);
            rw.insert(inst);
        }
    };
    insert(rw, convention.before_call.as_ref().map(reserving).as_ref(), &[], &[]);
    let (mut parts, mut stacked) = (Regs::new(), Vec::new());
    for place in &places {
        let own = place.take_apart(rw);
        let (in_registers, on_stack) = own.split_at(place.registers.len());
        parts.extend_from_slice(in_registers);
        stacked.extend(on_stack.iter().copied().zip(place.offsets.iter().copied()));
    }
    stack.iter().for_each(|stack| stack.store(rw, &stacked));
    let uses: Regs = places.iter().flat_map(|place| place.registers.clone()).collect();
    for (&register, part) in uses.iter().zip(parts) {
        rw.copy(register, part);
    }
    let defs = returned.as_ref().map_or(&[][..], |place| &place.registers);
    insert(rw, Some(convention.call.as_ref().unwrap_or(&MachineLine::plain_call())), &uses, defs);
    insert(rw, convention.after_call.as_ref().map(reserving).as_ref(), &[], &[]);
    returned.iter().for_each(|place| place.put_together(rw));
    Ok(())
}

/// Where the arguments go for which no register is left.
struct Stack {
    pointer: Reg,
    space: u32,
    align: u64,
}

impl Stack {
    fn of(rw: &mut Rewriter<'_>) -> Outcome<Stack> {
        let has_pointer = rw.table().convention().stack_pointer.is_some();
        require(has_pointer, "the `convention` has too few registers, and no `stack-pointer` for the rest")?;
        let query = Query::new(G_FRAME_INDEX, &[]);
        let align = rw.parameter(parameters::STACK_ALIGN, &query)?.div_ceil(8).max(1).next_power_of_two();
        let space = rw.parameter(parameters::STACK_SPACE, &query)?;
        Ok(Stack { pointer: stack_pointer(rw)?, space, align: align.into() })
    }

    /// Stores each part at its offset from the stack pointer.
    fn store(&self, rw: &mut Rewriter<'_>, parts: &[(Reg, u32)]) {
        let pointer = rw.table().dialect().pointer(self.space);
        let top = rw.copy(pointer, self.pointer);
        let mut area = MemOperand::new(MemFlags::STORE, Type::NONE, self.align, self.space);
        area.base = MemBase::Pseudo("stack".into());
        for &(part, offset) in parts {
            let distance = rw.constant(pointer.as_integer(), offset);
            let address = rw.op(G_PTR_ADD, pointer, &[top, distance]);
            let mut memory = area.part(offset.into(), rw.ty(part));
            memory.base_align = memory.align();
            rw.store(part, address, memory);
        }
    }
}

impl Place {
    fn take_apart(&self, rw: &mut Rewriter<'_>) -> Regs {
        let (ty, whole) = (rw.ty(self.value), self.whole());
        let mut value = self.value;
        if ty.is_pointer() && ty != self.part {
            value = rw.op(G_PTRTOINT, ty.as_integer(), &[value]);
        }
        if ty.bits() < whole.bits() {
            let widening = Query::new(G_SEXT, &[whole, ty]);
            let extension = match self.seen_as {
                CType::Signed(_) => G_SEXT,
                CType::Unsigned(_) if rw.is_chosen(choices::SIGN_EXTENDS_UNSIGNED_ARGUMENTS, &widening) => {
                    G_SEXT
                }
                CType::Unsigned(_) => G_ZEXT,
                _ => G_ANYEXT,
            };
            let wide = rw.new_reg(whole);
            value = rw.op(extension, wide, &[value]);
        }
        if self.count() == 1 {
            return Regs::from_slice(&[value]);
        }
        let parts: Regs = (0..self.count()).map(|_| rw.new_reg(self.part)).collect();
        rw.unmerge_into(&parts, value);
        parts
    }

    fn put_together(&self, rw: &mut Rewriter<'_>) {
        let is_padded = rw.ty(self.value).bits() < self.whole().bits();
        let whole = if is_padded { rw.new_reg(self.whole()) } else { self.value };
        if let [only] = self.registers[..] {
            rw.copy(whole, only);
        } else {
            let parts: Regs = self.registers.iter().map(|&register| rw.copy(self.part, register)).collect();
            rw.merge(whole, &parts);
        }
        if is_padded {
            rw.op(G_TRUNC, self.value, &[whole]);
        }
    }

    fn whole(&self) -> Type {
        Type::integer(self.part.bits() * self.count() as u32)
    }
}
