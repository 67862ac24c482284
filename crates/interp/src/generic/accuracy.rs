//! The floating-point operations that are allowed an error, and how much.
//!
//! The bounds are those of OpenCL C, and under `afn` those of its relaxed mode. Outside the domain
//! for which that mode gives a bound, any result is allowed. `afn` also lets a denormal result be
//! flushed, but not a denormal operand.

use std::f64::consts::{LOG2_10, PI};

use gisel_mir::op::*;
use gisel_mir::{Flags, Opcode};

use crate::element::Kernel;
use crate::float::power_of_two;
use crate::{Bits, Element, Encoding, Operation};

/// The bounds in ULP: for 16 bits, and for 32 and 64.
type Ulps = (f64, f64);

/// What `afn` allows.
enum Relaxed {
    Ulps(f64),
    Absolute(f64),
    Anything,
}

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_FSQRT | G_STRICT_FSQRT => unary(f64::sqrt, (0.0, 0.0), |_, _| Relaxed::Ulps(3.0)),
        G_FEXP => unary(libm::exp, (2.0, 3.0), |x, _| exponential(x)),
        G_FEXP2 => unary(libm::exp2, (2.0, 3.0), |x, _| exponential(x)),
        G_FEXP10 => unary(libm::exp10, (2.0, 3.0), |x, _| exponential(x * LOG2_10)),
        G_FLOG => unary(libm::log, (2.0, 3.0), logarithmic),
        G_FLOG2 => unary(libm::log2, (2.0, 3.0), logarithmic),
        G_FLOG10 => unary(libm::log10, (2.0, 3.0), logarithmic),
        G_FSIN => unary(libm::sin, (2.0, 4.0), periodic),
        G_FCOS => unary(libm::cos, (2.0, 4.0), periodic),
        G_FTAN => unary(libm::tan, (2.0, 5.0), |_, _| Relaxed::Anything),
        G_FASIN => unary(libm::asin, (2.0, 4.0), |_, _| Relaxed::Ulps(4096.0)),
        G_FACOS => unary(libm::acos, (2.0, 4.0), |_, _| Relaxed::Ulps(4096.0)),
        G_FATAN => unary(libm::atan, (2.0, 5.0), |_, _| Relaxed::Ulps(4096.0)),
        G_FSINH => unary(libm::sinh, (2.0, 4.0), |_, _| Relaxed::Ulps(8192.0)),
        G_FCOSH => unary(libm::cosh, (2.0, 4.0), |_, _| Relaxed::Ulps(8192.0)),
        G_FTANH => unary(libm::tanh, (2.0, 5.0), |_, _| Relaxed::Anything),
        G_FATAN2 => Operation::float(|e| {
            let [y, x] = e.floats();
            bounded(e, libm::atan2(y, x), (2.0, 6.0), Relaxed::Anything)
        }),
        G_FPOW => Operation::float(|e| {
            let [x, y] = e.floats();
            let result = power(e, x, y);
            // A signalling NaN may be taken for a quiet one, whose power can be 1.
            if e.has_signalling(2) {
                e.allow_instead(f64::NAN);
            }
            result
        }),
        G_FPOWI => Operation::float(|e| {
            let ([x], n) = (e.floats(), e.number(1));
            let is_saturated = e.arg(1).width() > 32 && matches!(n, i32::MIN | i32::MAX);
            e.unspecified_if(is_saturated);
            let result = power(e, x, n.into());
            allow_products(e, x, n.into());
            result
        }),
        G_FDIV | G_STRICT_FDIV => Operation::float(|e| {
            let [x, y] = e.floats();
            let by_reciprocal = e.has(Flags::ARCP).then(|| x * e.intermediate(y.recip()));
            let quotient = e.round(x / y);
            by_reciprocal.into_iter().for_each(|product| e.allow_instead(product));
            if e.has(Flags::AFN) {
                let limit = power_of_two(-e.format().min_exponent() / 2 - 1);
                let is_moderate = |value: f64| (limit.recip()..=limit).contains(&value.abs());
                e.relaxed_if(!is_moderate(x.abs().max(1.0)) || x.is_nan() || !is_moderate(y));
                e.allow(|tolerance| (tolerance.ulps, tolerance.may_flush) = (2.5, true));
            }
            quotient
        })
        .with_kernel(Kernel::rounding(|[x, y], _| x / y)),
        _ => return None,
    })
}

fn unary(
    f: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static,
    ulps: Ulps,
    relaxed: fn(f64, u32) -> Relaxed,
) -> Operation {
    Operation::float(move |e| {
        let [x] = e.floats();
        bounded(e, f(x), ulps, relaxed(x, e.width()))
    })
    .with_kernel(Kernel::rounding(move |[x], _| f(x)))
}

fn bounded(e: &mut Element, exact: f64, (narrow, wide): Ulps, relaxed: Relaxed) -> Bits {
    let (nominal, strict) = (e.round(exact), if e.width() == 16 { narrow } else { wide });
    let is_relaxed = e.has(Flags::AFN);
    e.allow(|tolerance| (tolerance.ulps, tolerance.may_flush) = (strict, tolerance.may_flush || is_relaxed));
    match relaxed {
        _ if !is_relaxed => {}
        Relaxed::Ulps(ulps) => e.allow(|tolerance| tolerance.ulps = ulps.max(strict)),
        Relaxed::Absolute(absolute) => e.allow(|tolerance| tolerance.absolute = absolute),
        Relaxed::Anything => e.relaxed_if(true),
    }
    nominal
}

fn exponential(x: f64) -> Relaxed {
    Relaxed::Ulps(3.0 + (2.0 * x).abs().min(4096.0).floor())
}

fn logarithmic(x: f64, _: u32) -> Relaxed {
    if (0.5..=2.0).contains(&x) { Relaxed::Absolute(power_of_two(-21)) } else { Relaxed::Ulps(3.0) }
}

/// OpenCL gives a relaxed bound only for 32 bits. At 16, rounding the argument alone would exceed its 2^-11.
fn periodic(x: f64, width: u32) -> Relaxed {
    let bound = power_of_two(if width == 16 { -8 } else { -11 });
    if x.abs() <= PI { Relaxed::Absolute(bound) } else { Relaxed::Anything }
}

fn power(e: &mut Element, x: f64, y: f64) -> Bits {
    let is_ordinary = x > 0.0 && x.is_finite() && y.is_finite();
    let relaxed = if is_ordinary { Relaxed::Ulps(8192.0) } else { Relaxed::Anything };
    bounded(e, libm::pow(x, y), (4.0, 16.0), relaxed)
}

/// `G_FPOWI` may multiply in any order, and takes a reciprocal before or after that if `n` is negative.
fn allow_products(e: &mut Element, x: f64, n: f64) {
    let (format, ulps) = (e.format(), 2.0 * n.abs());
    e.allow(|tolerance| tolerance.ulps = tolerance.ulps.max(ulps));
    let (least, product) = (format.min_normal(), libm::pow(x.abs(), n.abs()));
    let leaves_range = n < 0.0 && !(least..=least.recip()).contains(&product);
    let rounds = x.is_finite() && x != 0.0 && x.abs() != 1.0;
    e.unspecified_if(rounds && (leaves_range || ulps * format.ulp(1.0) > 1.0));
}
