//! The stack: new objects, dynamic allocation, and saving and restoring the stack pointer.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, MemBase, MemFlags, MemOperand, Reg, StackObject, Type};
use gisel_rules::Query;

use crate::actions::require_opcode;
use crate::{Outcome, Rewriter, Unable, parameters, require};

/// The address of a new stack object for a `ty`, and a description of it that lacks only a direction.
pub(crate) fn temporary(rw: &mut Rewriter<'_>, ty: Type) -> Outcome<(Reg, MemOperand)> {
    let space = rw.parameter(parameters::STACK_SPACE, &Query::new(G_FRAME_INDEX, &[]))?;
    let mut memory = MemOperand::new(MemFlags::empty(), ty, ty.bytes().next_power_of_two().into(), space);
    let slot = rw.function_mut().stack.push(StackObject::new(ty.bytes().into(), memory.base_align));
    memory.base = MemBase::Stack(slot);
    let pointer = rw.table().dialect().pointer(space);
    Ok((rw.value(G_FRAME_INDEX, pointer, &[slot.into()], Flags::empty()), memory))
}

/// Moves the stack pointer down by the size, and then further down to the alignment.
pub(super) fn allocate(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_DYN_STACKALLOC)?;
    let (result, size, align) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2));
    let (pointer, integer, stack_pointer) = (rw.ty(result), rw.ty(result).as_integer(), stack_pointer(rw)?);
    require(rw.ty(size).matches(integer), "the size is not as wide as the pointer")?;
    let top = rw.copy(pointer, stack_pointer);
    let top = rw.cast(integer, top);
    let mut bottom = rw.op(G_SUB, integer, &[top, size]);
    if align > 1 {
        bottom = rw.op_imm(G_AND, integer, bottom, -align);
    }
    let bottom = rw.cast(pointer, bottom);
    rw.copy(stack_pointer, bottom);
    rw.copy(result, bottom);
    Ok(())
}

pub(super) fn copy_pointer(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, from) = match rw.opcode(inst) {
        G_STACKSAVE => (rw.reg(inst, 0), stack_pointer(rw)?),
        G_STACKRESTORE => (stack_pointer(rw)?, rw.reg(inst, 0)),
        _ => return Err(Unable::because("the recipe is for G_STACKSAVE and G_STACKRESTORE")),
    };
    rw.copy(to, from);
    Ok(())
}

pub(crate) fn stack_pointer(rw: &mut Rewriter<'_>) -> Outcome<Reg> {
    let name = rw.table().convention().stack_pointer;
    let name = name.ok_or_else(|| Unable::because("the `convention` names no `stack-pointer`"))?;
    Ok(rw.function_mut().physical_reg(name))
}
