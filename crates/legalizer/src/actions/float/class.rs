//! `G_IS_FPCLASS` as integer comparisons.
//!
//! Read as unsigned integers, magnitudes are ordered zero, subnormal, normal, infinite, signalling
//! NaN, quiet NaN. Each class is therefore a range, and the result is the union of those asked for.

use gisel_mir::Predicate::*;
use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Reg, ScalarKind, Type};

use crate::{Outcome, Rewriter, Unable, require};

// The bits of a mask. From the lowest up they are the two NaNs, then minus infinity to plus infinity.
const QUIET_NAN: i64 = 1 << 1;
const NAN: i64 = 1 | QUIET_NAN;
const NEGATIVE: i64 = 0b1111 << 2;
const POSITIVE: i64 = 0b1111 << 6;
const ALL: i64 = NAN | NEGATIVE | POSITIVE;

const INFINITE: i64 = 1 << 2 | 1 << 9;
const NORMAL: i64 = 1 << 3 | 1 << 8;
const SUBNORMAL: i64 = 1 << 4 | 1 << 7;
const ZERO: i64 = 1 << 5 | 1 << 6;
const TINY: i64 = ZERO | SUBNORMAL;
const FINITE: i64 = TINY | NORMAL;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Either,
    Positive,
    Negative,
}

pub(super) fn class_from_bits(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require(rw.opcode(inst) == G_IS_FPCLASS, "class_from_bits lowers only G_IS_FPCLASS")?;
    let result = rw.reg(inst, 0);
    match rw.imm(inst, 2) & ALL {
        0 => rw.constant(result, 0),
        ALL => rw.constant(result, 1),
        mask => {
            let union = union_of_tests(rw, rw.ty(result), rw.reg(inst, 1), mask)?;
            rw.copy(result, union)
        }
    };
    Ok(())
}

/// `mask` holds the classes that no test covers yet.
fn union_of_tests(rw: &mut Rewriter<'_>, boolean: Type, source: Reg, mut mask: i64) -> Outcome<Reg> {
    let (float, int) = (rw.ty(source), rw.ty(source).with_kind(ScalarKind::Integer));
    let width = int.element_bits();
    let fraction_bits = match width {
        16 if float.kind() == ScalarKind::BFloat => 7,
        16 => 10,
        32 => 23,
        64 => 52,
        128 => 112,
        _ => return Err(Unable::because(format!("no IEEE format has {width} bits"))),
    };
    // The encodings of -0 and of the smallest normal number. That of infinity is the mask of the exponent.
    let (sign_mask, least_normal): (u128, u128) = (1 << (width - 1), 1 << fraction_bits);
    let exponent_mask = sign_mask - least_normal;
    let constant = |rw: &mut Rewriter<'_>, value| rw.constant_of(int, &ApInt::new(width, value));
    let is_in_range = |rw: &mut Rewriter<'_>, value, start, end| {
        let first = constant(rw, start);
        let offset = rw.op(G_SUB, int, &[value, first]);
        let length = constant(rw, end - start);
        rw.compare(Ult, boolean, offset, length)
    };

    // The values that the tests share. Those that no test reads die later.
    let bits = rw.op(if float.has_float_kind() { G_BITCAST } else { COPY }, int, &[source]);
    let [sign_bit, magnitude_mask, infinity, zero] =
        [sign_mask, sign_mask - 1, exponent_mask, 0].map(|value| constant(rw, value));
    let magnitude = rw.op(G_AND, int, &[bits, magnitude_mask]);
    let is_negative = rw.compare(Ne, boolean, bits, magnitude);
    let mut union = rw.constant(boolean, 0);

    // Runs of several classes come first, because one test covers them.
    for class in [FINITE, TINY, ZERO, SUBNORMAL, INFINITE, NAN, NORMAL] {
        let wanted = mask & class;
        let sign = match class {
            _ if wanted == 0 => continue,
            _ if wanted == class => Sign::Either,
            NAN => Sign::Either,
            TINY => continue,
            _ if wanted == class & POSITIVE => Sign::Positive,
            _ if wanted == class & NEGATIVE => Sign::Negative,
            _ => continue,
        };
        mask &= !class;
        // What to compare with a range of magnitudes. With its sign bit, a negative value lies above them all.
        let ordered = if sign == Sign::Positive { bits } else { magnitude };
        let holds = match (class, sign) {
            (FINITE, _) => rw.compare(Ult, boolean, ordered, infinity),
            (TINY, _) => {
                let exponent = rw.op(G_AND, int, &[bits, infinity]);
                rw.compare(Eq, boolean, exponent, zero)
            }
            (ZERO, Sign::Negative) => rw.compare(Eq, boolean, bits, sign_bit),
            (ZERO, _) => rw.compare(Eq, boolean, ordered, zero),
            (SUBNORMAL, _) => is_in_range(rw, ordered, 1, least_normal),
            (INFINITE, Sign::Negative) => {
                let minus_infinity = constant(rw, exponent_mask | sign_mask);
                rw.compare(Eq, boolean, bits, minus_infinity)
            }
            (INFINITE, _) => rw.compare(Eq, boolean, ordered, infinity),
            (NAN, _) => {
                let least_quiet = constant(rw, exponent_mask | least_normal >> 1);
                match wanted {
                    QUIET_NAN => rw.compare(Uge, boolean, magnitude, least_quiet),
                    NAN => rw.compare(Ugt, boolean, magnitude, infinity),
                    _ => {
                        let is_nan = rw.compare(Ugt, boolean, magnitude, infinity);
                        let is_not_quiet = rw.compare(Ult, boolean, magnitude, least_quiet);
                        rw.op(G_AND, boolean, &[is_nan, is_not_quiet])
                    }
                }
            }
            _ => is_in_range(rw, magnitude, least_normal, exponent_mask),
        };
        // These tests have looked at the magnitude alone.
        let holds = match (class, sign) {
            (FINITE | SUBNORMAL | NORMAL, Sign::Negative) => rw.op(G_AND, boolean, &[holds, is_negative]),
            (NORMAL, Sign::Positive) => {
                let is_positive = rw.op_imm(G_XOR, boolean, is_negative, 1);
                rw.op(G_AND, boolean, &[holds, is_positive])
            }
            _ => holds,
        };
        union = rw.op(G_OR, boolean, &[union, holds]);
    }
    Ok(union)
}
