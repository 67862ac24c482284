//! Constants, `G_VSCALE`, undefined values and `G_FREEZE`.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, Operand, Type};
use gisel_rules::Action::*;

use super::TypeChange;
use crate::actions::require_same_lanes;
use crate::{Outcome, Regs, Rewriter, Unable, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, from, to, .. } = change;
    let result = rw.reg(inst, 0);
    match (opcode, change.action) {
        (_, WidenScalar) => return widen(rw, change),
        (G_CONSTANT, NarrowScalar) => {
            let value = integer_operand(rw, inst)?;
            let part = |offset: u32| {
                let bits = to.bits().min(from.bits() - offset);
                let ty = if bits == to.bits() { to } else { Type::scalar(bits) };
                rw.constant_of(ty, &value.extract(offset, bits))
            };
            let parts: Regs = (0..from.bits()).step_by(to.bits() as usize).map(part).collect();
            rw.join(result, &parts);
        }
        // The scale alone is taken to fit the narrow type.
        (G_VSCALE, NarrowScalar) => {
            let factor = integer_operand(rw, inst)?;
            let one = rw.function_mut().make_int(&ApInt::new(to.bits(), 1));
            let scale = rw.value(G_VSCALE, to, &[one], Flags::empty());
            let scale = rw.op(G_ZEXT, from, &[scale]);
            let factor = rw.constant_of(from, &factor);
            rw.op(G_MUL, result, &[scale, factor]);
        }
        (G_IMPLICIT_DEF, NarrowScalar) if from.bits().is_multiple_of(to.bits()) && !to.is_vector() => {
            let parts: Regs = (0..from.bits() / to.bits()).map(|_| rw.undef(to)).collect();
            rw.merge(result, &parts);
        }
        (G_IMPLICIT_DEF, NarrowScalar) => {
            let narrow = rw.undef(from.with_element(to));
            rw.op(G_ANYEXT, result, &[narrow]);
        }
        (_, NarrowScalar) => {
            require(from.bits().is_multiple_of(to.bits()), "the narrow type does not divide the value")?;
            let parts = rw.unmerge(to, rw.reg(inst, 1));
            let parts: Regs = parts.iter().map(|&part| rw.op(opcode, to, &[part])).collect();
            rw.merge(result, &parts);
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    rw.erase(inst);
    Ok(())
}

fn integer_operand(rw: &Rewriter<'_>, inst: Inst) -> Outcome<ApInt> {
    match *rw.sources(inst) {
        [Operand::Int(value)] => Ok(rw.int(value)),
        _ => Err(Unable::because("the operand is not an integer")),
    }
}

fn widen(rw: &mut Rewriter<'_>, change @ TypeChange { inst, opcode, from, to, .. }: TypeChange) -> Outcome {
    require_same_lanes(change)?;
    match opcode {
        G_CONSTANT | G_VSCALE => {
            let is_signed = opcode == G_VSCALE || from.bits().is_multiple_of(8);
            let extend = if is_signed { ApInt::sext } else { ApInt::zext };
            let wide = extend(&integer_operand(rw, inst)?, to.bits());
            let wide = rw.function_mut().make_int(&wide);
            rw.edit(inst, |rw| {
                rw.set_operand(inst, 1, wide);
                rw.cast_result(inst, 0, to, G_TRUNC);
            });
        }
        G_IMPLICIT_DEF => rw.compute_in(inst, to, &[], G_ANYEXT),
        _ => rw.compute_in(inst, to, &[1], G_ANYEXT),
    }
    Ok(())
}
