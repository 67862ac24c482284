//! What the lowering of `G_SELECT` needs beyond templates.

use gisel_mir::op::*;
use gisel_mir::{Dst, Flags, Operand, Type};

use crate::{Outcome, Regs, Rewriter, Unable};

/// Puts a scalar in the first lane of a vector, and shuffles it into all.
pub(super) fn splat_by_shuffle(
    rw: &mut Rewriter<'_>,
    results: &[Dst],
    arguments: &[Operand],
) -> Outcome<Regs> {
    let (&[result], &[Operand::Reg(lane)]) = (results, arguments) else {
        return Err(Unable::because("splat_by_shuffle takes one register and gives one"));
    };
    let ty = result.ty(rw);
    Unable::require(
        ty.is_vector() && ty.element().matches(rw.ty(lane)),
        "the result is no vector of this element",
    )?;
    let undefined = rw.undef(ty);
    let zero = rw.constant(Type::I64, 0);
    let first = rw.op(G_INSERT_VECTOR_ELT, ty, &[undefined, lane, zero]);
    let mask = rw.function_mut().make_shuffle_mask(&vec![Some(0); ty.lanes() as usize]);
    let splat = rw.value(G_SHUFFLE_VECTOR, result, &[first.into(), undefined.into(), mask], Flags::empty());
    Ok(Regs::from_slice(&[splat]))
}
