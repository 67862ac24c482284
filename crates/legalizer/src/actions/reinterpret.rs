//! The bitcast action on opcodes that treat all bits alike, and so work in any type of the same size.

use gisel_mir::op::*;
use gisel_rules::Action;

use super::TypeChange;
use crate::{Outcome, Rewriter, Unable};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, index, from, to }: TypeChange,
) -> Outcome {
    if action != Action::Bitcast || index != 0 || from.has_pointers() || to.has_pointers() {
        return Err(Unable::NO_RECIPE);
    }
    let sources: &[usize] = match opcode {
        G_IMPLICIT_DEF => &[],
        G_FREEZE => &[1],
        G_AND | G_OR | G_XOR => &[1, 2],
        G_SELECT if rw.operand_type(inst, 1).is_vector() => {
            return Err(Unable::because("each lane has a condition of its own"));
        }
        G_SELECT => &[2, 3],
        _ => return Err(Unable::NO_RECIPE),
    };
    if matches!(opcode, G_IMPLICIT_DEF | G_FREEZE) {
        rw.llc_cannot("LLVM does not bitcast this opcode");
    }
    rw.compute_in(inst, to, sources, G_BITCAST);
    Ok(())
}
