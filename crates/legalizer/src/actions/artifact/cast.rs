//! Extensions, truncations and `G_BITCAST`.

use gisel_mir::op::*;
use gisel_mir::{Inst, Reg, Type};
use gisel_rules::Action::*;

use super::{TypeChange, require_opcode};
use crate::actions::require_same_element;
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, index, from, to } = change;
    let (result, source) = (rw.reg(inst, 0), rw.reg(inst, 1));
    match (opcode, action, index) {
        (G_TRUNC, NarrowScalar, 1) => {
            require(from.is_scalar(), "the source is a vector")?;
            require(from.bits().is_multiple_of(to.bits()), "the narrow type does not divide the source")?;
            require(rw.ty(result).bits() <= to.bits(), "the result is wider than the narrow type")?;
            if rw.ty(result) != to || from.bits() != 2 * to.bits() {
                rw.llc_cannot("LLVM narrows only a truncation to exactly the lower half");
            }
            let low = rw.unmerge(to, source)[0];
            rw.resize(G_ANYEXT, result, low);
        }
        (G_ANYEXT | G_ZEXT | G_SEXT, NarrowScalar, 0) => {
            require(from.is_scalar() && to.is_scalar(), "an extension is narrowed only as a scalar")?;
            let pieces = rw.pieces(source, common_piece(common_piece(rw.ty(source), to), from));
            let parts = rw.regroup_padded(&pieces, from, to, opcode);
            rw.join_padded(result, &parts);
        }
        (G_BITCAST, FewerElements, 0) => {
            let (whole, lane) = (rw.ty(source), rw.ty(source).element_bits());
            require(from.is_vector() && whole.is_vector(), "one side of the bitcast is not a vector")?;
            require_same_element(from, to)?;
            require(from.bits().is_multiple_of(to.bits()), "the new type does not divide the result")?;
            require(to.bits().is_multiple_of(lane), "the pieces are not whole lanes of the source")?;
            let pieces = rw.split_evenly(source, whole.with_lanes(to.bits() / lane));
            let parts: Regs = pieces.iter().map(|&piece| rw.op(G_BITCAST, to, &[piece])).collect();
            rw.merge(result, &parts);
        }
        (G_BITCAST, MoreElements, 0) => return pad_bitcast(rw, inst, to),
        _ => return Err(Unable::NO_RECIPE),
    }
    rw.erase(inst);
    Ok(())
}

/// Pads the source by as many bits as the result.
fn pad_bitcast(rw: &mut Rewriter<'_>, inst: Inst, to: Type) -> Outcome {
    let (result, source) = (rw.operand_type(inst, 0), rw.operand_type(inst, 1));
    require(result.is_vector() && source.is_vector(), "one side of the bitcast is not a vector")?;
    require_same_element(result, to)?;
    let lanes = to.bits() / source.element_bits();
    require(
        to.bits().is_multiple_of(source.element_bits()) && lanes <= Type::MAX_LANES,
        "the source cannot be padded to the size of the new type",
    )?;
    rw.edit(inst, |rw| {
        rw.pad_source(inst, 1, source.with_lanes(lanes));
        rw.pad_result(inst, 0, to);
    });
    Ok(())
}

/// Unmerges the source into parts that match whole lanes on both sides, and merges those.
pub(super) fn bitcast_by_parts(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_BITCAST)?;
    let (result, source) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let (to, from) = (rw.ty(result), rw.ty(source));
    let parts: Regs = match (to.is_vector(), from.is_vector()) {
        (false, false) => return Err(Unable::because("neither side of the bitcast is a vector")),
        (true, false) => rw.unmerge(to.element(), source),
        (false, true) => rw.unmerge(from.element(), source),
        (true, true) => {
            let count = to.lanes().min(from.lanes());
            if to.lanes().max(from.lanes()).is_multiple_of(count) {
                let parts = rw.unmerge(from.with_lanes(from.lanes() / count), source);
                let part_type = to.with_lanes(to.lanes() / count);
                parts.iter().map(|&part| rw.op(G_BITCAST, part_type, &[part])).collect()
            } else {
                miscounted_lanes(rw, result, source)?
            }
        }
    };
    rw.merge(result, &parts);
    Ok(())
}

/// llc's wrong lanes for a bitcast between vectors whose lane counts do not divide. It drops the top
/// of each source lane, and repeats the end to fill the gap. Its code is ill-typed unless the source
/// has the fewer lanes and the result is only taken apart.
fn miscounted_lanes(rw: &mut Rewriter<'_>, result: Reg, source: Reg) -> Outcome<Regs> {
    let (to, from) = (rw.ty(result), rw.ty(source));
    require(!rw.is_switched_on(quirks::REFUSES_UNEVEN_BITCASTS), "the lane counts do not divide")?;
    let is_well_typed = to.lanes() >= from.lanes() && rw.users(result).all(|user| rw.is_artifact(user));
    require(is_well_typed, "the lane counts do not divide, for which llc builds ill-typed code")?;
    let wide_lanes = rw.unmerge(from.element(), source);
    let mut lanes: Regs = wide_lanes.iter().flat_map(|&wide| rw.unmerge(to.element(), wide)).collect();
    let per_source_lane = (to.lanes() / from.lanes()) as usize;
    while lanes.len() < to.lanes() as usize {
        lanes.push(lanes[lanes.len() - per_source_lane]);
    }
    Ok(lanes)
}
