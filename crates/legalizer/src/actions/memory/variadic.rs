//! Variable arguments, for a list that is one pointer to the next argument.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, MemFlags, MemOperand, Operand};

use crate::actions::require_opcode;
use crate::{Outcome, Regs, Rewriter, Unable, require};

/// Points the list at the fixed stack object that `machineFunctionInfo.varArgsFrameIndex` names.
pub(super) fn start(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_VASTART)?;
    let (list, memory) = (rw.reg(inst, 0), rw.memory(inst).first().copied());
    let memory = memory.ok_or_else(|| Unable::because("the instruction has no memory operand"))?;
    let index =
        rw.header.get("machineFunctionInfo.varArgsFrameIndex").and_then(|text| text.parse::<i64>().ok());
    // Fixed objects count back from the last, which is -1.
    let count = (0..).take_while(|id| rw.header.contains(&format!("fixedStack.{id}"))).count() as i64;
    let id = index.filter(|index| (-count..0).contains(index)).map(|index| count + index);
    let id = id.ok_or_else(|| Unable::because("`varArgsFrameIndex` names no fixed stack object"))?;
    let object = Operand::Verbatim(format!("%fixed-stack.{id}").as_str().into());
    let first = rw.value(G_FRAME_INDEX, rw.ty(list), &[object], Flags::empty());
    rw.store(first, list, memory);
    Ok(())
}

/// `llvm.va_copy`.
pub(super) fn copy(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let lists: Regs = rw.source_regs(inst).collect();
    let are_pointers = lists.iter().all(|&list| rw.ty(list).is_pointer());
    require(lists.len() == 2 && are_pointers && rw.num_defs(inst) == 0, "the recipe takes two pointers")?;
    let (pointer, align) = (rw.ty(lists[0]), rw.abi_align(rw.ty(lists[0]))?);
    let next = rw.load(G_LOAD, pointer, lists[1], MemOperand::new(MemFlags::LOAD, pointer, align, 0));
    rw.store(next, lists[0], MemOperand::new(MemFlags::STORE, pointer, align, 0));
    Ok(())
}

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
    Ok(())
}
