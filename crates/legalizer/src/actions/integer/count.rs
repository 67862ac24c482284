//! Counting leading zeros, trailing zeros, ones and sign bits.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, Opcode, Predicate, Type};

use super::{TypeChange, mismeasured_bits, shift_by, sign_fill};
use crate::{Outcome, Rewriter, Unable, changes, require};

pub(super) fn is_count(opcode: Opcode) -> bool {
    matches!(opcode, G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_CTLS)
}

pub(super) fn widen(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, index, from, to, .. }: TypeChange) {
    if index == 0 {
        return rw.compute_in(inst, to, &[], G_ANYEXT);
    }
    let spare = mismeasured_bits(rw, to) - mismeasured_bits(rw, from);
    let is_tight = rw.is_switched_on(changes::TIGHTENS_WIDENED_COUNTS);
    let extension = match opcode {
        G_CTTZ | G_CTTZ_ZERO_UNDEF => G_ANYEXT,
        G_CTLZ_ZERO_UNDEF if is_tight => G_ANYEXT,
        G_CTLS => G_SEXT,
        _ => G_ZEXT,
    };
    let wide = rw.op(extension, to, &[rw.reg(inst, 1)]);
    let count = match opcode {
        G_CTTZ => {
            if to.is_vector() && !is_tight {
                rw.llc_cannot("it would make a constant of the whole vector's size for one lane");
            }
            // A one just above the value ends the count there.
            let stop = rw.constant_of(to, &ApInt::new(to.element_bits(), 1).shl(from.element_bits()));
            let stopped = rw.op(G_OR, to, &[wide, stop]);
            rw.op(G_CTTZ_ZERO_UNDEF, to, &[stopped])
        }
        G_CTLZ_ZERO_UNDEF => {
            let raised = shift_by(rw, G_SHL, wide, to, spare);
            rw.op(opcode, to, &[raised])
        }
        G_CTLZ | G_CTLS => {
            let count = rw.op(opcode, to, &[wide]);
            let spare = rw.constant(to, spare);
            let flags = if is_tight && opcode == G_CTLZ { Flags::NUW } else { Flags::empty() };
            rw.op_with(G_SUB, to, &[count, spare], flags)
        }
        _ => rw.op(opcode, to, &[wide]),
    };
    rw.resize(G_ZEXT, rw.reg(inst, 0), count);
    rw.erase(inst);
}

pub(super) fn narrow(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, index, from, to, .. }: TypeChange,
) -> Outcome {
    if index == 0 {
        rw.edit(inst, |rw| rw.cast_result(inst, 0, to, G_ZEXT));
        return Ok(());
    }
    require(from.bits() == 2 * to.bits(), "the narrow type is not half of the value")?;
    let result = rw.reg(inst, 0);
    let (ty, halves) = (rw.ty(result), rw.unmerge(to, rw.reg(inst, 1)));
    if opcode == G_CTPOP {
        let [low, high] = [0, 1].map(|half| rw.op(G_CTPOP, ty, &[halves[half]]));
        rw.op(G_ADD, result, &[high, low]);
    } else if opcode == G_CTLS {
        let (low, high) = (halves[0], halves[1]);
        let sign = sign_fill(rw, high, to);
        let goes_on = rw.compare(Predicate::Eq, Type::S1, high, sign);
        let differing = rw.op(G_XOR, to, &[low, sign]);
        let in_low = rw.op(G_CTLZ, ty, &[differing]);
        let long = rw.op_imm(G_ADD, ty, in_low, to.bits() - 1);
        let short = rw.op(opcode, ty, &[high]);
        rw.op(G_SELECT, result, &[goes_on, long, short]);
    } else {
        // The count goes on into the far half only if the near one is all zeros.
        let (near, far, of_nonzero, truth) = match opcode {
            G_CTLZ | G_CTLZ_ZERO_UNDEF => (halves[1], halves[0], G_CTLZ_ZERO_UNDEF, Type::I1),
            _ => (halves[0], halves[1], G_CTTZ_ZERO_UNDEF, Type::S1),
        };
        let zero = rw.constant(to, 0);
        let goes_on = rw.compare(Predicate::Eq, truth, near, zero);
        let in_far = rw.op(opcode, ty, &[far]);
        let long = rw.op_imm(G_ADD, ty, in_far, to.bits());
        let short = rw.op(of_nonzero, ty, &[near]);
        rw.op(G_SELECT, result, &[goes_on, long, short]);
    }
    rw.erase(inst);
    Ok(())
}

/// Turns a `_ZERO_UNDEF` count into the plain one.
pub(super) fn define_count_of_zero_in_place(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let plain = match rw.opcode(inst) {
        G_CTLZ_ZERO_UNDEF => G_CTLZ,
        G_CTTZ_ZERO_UNDEF => G_CTTZ,
        _ => return Err(Unable::because("the recipe is for the _ZERO_UNDEF counts only")),
    };
    rw.edit(inst, |rw| rw.function_mut().set_opcode(inst, plain));
    Ok(())
}

pub(super) fn refuse_ctpop_size(_: &mut Rewriter<'_>, _: Inst) -> Outcome {
    Err(Unable::because("the value is not a whole number of bytes, or its count may not fit in one"))
}
