//! Operations that move values between lanes.

mod compress;
mod lane;
mod reduce;
mod repack;
mod shuffle;
mod stack;
mod subvector;

use gisel_mir::op::*;
use gisel_mir::{Inst, Reg, Type};
use gisel_rules::{Action, Query};

use super::TypeChange;
use crate::{Hooks, Outcome, Rewriter, Unable, parameters, require};

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("resolve_constant_lane", lane::resolve_constant)
        .recipe("access_lane_in_memory", lane::lower)
        .step("splat_by_shuffle", shuffle::splat)
        .replacement("shuffle_lane_by_lane", shuffle::lower)
        .replacement("compress_through_stack", compress::lower);
}

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match change.opcode {
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => lane::apply(rw, change),
        G_SHUFFLE_VECTOR => shuffle::apply(rw, change),
        G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR if (change.action, change.index) == (Action::Bitcast, 0) => {
            subvector::bitcast(rw, change.inst, change.to)
        }
        _ => reduce::apply(rw, change),
    }
}

impl Rewriter<'_> {
    /// The target's type for the number of a lane.
    pub(super) fn lane_index_type(&self) -> Outcome<Type> {
        let bits = self.parameter(parameters::VECTOR_INDEX_SIZE, &Query::new(G_EXTRACT_VECTOR_ELT, &[]))?;
        require((1..=64).contains(&bits), "`VectorIndexSize` is not between 1 and 64")
            .map(|()| Type::scalar(bits))
    }
}

/// The operands of a `G_EXTRACT_VECTOR_ELT` or a `G_INSERT_VECTOR_ELT`.
#[derive(Clone, Copy)]
struct LaneAccess {
    result: Reg,
    vector: Reg,
    /// What an insertion writes.
    inserted: Option<Reg>,
    index: Reg,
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
