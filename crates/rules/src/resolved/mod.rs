//! The tree that is evaluated: constants are values, and each global name is bound.
//!
//! It refers to built-in functions and forms of rule by number, and so knows nothing of evaluation.

mod kind;
mod value;

use std::ops::Index;
use std::sync::OnceLock;

use gisel_mir::{Flags, Symbol};

pub use kind::Kind;
pub(crate) use kind::Parameters;
pub(crate) use value::{Pattern, Value};

use crate::Rule;
use crate::source::{Sources, Span};
use crate::syntax::{Binary, Item, List, Name, NodeId, Unary};

/// The expressions, definitions and rules of one table.
#[derive(Default)]
pub(crate) struct Program {
    pub sources: Sources,
    pub code: Code,
    pub lets: Vec<Let>,
    pub rules: Vec<Rule>,
    /// The declarations of all files, with both branches of each `if`.
    pub items: Vec<Item>,
}

/// Expressions, which refer to each other by index.
#[derive(Default)]
pub(crate) struct Code {
    pub nodes: Vec<Node>,
    pub lists: Vec<NodeId>,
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

/// A built-in function, such as `size`.
#[derive(Clone, Copy)]
pub(crate) struct BuiltinId(pub u16);

/// A form of rule, such as `legalFor`.
#[derive(Clone, Copy)]
pub(crate) struct FormId(pub u16);

/// A named value or function.
pub(crate) struct Let {
    pub name: Name,
    pub parameters: usize,
    pub locals: String,
    pub body: NodeId,
    /// The definition that this one replaced.
    pub previous: Option<u32>,
    /// The value, once it has turned out not to depend on the query.
    pub constant: OnceLock<Value>,
}

impl<I> Index<I> for Program
where
    Code: Index<I>,
{
    type Output = <Code as Index<I>>::Output;

    #[inline]
    fn index(&self, index: I) -> &Self::Output {
        &self.code[index]
    }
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
