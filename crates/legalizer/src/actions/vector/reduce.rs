//! Splitting the `G_VECREDUCE_*` opcodes.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, Opcode, Reg, Type};
use gisel_rules::Action;

use crate::actions::TypeChange;
use crate::{Outcome, Regs, Rewriter, Unable, quirks};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, index, to, .. }: TypeChange,
) -> Option<Outcome> {
    let combine = combining_opcode(opcode)?;
    let is_ordered = matches!(opcode, G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL);
    let flags =
        if rw.is_switched_on(quirks::KEEPS_REDUCTION_FLAGS) { rw.flags(inst) } else { Flags::empty() };
    Some(match (action, index, is_ordered) {
        (Action::FewerElements, 1, false) => split(rw, inst, combine, flags, to),
        (Action::FewerElements, 2, true) => split_ordered(rw, inst, combine, flags, to),
        _ => Err(Unable::NO_RECIPE),
    })
}

fn combining_opcode(reduction: Opcode) -> Option<Opcode> {
    Some(match reduction {
        G_VECREDUCE_ADD => G_ADD,
        G_VECREDUCE_MUL => G_MUL,
        G_VECREDUCE_AND => G_AND,
        G_VECREDUCE_OR => G_OR,
        G_VECREDUCE_XOR => G_XOR,
        G_VECREDUCE_SMIN => G_SMIN,
        G_VECREDUCE_SMAX => G_SMAX,
        G_VECREDUCE_UMIN => G_UMIN,
        G_VECREDUCE_UMAX => G_UMAX,
        G_VECREDUCE_FADD | G_VECREDUCE_SEQ_FADD => G_FADD,
        G_VECREDUCE_FMUL | G_VECREDUCE_SEQ_FMUL => G_FMUL,
        G_VECREDUCE_FMIN => G_FMINNUM,
        G_VECREDUCE_FMAX => G_FMAXNUM,
        G_VECREDUCE_FMINIMUM => G_FMINIMUM,
        G_VECREDUCE_FMAXIMUM => G_FMAXIMUM,
        _ => return None,
    })
}

/// A power of two of parts is combined as a tree, any other number as a chain.
fn split(rw: &mut Rewriter<'_>, inst: Inst, combine: Opcode, flags: Flags, part: Type) -> Outcome {
    let (result, vector) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let ty = rw.ty(vector);
    Unable::unless(ty.is_vector() && ty.lanes().is_multiple_of(part.lanes()))?;
    Unable::unless(part.element() == ty.element() && rw.ty(result) == ty.element())?;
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
    } else {
        if part.is_vector() {
            parts = parts
                .iter()
                .map(|&part| rw.op_with(rw.opcode(inst), ty.element(), &[part], flags))
                .collect::<Regs>();
        }
        chain(rw, combine, flags, parts[0], &parts[1..])
    };
    rw.copy(result, total);
    rw.erase(inst);
    Ok(())
}

fn split_ordered(rw: &mut Rewriter<'_>, inst: Inst, combine: Opcode, flags: Flags, part: Type) -> Outcome {
    let (result, start, vector) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.reg(inst, 2));
    Unable::unless(
        rw.ty(vector).is_vector() && [result, start, vector].iter().all(|&reg| rw.ty(reg).element() == part),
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
