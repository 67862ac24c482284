//! Floating-point constants as LLVM spells them.

use std::fmt;

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Double;

use crate::{Float, FloatFormat};

/// How many more fraction bits a double has than a float.
const EXTRA_FRACTION_BITS: u32 = 29;

/// Reads the literal after the type's name. The error is a message.
pub fn parse(format: FloatFormat, literal: &str) -> Result<Float, String> {
    let malformed = || format!("expected a `{}` constant, such as `1.0`", format.name());
    let hex = |digits: &str| u64::from_str_radix(digits, 16).map_err(|_| malformed());
    let value = match (format, literal.as_bytes()) {
        (FloatFormat::Half, [b'0', b'x', b'H', _, _, _, _])
        | (FloatFormat::BFloat, [b'0', b'x', b'R', _, _, _, _]) => {
            return Ok(Float::from_bits(format, hex(&literal[3..])?));
        }
        (_, [b'0', b'x', ..]) => f64::from_bits(hex(&literal[2..])?),
        _ if literal.contains('.') => literal.parse().map_err(|_| malformed())?,
        _ => return Err(malformed()),
    };
    let constant = narrow(format, value);
    if widen(constant).to_bits() == value.to_bits() {
        return Ok(constant);
    }
    Err(format!("`{literal}` is not exactly a `{}`; the nearest is `{constant}`", format.name()))
}

/// Unlike a conversion, this keeps a signalling NaN signalling.
fn narrow(format: FloatFormat, value: f64) -> Float {
    let bits = value.to_bits();
    match format {
        FloatFormat::Single if value.is_nan() => {
            let fraction = (bits >> EXTRA_FRACTION_BITS & 0x7f_ffff).max(1);
            Float::from_bits(format, bits >> 63 << 31 | 0x7f80_0000 | fraction)
        }
        FloatFormat::Single => Float::from_bits(format, (value as f32).to_bits().into()),
        _ => Float::from_f64(format, value),
    }
}

/// The inverse of [`narrow`].
fn widen(constant: Float) -> f64 {
    let bits = constant.to_bits();
    match (constant.format(), f32::from_bits(bits as u32)) {
        (FloatFormat::Single, single) if single.is_nan() => {
            f64::from_bits(bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << EXTRA_FRACTION_BITS)
        }
        (FloatFormat::Single, single) => single.into(),
        _ => constant.to_f64(),
    }
}

/// The six-digit form, if it reads back exactly. LLVM sometimes cuts digits off instead of rounding
/// them, so its own conversion has the last word; the first test only spares most values its cost.
fn decimal(value: f64) -> Option<String> {
    if value == 0.0 {
        return Some(format!("{value:.6}e+00"));
    }
    let reads_back = |text: &String| text.parse() == Ok(value);
    (value.is_finite() && reads_back(&format!("{value:.5e}")))
        .then(|| format!("{:#1$.6}", Double::from_bits(value.to_bits().into()), 0))
        .filter(reads_back)
}

/// Prints the operand of a `G_FCONSTANT`, such as `float 1.000000e+00`.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.format().name();
        match self.format() {
            FloatFormat::Half => write!(f, "{name} 0xH{:04X}", self.to_bits()),
            FloatFormat::BFloat => write!(f, "{name} 0xR{:04X}", self.to_bits()),
            FloatFormat::Single | FloatFormat::Double => match decimal(widen(*self)) {
                Some(digits) => write!(f, "{name} {digits}"),
                None => write!(f, "{name} 0x{:X}", widen(*self).to_bits()),
            },
        }
    }
}
