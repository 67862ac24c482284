//! Numbers, types and flags.

use gisel_mir::{Flags, Type};

use super::cursor::{Parser, is_word_byte};
use crate::Result;
use crate::expr::{Expr, Value};

impl Parser<'_> {
    /// An integer or a float, in decimal or hexadecimal.
    pub(super) fn number(&mut self) -> Result<Value> {
        let start = self.at;
        let mut len = self.run(start, |byte| is_word_byte(byte) || byte == b'.').len();
        let hexadecimal = self.text[start..].starts_with("0x");
        let exponent = if hexadecimal { b'p' } else { b'e' };
        let end = start + len;
        if self.byte(end - 1).to_ascii_lowercase() == exponent && matches!(self.byte(end), b'+' | b'-') {
            len += 1 + self.run(end + 1, is_word_byte).len();
        }
        let text = self.advance(len);
        let value = if !text.bytes().any(|byte| byte == b'.' || byte.to_ascii_lowercase() == exponent) {
            let (digits, radix) = if hexadecimal { (&text[2..], 16) } else { (text, 10) };
            i128::from_str_radix(digits, radix).ok().map(Value::Int)
        } else if hexadecimal {
            hexadecimal_float(&text[2..]).map(Value::Float)
        } else {
            text.parse().ok().map(Value::Float)
        };
        value.ok_or_else(|| self.error_from(start, "this number is malformed, or has more than 127 bits"))
    }

    /// A plain number in `range`.
    pub(super) fn bounded(&mut self, what: &str, range: std::ops::RangeInclusive<u32>) -> Result<u32> {
        if !self.peek().is_ascii_digit() {
            return Err(self.expected(what));
        }
        let start = self.at;
        let number = if let Value::Int(number) = self.number()? { u32::try_from(number).ok() } else { None };
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.error_from(start, format!("{what} must be from {} to {}", range.start(), range.end()))
        })
    }

    /// The type that the word just read at `start` spells, if it has the form of `s32` or `p1`.
    pub(super) fn type_word(&self, start: usize, word: &str) -> Result<Option<Expr>> {
        let (letter, digits) = word.split_at(1);
        if !matches!(letter, "s" | "p") || digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return Ok(None);
        }
        let problem = match (letter, digits.parse()) {
            ("s", Ok(bits @ 1..=Type::MAX_BITS)) => {
                return Ok(Some(Expr::Constant(Type::scalar(bits).into())));
            }
            ("p", Ok(space @ 0..=Type::MAX_ADDRESS_SPACE)) => return Ok(Some(Expr::Pointer(space))),
            ("s", _) => format!("a scalar has from 1 to {} bits", Type::MAX_BITS),
            _ => format!("the highest address space is {}", Type::MAX_ADDRESS_SPACE),
        };
        Err(self.error_from(start, problem))
    }

    pub(super) fn flag(&mut self) -> Result<Flags> {
        let name = self.label("a flag")?;
        Flags::from_keyword(name.symbol.as_str())
            .ok_or_else(|| self.source.unknown(name.span, "flag", Flags::all().keywords()))
    }
}

/// Reads `1.8p+3`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?.clamp(-2000, 2000);
    // Two factors, because one power of two may be out of range where the product is not.
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    Some(mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}
