//! Floating point: computing in another format, class tests, constants, and what is known about NaNs and zeros.

mod class;
mod constant;
mod facts;
mod nans;
mod resize;
mod zeros;

use gisel_mir::{Inst, op};
use gisel_rules::Action;

use super::TypeChange;
use crate::{Hooks, Outcome, Rewriter, Unable};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match change.action {
        Action::WidenScalar => resize::widen(rw, change),
        Action::NarrowScalar => resize::narrow(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .replacement("class_from_bits", class::class_from_bits)
        .replacement("fmad_unshared", fmad_unshared)
        .replacement("integer_with_same_bits", constant::integer_with_same_bits)
        .replacement("load_from_constant_pool", constant::load_from_constant_pool)
        .property("neverFloatZero", zeros::is_never_zero)
        .fact("isFloatConstant", facts::is_float_constant)
        .property("isConstant", |rw, reg| rw.def_with(reg, op::G_CONSTANT).is_some())
        .property("neverNaN", facts::never_nan)
        .property("neverSignalling", facts::never_signalling);
}

/// Splits `G_FMAD` into a new multiplication and a new addition, even if equal ones exist.
fn fmad_unshared(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let &[x, y, z] = rw.sources(inst) else {
        return Err(Unable::because("a multiply-add has three sources"));
    };
    let (result, flags) = (rw.reg(inst, 0), rw.inheritable_flags(rw.flags(inst)));
    let multiply = rw.emit_fresh(op::G_FMUL, &[rw.ty(result).into()], &[x, y], flags);
    rw.emit_fresh(op::G_FADD, &[result.into()], &[rw.reg(multiply, 0).into(), z], flags);
    Ok(())
}
