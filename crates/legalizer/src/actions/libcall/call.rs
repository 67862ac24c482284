//! One call, by the target's `convention`.

use gisel_mir::op::*;
use gisel_mir::{CType, MemBase, MemFlags, MemOperand, Reg, Routine, Type};
use gisel_rules::{MachineLine, Place, Places, Query};

use crate::actions::memory::stack::{stack_pointer, temporary};
use crate::{Outcome, Regs, Rewriter, choices, parameters, require};

/// Calls `routine`, which defines `results`: the one that it returns, if any, and those that it stores.
pub(super) fn build(rw: &mut Rewriter<'_>, routine: &Routine, results: &[Reg], sources: &[Reg]) -> Outcome {
    let is_by_pointer = |rw: &Rewriter<'_>, value| choices::passes_by_pointer(rw.table(), rw.ty(value));
    let mut slots = Vec::new();
    let mut slot_for = |rw: &mut Rewriter<'_>, result: Reg| {
        let (address, memory) = temporary(rw, rw.ty(result))?;
        slots.push((result, address, memory));
        Outcome::Ok((address, CType::Address))
    };
    let (returned, stored) = results.split_at(routine.result.iter().len());
    let (mut returned, mut arguments) = (returned.first().copied().zip(routine.result), Vec::new());
    if let Some((result, _)) = returned.take_if(|(result, _)| is_by_pointer(rw, *result)) {
        arguments.push(slot_for(rw, result)?);
    }
    for (&value, &seen_as) in sources.iter().zip(&routine.parameters) {
        arguments.push(if is_by_pointer(rw, value) {
            (spill(rw, value)?, CType::Address)
        } else {
            (value, seen_as)
        });
    }
    for &result in stored {
        arguments.push(slot_for(rw, result)?);
    }
    call(rw, &routine.name, returned, &arguments)?;
    for (result, address, mut memory) in slots {
        memory.flags = MemFlags::LOAD;
        rw.load(G_LOAD, result, address, memory);
    }
    Ok(())
}

/// The address of a copy of `value` on the stack.
fn spill(rw: &mut Rewriter<'_>, value: Reg) -> Outcome<Reg> {
    let (address, mut memory) = temporary(rw, rw.ty(value))?;
    memory.flags = MemFlags::STORE;
    rw.store(value, address, memory);
    Ok(address)
}

fn call(
    rw: &mut Rewriter<'_>,
    name: &str,
    result: Option<(Reg, CType)>,
    arguments: &[(Reg, CType)],
) -> Outcome {
    let convention = rw.table().convention();
    let mut free = convention.places(&convention.arguments);
    let arguments: Vec<Passed> = arguments.iter().map(|&it| Passed::new(rw, &mut free, it)).collect();
    let result = result.map(|it| Passed::new(rw, &mut convention.places(&convention.results), it));
    let is_in_registers = result.iter().all(|it| it.place.offsets.is_empty());
    require(is_in_registers, "the `convention` has too few registers for the result")?;
    let stack = (free.stack_bytes() > 0).then(|| Stack::of(rw)).transpose()?;

    let insert = |rw: &mut Rewriter<'_>, line: &MachineLine, uses: &[Reg], defs: &[Reg]| {
        let inst = line.create(rw.function_mut(), name, uses, defs);
        rw.insert(inst);
    };
    let adjust = |rw: &mut Rewriter<'_>, line: &Option<MachineLine>| {
        line.iter().for_each(|line| insert(rw, &line.reserving(free.stack_bytes()), &[], &[]));
    };
    adjust(rw, &convention.before_call);
    let (mut copies, mut stores) = (Vec::new(), Vec::new());
    for argument in &arguments {
        let mut parts = argument.take_apart(rw).into_iter();
        copies.extend(argument.registers.iter().copied().zip(&mut parts));
        stores.extend(argument.place.offsets.iter().copied().zip(parts));
    }
    stack.iter().for_each(|stack| stack.store(rw, &stores));
    let uses: Regs = copies.into_iter().map(|(register, part)| rw.copy(register, part)).collect();
    let defs = result.as_ref().map_or(&[][..], |it| &it.registers);
    insert(rw, convention.call.as_ref().unwrap_or(&MachineLine::plain_call()), &uses, defs);
    adjust(rw, &convention.after_call);
    result.iter().for_each(|it| it.put_together(rw));
    Ok(())
}

/// An argument or a result, and where it travels.
struct Passed {
    value: Reg,
    seen_as: CType,
    place: Place,
    part: Type,
    registers: Regs,
}

impl Passed {
    fn new(rw: &mut Rewriter<'_>, free: &mut Places<'_>, (value, seen_as): (Reg, CType)) -> Passed {
        let (ty, place) = (rw.ty(value), free.take(rw.ty(value).bits(), seen_as));
        let part = if place.part_bits == ty.bits() { ty } else { Type::integer(place.part_bits) };
        let registers = place.registers.iter().map(|&name| rw.function_mut().physical_reg(name)).collect();
        Passed { value, seen_as, place, part, registers }
    }

    fn take_apart(&self, rw: &mut Rewriter<'_>) -> Regs {
        let (ty, whole) = (rw.ty(self.value), self.whole());
        let mut value = self.value;
        if ty.is_pointer() && ty != self.part {
            value = rw.op(G_PTRTOINT, ty.as_integer(), &[value]);
        }
        if ty.bits() < whole.bits() {
            let wide = rw.new_reg(whole);
            value = rw.op(choices::argument_extension(rw.table(), self.seen_as, whole), wide, &[value]);
        }
        if self.place.count() == 1 {
            return Regs::from_slice(&[value]);
        }
        let parts: Regs = (0..self.place.count()).map(|_| rw.new_reg(self.part)).collect();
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
        Type::integer(self.part.bits() * self.place.count() as u32)
    }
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
        let align = rw.parameter(parameters::STACK_ALIGN, &query)?.div_ceil(8);
        let space = rw.parameter(parameters::STACK_SPACE, &query)?;
        Ok(Stack { pointer: stack_pointer(rw)?, space, align: u64::from(align).next_power_of_two() })
    }

    /// Stores each part at its offset from the stack pointer.
    fn store(&self, rw: &mut Rewriter<'_>, parts: &[(u32, Reg)]) {
        let pointer = rw.table().dialect().pointer(self.space);
        let top = rw.copy(pointer, self.pointer);
        let mut area = MemOperand::new(MemFlags::STORE, Type::NONE, self.align, self.space);
        area.base = MemBase::Pseudo("stack".into());
        for &(offset, part) in parts {
            let distance = rw.constant(pointer.as_integer(), offset);
            let address = rw.op(G_PTR_ADD, pointer, &[top, distance]);
            let mut memory = area.part(offset.into(), rw.ty(part));
            memory.base_align = memory.align();
            rw.store(part, address, memory);
        }
    }
}
