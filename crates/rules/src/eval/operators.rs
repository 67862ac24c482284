//! Arithmetic and ordering.

use gisel_mir::Diagnostic;

use crate::Result;
use crate::expr::{Binary, Pattern, Unary, Value};

pub(super) fn unary(operator: Unary, value: Value) -> Result<Value> {
    match (operator, value) {
        (Unary::Not, value) => Ok(Value::Bool(!value.bool()?)),
        (Unary::Negate, Value::Float(value)) => Ok(Value::Float(-value)),
        (Unary::Negate, value) => arithmetic(Binary::Subtract, Value::Int(0), value),
        (Unary::Complement, value) => arithmetic(Binary::BitXor, value, Value::Int(-1)),
    }
}

/// `<`, `<=`, `>` or `>=`. Each is false if a side has no value.
pub(super) fn compare(operator: Binary, left: &Value, right: &Value) -> Result<bool> {
    let order = match (left, right) {
        (Value::Nothing, _) | (_, Value::Nothing) => None,
        (Value::Float(_), _) | (_, Value::Float(_)) => float(left)?.partial_cmp(&float(right)?),
        _ => Some(left.int()?.cmp(&right.int()?)),
    };
    Ok(order.is_some_and(|order| match operator {
        Binary::Less => order.is_lt(),
        Binary::LessEqual => order.is_le(),
        Binary::Greater => order.is_gt(),
        _ => order.is_ge(),
    }))
}

pub(super) fn arithmetic(operator: Binary, left: Value, right: Value) -> Result<Value> {
    let (a, b) = match (&left, &right) {
        (Value::Nothing, _) | (_, Value::Nothing) => return Ok(Value::Nothing),
        (Value::Float(_), _) | (_, Value::Float(_)) => {
            return floating(operator, float(&left)?, float(&right)?);
        }
        (Value::Pattern(_), _) | (_, Value::Pattern(_)) => return Pattern::binary(operator, left, right),
        _ => (left.int()?, right.int()?),
    };
    let exact = match operator {
        Binary::Divide | Binary::Remainder if b == 0 => return Err(Diagnostic::new("division by zero")),
        Binary::ShiftLeft | Binary::ShiftRight if b < 0 => {
            return Err(Diagnostic::new(format!("a shift by {b}")));
        }
        Binary::ShiftLeft => (b < 127).then(|| a.checked_mul(1 << b)).flatten(),
        Binary::ShiftRight => Some(a >> b.min(127)),
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide => a.checked_div(b),
        Binary::Remainder => a.checked_rem(b),
        Binary::BitOr => Some(a | b),
        Binary::BitXor => Some(a ^ b),
        _ => Some(a & b),
    };
    exact.map_or_else(|| Pattern::binary(operator, left, right), |value| Ok(Value::Int(value)))
}

fn floating(operator: Binary, a: f64, b: f64) -> Result<Value> {
    Ok(Value::Float(match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        _ => return Err(Diagnostic::new("floats take only `+ - * /`")),
    }))
}

pub(crate) fn float(value: &Value) -> Result<f64> {
    match *value {
        Value::Float(value) => Ok(value),
        Value::Int(value) => Ok(value as f64),
        _ => Err(value.mismatch("a number")),
    }
}
