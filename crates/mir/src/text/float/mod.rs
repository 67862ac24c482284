//! Floating-point constants as LLVM spells them. There are two ways, and the newer also reads the older.

mod as_double;
mod own_format;

use std::fmt;

use crate::{Float, FloatFormat, WideFormat};

/// Any format that a constant can have.
#[derive(Clone, Copy)]
pub enum Format {
    Narrow(FloatFormat),
    Wide(WideFormat),
}

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        FloatFormat::from_name(name)
            .map(Format::Narrow)
            .or_else(|| WideFormat::from_name(name).map(Format::Wide))
    }

    pub fn bits(self) -> u32 {
        match self {
            Format::Narrow(format) => format.bits(),
            Format::Wide(format) => format.bits(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Format::Narrow(format) => format.name(),
            Format::Wide(format) => format.name(),
        }
    }

    fn malformed(self) -> String {
        let example = if let Format::Wide(_) = self { as_double::print(self, 0) } else { "1.0".into() };
        format!("expected a `{}` constant, such as `{example}`", self.name())
    }
}

/// Reads the literal after the type's name, and gives its encoding. The error is a message.
pub fn parse(format: Format, literal: &str, own_formats: bool) -> Result<u128, String> {
    if own_formats && !literal.starts_with("0x") {
        own_format::parse(format, literal)
    } else {
        as_double::parse(format, literal)
    }
}

/// The operand of a `G_FCONSTANT`, such as `float 1.000000e+00`.
pub fn print(format: Format, bits: u128, own_formats: bool) -> String {
    let literal = if own_formats { own_format::print(format, bits) } else { as_double::print(format, bits) };
    format!("{} {literal}", format.name())
}

/// The six-digit form of the finite `value`, if it reads back exactly. LLVM sometimes cuts digits off
/// instead of rounding them, so its own conversion makes them.
fn decimal<F: rustc_apfloat::Float>(value: F) -> Option<String> {
    if value.is_zero() {
        return Some(format!("{}0.000000e+00", if value.is_negative() { "-" } else { "" }));
    }
    Some(format!("{value:#0$.6}", 0)).filter(|text| text.parse().is_ok_and(|read: F| read.bitwise_eq(value)))
}

/// The number that `digits` write in hexadecimal.
fn hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Prints the operand of a `G_FCONSTANT` as every release reads it.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print(Format::Narrow(self.format()), self.to_bits().into(), false))
    }
}
