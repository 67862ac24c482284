//! Rule files, places in them, and errors about names.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};

use crate::expr::Name;

/// Up to how many alternatives an error lists in full.
const LISTED: usize = 200;

/// Who wrote a rule file, and so how far its templates are trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It is shipped and tested with gisel. What its templates build is not verified.
    BuiltIn,
    /// Anyone else. Each instruction is verified before a template builds it.
    User,
}

/// The part of a table that a file is read for. An included file has the role of its includer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Prelude,
    Target,
    Overlay,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: Cow<'static, str>,
    pub origin: Origin,
    pub role: Role,
    /// Whether `name` is a path, so that what it includes is looked for beside it first.
    pub has_path: bool,
}

/// The files of one table, in the order in which they were read.
#[derive(Default)]
pub(crate) struct Sources(pub Vec<Arc<Source>>);

impl Sources {
    pub fn source(&self, span: Span) -> &Source {
        &self.0[span.file as usize]
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.source(span).error(span, message)
    }

    pub fn text(&self, span: Span) -> &str {
        self.source(span).text(span)
    }

    /// Whether `span` lies in the prelude, and the target is a user's: one to which the prelude is only lent.
    pub fn is_lent(&self, span: Span) -> bool {
        let root = || self.0.iter().find(|source| source.role == Role::Target);
        self.source(span).role == Role::Prelude && root().is_some_and(|root| root.origin == Origin::User)
    }

    /// Points an error that has no place yet at `span`.
    pub fn locate(&self, span: Span, error: Diagnostic) -> Diagnostic {
        if error.location().is_some() { error } else { self.error(span, error.message()) }
    }
}

/// A range of bytes in one of a table's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Source {
    /// A file that no table has read yet. That gives it its role.
    pub fn new(name: &str, text: impl Into<Cow<'static, str>>, origin: Origin, has_path: bool) -> Source {
        Source { name: name.to_owned(), text: text.into(), origin, role: Role::Target, has_path }
    }

    pub fn in_role(&self, role: Role) -> Source {
        Source { role, ..self.clone() }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    #[inline]
    pub fn name_at(&self, span: Span) -> Name {
        let symbol = match self.text {
            Cow::Borrowed(text) => Symbol::of_static(&text[span.range()]),
            Cow::Owned(_) => Symbol::new(self.text(span)),
        };
        Name { symbol, span }
    }

    /// The lines of comment just above the line of `span`, without their `#`.
    pub fn comment(&self, span: Span) -> Vec<&str> {
        let above = self.text[..span.start as usize].rsplit('\n').skip(1);
        let mut lines: Vec<&str> =
            above.map_while(|line| line.trim().strip_prefix('#')).map(str::trim).collect();
        lines.reverse();
        lines
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(&self.name, &self.text, span.range(), message)
    }

    /// The error that the text at `span` is no known `what`.
    pub fn unknown<'a>(
        &self,
        span: Span,
        what: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        let name = self.text(span);
        advise(self.error(span, format!("unknown {what} `{name}`")), name, known.into_iter().collect(), 12)
    }
}

/// The error that `name` is no known `what`, with the nearest known names and, if few, all of them.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    advise(Diagnostic::new(format!("unknown {what} `{name}`")), name, known.into_iter().collect(), LISTED)
}

fn advise(mut error: Diagnostic, name: &str, mut known: Vec<&str>, listed: usize) -> Diagnostic {
    known.sort_unstable();
    known.dedup();
    error = error.with_suggestions(name, known.iter().copied());
    if (1..=listed).contains(&known.len()) {
        error = error.with_help(format!("known: {}", known.join(", ")));
    }
    error
}
