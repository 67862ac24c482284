//! Integer constants of any width.
//!
//! `highBits(4)` has no value until a `G_CONSTANT` gives it a width, and `1 << 1024` fits no machine
//! word. Such expressions stay trees until they reach their constant.

use std::sync::Arc;

use gisel_mir::{ApInt, Diagnostic};

use crate::expr::{Binary, Pattern, Value};
use crate::{Result, limits};

impl Pattern {
    pub fn binary(operator: Binary, left: Value, right: Value) -> Result<Value> {
        let size_of = |value: &Value| match value {
            Value::Pattern(pattern) => {
                Ok(if let Pattern::Binary { size, .. } = **pattern { size } else { 0 })
            }
            other => other.int().map(|_| 0),
        };
        let size = size_of(&left)? + size_of(&right)? + 1;
        if size > limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return Err(Diagnostic::new(format!(
                "this constant has more operators than the limit of {limit}"
            )));
        }
        Ok(Value::Pattern(Arc::new(Pattern::Binary { operator, left, right, size })))
    }

    /// The low `width` bits of an integer or a pattern.
    pub fn at_width(value: &Value, width: u32) -> Result<ApInt> {
        let Value::Pattern(pattern) = value else { return Ok(ApInt::from_signed(width, value.int()?)) };
        let (operator, left, right) = match &**pattern {
            &Pattern::HighBits(count) => return Ok(ApInt::high_ones(width, count.min(width))),
            &Pattern::SplatByte(byte) => {
                let (mut splat, mut filled) = (ApInt::new(width, byte.into()), 8);
                while filled < width {
                    (splat, filled) = (&splat | &splat.shl(filled), filled * 2);
                }
                return Ok(splat);
            }
            Pattern::Binary { operator, left, right, .. } => {
                (operator, Pattern::at_width(left, width)?, right)
            }
        };
        let amount = || right.int().map(|amount| amount.clamp(0, width.into()) as u32);
        let other = || Pattern::at_width(right, width);
        Ok(match operator {
            Binary::ShiftLeft => left.shl(amount()?),
            Binary::ShiftRight => left.lshr(amount()?),
            Binary::BitOr => &left | &other()?,
            Binary::BitXor => &left ^ &other()?,
            Binary::BitAnd => &left & &other()?,
            Binary::Add => &left + &other()?,
            Binary::Subtract => &left - &other()?,
            Binary::Multiply => &left * &other()?,
            _ => return Err(Diagnostic::new("a wide constant takes only `+ - * & | ^ ~ << >>`")),
        })
    }
}
