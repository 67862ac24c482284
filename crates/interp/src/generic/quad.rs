//! Floats of 128 bits. They are computed in software, and have no tolerances: where a result may be several
//! NaNs or either zero, the bits in which those differ are unknown.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, FloatFormat, Function, Inst, Opcode};
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::float::{class_of, ieee};
use crate::element::{Ieee, NanRule, Rounding};
use crate::float::{quad_from, quad_to_double};
use crate::{Bits, Element, Meaning, Operation};

const WIDTH: u32 = 128;
const DIGITS: i32 = 113;
const SIGN: u128 = 1 << (WIDTH - 1);
const QUIET: u128 = 1 << (DIGITS - 2);
const FRACTION: u128 = 2 * QUIET - 1;

/// What a generic floating-point instruction means, if it has a float of more than 64 bits. The transcendental
/// functions of 128 bits have no model, and nor has any other such format.
pub(crate) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    let opcode = function.opcode(inst);
    let (result, source) = function.defs(inst).zip(function.source_regs(inst)).next()?;
    let float = match opcode {
        G_FPTRUNC | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => source,
        _ if matches!(ieee(opcode), Some(Ieee::Compare | Ieee::Class | Ieee::ToInteger { .. })) => source,
        _ => result,
    };
    Some(match (function.ty(float).element_bits(), operation(opcode)) {
        (..=64, _) => return None,
        (WIDTH, Some(operation)) => Meaning::Operation(operation.exactly(ieee(opcode))),
        _ => Meaning::Unknown,
    })
}

fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match (opcode, ieee(opcode)) {
        (G_FADD | G_STRICT_FADD, _) => compute(|[a, b]| (a + b).value),
        (G_FSUB | G_STRICT_FSUB, _) => compute(|[a, b]| (a - b).value),
        (G_FMUL | G_STRICT_FMUL, _) => compute(|[a, b]| (a * b).value),
        (G_FDIV | G_STRICT_FDIV, _) => compute(|[a, b]| (a / b).value),
        (G_FREM | G_STRICT_FREM, _) => compute(|[a, b]| a.c_fmod(b).value),
        (G_FMA | G_STRICT_FMA, _) => compute(|[a, b, c]| a.mul_add(b, c).value),
        (G_FMAD, _) => compute(|[a, b, c]| ((a * b).value + c).value),
        (G_FSQRT | G_STRICT_FSQRT, _) => compute(|[x]| square_root(x)),
        (G_FPEXT | G_FCANONICALIZE, _) => compute(|[x]| x),
        (G_FPTRUNC, _) => Operation::float(truncate),
        (G_FLDEXP | G_STRICT_FLDEXP, _) => Operation::float(|e| {
            let [x] = read(e);
            let scaled = x.scalbn(e.number(1).clamp(-1 << 16, 1 << 16));
            write(e, scaled, &[x])
        }),
        (G_FFREXP, _) => Operation::float(|e| {
            let ([x], mut exponent) = (read(e), 0);
            let fraction = x.frexp(&mut exponent);
            e.set_second(Bits::new(32, if x.is_finite() { exponent as u64 } else { 0 }));
            e.second_unspecified_if(!x.is_finite());
            write(e, fraction, &[x])
        }),
        (G_FMODF, _) => Operation::float(|e| {
            let [x] = read(e);
            let whole = x.round_to_integral(Round::TowardZero).value;
            e.set_second(bits(whole.to_bits()));
            e.second_unspecified_if(x.is_nan());
            write(e, if x.is_infinite() { Quad::ZERO } else { (x - whole).value }.copy_sign(x), &[x])
        }),
        (G_LROUND | G_LLROUND, _) => to_integer(true, Round::NearestTiesToAway, |e| e.unspecified_if(true)),
        (G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, _) => {
            to_integer(true, Round::NearestTiesToEven, |e| e.unspecified_if(true))
        }
        (_, Some(Ieee::ToInteger { is_signed, saturates })) => {
            to_integer(is_signed, Round::TowardZero, move |e| e.poison_if((!saturates).into()))
        }
        (_, Some(Ieee::FromInteger { is_signed })) => Operation::float(move |e| {
            let value = e.arg(0);
            e.check_flag(Flags::NNEG, || value.sign());
            let is_negative = is_signed && !value.sign().is_zero();
            let magnitude = from_unsigned(&value.negate_if(&is_negative.into()));
            write(e, if is_negative { -magnitude } else { magnitude }, &[])
        }),
        (_, Some(Ieee::Round(rounding))) => {
            compute(move |[x]| x.round_to_integral(direction(rounding)).value)
        }
        (_, Some(Ieee::Extremum { nan, is_minimum })) => {
            Operation::float(move |e| extremum(e, nan, is_minimum))
        }
        (_, Some(Ieee::Compare)) => Operation::float(|e| {
            let [a, b] = read(e);
            Bits::new(e.width(), e.predicate().holds(a.partial_cmp(&b)).into())
        }),
        (_, Some(Ieee::Class)) => Operation::float(|e| {
            let class = class_of(WIDTH, DIGITS as u32 - 1, number(&e.arg(0)));
            Bits::new(e.width(), e.number(1) as u64 >> class & 1)
        }),
        _ => return None,
    })
}

fn compute<const N: usize>(f: impl Fn([Quad; N]) -> Quad + Send + Sync + 'static) -> Operation {
    Operation::float(move |e| {
        let operands = read(e);
        write(e, f(operands), &operands)
    })
}

/// The first `N` arguments. A single one may be narrower.
fn read<const N: usize>(e: &mut Element) -> [Quad; N] {
    if e.arg(0).width() < WIDTH {
        return e.floats().map(quad_from);
    }
    e.sized([WIDTH; N]).map(|bits| checked(e, Quad::from_bits(number(&bits))))
}

fn write(e: &mut Element, value: Quad, operands: &[Quad]) -> Bits {
    if checked(e, value).is_nan() {
        let narrow = u128::from(e.operand_nans().varying_fraction()) << (DIGITS - 1 - 64);
        let nans = operands.iter().filter(|it| it.is_nan() && e.arg(0).width() == WIDTH);
        let varying = nans.fold(SIGN | narrow, |all, it| all | it.to_bits() & FRACTION ^ QUIET);
        e.vary(bits(varying));
        return bits(Quad::NAN.to_bits());
    }
    if value.is_zero() && e.has(Flags::NSZ) {
        e.vary(bits(SIGN));
    }
    bits(value.to_bits())
}

/// Applies `nnan` and `ninf`.
fn checked(e: &mut Element, value: Quad) -> Quad {
    e.checked(if value.is_finite() { 0.0 } else { quad_to_double(value) });
    value
}

fn number(bits: &Bits) -> u128 {
    let half = |offset| u128::from(bits.zext(WIDTH).extract(offset, 64).to_u64().unwrap_or(0));
    half(0) | half(64) << 64
}

fn bits(number: u128) -> Bits {
    ApInt::new(WIDTH, number).into()
}

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::TiesToEven => Round::NearestTiesToEven,
        Rounding::TiesAway => Round::NearestTiesToAway,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    }
}

/// On the way to a narrower format, a double is rounded to odd, which makes the second rounding harmless.
fn truncate(e: &mut Element) -> Bits {
    let ([x], format) = (read(e), e.format());
    let chopped = FloatConvert::<Double>::convert_r(x, Round::TowardZero, &mut false);
    let odd = chopped.value.to_bits() as u64 | u64::from(chopped.status.contains(Status::INEXACT));
    let result = e.round(if format == FloatFormat::Double { quad_to_double(x) } else { f64::from_bits(odd) });
    e.allow(|tolerance| {
        tolerance.nans.add_fraction(if x.is_nan() { (x.to_bits() >> (DIGITS - 1 - 64)) as u64 } else { 0 });
        tolerance.nans = tolerance.nans.in_format(format);
    });
    result
}

fn extremum(e: &mut Element, nan: NanRule, is_minimum: bool) -> Bits {
    let [a, b] = read(e);
    let signals = a.is_signaling() || b.is_signaling();
    let value = match (a.is_nan(), b.is_nan()) {
        (false, false) if is_minimum => a.minimum(b),
        (false, false) => a.maximum(b),
        _ if nan == NanRule::Wins || nan == NanRule::SignallingWins && signals => Quad::NAN,
        (true, _) => b,
        (_, true) => a,
    };
    if nan == NanRule::Loose {
        e.unspecified_if(signals);
        e.vary(bits(if a.is_zero() && b.is_zero() { a.to_bits() ^ b.to_bits() } else { 0 }));
    }
    write(e, value, &[a, b])
}

/// The digits of a finite number as an integer, and the power of two that scales them.
fn decompose(x: Quad) -> (u128, i32) {
    let mut exponent = 0;
    (x.abs().frexp(&mut exponent).scalbn(DIGITS).to_u128(WIDTH as usize).value, exponent - DIGITS)
}

/// Finds two digits more than are kept, one at a time, and marks in the last whether any others follow.
fn square_root(x: Quad) -> Quad {
    if !x.is_finite_non_zero() || x.is_negative() {
        return if x.is_negative() && !x.is_zero() { Quad::NAN } else { x };
    }
    const ADDED_PAIRS: i32 = 58;
    let (digits, exponent) = decompose(x);
    let (digits, exponent) = (digits << (exponent & 1), exponent & !1);
    let (mut root, mut rest) = (0u128, 0u128);
    for pair in (-ADDED_PAIRS..=DIGITS / 2).rev() {
        rest = rest << 2 | if pair < 0 { 0 } else { digits >> (2 * pair) & 3 };
        let step = root << 2 | 1;
        (root, rest) = if rest >= step { (root << 1 | 1, rest - step) } else { (root << 1, rest) };
    }
    Quad::from_u128(root | u128::from(rest != 0)).value.scalbn(exponent / 2 - ADDED_PAIRS)
}

/// Saturates, and tells `out_of_range` if it had to.
fn to_integer(
    is_signed: bool,
    round: Round,
    out_of_range: impl Fn(&mut Element) + Send + Sync + 'static,
) -> Operation {
    Operation::float(move |e| {
        let ([x], width) = (read(e), e.width());
        let (whole, limit) = (x.round_to_integral(round).value, width as i32 - i32::from(is_signed));
        let limit = quad_from(1.0).scalbn(limit);
        let least = if is_signed { Bits::sign_bit(width) } else { Bits::zero(width) };
        if whole.is_finite() && whole < limit && whole >= if is_signed { -limit } else { Quad::ZERO } {
            let (digits, exponent) = decompose(whole);
            let digits = bits(digits.unbounded_shr(exponent.min(0).unsigned_abs())).zext(width);
            return digits.shl(&digits.like(exponent.max(0) as u64)).negate_if(&whole.is_negative().into());
        }
        out_of_range(e);
        match () {
            _ if x.is_nan() => Bits::zero(width),
            _ if x.is_negative() => least,
            _ => least.not(),
        }
    })
}

/// The last bit that is kept is a sticky bit for those that are dropped.
fn from_unsigned(value: &Bits) -> Quad {
    let value = value.to_int().map_or(ApInt::zero(1), std::borrow::Cow::into_owned);
    let dropped = (value.width() - value.leading_zeros()).saturating_sub(WIDTH);
    let digits = number(&value.lshr(dropped).into()) | u128::from(value.trailing_zeros() < dropped);
    Quad::from_u128(digits).value.scalbn(dropped as i32)
}
