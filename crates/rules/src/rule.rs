//! One rule, as tools see it.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};

use crate::shorthand::Shorthand;
use crate::source::{Origin, Role, Source, Span};
use crate::syntax::{List, Name};

/// A rule of one [`Table`](crate::Table). Ids rise in the order in which rules were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(pub(crate) u32);

/// One line of a `rules` block, or one `intrinsic` line. It displays as its text on one line.
pub struct Rule {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) layer: u32,
    pub(crate) shorthand: &'static Shorthand,
    pub(crate) arguments: List,
    pub(crate) with: Option<Name>,
    pub(crate) allows: Vec<Allow>,
}

/// An `allow(lint, "reason")` mark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allow {
    /// The kind of finding that is accepted.
    pub lint: Lint,
    /// Why.
    pub reason: String,
}

/// A kind of fault in a rule set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Lint {
    /// Earlier rules take every query that this one matches.
    Hidden,
    /// The rules lead back to a query that they started from.
    Cycle,
    /// The new type is not what the action needs, such as a widening to a narrower type.
    NoProgress,
    /// Nothing implements the action for these types.
    NoRecipe,
    /// The result does not pass the verifier.
    IllTyped,
    /// The rule cannot be evaluated, as with a division by zero.
    Invalid,
    /// Some types cannot be legalized.
    Unsupported,
    /// No rule looks at a type index.
    Unchecked,
}

impl Lint {
    /// Every kind, errors first.
    pub const ALL: &[Lint] = {
        use Lint::*;
        &[Hidden, Cycle, NoProgress, NoRecipe, IllTyped, Invalid, Unsupported, Unchecked]
    };

    /// Whether this is an error, not a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Lint::Unsupported | Lint::Unchecked)
    }

    /// The name in `allow(...)`.
    pub fn name(self) -> &'static str {
        match self {
            Lint::Hidden => "hidden",
            Lint::Cycle => "cycle",
            Lint::NoProgress => "no-progress",
            Lint::NoRecipe => "no-recipe",
            Lint::IllTyped => "ill-typed",
            Lint::Invalid => "invalid",
            Lint::Unsupported => "unsupported",
            Lint::Unchecked => "unchecked",
        }
    }
}

impl Rule {
    /// The text as it was written, without `allow` marks. It may span lines.
    pub fn text(&self) -> &str {
        self.source.text(self.span)
    }

    /// The name of its file.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> usize {
        self.line as usize
    }

    /// Whether its file is one of the target's own tables, not an overlay.
    pub fn is_built_in(&self) -> bool {
        self.source.role != Role::Overlay
    }

    /// Who wrote its file.
    pub fn origin(&self) -> Origin {
        self.source.origin
    }

    /// The place of its `rules` block among all blocks. A higher layer was laid over a lower one.
    pub fn layer(&self) -> usize {
        self.layer as usize
    }

    /// The template or recipe that it names after `with`.
    pub fn with(&self) -> Option<Symbol> {
        self.with.map(|name| name.symbol)
    }

    /// Its `allow` marks.
    pub fn allows(&self) -> &[Allow] {
        &self.allows
    }

    /// An error whose caret points at this rule.
    pub fn diagnostic(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span, message)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&one_line(self.text()))
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {self}", self.file(), self.line)
    }
}

/// An expression's text without its comments and line breaks.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.lines().flat_map(|line| line.split('#').next()).flat_map(str::split_whitespace);
    words.collect::<Vec<_>>().join(" ").replace("( ", "(").replace(" )", ")")
}
