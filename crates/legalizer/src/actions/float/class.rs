//! `G_IS_FPCLASS` as integer comparisons.
//!
//! Read as unsigned integers, magnitudes are ordered zero, subnormal, normal, infinite, signalling
//! NaN, quiet NaN. Each class is therefore a range, and the result is the union of those asked for.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Predicate, Reg, ScalarKind, Type};

use crate::{Outcome, Rewriter, Unable};

const SIGNALLING_NAN: i64 = 1 << 0;
const QUIET_NAN: i64 = 1 << 1;
const NAN: i64 = SIGNALLING_NAN | QUIET_NAN;
const ALL: i64 = (1 << 10) - 1;

/// The mask bits of a class that exists with either sign.
#[derive(Clone, Copy)]
struct Class {
    negative: i64,
    positive: i64,
}

const INFINITE: Class = Class { negative: 1 << 2, positive: 1 << 9 };
const NORMAL: Class = Class { negative: 1 << 3, positive: 1 << 8 };
const SUBNORMAL: Class = Class { negative: 1 << 4, positive: 1 << 7 };
const ZERO: Class = Class { negative: 1 << 5, positive: 1 << 6 };
const TINY: Class = ZERO.or(SUBNORMAL);
const FINITE: Class = TINY.or(NORMAL);

impl Class {
    const fn or(self, other: Class) -> Class {
        Class { negative: self.negative | other.negative, positive: self.positive | other.positive }
    }

    const fn both(self) -> i64 {
        self.negative | self.positive
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Either,
    Positive,
    Negative,
}

pub(super) fn class_from_bits(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    Unable::require(rw.opcode(inst) == G_IS_FPCLASS, "class_from_bits lowers only G_IS_FPCLASS")?;
    let result = rw.reg(inst, 0);
    match rw.imm(inst, 2) & ALL {
        0 => rw.constant(result, 0),
        ALL => rw.constant(result, 1),
        mask => {
            let union = Tests::new(rw, inst, mask)?.build();
            rw.copy(result, union)
        }
    };
    rw.erase(inst);
    Ok(())
}

/// The values that the tests share. Those that no test reads die later.
struct Tests<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    int: Type,
    boolean: Type,
    /// The classes that no test covers yet.
    mask: i64,
    /// The encoding of the smallest normal number.
    least_normal: u128,
    /// The encoding of infinity, which is also the mask of the exponent.
    exponent_mask: u128,
    bits: Reg,
    sign_bit: Reg,
    infinity: Reg,
    zero: Reg,
    magnitude: Reg,
    is_negative: Reg,
    union: Reg,
}

impl<'r, 'a> Tests<'r, 'a> {
    fn new(rw: &'r mut Rewriter<'a>, inst: Inst, mask: i64) -> Outcome<Self> {
        let (boolean, source) = (rw.operand_type(inst, 0), rw.reg(inst, 1));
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
        let least_normal = 1 << fraction_bits;
        let exponent_mask = (1 << (width - 1)) - least_normal;

        let bits = rw.op(if float.has_float_kind() { G_BITCAST } else { COPY }, int, &[source]);
        let sign_bit = rw.constant_of(int, &ApInt::high_ones(width, 1));
        let magnitude_mask = rw.constant_of(int, &ApInt::low_ones(width, width - 1));
        let infinity = rw.constant_of(int, &ApInt::new(width, exponent_mask));
        let zero = rw.constant(int, 0);
        let magnitude = rw.op(G_AND, int, &[bits, magnitude_mask]);
        let is_negative = rw.compare(Predicate::Ne, boolean, bits, magnitude);
        let union = rw.constant(boolean, 0);
        Ok(Tests {
            rw,
            int,
            boolean,
            mask,
            least_normal,
            exponent_mask,
            bits,
            sign_bit,
            infinity,
            zero,
            magnitude,
            is_negative,
            union,
        })
    }

    /// Runs of several classes come first, because one test covers them.
    fn build(mut self) -> Reg {
        self.test_class(FINITE, Self::is_finite);
        if self.mask & TINY.both() == TINY.both() {
            self.mask &= !TINY.both();
            let exponent = self.rw.op(G_AND, self.int, &[self.bits, self.infinity]);
            let is_tiny = self.compare(Predicate::Eq, exponent, self.zero);
            self.include(is_tiny);
        }
        self.test_class(ZERO, Self::is_zero);
        self.test_class(SUBNORMAL, Self::is_subnormal);
        self.test_class(INFINITE, Self::is_infinite);
        if self.mask & NAN != 0 {
            let is_nan = self.is_nan();
            self.include(is_nan);
        }
        self.test_class(NORMAL, Self::is_normal);
        self.union
    }

    fn test_class(&mut self, class: Class, test: fn(&mut Self, Sign) -> Reg) {
        let sign = match self.mask & class.both() {
            wanted if wanted == class.both() => Sign::Either,
            wanted if wanted == class.positive => Sign::Positive,
            wanted if wanted == class.negative => Sign::Negative,
            _ => return,
        };
        self.mask &= !class.both();
        let holds = test(self, sign);
        self.include(holds);
    }

    fn is_finite(&mut self, sign: Sign) -> Reg {
        let is_finite = self.compare(Predicate::Ult, self.ordered(sign), self.infinity);
        self.and_negative(is_finite, sign)
    }

    fn is_zero(&mut self, sign: Sign) -> Reg {
        match sign {
            Sign::Negative => self.compare(Predicate::Eq, self.bits, self.sign_bit),
            _ => self.compare(Predicate::Eq, self.ordered(sign), self.zero),
        }
    }

    fn is_subnormal(&mut self, sign: Sign) -> Reg {
        let is_subnormal = self.is_in_range(self.ordered(sign), 1, self.least_normal);
        self.and_negative(is_subnormal, sign)
    }

    fn is_normal(&mut self, sign: Sign) -> Reg {
        let is_normal = self.is_in_range(self.magnitude, self.least_normal, self.exponent_mask);
        if sign != Sign::Positive {
            return self.and_negative(is_normal, sign);
        }
        let one = self.rw.constant(self.boolean, 1);
        let is_positive = self.rw.op(G_XOR, self.boolean, &[self.is_negative, one]);
        self.rw.op(G_AND, self.boolean, &[is_normal, is_positive])
    }

    fn is_infinite(&mut self, sign: Sign) -> Reg {
        if sign != Sign::Negative {
            return self.compare(Predicate::Eq, self.ordered(sign), self.infinity);
        }
        let minus_infinity = self.constant(self.exponent_mask | 1 << (self.int.element_bits() - 1));
        self.compare(Predicate::Eq, self.bits, minus_infinity)
    }

    fn is_nan(&mut self) -> Reg {
        let least_quiet = self.constant(self.exponent_mask | self.least_normal >> 1);
        if self.mask & NAN == QUIET_NAN {
            return self.compare(Predicate::Uge, self.magnitude, least_quiet);
        }
        let is_nan = self.compare(Predicate::Ugt, self.magnitude, self.infinity);
        if self.mask & NAN == NAN {
            return is_nan;
        }
        let is_not_quiet = self.compare(Predicate::Ult, self.magnitude, least_quiet);
        self.rw.op(G_AND, self.boolean, &[is_nan, is_not_quiet])
    }

    /// What to compare with a range of magnitudes. With its sign bit, a negative value lies above them all.
    fn ordered(&self, sign: Sign) -> Reg {
        if sign == Sign::Positive { self.bits } else { self.magnitude }
    }

    fn is_in_range(&mut self, value: Reg, start: u128, end: u128) -> Reg {
        let first = self.constant(start);
        let offset = self.rw.op(G_SUB, self.int, &[value, first]);
        let length = self.constant(end - start);
        self.compare(Predicate::Ult, offset, length)
    }

    fn and_negative(&mut self, holds: Reg, sign: Sign) -> Reg {
        if sign == Sign::Negative {
            self.rw.op(G_AND, self.boolean, &[holds, self.is_negative])
        } else {
            holds
        }
    }

    fn include(&mut self, holds: Reg) {
        self.union = self.rw.op(G_OR, self.boolean, &[self.union, holds]);
    }

    fn constant(&mut self, value: u128) -> Reg {
        self.rw.constant_of(self.int, &ApInt::new(self.int.element_bits(), value))
    }

    fn compare(&mut self, predicate: Predicate, left: Reg, right: Reg) -> Reg {
        self.rw.compare(predicate, self.boolean, left, right)
    }
}
