//! What is known of a value before there is a query.

use std::fmt;

/// What an expression is known to give, or what a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Anything.
    Any,
    /// A condition.
    Bool,
    /// An integer.
    Int,
    /// An integer that is one of the query's type indices.
    Index,
    /// A float.
    Float,
    /// A type. As a parameter, also a type index or a register.
    Type,
    /// What an instruction can take as a source.
    Operand,
    /// An opcode.
    Opcode,
    /// A type index and its new type.
    Mutation,
    /// A set or a tuple. As a parameter, also a single member.
    Set,
}

impl Kind {
    /// Whether an expression of the kind `given` may be passed for this one.
    pub(crate) fn accepts(self, given: Kind) -> bool {
        use Kind::*;
        self == given
            || matches!(
                (self, given),
                (Any, _)
                    | (_, Any)
                    | (Index | Type | Float, Int)
                    | (Set, Type | Bool)
                    | (Operand, Int | Bool)
            )
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::Any => "a value",
            Kind::Bool => "a condition",
            Kind::Int => "an integer",
            Kind::Index => "a type index",
            Kind::Float => "a float",
            Kind::Type => "a type",
            Kind::Operand => "an operand",
            Kind::Opcode => "an opcode",
            Kind::Mutation => "a mutation",
            Kind::Set => "a set",
        }
    }
}

/// The parameters of a built-in function or rule.
#[derive(Clone, Copy)]
pub(crate) struct Parameters {
    pub kinds: &'static [Kind],
    pub required: usize,
    /// Whether the last one repeats.
    pub variadic: bool,
}

impl Parameters {
    pub const fn exactly(kinds: &'static [Kind]) -> Parameters {
        Parameters { kinds, required: kinds.len(), variadic: false }
    }

    /// The last one may be left out.
    pub const fn optional(kinds: &'static [Kind]) -> Parameters {
        Parameters { kinds, required: kinds.len() - 1, variadic: false }
    }

    /// The last one may be repeated.
    pub const fn repeated(kinds: &'static [Kind]) -> Parameters {
        Parameters { kinds, required: kinds.len(), variadic: true }
    }

    pub fn allows(&self, count: usize) -> bool {
        count >= self.required && (self.variadic || count <= self.kinds.len())
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.kinds[index.min(self.kinds.len() - 1)]
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kinds.is_empty() {
            return f.write_str("no arguments");
        }
        for (index, kind) in self.kinds.iter().enumerate() {
            let optional = if index < self.required { "" } else { "optionally " };
            write!(f, "{}{optional}{}", if index == 0 { "" } else { ", " }, kind.name())?;
        }
        f.write_str(if self.variadic { ", and any more of those" } else { "" })
    }
}
