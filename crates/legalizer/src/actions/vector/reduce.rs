//! The `G_VECREDUCE_*` opcodes.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Float, FloatFormat, Inst, Opcode, Reg, Type};
use gisel_rules::Action;

use crate::actions::{TypeChange, require_same_element};
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, index, to, .. }: TypeChange,
) -> Outcome {
    let combine = opcode.reduction_step().ok_or(Unable::NO_RECIPE)?;
    let is_ordered = matches!(opcode, G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL);
    let flags =
        if rw.is_switched_on(quirks::KEEPS_REDUCTION_FLAGS) { rw.flags(inst) } else { Flags::empty() };
    let is_float = matches!(combine, G_FADD | G_FMUL | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM);
    match (action, index, is_ordered) {
        (Action::FewerElements, 1, false) => split(rw, inst, combine, flags, to),
        (Action::FewerElements, 2, true) => split_ordered(rw, inst, combine, flags, to),
        (Action::MoreElements, _, false) => pad(rw, inst, combine, to),
        (Action::WidenScalar, 1, false) if combine == G_ADD => widen(rw, inst, to, G_ANYEXT),
        (Action::WidenScalar, 0, false) if is_float => widen(rw, inst, to, G_FPEXT),
        _ => Err(Unable::NO_RECIPE),
    }
}

/// Gives the result and each lane the element type of `wide`.
fn widen(rw: &mut Rewriter<'_>, inst: Inst, wide: Type, extension: Opcode) -> Outcome {
    let (result, vector, element) = (rw.operand_type(inst, 0), rw.operand_type(inst, 1), wide.element());
    let is_wider = element.bits() > result.bits().max(vector.element_bits());
    require(is_wider, "the new type is not wider than both the result and the lanes")?;
    rw.edit(inst, |rw| {
        rw.cast_source(inst, 1, vector.with_element(element), extension);
        rw.cast_result(inst, 0, element, if extension == G_FPEXT { G_FPTRUNC } else { G_TRUNC });
    });
    Ok(())
}

/// Adds lanes that leave the result as it is.
fn pad(rw: &mut Rewriter<'_>, inst: Inst, combine: Opcode, to: Type) -> Outcome {
    let (ty, index_type) = (rw.operand_type(inst, 1), rw.lane_index_type()?);
    require(ty.is_vector(), "the source is not a vector")?;
    require_same_element(ty, to)?;
    require(to.lanes() > ty.lanes(), "the new type does not have more lanes")?;
    let (element, bits) = (ty.element(), ty.element_bits());
    let mut integer = |value: ApInt| (G_CONSTANT, rw.function_mut().make_int(&value));
    // Lanes of no IEEE size get a double.
    let format = element.float_format().unwrap_or(FloatFormat::Double);
    let (constant, value) = match combine {
        G_ADD | G_OR | G_XOR | G_UMAX => integer(ApInt::zero(bits)),
        G_MUL => integer(ApInt::new(bits, 1)),
        G_AND | G_UMIN => integer(ApInt::ones(bits)),
        G_SMIN => integer(ApInt::low_ones(bits, bits - 1)),
        G_SMAX => integer(ApInt::high_ones(bits, 1)),
        G_FADD => (G_FCONSTANT, Float::from_f64(format, -0.0).into()),
        G_FMUL => (G_FCONSTANT, Float::from_f64(format, 1.0).into()),
        _ => return Err(Unable::NO_RECIPE),
    };
    let mut vector = rw.pad_lanes(to, rw.reg(inst, 1));
    let neutral = rw.splat(constant, element, value);
    for lane in ty.lanes()..to.lanes() {
        let index = rw.constant(index_type, lane);
        vector = rw.op(G_INSERT_VECTOR_ELT, to, &[vector, neutral, index]);
    }
    rw.edit(inst, |rw| rw.set_operand(inst, 1, vector));
    Ok(())
}

/// A power of two of parts is combined as a tree, any other number as a chain.
fn split(rw: &mut Rewriter<'_>, inst: Inst, combine: Opcode, flags: Flags, part: Type) -> Outcome {
    let (result, vector) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let ty = rw.ty(vector);
    require(ty.is_vector(), "the source is not a vector")?;
    require_same_element(ty, part)?;
    require(ty.lanes().is_multiple_of(part.lanes()), "the new type does not divide the source")?;
    require(part.is_vector() || rw.ty(result).matches(part), "the result does not have the type of a lane")?;
    let mut parts = rw.split_evenly(vector, part);
    let total = if ty.lanes().is_power_of_two() {
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| rw.op_with(combine, part, pair, flags)).collect();
        }
        if part.is_vector() {
            rw.edit(inst, |rw| rw.set_operand(inst, 1, parts[0]));
            return Ok(());
        }
        parts[0]
    } else if part.is_vector() {
        let totals: Regs =
            parts.iter().map(|&part| rw.op_with(rw.opcode(inst), rw.ty(result), &[part], flags)).collect();
        let last = totals.len() - 1;
        let others = chain(rw, combine, flags, totals[0], &totals[1..last]);
        rw.op_with(combine, result, &[others, totals[last]], flags);
        rw.erase(inst);
        return Ok(());
    } else {
        chain(rw, combine, flags, parts[0], &parts[1..])
    };
    rw.copy(result, total);
    rw.erase(inst);
    Ok(())
}

fn split_ordered(rw: &mut Rewriter<'_>, inst: Inst, combine: Opcode, flags: Flags, part: Type) -> Outcome {
    let (result, start, vector) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.reg(inst, 2));
    require(
        rw.ty(vector).is_vector()
            && [result, start, vector].iter().all(|&reg| rw.ty(reg).element().matches(part)),
        "an ordered reduction is split only into its lanes, which must have the type of the result",
    )?;
    let lanes = rw.split_evenly(vector, part);
    let total = chain(rw, combine, flags, start, &lanes);
    rw.copy(result, total);
    rw.erase(inst);
    Ok(())
}

fn chain(rw: &mut Rewriter<'_>, combine: Opcode, flags: Flags, start: Reg, values: &[Reg]) -> Reg {
    values.iter().fold(start, |total, &value| rw.op_with(combine, rw.ty(total), &[total, value], flags))
}
