//! `G_VAARG`, for a list that is one pointer to the next argument.

use gisel_mir::op::*;
use gisel_mir::{Inst, MemFlags, MemOperand};

use crate::actions::require_opcode;
use crate::{Outcome, Rewriter};

/// Aligns the pointer, moves the list past the argument, and loads it.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_VAARG)?;
    let (result, list, align) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2));
    let (ty, pointer) = (rw.ty(result), rw.ty(list));
    let (value_align, pointer_align) = (rw.abi_align(ty)?, rw.abi_align(pointer)?);
    // llc describes all three accesses as being in address space 0.
    let cursor = |flags| MemOperand::new(flags, pointer, pointer_align, 0);

    let mut address = rw.load(G_LOAD, pointer, list, cursor(MemFlags::LOAD));
    if align > 1 {
        let slack = rw.constant(pointer.as_scalar(), align - 1);
        let past = rw.op(G_PTR_ADD, pointer, &[address, slack]);
        let mask = rw.constant(pointer.as_scalar(), -align);
        address = rw.op(G_PTRMASK, pointer, &[past, mask]);
    }
    let size = rw.constant(pointer.as_scalar(), u64::from(ty.bytes()).next_multiple_of(value_align));
    let next = rw.op(G_PTR_ADD, pointer, &[address, size]);
    rw.store(next, list, cursor(MemFlags::STORE));
    rw.load(G_LOAD, result, address, MemOperand::new(MemFlags::LOAD, ty, value_align, 0));
    rw.erase(inst);
    Ok(())
}
