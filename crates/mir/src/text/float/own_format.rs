//! The newer spelling: digits are rounded to the constant's own format, and `f0x` gives its own bits.

use rustc_apfloat::{Float, Round, Status, ieee, ppc};

use super::{Format, decimal, hexadecimal};
use crate::{FloatFormat, WideFormat};

/// Longer digits are refused, since converting them takes quadratic time.
const MAX_DIGITS: usize = 1000;

/// Calls a function that is generic over the arithmetic of `format`.
macro_rules! in_format {
    ($format:expr, $function:ident($($argument:expr),*)) => {
        match $format {
            Format::Narrow(FloatFormat::Half) => $function::<ieee::Half>($($argument),*),
            Format::Narrow(FloatFormat::BFloat) => $function::<ieee::BFloat>($($argument),*),
            Format::Narrow(FloatFormat::Single) => $function::<ieee::Single>($($argument),*),
            Format::Narrow(FloatFormat::Double) => $function::<ieee::Double>($($argument),*),
            Format::Wide(WideFormat::X87) => $function::<ieee::X87DoubleExtended>($($argument),*),
            Format::Wide(WideFormat::Quad) => $function::<ieee::Quad>($($argument),*),
            Format::Wide(WideFormat::DoubleDouble) => $function::<ppc::DoubleDouble>($($argument),*),
        }
    };
}

pub fn parse(format: Format, literal: &str) -> Result<u128, String> {
    let bits = match literal.strip_prefix("f0x") {
        Some(digits) => hexadecimal(digits).filter(|_| digits.len() == format.bits() as usize / 4),
        None if literal.contains('.') => return in_format!(format, parse_decimal(format, literal)),
        None => in_format!(format, parse_special(literal)),
    };
    bits.ok_or_else(|| format.malformed())
}

pub fn print(format: Format, bits: u128) -> String {
    let digits = format.bits() as usize / 4;
    in_format!(format, print_value(format, bits)).unwrap_or_else(|| format!("f0x{bits:0digits$X}"))
}

fn parse_decimal<F: Float>(format: Format, literal: &str) -> Result<u128, String> {
    let is_decimal = literal.len() <= MAX_DIGITS && literal.parse::<f64>().is_ok();
    let read = is_decimal.then(|| F::from_str_r(literal, Round::NearestTiesToEven).ok()).flatten();
    let read = read.ok_or_else(|| format.malformed())?;
    if read.status.contains(Status::INEXACT) && !read.value.is_finite_non_zero() {
        return Err(format!("`{literal}` is out of the range of a `{}`", format.name()));
    }
    Ok(read.value.to_bits())
}

/// Reads `+inf`, `-qnan`, `+nan(0x1)` or `-snan(0x1)`.
fn parse_special<F: Float>(literal: &str) -> Option<u128> {
    let payload = |name: &str, kind: &str| hexadecimal(name.strip_prefix(kind)?.strip_suffix(')')?);
    let value = match literal.strip_prefix(['+', '-'])? {
        "inf" => F::INFINITY,
        "qnan" => F::NAN,
        name if let Some(payload) = payload(name, "nan(0x") => F::qnan(Some(payload)),
        name => F::snan(Some(payload(name, "snan(0x")?)),
    };
    Some(if literal.starts_with('-') { -value } else { value }.to_bits())
}

fn print_value<F: Float>(format: Format, bits: u128) -> Option<String> {
    let value = F::from_bits(bits);
    if value.is_finite() {
        return decimal(value);
    }
    // The payload lies under the bit that makes a NaN quiet. A sum of doubles has that of the first.
    let precision = if let Format::Wide(WideFormat::DoubleDouble) = format { 53 } else { F::PRECISION };
    let name = match bits & ((1 << (precision - 2)) - 1) {
        _ if value.is_infinite() => "inf".to_owned(),
        payload if value.is_signaling() => format!("snan({payload:#X})"),
        0 => "qnan".to_owned(),
        payload => format!("nan({payload:#X})"),
    };
    Some(format!("{}{name}", if value.is_negative() { '-' } else { '+' }))
}
