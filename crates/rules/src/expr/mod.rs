//! Expressions and their values. The parser builds them, and the checker binds each global name in place.
//!
//! They refer to built-in functions and forms of rule by number, and so know nothing of evaluation.

mod kind;
mod value;

use std::ops::Index;
use std::sync::OnceLock;

use gisel_mir::{Flags, Symbol};

pub use kind::Kind;
pub(crate) use kind::Parameters;
pub(crate) use value::{Pattern, Value};

use crate::source::Span;

/// Expressions, which refer to each other by index.
#[derive(Default)]
pub(crate) struct Code {
    pub nodes: Vec<Node>,
    pub lists: Vec<NodeId>,
}

#[derive(Clone, Copy)]
pub(crate) struct NodeId(pub u32);

/// A range of [`Code::lists`].
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub(crate) struct Node {
    pub expr: Expr,
    pub span: Span,
}

pub(crate) enum Expr {
    Constant(Value),
    /// A pointer type, by its address space.
    Pointer(u32),
    Vector(NodeId, NodeId),
    /// A parameter, register or local name, by its slot in the frame.
    Local(u32),
    Physical(Symbol),
    Has(Symbol),
    Flag(Flags),
    /// A global name, with or without arguments. The checker fills in the target.
    Call(Symbol, List, Target),
    /// The definition that the given `let` replaced.
    Inherited(u32, List),
    Unary(Unary, NodeId),
    Binary(Binary, NodeId, NodeId),
    If(NodeId, NodeId, NodeId),
    Tuple(List),
    Set(List),
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Unresolved,
    Let(u32),
    Builtin(BuiltinId),
    Opcode(gisel_mir::Opcode),
    Predicate(u32),
    Fact,
}

gisel_mir::named_enum! {
    /// An operator before its operand.
    pub enum Unary { Not "!", Negate "-", Complement "~", }
}

gisel_mir::named_enum! {
    /// An operator between its operands.
    pub enum Binary {
        Or "||", And "&&",
        In "in", Equal "==", NotEqual "!=", Less "<", LessEqual "<=", Greater ">", GreaterEqual ">=",
        BitOr "|", BitXor "^", BitAnd "&", ShiftLeft "<<", ShiftRight ">>",
        Add "+", Subtract "-", Multiply "*", Divide "/", Remainder "%",
    }
}

/// A built-in function, such as `size`.
#[derive(Clone, Copy)]
pub(crate) struct BuiltinId(pub u16);

/// A form of rule, such as `legalFor`.
#[derive(Clone, Copy, Default)]
pub(crate) struct FormId(pub u16);

/// A named value or function.
pub(crate) struct Let {
    pub name: Name,
    pub parameters: usize,
    /// The names of the parameters, with spaces between.
    pub locals: String,
    pub body: NodeId,
    /// The definition that this one replaced.
    pub previous: Option<u32>,
    /// The value, once it has turned out not to depend on the query.
    pub constant: OnceLock<Value>,
}

impl Index<NodeId> for Code {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Index<List> for Code {
    type Output = [NodeId];

    #[inline]
    fn index(&self, list: List) -> &[NodeId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}
