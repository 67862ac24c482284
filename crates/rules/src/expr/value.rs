//! The values of expressions.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Opcode, Operand, Reg, Type};

use super::{Binary, Kind};
use crate::{ParameterKind, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// What a fact gives when it does not know, and what a slot holds before it is defined.
    Nothing,
    Bool(bool),
    Int(i128),
    /// An integer that waits for the width of its constant.
    Pattern(Arc<Pattern>),
    Float(f64),
    /// A float by its encoding.
    FloatBits(u128),
    Type(Type),
    Reg(Reg),
    /// A predicate, an intrinsic's name, or another operand that expressions only pass on.
    Operand(Operand),
    Opcode(Opcode),
    Mutation(u8, Type),
    Tuple(Arc<[Value]>),
    Set(Arc<[Value]>),
}

/// An integer of any width, as the operations that make it.
#[derive(Debug, PartialEq)]
pub(crate) enum Pattern {
    HighBits(u32),
    SplatByte(u8),
    Binary { operator: Binary, left: Value, right: Value, size: u32 },
}

impl Value {
    pub fn kind(&self) -> Kind {
        match self {
            Value::Nothing | Value::Reg(_) => Kind::Any,
            Value::Bool(_) => Kind::Bool,
            Value::Int(_) | Value::Pattern(_) => Kind::Int,
            Value::Float(_) | Value::FloatBits(_) => Kind::Float,
            Value::Type(_) => Kind::Type,
            Value::Operand(_) => Kind::Operand,
            Value::Opcode(_) => Kind::Opcode,
            Value::Mutation(..) => Kind::Mutation,
            Value::Tuple(_) | Value::Set(_) => Kind::Set,
        }
    }

    #[cold]
    pub fn mismatch(&self, wanted: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {wanted}, found {self}"))
    }

    /// Facts answer with integers, so those are conditions too.
    #[inline]
    pub fn bool(&self) -> Result<bool> {
        match *self {
            Value::Bool(value) => Ok(value),
            Value::Int(value) => Ok(value != 0),
            Value::Nothing => Ok(false),
            _ => Err(self.mismatch(Kind::Bool.name())),
        }
    }

    #[inline]
    pub fn int(&self) -> Result<i128> {
        match *self {
            Value::Int(value) => Ok(value),
            Value::Bool(value) => Ok(value.into()),
            _ => Err(self.mismatch(Kind::Int.name())),
        }
    }

    #[inline]
    pub fn operand(&self) -> Result<Operand> {
        match *self {
            Value::Reg(reg) => Ok(Operand::Reg(reg)),
            Value::Operand(operand) => Ok(operand),
            Value::Bool(value) => Ok(Operand::Imm(value.into())),
            Value::Int(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => {
                Ok(Operand::Imm(value as i64))
            }
            _ => Err(self.mismatch("a register, a 64-bit immediate, a predicate or an intrinsic")),
        }
    }

    /// The number that Rust reads, if this is of the kind `kind`.
    pub fn as_parameter(&self, kind: ParameterKind) -> Option<u32> {
        match (kind, self) {
            (ParameterKind::Condition, &Value::Bool(value)) => Some(value.into()),
            (ParameterKind::Condition, &Value::Int(value @ (0 | 1)))
            | (ParameterKind::Integer, &Value::Int(value)) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The members of a set or tuple. Anything else is its own only member.
    pub fn members(&self) -> &[Value] {
        match self {
            Value::Set(members) | Value::Tuple(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    /// What this adds to a list: a set its members, anything else itself.
    pub fn spliced(&self) -> &[Value] {
        if let Value::Set(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// How many values this is made of.
    pub fn size(&self) -> usize {
        match self {
            Value::Set(members) | Value::Tuple(members) => members.iter().map(Value::size).sum::<usize>() + 1,
            _ => 1,
        }
    }

    /// How deeply sets and tuples nest in this.
    pub fn depth(&self) -> u32 {
        match self {
            Value::Set(members) | Value::Tuple(members) => {
                members.iter().map(Value::depth).max().unwrap_or(0) + 1
            }
            _ => 0,
        }
    }
}

impl From<Operand> for Value {
    #[inline]
    fn from(operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => Value::Reg(reg),
            Operand::Imm(value) => Value::Int(value.into()),
            other => Value::Operand(other),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),+) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from(value: $from) -> Value {
                Value::$variant(value.into())
            }
        }
    )+};
}

conversions!(bool => Bool, u32 => Int, u64 => Int, i128 => Int, Type => Type, Opcode => Opcode);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |members: &[Value]| members.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Value::Nothing => f.write_str("no value"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Pattern(_) => f.write_str(
                "a bit pattern or a number past the limit of 128 bits, which only G_CONSTANT takes",
            ),
            Value::Float(value) => write!(f, "{value:?}"),
            Value::FloatBits(bits) => write!(f, "bits({bits:#x})"),
            Value::Type(ty) => ty.fmt(f),
            Value::Reg(_) => f.write_str("a register"),
            Value::Operand(Operand::Predicate(predicate)) => predicate.fmt(f),
            Value::Operand(Operand::Intrinsic(name)) => write!(f, "@{name}"),
            Value::Operand(_) => f.write_str("an operand that is no register"),
            Value::Opcode(opcode) => opcode.fmt(f),
            Value::Mutation(index, ty) => write!(f, "changeTo({index}, {ty})"),
            Value::Tuple(members) => write!(f, "({})", joined(members)),
            Value::Set(members) => write!(f, "[{}]", joined(members)),
        }
    }
}
