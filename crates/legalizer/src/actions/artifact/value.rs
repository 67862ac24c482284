//! Constants, undefined values and `G_FREEZE`.

use gisel_mir::op::*;
use gisel_mir::{Function, Type};
use gisel_rules::Action::*;

use super::{TypeChange, replacing};
use crate::{Outcome, Regs, Rewriter, Unable};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    let TypeChange { inst, opcode, to, .. } = change;
    Some(match (opcode, change.action) {
        (G_CONSTANT, WidenScalar) => widen_constant(rw, change),
        (G_CONSTANT, NarrowScalar) => replacing(rw, inst, |rw| narrow_constant(rw, change)),
        (_, WidenScalar) => Unable::unless(to.lanes() == change.from.lanes()).map(|()| {
            rw.widen_in_place(inst, to, if opcode == G_IMPLICIT_DEF { &[] } else { &[1] }, G_ANYEXT);
        }),
        (G_IMPLICIT_DEF, NarrowScalar) => replacing(rw, inst, |rw| narrow_undef(rw, change)),
        (_, NarrowScalar) => replacing(rw, inst, |rw| {
            Unable::unless(change.from.bits().is_multiple_of(to.bits()))?;
            let parts = rw.unmerge(to, rw.reg(inst, 1));
            let parts: Regs = parts.iter().map(|&part| rw.op(opcode, to, &[part])).collect();
            Ok(rw.merge(rw.reg(inst, 0), &parts))
        }),
        _ => return None,
    })
}

fn widen_constant(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    let value = Function::constant(rw, rw.reg(inst, 0)).filter(|_| to.is_scalar()).ok_or(Unable::TYPES)?;
    let wide = if from.bits().is_multiple_of(8) { value.sext(to.bits()) } else { value.zext(to.bits()) };
    let wide = rw.function_mut().make_int(&wide);
    rw.edit(inst, |rw| {
        rw.set_operand(inst, 1, wide);
        rw.cast_result(inst, 0, to, G_TRUNC);
    });
    Ok(())
}

fn narrow_constant(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome {
    let result = rw.reg(inst, 0);
    let value = Function::constant(rw, result).ok_or(Unable::TYPES)?;
    let part = |offset: u32| {
        let bits = to.bits().min(from.bits() - offset);
        rw.constant_of(Type::scalar(bits), &value.extract(offset, bits))
    };
    let parts: Regs = (0..from.bits()).step_by(to.bits() as usize).map(part).collect();
    rw.join(result, &parts);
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
