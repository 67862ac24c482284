//! `G_MERGE_VALUES`, `G_BUILD_VECTOR` and `G_CONCAT_VECTORS`.

use gisel_mir::op::*;
use gisel_mir::{Dst, Inst, Reg, Type};
use gisel_rules::Action::*;

use super::{TypeChange, require_integral, require_opcode, shift_in};
use crate::actions::require_same_lanes;
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, index, to, .. } = change;
    let (result, mut sources): (Reg, Regs) = (rw.reg(inst, 0), rw.source_regs(inst).collect());
    let (ty, source_ty) = (rw.ty(result), rw.ty(sources[0]));
    match (opcode, action, index) {
        (G_MERGE_VALUES, WidenScalar, 1) if to.bits() >= ty.bits() => {
            shift_together(rw, result, &sources, to)?
        }
        (G_MERGE_VALUES, WidenScalar, 1) => merge_in_two_stages(rw, result, &sources, to)?,
        (G_BUILD_VECTOR, WidenScalar, _) => {
            require_same_lanes(change)?;
            rw.edit(inst, |rw| {
                (1..=sources.len()).for_each(|source| rw.cast_source(inst, source, to.element(), G_ANYEXT));
                match index {
                    0 => rw.cast_result(inst, 0, to, G_TRUNC),
                    _ => rw.function_mut().set_opcode(inst, G_BUILD_VECTOR_TRUNC),
                }
            });
            return Ok(());
        }
        (G_BUILD_VECTOR, MoreElements, 0) => {
            sources.resize_with(to.lanes() as usize, || rw.undef(source_ty));
            let longer = rw.merge(ty.with_lanes(to.lanes()), &sources);
            rw.drop_lanes(result, longer);
        }
        (G_BUILD_VECTOR, FewerElements, 0) | (G_CONCAT_VECTORS, FewerElements, 1) => {
            require(to.is_vector(), "the new type is not a vector")?;
            require(ty.lanes().is_multiple_of(to.lanes()), "the new type does not divide the result")?;
            let lanes: Regs = sources.iter().flat_map(|&source| rw.pieces(source, ty.element())).collect();
            let group = if to.element().matches(ty.element()) { to } else { ty.with_lanes(to.lanes()) };
            merge_groups(rw, result.into(), &lanes, group);
        }
        (G_CONCAT_VECTORS, Bitcast, 0) => {
            let lane = source_ty.as_scalar();
            require(to.element().matches(lane), "the new type does not have one lane for each source")?;
            let is_legal = rw.is_legal(G_BUILD_VECTOR, &[to, lane]);
            require(is_legal, "a G_BUILD_VECTOR of the new type is not legal")?;
            let lanes: Regs = sources.iter().map(|&source| rw.op(G_BITCAST, lane, &[source])).collect();
            let vector = rw.merge(to, &lanes);
            rw.op(G_BITCAST, result, &[vector]);
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    rw.erase(inst);
    Ok(())
}

/// Builds a scalar from shifted parts.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_MERGE_VALUES)?;
    let (result, sources): (Reg, Regs) = (rw.reg(inst, 0), rw.source_regs(inst).collect());
    shift_together(rw, result, &sources, rw.ty(result).as_scalar())
}

/// Works in the scalar `wide`, which holds at least all of `result`.
fn shift_together(rw: &mut Rewriter<'_>, result: Reg, sources: &[Reg], wide: Type) -> Outcome {
    let (ty, part_bits) = (rw.ty(result), rw.ty(sources[0]).bits());
    require_integral(rw, ty)?;
    let mut sum = shift_in(rw, wide, sources[0], 0);
    for (index, &source) in sources.iter().enumerate().skip(1) {
        let shifted = shift_in(rw, wide, source, index as u32 * part_bits);
        let next = if index + 1 == sources.len() && wide.matches(ty) { result } else { rw.new_reg(wide) };
        sum = rw.op(G_OR, next, &[sum, shifted]);
    }
    if !wide.matches(ty) {
        rw.op(if wide.bits() > ty.bits() { G_TRUNC } else { G_INTTOPTR }, result, &[sum]);
    }
    Ok(())
}

/// Merges into `wide` parts first, padding the last with undefined bits.
fn merge_in_two_stages(rw: &mut Rewriter<'_>, result: Reg, sources: &[Reg], wide: Type) -> Outcome {
    require(wide.is_scalar(), "the wide type is a vector")?;
    let bits = rw.ty(result).bits();
    let piece = wide.resized(common_piece(rw.ty(sources[0]).as_scalar(), wide).bits());
    let padded_bits = bits.next_multiple_of(wide.bits());
    let mut pieces: Regs = sources.iter().flat_map(|&source| rw.pieces(source, piece)).collect();
    if padded_bits != bits || !rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES) {
        pieces.resize((padded_bits / piece.bits()) as usize, rw.undef(piece));
    }
    if padded_bits == bits {
        merge_groups(rw, result.into(), &pieces, wide);
    } else {
        let padded = merge_groups(rw, wide.resized(padded_bits).into(), &pieces, wide);
        rw.op(G_TRUNC, result, &[padded]);
    }
    Ok(())
}

fn merge_groups(rw: &mut Rewriter<'_>, result: Dst, pieces: &[Reg], group: Type) -> Reg {
    let per_group = (group.bits() / rw.ty(pieces[0]).bits()) as usize;
    let groups: Regs = pieces.chunks(per_group).map(|pieces| rw.merge(group, pieces)).collect();
    rw.merge(result, &groups)
}
