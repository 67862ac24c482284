//! Constants, `G_VSCALE`, undefined values and `G_FREEZE`.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, Operand, Type};
use gisel_rules::Action::*;

use super::{TypeChange, replacing};
use crate::actions::require_same_lanes;
use crate::{Outcome, Regs, Rewriter, Unable};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    let TypeChange { inst, opcode, to, .. } = change;
    Some(match (opcode, change.action) {
        (G_CONSTANT | G_VSCALE, WidenScalar) => widen_constant(rw, change),
        (G_CONSTANT, NarrowScalar) => replacing(rw, inst, |rw| narrow_constant(rw, change)),
        (G_VSCALE, NarrowScalar) => replacing(rw, inst, |rw| narrow_vscale(rw, change)),
        (_, WidenScalar) => require_same_lanes(change).map(|()| {
            rw.widen_in_place(inst, to, if opcode == G_IMPLICIT_DEF { &[] } else { &[1] }, G_ANYEXT);
        }),
        (G_IMPLICIT_DEF, NarrowScalar) => replacing(rw, inst, |rw| narrow_undef(rw, change)),
        (_, NarrowScalar) => replacing(rw, inst, |rw| {
            Unable::require(
                change.from.bits().is_multiple_of(to.bits()),
                "the narrow type does not divide the value",
            )?;
            let parts = rw.unmerge(to, rw.reg(inst, 1));
            let parts: Regs = parts.iter().map(|&part| rw.op(opcode, to, &[part])).collect();
            Ok(rw.merge(rw.reg(inst, 0), &parts))
        }),
        _ => return None,
    })
}

fn integer_operand(rw: &Rewriter<'_>, inst: Inst) -> Outcome<ApInt> {
    match *rw.sources(inst) {
        [Operand::Int(value)] => Ok(rw.int(value)),
        _ => Err(Unable::because("the operand is not an integer")),
    }
}

fn widen_constant(
    rw: &mut Rewriter<'_>,
    change @ TypeChange { inst, opcode, from, to, .. }: TypeChange,
) -> Outcome {
    require_same_lanes(change)?;
    let value = integer_operand(rw, inst)?;
    let wide = if opcode == G_VSCALE || from.bits().is_multiple_of(8) {
        value.sext(to.bits())
    } else {
        value.zext(to.bits())
    };
    let wide = rw.function_mut().make_int(&wide);
    rw.edit(inst, |rw| {
        rw.set_operand(inst, 1, wide);
        rw.cast_result(inst, 0, to, G_TRUNC);
    });
    Ok(())
}

fn narrow_constant(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    let result = rw.reg(inst, 0);
    let value = integer_operand(rw, inst)?;
    let part = |offset: u32| {
        let bits = to.bits().min(from.bits() - offset);
        rw.constant_of(if bits == to.bits() { to } else { Type::scalar(bits) }, &value.extract(offset, bits))
    };
    let parts: Regs = (0..from.bits()).step_by(to.bits() as usize).map(part).collect();
    rw.join(result, &parts);
    Ok(())
}

/// The scale alone is taken to fit the narrow type.
fn narrow_vscale(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    let (factor, one) = (integer_operand(rw, inst)?, rw.function_mut().make_int(&ApInt::new(to.bits(), 1)));
    let scale = rw.value(G_VSCALE, to, &[one], Flags::empty());
    let scale = rw.op(G_ZEXT, from, &[scale]);
    let factor = rw.constant_of(from, &factor);
    rw.op(G_MUL, rw.reg(inst, 0), &[scale, factor]);
    Ok(())
}

fn narrow_undef(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    let result = rw.reg(inst, 0);
    if from.bits().is_multiple_of(to.bits()) && !to.is_vector() {
        let parts: Regs = (0..from.bits() / to.bits()).map(|_| rw.undef(to)).collect();
        rw.merge(result, &parts);
    } else {
        let narrow = rw.undef(from.with_element(to));
        rw.op(G_ANYEXT, result, &[narrow]);
    }
    Ok(())
}
