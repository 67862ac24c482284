//! The three instructions around a correctly rounded division: one scales the operands away from
//! the ends of the range, one undoes that in the last step, and one deals with the special cases.

use gisel_interp::{Bits, Element, Encoding, Operation};
use gisel_mir::FloatFormat;

use super::hardware::Hardware;

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    Some(match name {
        // On SI the flag of the 64-bit form cannot be used.
        "llvm.amdgcn.div.scale" if hardware.is_si() => Operation::float(|e| {
            let is_unusable = e.width() == 64;
            e.second_unspecified_if(is_unusable);
            scale(e, is_unusable && e.bias() != 0.0)
        })
        .hardware_dependent(),
        "llvm.amdgcn.div.scale" => Operation::float(|e| scale(e, false)),
        "llvm.amdgcn.div.fmas" => Operation::float(fused_with_scale),
        "llvm.amdgcn.div.fixup" => Operation::rounded(fix_up),
        _ => return None,
    })
}

/// The arguments with their denormals, whatever the mode.
fn operands<const N: usize>(e: &mut Element) -> [f64; N] {
    std::array::from_fn(|index| {
        let (format, bits) = e.encoding(index);
        format.decode(bits)
    })
}

/// The exponent of the scale factor.
fn step(format: FloatFormat) -> i32 {
    if format == FloatFormat::Double { 128 } else { 64 }
}

/// The biased exponent, which is the same for all denormals.
fn exponent(format: FloatFormat, value: f64) -> i32 {
    (format.encode(value.abs()) >> format.fraction_bits()) as i32
}

/// The second result says that only one operand is scaled, and so the quotient is too.
fn scale(e: &mut Element, flips_flag: bool) -> Bits {
    let ([numerator, denominator], format) = (e.floats(), e.format());
    let up = step(format);
    let huge_gap = if format == FloatFormat::Double { 768 } else { 96 };
    let is_reciprocal_tiny = denominator.abs() > format.min_normal().recip();
    let gap = exponent(format, numerator) - exponent(format, denominator);
    let is_quotient_tiny = gap <= -huge_gap;
    let (numerator_scale, denominator_scale) = match () {
        _ if gap >= huge_gap => (0, up),
        _ if format.is_denormal(denominator) => (up, up),
        _ if is_reciprocal_tiny && is_quotient_tiny => (0, -up),
        _ if is_reciprocal_tiny => (-up, -up),
        _ if is_quotient_tiny => (up, 0),
        _ if exponent(format, numerator) <= format.fraction_bits() as i32 + 1 => (up, up),
        _ => (0, 0),
    };
    e.set_second(((numerator_scale != denominator_scale) != flips_flag).into());
    let scaled = match e.arg(2).is_zero() {
        _ if numerator == 0.0 || denominator == 0.0 => f64::NAN,
        true => libm::scalbn(denominator, denominator_scale),
        false => libm::scalbn(numerator, numerator_scale),
    };
    e.round(scaled)
}

/// `a * b + c`, scaled away from 1 if the flag is set, with one rounding.
fn fused_with_scale(e: &mut Element) -> Bits {
    let ([a, b, c], format) = (operands(e), e.format());
    let scale = match e.arg(3).is_zero() {
        true => 0,
        false if c.abs() >= 2.0 => step(format),
        false => -step(format),
    };
    let mut sum = format.fused(a, b, c);
    // A double is rounded again where it becomes denormal. What the first rounding lost breaks a tie.
    let moved = (libm::scalbn(libm::scalbn(sum, scale), -scale) - sum).abs();
    let lost = a.mul_add(b, c - sum);
    if scale < 0 && moved == libm::scalbn(1.0, -1075 - scale) && lost != 0.0 {
        sum = if lost > 0.0 { sum.next_up() } else { sum.next_down() };
    }
    e.round(libm::scalbn(sum, scale))
}

fn fix_up([quotient, denominator, numerator]: [f64; 3], format: FloatFormat) -> f64 {
    let underflow_gap = format.min_exponent() - format.fraction_bits() as i32 - 1;
    let is_ordinary = |value: f64| value.is_finite() && value != 0.0;
    let magnitude = match () {
        _ if !is_ordinary(numerator) || !is_ordinary(denominator) => numerator / denominator,
        _ if exponent(format, numerator) - exponent(format, denominator) < underflow_gap => 0.0,
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient,
    };
    magnitude.copysign(numerator.signum() * denominator.signum())
}
