//! Where a scalar may hold several lanes of a vector.
//!
//! LangRef makes a scalar poison as a whole. But llc packs lanes into words with shifts and masks, and takes
//! it that a poison lane does not spoil its neighbours. That is allowed only where there are lanes.

use gisel_mir::op::*;
use gisel_mir::{Function, Inst, MemFlags, Properties, Reg};

/// How many instructions above an operand its constants may lie.
const MASK_DEPTH: u32 = 8;

/// Whether `function` has vectors.
pub(crate) fn has_lanes(function: &Function) -> bool {
    function.insts().flat_map(|inst| function.defs(inst)).any(|reg| function.ty(reg).is_vector())
}

/// Whether `candidate` loads more bytes than `original`, which may have stored poison there. Such bytes are padding.
pub(crate) fn loads_padding(original: &Function, candidate: &Function) -> bool {
    let bytes = |function: &Function, direction: MemFlags| -> u64 {
        let accesses = function.insts().flat_map(|inst| function.memory(inst));
        accesses.filter(|it| it.flags.contains(direction)).map(|it| u64::from(it.ty.bytes())).sum()
    };
    bytes(original, MemFlags::STORE) > 0 && bytes(candidate, MemFlags::LOAD) > bytes(original, MemFlags::LOAD)
}

/// Whether `inst` sets or clears the bits of a mask.
pub(crate) fn has_mask(function: &Function, inst: Inst) -> bool {
    matches!(function.opcode(inst), G_AND | G_OR)
        && function.source_regs(inst).any(|reg| is_mask(function, reg, MASK_DEPTH))
}

/// Whether `reg` is made of constants, which may be shifted by any amount.
fn is_mask(function: &Function, reg: Reg, depth: u32) -> bool {
    let Some((inst, depth)) = function.def(reg).zip(depth.checked_sub(1)) else { return false };
    let mut sources = function.source_regs(inst).map(|reg| is_mask(function, reg, depth));
    match function.opcode(inst) {
        G_CONSTANT | G_IMPLICIT_DEF => true,
        G_SHL | G_LSHR => sources.next() == Some(true),
        COPY | G_BITCAST | G_AND | G_OR | G_XOR => sources.all(|it| it),
        _ => function.is(inst, Properties::ARTIFACT) && sources.all(|it| it),
    }
}
