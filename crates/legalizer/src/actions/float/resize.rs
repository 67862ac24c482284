//! Widening and narrowing. A float changes format with `G_FPEXT` and `G_FPTRUNC`, and an integer
//! operand with the extension that keeps its value.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Opcode};

use super::{class, constant};
use crate::actions::{TypeChange, require_same_lanes};
use crate::{Outcome, Rewriter, Unable, changes, quirks, require};

pub(super) fn widen(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, index, to, .. } = change;
    match (opcode, index) {
        (G_FCONSTANT, _) => return constant::widen(rw, inst, to),
        (G_FPTOSI_SAT | G_FPTOUI_SAT, 0) => return widen_saturated_result(rw, change),
        (G_FPEXT, 1) if to.element_bits() >= rw.operand_type(inst, 0).element_bits() => {
            return Err(Unable::because("the widened source would be no narrower than the result"));
        }
        (G_IS_FPCLASS, 1) if rw.is_switched_on(quirks::KEEPS_FLOAT_CLASSES) => {
            return class::class_from_bits(rw, inst).map(|()| rw.erase(inst));
        }
        (G_FSINCOS, 0) => rw.llc_cannot("LLVM does not widen this opcode"),
        _ => {}
    }
    let extension = extension_for(opcode, index).ok_or(Unable::NO_RECIPE)?;
    let has_index = |operand: &usize| opcode.signature().type_index(*operand) == Some(index);
    let has_flags = extension == G_FPEXT && rw.is_switched_on(changes::FLAGS_FLOAT_CASTS);
    let flags = if has_flags { rw.flags(inst) } else { Flags::empty() };
    rw.edit(inst, |rw| {
        for source in (rw.num_defs(inst)..rw.operands(inst).len()).filter(has_index) {
            let wide = rw.op_with(extension, to, &[rw.reg(inst, source)], flags);
            rw.set_operand(inst, source, wide);
        }
        for result in (0..rw.num_defs(inst)).filter(has_index) {
            rw.stand_before(inst);
            let (old, wide) = rw.retype_result(inst, result, to);
            rw.op_with(if extension == G_FPEXT { G_FPTRUNC } else { G_TRUNC }, old, &[wide], flags);
        }
    });
    Ok(())
}

/// What extends the values of the type `index`. Strict operations keep their format: the casts could raise
/// exceptions of their own.
fn extension_for(opcode: Opcode, index: usize) -> Option<Opcode> {
    Some(match (opcode, index) {
        (G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FMA | G_FMAD | G_FNEG | G_FABS, 0)
        | (G_FCANONICALIZE | G_FSQRT | G_FPOW | G_FPOWI | G_FLDEXP | G_FFREXP | G_FMODF, 0)
        | (G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE, 0)
        | (G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM | G_FMAXIMUMNUM, 0)
        | (G_FCEIL | G_FFLOOR | G_FRINT | G_FNEARBYINT, 0)
        | (G_INTRINSIC_TRUNC | G_INTRINSIC_ROUND | G_INTRINSIC_ROUNDEVEN, 0)
        | (G_FEXP | G_FEXP2 | G_FEXP10 | G_FLOG | G_FLOG2 | G_FLOG10, 0)
        | (G_FSIN | G_FCOS | G_FSINCOS | G_FTAN | G_FASIN | G_FACOS | G_FATAN | G_FATAN2, 0)
        | (G_FSINH | G_FCOSH | G_FTANH, 0)
        | (G_SITOFP | G_UITOFP, 0)
        | (G_FCMP | G_IS_FPCLASS | G_FPEXT | G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT, 1)
        | (G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 1) => G_FPEXT,

        (G_SITOFP | G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP | G_FFREXP, 1)
        | (G_FPTOSI | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0) => G_SEXT,

        (G_UITOFP, 1) | (G_FPTOUI | G_FCMP | G_IS_FPCLASS, 0) => G_ZEXT,
        _ => return None,
    })
}

/// The wide conversion saturates too far out, so its result is clamped again.
fn widen_saturated_result(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, from, to, .. } = change;
    require_same_lanes(change)?;
    let (narrow, wide) = (from.element_bits(), to.element_bits());
    rw.edit(inst, |rw| {
        let (result, unclamped) = rw.retype_result(inst, 0, to);
        let clamped = if opcode == G_FPTOSI_SAT {
            let most = rw.constant_of(to, &ApInt::low_ones(wide, narrow - 1));
            let least = rw.constant_of(to, &ApInt::high_ones(wide, wide - narrow + 1));
            let lowered = rw.op(G_SMIN, to, &[unclamped, most]);
            rw.op(G_SMAX, to, &[lowered, least])
        } else {
            let most = rw.constant_of(to, &ApInt::low_ones(wide, narrow));
            rw.op(G_UMIN, to, &[unclamped, most])
        };
        rw.op(G_TRUNC, result, &[clamped]);
    });
    Ok(())
}

pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match (change.opcode, change.index) {
        (G_FPTOSI_SAT | G_FPTOUI_SAT, 0) if rw.is_switched_on(quirks::SATURATES_AT_FULL_WIDTH) => {
            rw.expand(change.inst, "saturate_by_selects".into(), false)
        }
        (G_FPEXT | G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT | G_FCMP, 0) => {
            narrow_result(rw, change)
        }
        (G_FLDEXP | G_STRICT_FLDEXP, 1) => saturate_exponent(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

/// Computes a result that is sure to fit in the narrow type, and extends it.
fn narrow_result(rw: &mut Rewriter<'_>, change @ TypeChange { inst, opcode, to, .. }: TypeChange) -> Outcome {
    require_same_lanes(change)?;
    let source_bits = |rw: &Rewriter<'_>| rw.operand_type(inst, 1).element_bits();
    let extension = match opcode {
        G_FCMP => G_ZEXT,
        G_FPEXT => {
            require(source_bits(rw) < to.element_bits(), "the narrow type is no wider than the source")?;
            G_FPEXT
        }
        _ => {
            // As in llc, a saturating conversion counts as unsigned, and its infinities are forgotten.
            let (needed, extension) = if opcode == G_FPTOSI { (17, G_SEXT) } else { (16, G_ZEXT) };
            require(source_bits(rw) == 16, "only an f16 is sure to fit in a narrower integer")?;
            require(to.element_bits() >= needed, "the narrow type cannot hold every f16")?;
            extension
        }
    };
    rw.edit(inst, |rw| rw.cast_result(inst, 0, to, extension));
    Ok(())
}

/// An exponent beyond the narrow type's range overflows or underflows just as its nearest end does.
fn saturate_exponent(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, from, to, .. } = change;
    require_same_lanes(change)?;
    let (wide, narrow) = (from.element_bits(), to.element_bits());
    let least = rw.constant_of(from, &ApInt::high_ones(wide, wide - narrow + 1));
    let raised = rw.op(G_SMAX, from, &[rw.reg(inst, 2), least]);
    let most = rw.constant_of(from, &ApInt::low_ones(wide, narrow - 1));
    let clamped = rw.op(G_SMIN, from, &[raised, most]);
    let exponent = rw.op(G_TRUNC, to, &[clamped]);
    rw.edit(inst, |rw| rw.set_operand(inst, 2, exponent));
    Ok(())
}
