//! `G_UNMERGE_VALUES`.

use gisel_mir::op::*;
use gisel_mir::{Dst, Flags, Inst, Reg, Type};
use gisel_rules::Action::*;
use smallvec::SmallVec;

use super::{TypeChange, as_scalar, require_opcode, shift_out};
use crate::rewriter::shapes::{common_piece, common_whole};
use crate::{Outcome, Regs, Rewriter, Unable, require};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, action, index, to, .. }: TypeChange,
) -> Outcome {
    let results: Regs = rw.defs(inst).collect();
    let source = rw.reg(inst, results.len());
    let (part, whole) = (rw.ty(results[0]), rw.ty(source));
    match (action, index) {
        (WidenScalar, 0) => {
            require(!whole.is_vector(), "the source is a vector")?;
            require(part.is_scalar() && to.is_scalar(), "the parts and the wide type are not both scalars")?;
            if to.bits() < whole.bits() {
                through_wider_parts(rw, &results, source, to)?;
            } else {
                let bits = as_scalar(rw, source)?;
                let bits = if to.bits() > whole.bits() { rw.op(G_ANYEXT, to, &[bits]) } else { bits };
                shift_apart(rw, &results, bits);
            }
        }
        (FewerElements, 1) => {
            require(to.is_vector() || whole.is_vector(), "neither the source nor the new type is a vector")?;
            require(to.bits() > part.bits(), "the new type is no larger than the results")?;
            require(whole.bits().is_multiple_of(to.bits()), "the new type does not divide the source")?;
            require(to.bits().is_multiple_of(part.bits()), "the results do not divide the new type")?;
            let middles = rw.unmerge(to, source);
            unmerge_each(rw, &results, &middles);
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    rw.erase(inst);
    Ok(())
}

/// Shifts each part out of the source.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_UNMERGE_VALUES)?;
    require(!rw.operand_type(inst, 0).is_pointer(), "the results are pointers")?;
    let results: Regs = rw.defs(inst).collect();
    let bits = as_scalar(rw, rw.reg(inst, results.len()))?;
    shift_apart(rw, &results, bits);
    Ok(())
}

fn shift_apart(rw: &mut Rewriter<'_>, results: &[Reg], bits: Reg) {
    for (&result, index) in results.iter().zip(0..) {
        shift_out(rw, result, bits, index * rw.ty(result).bits());
    }
}

fn through_wider_parts(rw: &mut Rewriter<'_>, results: &[Reg], mut source: Reg, wide: Type) -> Outcome {
    let (part, whole) = (rw.ty(results[0]), rw.ty(source));
    let padded = common_whole(whole, wide);
    if padded.bits() != whole.bits() {
        require(!whole.is_pointer(), "the wide type does not divide the pointer")?;
        source = rw.op(G_ANYEXT, padded, &[source]);
    }
    let (middles, piece) = (rw.unmerge(wide, source), common_piece(wide, part));
    if piece.matches(part) {
        unmerge_each(rw, results, &middles);
        return Ok(());
    }
    let pieces: Regs = middles.iter().flat_map(|&middle| rw.pieces(middle, piece)).collect();
    for (&result, group) in results.iter().zip(pieces.chunks((part.bits() / piece.bits()) as usize)) {
        rw.merge(result, group);
    }
    Ok(())
}

/// Unmerges each of `middles` into the next few `results`, and into unused registers after them.
fn unmerge_each(rw: &mut Rewriter<'_>, results: &[Reg], middles: &[Reg]) {
    let part = rw.ty(results[0]);
    let mut parts = results.iter().map(|&reg| Dst::Reg(reg)).chain(std::iter::repeat(Dst::Type(part)));
    for &middle in middles {
        let count = (rw.ty(middle).bits() / part.bits()) as usize;
        let group: SmallVec<[Dst; 8]> = parts.by_ref().take(count).collect();
        rw.emit_fresh(G_UNMERGE_VALUES, &group, &[middle.into()], Flags::empty());
    }
}
