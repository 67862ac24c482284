//! Operations that move values between lanes.

mod lane;
mod reduce;
mod repack;

use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Type};
use gisel_rules::Query;
use rustc_hash::FxHashMap;

use super::TypeChange;
use crate::{Hooks, Outcome, Regs, Rewriter, Unable, parameters};

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("resolve_constant_lane", lane::resolve_constant)
        .recipe("access_lane_in_memory", lane::lower)
        .recipe("shuffle_lane_by_lane", shuffle);
}

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    match change.opcode {
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => Some(lane::apply(rw, change)),
        _ => reduce::apply(rw, change),
    }
}

/// Extracts each lane that the mask names, once, and builds the result from them.
fn shuffle(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let &[Operand::Reg(result), Operand::Reg(left), Operand::Reg(right), Operand::ShuffleMask(mask)] =
        rw.operands(inst)
    else {
        return Err(Unable::NO_RECIPE);
    };
    let (source, index_type) = (rw.ty(left), rw.lane_index_type()?);
    let mut extracted = FxHashMap::default();
    let mut lanes = Regs::new();
    for choice in rw.shuffle_mask(mask).to_vec() {
        lanes.push(*extracted.entry(choice).or_insert_with(|| match choice {
            None => rw.undef(source.element()),
            Some(lane) => {
                let vector = if lane < source.lanes() { left } else { right };
                let index = rw.constant(index_type, lane % source.lanes());
                rw.op(G_EXTRACT_VECTOR_ELT, source.element(), &[vector, index])
            }
        }));
    }
    rw.op(G_BUILD_VECTOR, result, &lanes);
    rw.erase(inst);
    Ok(())
}

impl Rewriter<'_> {
    /// The target's type for the number of a lane.
    pub(super) fn lane_index_type(&self) -> Outcome<Type> {
        let bits = self.parameter(parameters::VECTOR_INDEX_SIZE, &Query::new(G_EXTRACT_VECTOR_ELT, &[]))?;
        Unable::unless((1..=64).contains(&bits)).map(|()| Type::scalar(bits))
    }
}
