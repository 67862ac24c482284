//! `G_BRJT`, as a load of the table's entry and an indirect branch.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, MemBase, MemFlags, MemOperand, Type};

use super::require_opcode;
use crate::{Outcome, Rewriter, Unable, require};

/// What an entry holds. The function's `jumpTable.kind` says which.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Address,
    /// The low 32 bits of an address, whose others repeat its sign.
    ShortAddress,
    /// The distance from the table, in 32 bits.
    Distance,
}

pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_BRJT)?;
    let entry = match rw.header.get("jumpTable.kind").unwrap_or_default() {
        "block-address" => Entry::Address,
        "custom32" => Entry::ShortAddress,
        "label-difference32" => Entry::Distance,
        other => return Err(Unable::because(format!("a jump table of the kind `{other}` is not simulated"))),
    };
    let (table, index) = (rw.reg(inst, 0), rw.reg(inst, 2));
    let (pointer, integer) = (rw.ty(table), rw.ty(index));
    let stored = if entry == Entry::Address { pointer.as_scalar() } else { Type::S32 };
    require(stored.bytes().is_power_of_two(), "the size of an entry is no power of two")?;
    require(integer.bits() >= stored.bits(), "the index is narrower than an entry")?;
    let mut memory = MemOperand::new(MemFlags::LOAD, stored, stored.bytes().into(), 0);
    memory.base = MemBase::Pseudo("jump-table".into());

    let offset = rw.op_imm(G_SHL, integer, index, stored.bytes().ilog2());
    let address = rw.op(G_PTR_ADD, pointer, &[table, offset]);
    let extending = if integer.bits() > stored.bits() { G_SEXTLOAD } else { G_LOAD };
    let (load, ty) = if entry == Entry::Address { (G_LOAD, pointer) } else { (extending, integer) };
    let loaded = rw.load(load, ty, address, memory);
    let destination = match entry {
        Entry::Address => loaded,
        Entry::ShortAddress => rw.op(G_INTTOPTR, pointer, &[loaded]),
        Entry::Distance => rw.op(G_PTR_ADD, pointer, &[table, loaded]),
    };
    rw.emit(G_BRINDIRECT, &[], &[destination.into()], Flags::empty());
    Ok(())
}
