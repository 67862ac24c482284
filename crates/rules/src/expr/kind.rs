//! What is known of a value before there is a query.

use std::fmt;

gisel_mir::named_enum! {
    /// What an expression is known to give, or what a parameter takes. Its name is the one in messages.
    pub enum Kind {
        Any "a value",
        Bool "a condition",
        Int "an integer",
        Index "a type index" "An integer that is one of the query's type indices.",
        Float "a float",
        Type "a type" "As a parameter, also a type index or a register.",
        Operand "an operand" "What an instruction can take as a source.",
        Opcode "an opcode",
        Mutation "a mutation" "A type index and its new type.",
        Set "a set" "Or a tuple. As a parameter, also a single member.",
    }
}

impl Kind {
    /// Whether an expression of the kind `given` may be passed for this one.
    pub(crate) fn accepts(self, given: Kind) -> bool {
        use Kind::*;
        match (self, given) {
            (Any, _)
            | (_, Any)
            | (Index | Type | Float, Int)
            | (Set, Type | Bool)
            | (Operand, Int | Bool) => true,
            _ => self == given,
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
            write!(f, "{}{optional}{kind}", if index == 0 { "" } else { ", " })?;
        }
        f.write_str(if self.variadic { ", and any more of those" } else { "" })
    }
}
