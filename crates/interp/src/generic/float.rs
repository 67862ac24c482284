//! Floating-point operations whose result is exact up to one rounding.
//!
//! A sum, product, quotient or root in `f64`, rounded again to a narrower format, is the correctly
//! rounded one, because `f64` has more than twice the digits.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, FloatFormat, Opcode};

use super::accuracy;
use crate::element::{Ieee, Kernel, NanRule, Rounding};
use crate::{Bits, Element, Encoding, Operation, Spread};

/// Scrambles the result of a conversion that is out of range, so that no expansion can rely on saturation.
const OUT_OF_RANGE_NOISE: u64 = 0x5a5a_5a5a_5a5a_5a5b;

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    let operation = definition(opcode)?.exactly(ieee(opcode));
    // Unlike the others, a strict operation must make a NaN quiet.
    Some(if opcode.name().starts_with("G_STRICT_") { operation.quiet() } else { operation })
}

/// The operation of IEEE 754 that `opcode` is.
pub(super) fn ieee(opcode: Opcode) -> Option<Ieee> {
    let extremum = |nan, minimum: Opcode| Ieee::Extremum { nan, is_minimum: opcode == minimum };
    Some(match opcode {
        G_FADD | G_STRICT_FADD => Ieee::Arithmetic("fp.add", 2),
        G_FSUB | G_STRICT_FSUB => Ieee::Arithmetic("fp.sub", 2),
        G_FMUL | G_STRICT_FMUL => Ieee::Arithmetic("fp.mul", 2),
        G_FDIV | G_STRICT_FDIV => Ieee::Arithmetic("fp.div", 2),
        G_FMA | G_STRICT_FMA => Ieee::Arithmetic("fp.fma", 3),
        G_FSQRT | G_STRICT_FSQRT => Ieee::Arithmetic("fp.sqrt", 1),
        G_FPEXT | G_FPTRUNC | G_FCANONICALIZE => Ieee::Convert,
        G_FCEIL => Ieee::Round(Rounding::Up),
        G_FFLOOR => Ieee::Round(Rounding::Down),
        G_INTRINSIC_TRUNC => Ieee::Round(Rounding::TowardZero),
        G_INTRINSIC_ROUND => Ieee::Round(Rounding::TiesAway),
        G_FRINT | G_FNEARBYINT | G_INTRINSIC_ROUNDEVEN => Ieee::Round(Rounding::TiesToEven),
        G_FMINNUM | G_FMAXNUM => extremum(NanRule::Loose, G_FMINNUM),
        G_FMINNUM_IEEE | G_FMAXNUM_IEEE => extremum(NanRule::SignallingWins, G_FMINNUM_IEEE),
        G_FMINIMUM | G_FMAXIMUM => extremum(NanRule::Wins, G_FMINIMUM),
        G_FMINIMUMNUM | G_FMAXIMUMNUM => extremum(NanRule::Loses, G_FMINIMUMNUM),
        G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS => Ieee::Compare,
        G_IS_FPCLASS => Ieee::Class,
        G_FPTOSI | G_FPTOUI => Ieee::ToInteger { is_signed: opcode == G_FPTOSI, saturates: false },
        G_FPTOSI_SAT | G_FPTOUI_SAT => Ieee::ToInteger { is_signed: opcode == G_FPTOSI_SAT, saturates: true },
        G_SITOFP | G_UITOFP => Ieee::FromInteger { is_signed: opcode == G_SITOFP },
        _ => return None,
    })
}

fn definition(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_FADD | G_STRICT_FADD => Operation::rounded(|[a, b], _| a + b),
        G_FSUB | G_STRICT_FSUB => Operation::rounded(|[a, b], _| a - b),
        G_FMUL | G_STRICT_FMUL => Operation::rounded(|[a, b], _| a * b),
        G_FREM | G_STRICT_FREM => Operation::float(|e| {
            let [a, b] = e.floats();
            e.relaxed_if(e.has(Flags::AFN));
            e.round(a % b)
        }),
        G_FMA | G_STRICT_FMA => Operation::rounded(|[a, b, c], format| format.fused(a, b, c)),
        G_FMAD => Operation::float(|e| {
            let [a, b, c] = e.floats();
            let product = e.intermediate(a * b);
            let (result, format) = (e.round(product + c), e.format());
            if e.has(Flags::CONTRACT) {
                e.allow_instead(format.fused(a, b, c));
            }
            result
        }),

        // These three touch the sign bit alone, whatever the mode.
        G_FNEG => Operation::integer(Spread::All, |e| e.arg(0).xor(&Bits::sign_bit(e.width()))),
        G_FABS => Operation::integer(Spread::Moved(1), |e| e.arg(0).and(&Bits::sign_bit(e.width()).not())),
        G_FCOPYSIGN => {
            Operation::integer(Spread::Moved(2), |e| e.arg(0).zext(e.width() - 1).concat(&e.arg(1).sign()))
        }

        G_FCANONICALIZE => Operation::float(canonicalize).with_kernel(Kernel::rounding(|[x], _| x)),
        G_FPEXT => Operation::rounded(|[x], _| x),
        G_FPTRUNC => Operation::float(truncate).with_kernel(Kernel::rounding(|[x], _| x)),
        G_INTRINSIC_FPTRUNC_ROUND => Operation::float(round_in_direction),
        G_FCEIL => Operation::rounded(|[x], _| x.ceil()),
        G_FFLOOR => Operation::rounded(|[x], _| x.floor()),
        G_INTRINSIC_TRUNC => Operation::rounded(|[x], _| x.trunc()),
        G_INTRINSIC_ROUND => Operation::rounded(|[x], _| x.round()),
        G_FRINT | G_FNEARBYINT | G_INTRINSIC_ROUNDEVEN => Operation::rounded(|[x], _| x.round_ties_even()),
        G_FLDEXP | G_STRICT_FLDEXP => Operation::float(|e| {
            let ([x], exponent) = (e.floats(), e.number(1));
            e.round(scaled(x, exponent))
        })
        .with_kernel(Kernel::scaling(scaled)),
        G_FFREXP => Operation::float(|e| {
            let [x] = e.floats();
            let (fraction, exponent) = libm::frexp(x);
            e.set_second(Bits::new(32, exponent as u64));
            // LLVM does not specify the exponent of an infinity or a NaN.
            e.second_unspecified_if(!x.is_finite());
            e.round(fraction)
        }),
        G_FSINCOS => Operation::lane(|step| {
            [G_FSIN, G_FCOS].into_iter().enumerate().try_for_each(|(index, opcode)| {
                step.set(index, step.apply(opcode, step.arg_type(0), &[step.arg(0)?])?)
            })
        }),
        G_FMODF => Operation::float(|e| {
            let ([x], format) = (e.floats(), e.format());
            let (fraction, whole) = libm::modf(x);
            e.set_second(Bits::new(e.width(), format.encode(whole)));
            e.second_unspecified_if(x.is_nan());
            e.round(fraction)
        }),

        _ if let Some(Ieee::Extremum { nan, is_minimum }) = ieee(opcode) => extremum(nan, is_minimum),
        G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS => Operation::float(|e| {
            let [a, b] = e.floats();
            Bits::new(e.width(), e.predicate().holds(a.partial_cmp(&b)).into())
        })
        .with_kernel(Kernel::comparing()),
        G_IS_FPCLASS => Operation::float(|e| {
            let ((format, bits), classes) = (e.encoding(0), e.number(1));
            Bits::new(e.width(), is_of_class(format, bits, classes as u64).into())
        })
        .with_kernel(Kernel::inspecting(is_of_class)),

        G_FPTOSI => to_integer(true, f64::trunc, poison),
        G_FPTOUI => to_integer(false, f64::trunc, poison),
        G_LROUND | G_LLROUND => to_integer(true, f64::round, |e, is| e.unspecified_if(is)),
        G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => {
            to_integer(true, f64::round_ties_even, |e, is| e.unspecified_if(is))
        }
        G_FPTOSI_SAT => Operation::float(|e| saturated(e.floats::<1>()[0].trunc(), true, e.width()).0),
        G_FPTOUI_SAT => Operation::float(|e| saturated(e.floats::<1>()[0].trunc(), false, e.width()).0),
        G_SITOFP => Operation::float(|e| {
            let value = e.arg(0);
            let magnitude = from_unsigned(&value.abs(), e.format());
            e.round(if value.sign().is_zero() { magnitude } else { -magnitude })
        }),
        G_UITOFP => Operation::float(|e| {
            let (value, format) = (e.arg(0), e.format());
            e.check_flag(Flags::NNEG, || value.sign());
            e.round(from_unsigned(&value, format))
        }),
        _ => return accuracy::operation(opcode),
    })
}

/// `afn` allows it to round twice, by way of 32 bits.
fn truncate(e: &mut Element) -> Bits {
    let [x] = e.floats();
    let result = e.round(x);
    if e.has(Flags::AFN) {
        e.allow_instead(FloatFormat::Single.round(x));
    }
    result
}

fn scaled(x: f64, exponent: i32) -> f64 {
    libm::scalbn(x, exponent.clamp(-4096, 4096))
}

/// Unlike other operations, it must make a NaN quiet, and must flush where the mode does.
fn canonicalize(e: &mut Element) -> Bits {
    let (format, bits) = e.encoding(0);
    let (value, flushing) = (e.checked(format.decode(bits)), e.flushing(format));
    let result = e.round(if flushing.inputs || flushing.outputs { format.flush(value) } else { value });
    e.keep_quiet();
    result
}

/// The second argument is the direction, numbered as by C's `FLT_ROUNDS`.
fn round_in_direction(e: &mut Element) -> Bits {
    let ([x], format) = (e.floats(), e.format());
    let (unit, largest) = (format.ulp(x), format.decode(format.encode(f64::INFINITY) - 1));
    let (whole, may_overflow) = match e.number(1) {
        0 => ((x / unit).trunc(), false),
        2 => ((x / unit).ceil(), x > 0.0),
        3 => ((x / unit).floor(), x < 0.0),
        4 => ((x / unit).round(), true),
        _ => return e.round(x),
    };
    let limit = if may_overflow || x.is_infinite() { f64::INFINITY } else { largest };
    e.round((whole * unit).clamp(-limit, limit))
}

fn extremum(nan: NanRule, is_minimum: bool) -> Operation {
    let choose = move |[a, b]: [f64; 2], signals: bool| match (a.is_nan(), b.is_nan()) {
        (false, false) if a.total_cmp(&b).is_lt() == is_minimum => a,
        (false, false) => b,
        _ if nan == NanRule::Wins || nan == NanRule::SignallingWins && signals => f64::NAN,
        (true, _) => b,
        (_, true) => a,
    };
    Operation::float(move |e| {
        let [a, b] = e.floats();
        let signals = e.has_signalling(2);
        let result = e.round(choose([a, b], signals));
        match nan {
            NanRule::Loose if signals => e.allow_instead(f64::NAN),
            NanRule::Loose => e.allow(|tolerance| tolerance.any_zero |= a == b && a.to_bits() != b.to_bits()),
            NanRule::SignallingWins => e.keep_quiet(),
            NanRule::Wins | NanRule::Loses => {}
        }
        result
    })
    .with_kernel(Kernel::choosing(choose))
}

/// `classes` has a bit for a signalling NaN, a quiet one, and each class of number from -inf to +inf.
#[inline]
fn is_of_class(format: FloatFormat, bits: u64, classes: u64) -> bool {
    classes >> class_of(format.bits(), format.fraction_bits(), bits.into()) & 1 == 1
}

/// The number of the bit for a float of `width` bits.
#[inline]
pub(super) fn class_of(width: u32, fraction_bits: u32, bits: u128) -> u32 {
    let sign = 1 << (width - 1);
    let (magnitude, infinity) = (bits & !sign, sign - (1 << fraction_bits));
    let at_least = |limit: u128| u32::from(magnitude >= limit);
    let from_zero = at_least(1) + at_least(1 << fraction_bits) + at_least(infinity);
    let of_number = if bits & sign != 0 { 5 - from_zero } else { 6 + from_zero };
    if magnitude > infinity { (bits >> (fraction_bits - 1) & 1) as u32 } else { of_number }
}

fn poison(e: &mut Element, condition: bool) {
    e.poison_if(condition.into());
}

/// `out_of_range` is told whether the integer cannot hold the result.
fn to_integer(signed: bool, round: fn(f64) -> f64, out_of_range: fn(&mut Element, bool)) -> Operation {
    let convert = move |x: f64, width: u32| match saturated(round(x), signed, width) {
        (value, true) => (value, true),
        (value, false) => (value.xor(&value.like(OUT_OF_RANGE_NOISE)), false),
    };
    Operation::float(move |e| {
        let [x] = e.floats();
        let (value, fits) = convert(x, e.width());
        out_of_range(e, !fits);
        value
    })
    .with_kernel(Kernel::converting(move |x, width| convert(x, width).0))
}

/// The integer nearest to the whole number `x`, and whether it equals `x`.
fn saturated(x: f64, signed: bool, width: u32) -> (Bits, bool) {
    let limit = libm::scalbn(1.0, width as i32 - i32::from(signed));
    let least = if signed { Bits::sign_bit(width) } else { Bits::zero(width) };
    match () {
        _ if x.is_nan() => (Bits::zero(width), false),
        _ if x >= limit => (least.not(), false),
        _ if x == f64::NEG_INFINITY || x < if signed { -limit } else { 0.0 } => (least, false),
        _ => {
            let shift = (libm::frexp(x).1 - 64).max(0);
            let digits = Bits::new(width, libm::scalbn(x.abs(), -shift) as u64);
            (digits.shl(&digits.like(shift as u64)).negate_if(&(x < 0.0).into()), true)
        }
    }
}

/// `value` as a double that rounds to `format` as `value` itself does. The last bit that is kept is a
/// sticky bit for those that are dropped.
fn from_unsigned(value: &Bits, format: FloatFormat) -> f64 {
    let value = value.to_int().map_or(ApInt::zero(1), std::borrow::Cow::into_owned);
    let kept = if format == FloatFormat::Double { 64 } else { 53 };
    let dropped = (value.width() - value.leading_zeros()).saturating_sub(kept);
    let digits = value.lshr(dropped).low_u64() | u64::from(value.trailing_zeros() < dropped);
    libm::scalbn(digits as f64, dropped as i32)
}
