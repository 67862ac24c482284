//! Widening and narrowing. A float changes format with `G_FPEXT` and `G_FPTRUNC`, and an integer
//! operand with the extension that keeps its value.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Opcode, Operand, Type};

use crate::actions::TypeChange;
use crate::{Outcome, Rewriter, Unable};

/// The casts around an instruction whose type index has been widened.
struct Casts {
    /// What extends the sources of that index.
    source: Opcode,
    /// What brings the results of that index back.
    result: Opcode,
}

const FLOAT: Casts = Casts { source: G_FPEXT, result: G_FPTRUNC };
const SIGNED: Casts = Casts { source: G_SEXT, result: G_TRUNC };
const UNSIGNED: Casts = Casts { source: G_ZEXT, result: G_TRUNC };

pub(super) fn widen(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    let TypeChange { inst, opcode, index, to, .. } = change;
    if opcode == G_FCONSTANT {
        return Some(widen_constant(rw, inst, to));
    }
    let casts = casts_for(opcode, index)?;
    let has_index = |operand: &usize| opcode.signature().type_index(*operand) == Some(index);
    rw.edit(inst, |rw| {
        for source in (rw.num_defs(inst)..rw.operands(inst).len()).filter(has_index) {
            rw.cast_source(inst, source, to, casts.source);
        }
        for result in (0..rw.num_defs(inst)).filter(has_index) {
            rw.stand_before(inst);
            rw.cast_result(inst, result, to, casts.result);
        }
    });
    Some(Ok(()))
}

/// Strict operations keep their format: the casts could raise exceptions of their own.
fn casts_for(opcode: Opcode, index: usize) -> Option<Casts> {
    Some(match (opcode, index) {
        (G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FMA | G_FMAD, 0)
        | (
            G_FNEG | G_FABS | G_FCANONICALIZE | G_FSQRT | G_FPOW | G_FPOWI | G_FLDEXP | G_FFREXP | G_FMODF,
            0,
        )
        | (G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE, 0)
        | (G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM | G_FMAXIMUMNUM, 0)
        | (G_FCEIL | G_FFLOOR | G_FRINT | G_FNEARBYINT, 0)
        | (G_INTRINSIC_TRUNC | G_INTRINSIC_ROUND | G_INTRINSIC_ROUNDEVEN, 0)
        | (G_FEXP | G_FEXP2 | G_FEXP10 | G_FLOG | G_FLOG2 | G_FLOG10, 0)
        | (G_FSIN | G_FCOS | G_FSINCOS | G_FTAN | G_FASIN | G_FACOS | G_FATAN | G_FATAN2, 0)
        | (G_FSINH | G_FCOSH | G_FTANH, 0)
        | (G_SITOFP | G_UITOFP, 0)
        | (G_FCMP | G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT, 1)
        | (G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 1) => FLOAT,

        (G_SITOFP | G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP | G_FFREXP, 1)
        | (G_FPTOSI | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0) => SIGNED,

        (G_UITOFP, 1) | (G_FPTOUI | G_FCMP | G_IS_FPCLASS, 0) => UNSIGNED,
        _ => return None,
    })
}

/// The bits stay the same, so the constant becomes an integer.
fn widen_constant(rw: &mut Rewriter<'_>, inst: Inst, to: Type) -> Outcome {
    let &[Operand::Float(value)] = rw.sources(inst) else { return Err(Unable::TYPES) };
    Unable::unless(to.is_scalar())?;
    let wide = rw.constant_of(to, &ApInt::new(to.bits(), value.to_bits().into()));
    rw.op(G_TRUNC, rw.reg(inst, 0), &[wide]);
    rw.erase(inst);
    Ok(())
}

pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    let TypeChange { inst, opcode, index, to, .. } = change;
    let mut narrow_result = |fits: fn(Type, Type) -> bool, extension| {
        Unable::unless(fits(rw.operand_type(inst, 1), to))?;
        rw.edit(inst, |rw| rw.cast_result(inst, 0, to, extension));
        Ok(())
    };
    Some(match (opcode, index) {
        (G_FPEXT, 0) => narrow_result(|source, to| source.bits() < to.bits(), G_FPEXT),
        // Only f16 has a range so small that a narrower integer is sure to hold it.
        (G_FPTOSI, 0) => narrow_result(|source, to| source == Type::S16 && to.bits() >= 17, G_SEXT),
        (G_FPTOUI, 0) => narrow_result(|source, to| source == Type::S16 && to.bits() >= 16, G_ZEXT),
        (G_FLDEXP | G_STRICT_FLDEXP, 1) => saturate_exponent(rw, change),
        _ => return None,
    })
}

/// An exponent beyond the narrow type's range overflows or underflows just as its nearest end does.
fn saturate_exponent(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    Unable::unless(from.lanes() == to.lanes())?;
    let (wide, narrow) = (from.element_bits(), to.element_bits());
    let least = rw.constant_of(from, &ApInt::high_ones(wide, wide - narrow + 1));
    let raised = rw.op(G_SMAX, from, &[rw.reg(inst, 2), least]);
    let most = rw.constant_of(from, &ApInt::low_ones(wide, narrow - 1));
    let clamped = rw.op(G_SMIN, from, &[raised, most]);
    let exponent = rw.op(G_TRUNC, to, &[clamped]);
    rw.edit(inst, |rw| rw.set_operand(inst, 2, exponent));
    Ok(())
}
