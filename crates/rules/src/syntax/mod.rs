//! Declarations, and the parser that builds them and their expressions straight from characters.
//!
//! There is no token stream, because what a character means depends on its place: `-` may be part
//! of a feature's name, `<` may open a type, and `%` may start a register.

mod convention;
mod cursor;
mod deferral;
mod expression;
mod intrinsic;
mod item;
mod lines;
mod literal;
mod template;

use std::sync::Arc;

use gisel_mir::{Flags, KeyState, Properties, Signature, Symbol};
use smallvec::SmallVec;

pub(crate) use convention::ConventionLine;
pub(crate) use deferral::{Contents, Skipped, sound};
pub(crate) use intrinsic::{
    Count, Decision, Group, GroupKind, Line, OperandList, Pattern, Piece, Setting, Settings,
};
pub(crate) use item::{KEYWORDS, parse_file};
pub(crate) use lines::named_files;

use crate::expr::{Arena, Let, List, Name, NodeId};
use crate::source::{Sources, Span};
use crate::{Rule, RuleId};

/// All that was parsed for one table, or for one deferred declaration.
#[derive(Default)]
pub(crate) struct Syntax {
    pub sources: Sources,
    pub code: Arena,
    pub lets: Vec<Let>,
    pub rules: Vec<Rule>,
    pub skipped: Vec<Skipped>,
    /// For a deferred declaration, how many rules were read before it was skipped.
    pub rank: u32,
}

/// A top-level declaration. A table has over a thousand, so the large kinds are boxed.
pub(crate) enum Item {
    Include(Name),
    Feature(Name, Box<FeatureItem>),
    /// Features of which nothing is said but their names.
    Features(Vec<Name>),
    /// Features that `-mattr` may name, to no effect.
    Ignore(Vec<Name>),
    /// Features that `-mattr` may name, but not change.
    Fix(Vec<Name>),
    Keep(Vec<Name>),
    /// Processors that exist but are not modelled, and why.
    Refuse(Vec<Name>, String),
    Processor(Box<ProcessorItem>),
    /// What a triple may start with, the processors that go with it if not all do, and the features that it implies.
    Architecture(Box<[Name]>, Box<[Name]>, Box<[(Name, bool)]>),
    /// Values of `-target-abi`, and the features that they imply.
    Abi(Vec<Name>, Vec<(Name, bool)>),
    Convention(Span, Vec<ConventionLine>),
    /// Why functions with vectors are not modelled.
    RefuseVectors(Name),
    Os(Vec<Name>, Vec<(Name, bool)>),
    AddressSpace {
        span: Span,
        spaces: Vec<Option<u32>>,
        bits: u32,
        integral: bool,
    },
    Opcodes(Vec<Name>, Signature, Properties),
    Combine(Vec<Name>, bool),
    /// A release of LLVM, and the file of what it changed.
    Release(u32, Option<Name>),
    /// A release that the target does not model, and why.
    RefuseRelease(u32, String),
    Spelling(Vec<Name>, bool),
    Keys(Vec<Name>, KeyState),
    /// An opcode, and its new name.
    Rename(Name, Name),
    Let(u32),
    If(NodeId, Vec<Item>, Vec<Item>),
    Rules(Vec<Name>, Contents<Vec<Entry>>),
    Lower(Vec<Name>, Name),
    Custom(Vec<Name>, Name),
    /// Opcodes, and the template that says what they compute.
    Meaning(Vec<Name>, Name),
    Intrinsic(Arc<Line>),
    Variants(Name, Arc<Pattern>),
    Expand(Expand),
}

impl Item {
    /// Whether it only says how instructions are legalized.
    pub fn is_code(&self) -> bool {
        matches!(self, Item::Let(_) | Item::Rules(..) | Item::Expand(_) | Item::If(..) | Item::Include(_))
            || matches!(self, Item::Lower(..) | Item::Custom(..) | Item::Intrinsic(_) | Item::Variants(..))
    }
}

pub(crate) struct FeatureItem {
    pub meaning: String,
    /// What switching it on switches too.
    pub implied: Vec<(Name, bool)>,
    /// What holds while it is on, unless something else has decided that.
    pub suggested: Vec<(Name, bool)>,
}

pub(crate) struct ProcessorItem {
    pub names: Vec<Name>,
    pub base: Option<Name>,
    pub file: Option<Name>,
    /// The table for the `-mattr` changes that `file` refuses.
    pub fallback: Option<Name>,
    pub features: Vec<(Name, bool)>,
}

/// A line of a `rules` block.
pub(crate) enum Entry {
    Rule(RuleId),
    Inherited,
    If(NodeId, Vec<Entry>, Vec<Entry>),
}

/// One `expand`.
#[derive(Clone)]
pub(crate) struct Expand {
    pub name: Name,
    pub parameters: usize,
    pub has_guard: bool,
    pub clause: Contents<Arc<Clause>>,
}

/// What follows the name of an `expand`.
pub(crate) struct Clause {
    pub slots: usize,
    /// The name of each slot, with spaces between.
    pub locals: String,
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
        memory: Memory,
        /// What stands inside each `target-flags(...)`, with the place of its source.
        target_flags: Box<[(usize, Symbol)]>,
    },
}

/// What an instruction takes of the replaced one's memory operand.
#[derive(Clone, Copy)]
pub(crate) enum Memory {
    None,
    Same,
    Part { offset: NodeId, ty: NodeId },
}
