//! The syntax tree, and the parser that builds it straight from characters.
//!
//! There is no token stream, because what a character means depends on its place: `-` may be part
//! of a feature's name, `<` may open a type, and `%` may start a register.

mod cursor;
mod expression;
mod item;
mod literal;
mod template;

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use gisel_mir::{Diagnostic, Flags, Properties, Signature, Symbol};
use smallvec::SmallVec;

pub(crate) use item::parse_file;

use crate::eval::{Builtin, Value};
use crate::source::{Source, Span};
use crate::{Rule, RuleId};

/// All that was parsed for one table.
#[derive(Default)]
pub(crate) struct Program {
    pub sources: Vec<Arc<Source>>,
    pub code: Code,
    pub lets: Vec<Let>,
    pub rules: Vec<Rule>,
}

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
    Builtin(&'static Builtin),
    Opcode(gisel_mir::Opcode),
    Predicate(u32),
    Fact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Not,
    Negate,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Or,
    And,
    In,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A named value or function.
pub(crate) struct Let {
    pub name: Name,
    pub parameters: usize,
    pub body: NodeId,
    /// The definition that this one replaced.
    pub previous: Option<u32>,
    /// The value, once it has turned out not to depend on the query.
    pub constant: OnceLock<Value>,
}

/// A top-level declaration.
pub(crate) enum Item {
    Include(Name),
    Feature(Name, String),
    /// Features that `-mattr` may name, to no effect.
    Ignore(Vec<Name>),
    /// Features that `-mattr` may name, but not change.
    Fix(Vec<Name>),
    Keep(Vec<Name>),
    /// Processors that exist but are not modelled, and why.
    Refuse(Vec<Name>, String),
    Processor(ProcessorItem),
    Os(Vec<Name>, Vec<(Name, bool)>),
    AddressSpace {
        spaces: Vec<Option<u32>>,
        bits: u32,
        integral: bool,
    },
    Opcodes(Vec<Name>, Signature, Properties),
    Combine(Vec<Name>, bool),
    Let(u32),
    If(NodeId, Vec<Item>, Vec<Item>),
    Rules(Vec<Name>, Vec<Entry>),
    Lower(Vec<Name>, Name),
    Intrinsic(Vec<Name>, RuleId),
    Expand(Expand),
}

pub(crate) struct ProcessorItem {
    pub names: Vec<Name>,
    pub base: Option<Name>,
    pub file: Option<Name>,
    pub features: Vec<(Name, bool)>,
}

/// A line of a `rules` block.
pub(crate) enum Entry {
    Rule(RuleId),
    Inherited,
    If(NodeId, Vec<Entry>, Vec<Entry>),
}

/// One `expand`.
pub(crate) struct Expand {
    pub name: Name,
    pub clause: Arc<Clause>,
}

/// What follows the name of an `expand`.
pub(crate) struct Clause {
    pub parameters: usize,
    pub slots: usize,
    pub guard: Option<NodeId>,
    pub body: Body,
}

pub(crate) enum Body {
    Statements(Vec<Statement>),
    Unchanged,
    /// Hands over to the definition that this template replaced.
    Inherited,
    Forward(Name),
}

pub(crate) struct Statement {
    pub span: Span,
    pub results: SmallVec<[Definition; 1]>,
    pub operation: Operation,
}

/// A name on the left of `=`. Without a type, its slot already says where the result goes.
pub(crate) struct Definition {
    pub slot: u32,
    pub ty: Option<NodeId>,
}

pub(crate) enum Operation {
    Let(NodeId),
    Reserve,
    Call(Name, List),
    /// An instruction, or an alias if `opcode` turns out to be a register.
    Emit {
        opcode: NodeId,
        operands: List,
        flags: Flags,
        inherit: Flags,
        memory: bool,
    },
}

impl Program {
    pub fn source(&self, span: Span) -> &Source {
        &self.sources[span.file as usize]
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.source(span).error(span, message)
    }

    pub fn unknown<'a>(
        &self,
        span: Span,
        what: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        self.source(span).unknown(span, what, known)
    }

    /// Points an error that has no place yet at `span`.
    pub fn locate(&self, span: Span, error: Diagnostic) -> Diagnostic {
        if error.location().is_some() { error } else { self.error(span, error.message()) }
    }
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
