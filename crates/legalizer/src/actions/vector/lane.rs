//! Reading and writing one lane: `G_EXTRACT_VECTOR_ELT` and `G_INSERT_VECTOR_ELT`.

use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Reg, Type};
use gisel_rules::Action;

use super::stack::StackVector;
use super::{LaneAccess, repack};
use crate::actions::{TypeChange, require_same_element};
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Rewriter, Unable, quirks, require};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, action, index, to, .. }: TypeChange,
) -> Outcome {
    let access = LaneAccess::of(rw, inst)?;
    let inserts = access.inserted.is_some();
    let changes_vector = index == usize::from(!inserts);
    match action {
        Action::WidenScalar | Action::NarrowScalar if index == 2 => {
            let cast = if action == Action::WidenScalar { G_ZEXT } else { G_TRUNC };
            rw.cast_sources(inst, &[2 + usize::from(inserts)], to, cast);
        }
        Action::WidenScalar => rw.edit(inst, |rw| {
            if changes_vector && !inserts {
                rw.llc_cannot("LLVM widens the lanes only by type index 0");
            }
            let wide = rw.ty(access.vector).with_element(to.element());
            rw.cast_source(inst, 1, wide, G_ANYEXT);
            if inserts {
                rw.cast_source(inst, 2, wide.element(), G_ANYEXT);
            }
            rw.cast_result(inst, 0, if inserts { wide } else { wide.element() }, G_TRUNC);
        }),
        Action::MoreElements if changes_vector => rw.edit(inst, |rw| {
            rw.pad_source(inst, 1, to);
            if inserts {
                rw.pad_result(inst, 0, to);
            }
        }),
        Action::FewerElements if changes_vector => return split(rw, inst, access, to),
        Action::Bitcast if changes_vector => {
            repack::bitcast(rw, access, to)?;
            rw.erase(inst);
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    Ok(())
}

/// Accepts a variable index as it is, and turns a constant one into an unmerge.
pub(super) fn resolve_constant(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let access = LaneAccess::of(rw, inst)?;
    let Some(index) = rw.traced_constant(access.index) else { return Ok(()) };
    let ty = rw.ty(access.vector);
    match index.at_most(ty.lanes()) {
        lane if lane == ty.lanes() => rw.undef(access.result),
        lane if access.inserted.is_some() => through_lanes(rw, access, lane),
        lane => {
            let lanes = rw.unmerge(ty.element(), access.vector);
            rw.copy(access.result, lanes[lane as usize])
        }
    };
    rw.erase(inst);
    Ok(())
}

/// Works on the one `part` that holds the lane. A variable index could be in any of them.
fn split(rw: &mut Rewriter<'_>, inst: Inst, access: LaneAccess, part: Type) -> Outcome {
    let ty = rw.ty(access.vector);
    require_same_element(ty, part)?;
    let Some(index) = rw.traced_constant(access.index) else { return lower(rw, inst) };
    let lane = index.at_most(ty.lanes());
    if lane == ty.lanes() {
        rw.undef(access.result);
    } else if !part.is_vector() {
        through_lanes(rw, access, lane);
    } else {
        let pieces = rw.pieces(access.vector, common_piece(ty, part));
        let mut parts = rw.regroup_padded(&pieces, ty, part, G_ANYEXT);
        let holder = &mut parts[(lane / part.lanes()) as usize];
        let index = rw.constant(rw.ty(access.index), lane % part.lanes());
        if let Some(inserted) = access.inserted {
            *holder = rw.op(G_INSERT_VECTOR_ELT, part, &[*holder, inserted, index]);
            rw.join_padded(access.result, &parts);
        } else {
            rw.op(G_EXTRACT_VECTOR_ELT, access.result, &[*holder, index]);
        }
    }
    rw.erase(inst);
    Ok(())
}

/// Goes through the stack, unless the index is plainly a constant.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let access = LaneAccess::of(rw, inst)?;
    let lanes = rw.ty(access.vector).lanes();
    let known = Function::constant(rw, access.index).and_then(|index| index.to_i64());
    match known {
        Some(index)
            if (0..lanes.into()).contains(&index)
                || index <= lanes.into() && !rw.is_switched_on(quirks::CHECKS_LANE_INDEX) =>
        {
            through_lanes(rw, access, u32::try_from(index).unwrap_or(lanes));
        }
        _ => through_stack(rw, access, known)?,
    }
    rw.erase(inst);
    Ok(())
}

fn through_lanes(rw: &mut Rewriter<'_>, access: LaneAccess, lane: u32) -> Reg {
    let mut lanes = rw.split_evenly(access.vector, rw.ty(access.vector).element());
    match (access.inserted, lanes.get_mut(lane as usize)) {
        (None, Some(&mut lane)) => return rw.copy(access.result, lane),
        (None, None) => {
            rw.llc_cannot("LLVM reads a lane that the vector does not have");
            return rw.undef(access.result);
        }
        (Some(inserted), Some(lane)) => *lane = inserted,
        (Some(_), None) => {}
    }
    rw.merge(access.result, &lanes)
}

fn through_stack(rw: &mut Rewriter<'_>, access: LaneAccess, known_index: Option<i64>) -> Outcome {
    let ty = rw.ty(access.vector);
    require(
        ty.element_bits().is_multiple_of(8),
        "a lane that is not a whole number of bytes has no address",
    )?;
    let mut stack = StackVector::new(rw, ty)?;
    stack.store_whole(rw, access.vector);
    let address = stack.lane_address(rw, access.index);
    if let Some(index) = known_index {
        stack.lane = stack.whole.part(index.wrapping_mul(ty.element().bytes().into()), ty.element());
        stack.lane.base_align = stack.lane.align();
    }
    stack.lane.ty = rw.ty(access.inserted.unwrap_or(access.result));
    if let Some(inserted) = access.inserted {
        stack.store_lane(rw, inserted, address);
        if !rw.is_switched_on(quirks::DESCRIBES_RELOADED_VECTOR) {
            (stack.whole.base, stack.whole.offset) = (stack.lane.base, stack.lane.offset);
        }
        stack.load_whole(rw, access.result);
    } else {
        stack.load_lane(rw, access.result, address);
    }
    Ok(())
}
