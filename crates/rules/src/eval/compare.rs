//! Equality and membership, in which a type index or a register stands for its type.

use gisel_mir::Diagnostic;

use super::Evaluator;
use super::operators::{self, float};
use crate::expr::{Binary, Value};
use crate::{Remark, Result};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn operate(&mut self, operator: Binary, left: &Value, right: &Value) -> Result<Value> {
        use Binary::*;
        Ok(Value::Bool(match operator {
            Equal => self.equal(left, right)?,
            NotEqual => !self.equal(left, right)?,
            In => self.contains(right, left)?,
            Less | LessEqual | Greater | GreaterEqual => {
                self.remark_on(left, right);
                operators::compare(operator, left, right)?
            }
            _ => return operators::arithmetic(operator, left.clone(), right.clone()),
        }))
    }

    #[inline]
    fn remark_on(&mut self, left: &Value, right: &Value) {
        if let (Value::Int(_) | Value::Nothing, Value::Int(_) | Value::Nothing) = (left, right) {
            let number = |value: &Value| if let Value::Int(number) = *value { Some(number) } else { None };
            self.remark(|| Remark::Compared(number(left), number(right)));
        }
    }

    #[inline]
    fn equal(&mut self, left: &Value, right: &Value) -> Result<bool> {
        self.remark_on(left, right);
        match (left, right) {
            (Value::Type(left), &Value::Type(right)) => Ok(left.matches(right)),
            (Value::Int(left), Value::Int(right)) => Ok(left == right),
            _ => self.equal_after_conversion(left, right),
        }
    }

    fn equal_after_conversion(&mut self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match (left, right) {
            (Value::Nothing, _) | (_, Value::Nothing) => false,
            (&Value::Type(ty), other) | (other, &Value::Type(ty)) => self.ty(other)?.matches(ty),
            (Value::Float(_), _) | (_, Value::Float(_)) => float(left)? == float(right)?,
            (Value::Int(_) | Value::Bool(_) | Value::Pattern(_), _) => left.int()? == right.int()?,
            (Value::Tuple(lefts), Value::Tuple(rights)) if lefts.len() == rights.len() => {
                for (left, right) in lefts.iter().zip(rights.iter()) {
                    if !self.contains(right, left)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ if left.kind() == right.kind() => left == right,
            _ => return Err(Diagnostic::new(format!("cannot compare {left} with {right}"))),
        })
    }

    /// Whether `value` is in `set`. A tuple lists members, unless `value` is to be compared with it.
    pub fn contains(&mut self, set: &Value, value: &Value) -> Result<bool> {
        let is_tuple = |value: &Value| matches!(value, Value::Tuple(_));
        let members = if is_tuple(value) && !set.members().iter().any(is_tuple) {
            set.spliced()
        } else {
            set.members()
        };
        self.spend(members.len())?;
        for member in members.iter().flat_map(Value::spliced) {
            if self.equal(value, member)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
