//! `G_EXTRACT_SUBVECTOR` and `G_INSERT_SUBVECTOR`.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, Operand, Reg, Type};
use smallvec::SmallVec;

use crate::{Outcome, Regs, Rewriter, require};

/// Does the same on vectors with fewer and wider lanes, of which the result is a `to`.
pub(super) fn bitcast(rw: &mut Rewriter<'_>, inst: Inst, to: Type) -> Outcome {
    let (result, sources): (Reg, Regs) = (rw.reg(inst, 0), rw.source_regs(inst).collect());
    let (old, offset) = (rw.ty(result), rw.imm(inst, 1 + sources.len()) as u32);
    require(!old.has_pointers() && !to.has_pointers(), "a pointer cannot be bitcast")?;
    require(
        to.is_vector() && to.element_bits().is_multiple_of(old.element_bits()),
        "the new type is not a vector whose lanes each hold whole old lanes",
    )?;
    let group = to.element_bits() / old.element_bits();
    let regrouped = |lanes: u32| lanes.is_multiple_of(group) && lanes > group;
    require(
        offset.is_multiple_of(group) && sources.iter().all(|&source| regrouped(rw.ty(source).lanes())),
        "the subvector is not two or more whole new lanes",
    )?;
    if old.element_bits() > 1 {
        rw.llc_cannot("LLVM's code is ill-typed unless the lanes have one bit");
    }
    let cast =
        |&source: &Reg| rw.op(G_BITCAST, to.with_lanes(rw.ty(source).lanes() / group), &[source]).into();
    let mut operands: SmallVec<[Operand; 3]> = sources.iter().map(cast).collect();
    operands.push(i64::from(offset / group).into());
    let moved = rw.value(rw.opcode(inst), to, &operands, Flags::empty());
    rw.op(G_BITCAST, result, &[moved]);
    rw.erase(inst);
    Ok(())
}
