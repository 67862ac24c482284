//! `G_VECTOR_COMPRESS`, which moves the selected lanes to the front.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Predicate, Reg, Type};

use super::stack::StackVector;
use crate::actions::require_opcode;
use crate::{Outcome, Rewriter};

/// Stores every lane at a position that only a selected lane advances. A last lane that is not
/// selected overwrites a lane of the filler, which is then put back.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_VECTOR_COMPRESS)?;
    let [result, vector, mask, filler] = [0, 1, 2, 3].map(|index| rw.reg(inst, index));
    let (ty, index_type) = (rw.ty(vector), rw.lane_index_type()?);
    let stack = StackVector::new(rw, ty)?;
    let mut position = rw.constant(index_type, 0);
    let overwritten = rw.def_with(filler, G_IMPLICIT_DEF).is_none().then(|| {
        stack.store_whole(rw, filler);
        first_filler_lane(rw, &stack, filler, mask)
    });

    // To llc a scalar has no lanes, so its result is the filler.
    let lanes = if ty.is_vector() { ty.lanes() } else { 0 };
    for lane in 0..lanes {
        let index = rw.constant(index_type, lane);
        let value = rw.op(G_EXTRACT_VECTOR_ELT, ty.element(), &[vector, index]);
        let address = stack.lane_address(rw, position);
        stack.store_lane(rw, value, address);

        let mut is_selected = rw.op(G_EXTRACT_VECTOR_ELT, rw.ty(mask).element(), &[mask, index]);
        if !rw.ty(is_selected).matches(Type::S1) {
            is_selected = rw.op(G_TRUNC, Type::S1, &[is_selected]);
        }
        let step = rw.op(G_ZEXT, index_type, &[is_selected]);
        position = rw.op(G_ADD, index_type, &[position, step]);

        if let Some(overwritten) = overwritten.filter(|_| lane + 1 == lanes) {
            let last = rw.constant(index_type, lane);
            let is_full = rw.compare(Predicate::Ugt, Type::S1, position, last);
            let position = rw.op(G_UMIN, index_type, &[position, last]);
            let address = stack.lane_address(rw, position);
            let value = rw.op(G_SELECT, ty.element(), &[is_full, value, overwritten]);
            stack.store_lane(rw, value, address);
        }
    }
    stack.load_whole(rw, result);
    Ok(())
}

/// The lane of `filler`, which is in `stack`, that will follow the selected lanes.
fn first_filler_lane(rw: &mut Rewriter<'_>, stack: &StackVector, filler: Reg, mut mask: Reg) -> Reg {
    let element = rw.ty(filler).element();
    if let Some(value) = splatted_constant(rw, filler) {
        return rw.constant_of(element, &value);
    }
    if rw.ty(mask).element_bits() >= 32 {
        rw.llc_cannot("LLVM extends the mask to 32 bits, which is ill-typed here");
        mask = rw.op(G_TRUNC, rw.ty(mask).with_element(Type::S1), &[mask]);
    }
    let ones = rw.op(G_ZEXT, rw.ty(mask).with_element(Type::S32), &[mask]);
    let count = rw.op(G_VECREDUCE_ADD, Type::S32, &[ones]);
    let address = stack.lane_address(rw, count);
    stack.load_lane(rw, element, address)
}

/// The constant that every lane of `vector` holds.
fn splatted_constant(rw: &Rewriter<'_>, vector: Reg) -> Option<ApInt> {
    let (def, _) = rw.origin(vector).filter(|&(def, _)| rw.opcode(def) == G_BUILD_VECTOR)?;
    let mut lanes = rw.source_regs(def).map(|lane| rw.traced_constant(lane));
    let first = lanes.next()??;
    lanes.all(|lane| lane.as_ref() == Some(&first)).then_some(first)
}
