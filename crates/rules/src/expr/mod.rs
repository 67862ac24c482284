//! Expressions and their values. The parser builds them, and the checker binds each global name in place.
//!
//! They refer to built-in functions and forms of rule by number, and so know nothing of evaluation.

mod kind;
mod value;

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use gisel_mir::{Flags, Symbol};

pub use kind::Kind;
pub(crate) use kind::Parameters;
pub(crate) use value::{Pattern, Value};

use crate::source::Span;

/// The expressions of a table.
#[derive(Default)]
pub(crate) struct Code {
    /// All that was read while loading.
    pub loaded: Arena,
    /// One for each deferred declaration, once that is read.
    pub deferred: Vec<OnceLock<Box<Arena>>>,
}

/// Expressions that were read together. They refer to each other by index.
#[derive(Default)]
pub(crate) struct Arena {
    /// The deferred declaration that they are part of.
    pub owner: Option<DeferredId>,
    pub nodes: Vec<Node>,
    pub lists: Vec<NodeId>,
}

/// A `rules` block or a clause that is read when it is first used. Ids rise in the order of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DeferredId(NonZeroU32);

#[derive(Clone, Copy)]
pub(crate) struct NodeId {
    pub owner: Option<DeferredId>,
    pub index: u32,
}

/// A range of [`Arena::lists`].
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    pub owner: Option<DeferredId>,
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

/// What the checker has found out about a [`Let`].
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub kind: Kind,
    /// A part of it that only templates may use.
    pub template_only: Option<Span>,
    /// Whether it and all that it uses are free of errors.
    pub is_sound: bool,
}

impl DeferredId {
    pub fn new(index: usize) -> DeferredId {
        DeferredId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Code {
    #[inline]
    fn arena(&self, owner: Option<DeferredId>) -> &Arena {
        match owner {
            None => &self.loaded,
            Some(id) => self.deferred[id.index()].get().expect("only what is read has expressions"),
        }
    }
}

impl Index<NodeId> for Code {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.arena(id.owner)[id]
    }
}

impl Index<List> for Code {
    type Output = [NodeId];

    #[inline]
    fn index(&self, list: List) -> &[NodeId] {
        &self.arena(list.owner)[list]
    }
}

impl Index<NodeId> for Arena {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index as usize]
    }
}

impl IndexMut<NodeId> for Arena {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index as usize]
    }
}

impl Index<List> for Arena {
    type Output = [NodeId];

    #[inline]
    fn index(&self, list: List) -> &[NodeId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}
