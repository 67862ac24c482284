//! Rule files, places in them, and errors about names.

use std::borrow::Cow;
use std::ops::Range;

use gisel_mir::Diagnostic;

/// Up to how many alternatives an error lists in full.
const LISTED: usize = 200;

#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: Cow<'static, str>,
}

/// A range of bytes in one of a table's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn is_embedded(&self) -> bool {
        matches!(self.text, Cow::Borrowed(_))
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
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

/// `1 result`, `2 results`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
