//! The older spelling: a `float` is written as the double of its value, and the rarer formats by their bits.

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Double;

use super::{Format, decimal, hexadecimal};
use crate::{Float, FloatFormat, WideFormat};

/// How many more fraction bits a double has than a float.
const EXTRA_FRACTION_BITS: u32 = 29;

pub fn parse(format: Format, literal: &str) -> Result<u128, String> {
    if let Some(digits) = prefix_of_bits(format).and_then(|prefix| literal.strip_prefix(prefix)) {
        let bits = hexadecimal(digits).filter(|_| digits.len() == format.bits() as usize / 4);
        return bits.map(|bits| in_written_order(format, bits)).ok_or_else(|| format.malformed());
    }
    let value = match literal.strip_prefix("0x") {
        Some(digits) => hexadecimal(digits).and_then(|bits| bits.try_into().ok()).map(f64::from_bits),
        None => literal.parse().ok().filter(|_| literal.contains('.')),
    };
    let (Format::Narrow(format), Some(value)) = (format, value) else { return Err(format.malformed()) };
    let constant = narrow(format, value);
    if widen(constant).to_bits() == value.to_bits() {
        return Ok(constant.to_bits().into());
    }
    Err(format!("`{literal}` is not exactly a `{}`; the nearest is `{constant}`", format.name()))
}

pub fn print(format: Format, bits: u128) -> String {
    match (prefix_of_bits(format), format) {
        (None, Format::Narrow(format)) => {
            let value = widen(Float::from_bits(format, bits as u64));
            // Rust's conversion is fast, and spares most values the cost of LLVM's.
            let is_short = value.is_finite() && format!("{value:.5e}").parse() == Ok(value);
            let short = is_short.then(|| decimal(Double::from_bits(value.to_bits().into()))).flatten();
            short.unwrap_or_else(|| format!("0x{:X}", value.to_bits()))
        }
        (prefix, _) => {
            let (prefix, digits) = (prefix.unwrap_or_default(), format.bits() as usize / 4);
            format!("{prefix}{:0digits$X}", in_written_order(format, bits))
        }
    }
}

fn prefix_of_bits(format: Format) -> Option<&'static str> {
    match format {
        Format::Narrow(FloatFormat::Single | FloatFormat::Double) => None,
        Format::Narrow(FloatFormat::Half) => Some("0xH"),
        Format::Narrow(FloatFormat::BFloat) => Some("0xR"),
        Format::Wide(WideFormat::X87) => Some("0xK"),
        Format::Wide(WideFormat::Quad) => Some("0xL"),
        Format::Wide(WideFormat::DoubleDouble) => Some("0xM"),
    }
}

/// Of 128 bits, the low half is written first.
fn in_written_order(format: Format, bits: u128) -> u128 {
    if format.bits() == 128 { bits.rotate_left(64) } else { bits }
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
