//! One rule, as tools see it.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};

use crate::expr::{FormId, List, Name};
use crate::source::{Origin, Role, Source, Span};
use crate::{Allow, Branch, BranchKind};

/// One line of a `rules` block, or one `intrinsic` line. It displays as its text on one line.
pub struct Rule {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) layer: u32,
    /// Such as `legalFor`. The loader fills in the `form` that it stands for.
    pub(crate) name: Name,
    pub(crate) form: FormId,
    pub(crate) arguments: List,
    pub(crate) with: Option<Name>,
    pub(crate) allows: Vec<Allow>,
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

    /// An error whose caret points at this rule.
    pub fn diagnostic(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span, message)
    }
}

#[doc(hidden)]
impl Rule {
    /// The lines of comment just above it, without their `#`.
    pub fn comment(&self) -> Vec<&str> {
        self.source.comment(self.span)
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

    /// The branch that is taken when it decides.
    pub fn branch(&self) -> Branch {
        Branch { span: self.span, kind: BranchKind::Rule }
    }

    /// Its `allow` marks.
    pub fn allows(&self) -> &[Allow] {
        &self.allows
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
