//! Reports that point at a line of a test and at the output it was compared with.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// How much of a long line is shown, in bytes.
const MAX_SHOWN: usize = 400;

/// The name and text of a test file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
}

impl<'a> Source<'a> {
    /// A file called `name` that holds `text`.
    pub fn new(name: &'a str, text: &'a str) -> Source<'a> {
        Source { name, text }
    }

    /// The test cannot be understood at `span`.
    pub(crate) fn malformed(self, span: &Range<usize>, message: impl Into<String>) -> Error {
        self.error(ErrorKind::Malformed, span, message.into())
    }

    /// What the test asks for at `span` did not happen.
    pub(crate) fn failed(self, span: &Range<usize>, message: impl Into<String>) -> Error {
        self.error(ErrorKind::Failed, span, message.into())
    }

    fn error(self, kind: ErrorKind, span: &Range<usize>, message: String) -> Error {
        let excerpts = vec![Excerpt::new(self, span.clone(), "")];
        Error { kind, message, excerpts, notes: Vec::new() }
    }
}

/// Why a test did not pass. It displays with the directive and the nearest output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.render(false))]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The test's line, then lines of the output.
    excerpts: Vec<Excerpt>,
    notes: Vec<String>,
}

/// Whether the test or the tool under test is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The test is ill-formed, or uses something that is not supported.
    Malformed,
    /// The test ran, and the result was not the expected one.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    file: String,
    line: usize,
    text: String,
    span: Range<usize>,
    label: &'static str,
}

impl Excerpt {
    fn new(Source { name, text }: Source<'_>, span: Range<usize>, label: &'static str) -> Excerpt {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        let from = text.floor_char_boundary(line_start.max(start.saturating_sub(MAX_SHOWN)));
        let to = text.floor_char_boundary(line_end.min(start + MAX_SHOWN));
        Excerpt {
            file: name.to_owned(),
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() + 1,
            text: text[from..to].to_owned(),
            span: start - from..text.floor_char_boundary(span.end.clamp(start, to)) - from,
            label,
        }
    }
}

impl Error {
    /// Adds a look at `span` of the text that was checked.
    pub(crate) fn showing(mut self, output: &str, span: Range<usize>, label: &'static str) -> Error {
        self.excerpts.push(Excerpt::new(Source::new("output", output), span, label));
        self
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Error {
        self.notes.push(note.into());
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the test that the report is about, counted from 1.
    pub fn line(&self) -> usize {
        self.excerpts[0].line
    }

    /// The full report, with ANSI colours if `colour` is set.
    pub fn render(&self, colour: bool) -> String {
        let snippets = self.excerpts.iter().map(|Excerpt { file, line, text, span, label }| {
            let mark = if label.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
            let mark = mark.span(span.clone()).label((!label.is_empty()).then_some(*label));
            Snippet::source(text).path(file).line_start(*line).annotation(mark)
        });
        let report = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippets)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(MAX_SHOWN).render(&[report])
    }
}
