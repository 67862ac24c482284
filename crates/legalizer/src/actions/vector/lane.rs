//! Reading and writing one lane: `G_EXTRACT_VECTOR_ELT` and `G_INSERT_VECTOR_ELT`.

use gisel_mir::op::*;
use gisel_mir::{Flags, Function, Inst, MemBase, MemFlags, MemOperand, Reg, StackObject, Type};
use gisel_rules::{Action, Query};

use super::repack;
use crate::actions::TypeChange;
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Rewriter, Unable, parameters, quirks};

/// The operands of either opcode.
#[derive(Clone, Copy)]
pub(super) struct LaneAccess {
    pub result: Reg,
    pub vector: Reg,
    /// What an insertion writes.
    pub inserted: Option<Reg>,
    pub index: Reg,
}

impl LaneAccess {
    fn of(rw: &Rewriter<'_>, inst: Inst) -> Outcome<LaneAccess> {
        let (inserted, index) = match rw.opcode(inst) {
            G_EXTRACT_VECTOR_ELT => (None, rw.reg(inst, 2)),
            G_INSERT_VECTOR_ELT => (Some(rw.reg(inst, 2)), rw.reg(inst, 3)),
            _ => return Err(Unable::NO_RECIPE),
        };
        Ok(LaneAccess { result: rw.reg(inst, 0), vector: rw.reg(inst, 1), inserted, index })
    }
}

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
            rw.edit(inst, |rw| rw.cast_source(inst, 2 + usize::from(inserts), to, cast));
        }
        Action::WidenScalar => rw.edit(inst, |rw| {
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
    Unable::unless(part.is_vector() && part.element() == ty.element())?;
    let Some(index) = rw.traced_constant(access.index) else { return lower(rw, inst) };
    let lane = index.at_most(ty.lanes());
    if lane == ty.lanes() {
        rw.undef(access.result);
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
        (None, None) => return rw.undef(access.result),
        (Some(inserted), Some(lane)) => *lane = inserted,
        (Some(_), None) => {}
    }
    rw.merge(access.result, &lanes)
}

fn through_stack(rw: &mut Rewriter<'_>, access: LaneAccess, known_index: Option<i64>) -> Outcome {
    let ty = rw.ty(access.vector);
    if !ty.element_bits().is_multiple_of(8) {
        return Err(Unable::because("a lane that is not a whole number of bytes has no address"));
    }
    let space = rw.parameter(parameters::STACK_SPACE, &Query::new(G_FRAME_INDEX, &[]))?;
    let natural =
        |ty: Type| MemOperand::new(MemFlags::empty(), ty, ty.bytes().next_power_of_two().into(), space);
    let directed = |mut memory: MemOperand, flags| {
        memory.flags = flags;
        memory
    };

    let mut whole = natural(ty);
    let slot = rw.function_mut().stack.push(StackObject::new(ty.bytes().into(), whole.base_align));
    whole.base = MemBase::Stack(slot);
    let base = rw.value(G_FRAME_INDEX, rw.table().dialect().pointer(space), &[slot.into()], Flags::empty());
    rw.store(access.vector, base, directed(whole, MemFlags::STORE));

    let address = lane_address(rw, base, ty, access.index);
    let mut lane = natural(ty.element());
    if rw.is_switched_on(quirks::ALIGNS_LANES_BY_STRIDE) {
        lane.base_align = 1 << ty.element().bytes().trailing_zeros();
    }
    if let Some(index) = known_index {
        let offset = index.wrapping_mul(ty.element().bytes().into());
        lane = whole.part(offset, ty.element());
        lane.base_align = lane.align();
    }
    if let Some(inserted) = access.inserted {
        rw.store(inserted, address, directed(lane, MemFlags::STORE));
        if !rw.is_switched_on(quirks::DESCRIBES_RELOADED_VECTOR) {
            (whole.base, whole.offset) = (lane.base, lane.offset);
        }
        rw.load(G_LOAD, access.result, base, directed(whole, MemFlags::LOAD));
    } else {
        rw.load(G_LOAD, access.result, address, directed(lane, MemFlags::LOAD));
    }
    Ok(())
}

/// The address of a lane of the vector at `base`. A wild index still gives an address inside it.
fn lane_address(rw: &mut Rewriter<'_>, base: Reg, vector: Type, index: Reg) -> Reg {
    let last = rw.constant(rw.ty(index), vector.lanes() - 1);
    let clamp = if vector.lanes().is_power_of_two() { G_AND } else { G_UMIN };
    let mut index = rw.op(clamp, rw.ty(index), &[index, last]);
    let integer = rw.ty(base).as_scalar();
    if rw.ty(index) != integer {
        index = rw.resize(G_SEXT, integer, index);
    }
    let stride = rw.constant(integer, vector.element().bytes());
    let offset = rw.op(G_MUL, integer, &[index, stride]);
    rw.op(G_PTR_ADD, rw.ty(base), &[base, offset])
}
