//! Errors that point at a place in a text file.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// How much of a long line is shown on each side of the fault, in bytes.
const CONTEXT: usize = 200;

/// An error in the user's input. It displays with the offending line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    message: String,
    excerpt: Option<Excerpt>,
    help: Vec<String>,
    is_warning: bool,
    is_unsupported: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    location: Location,
    text: String,
    span: Range<usize>,
}

/// A place in a file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name, as the user gave it.
    pub file: String,
    /// The line number.
    pub line: usize,
    /// The column number.
    pub column: usize,
}

impl Diagnostic {
    /// An error that belongs to no place in a file, such as an unknown processor.
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Parts {
            message: message.into(),
            excerpt: None,
            help: Vec::new(),
            is_warning: false,
            is_unsupported: false,
        }))
    }

    /// An error at the byte range `span` of `source`, the whole text of `file`.
    pub fn at(file: &str, source: &str, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let start = source.floor_char_boundary(span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |at| start + at);
        let shown_end = source.floor_char_boundary(line_end.min(start + CONTEXT));
        let shown_start = source.floor_char_boundary(line_start.max(start.saturating_sub(CONTEXT)));
        let end = source.floor_char_boundary(span.end.clamp(start, shown_end));
        let location = Location {
            file: file.to_owned(),
            line: memchr::memchr_iter(b'\n', &source.as_bytes()[..start]).count() + 1,
            column: source[line_start..start].chars().count() + 1,
        };
        let mut diagnostic = Diagnostic::new(message);
        diagnostic.0.excerpt = Some(Excerpt {
            location,
            text: source[shown_start..shown_end].to_owned(),
            span: start - shown_start..end - shown_start,
        });
        diagnostic
    }

    /// Makes this a warning, which changes only how it is rendered.
    #[must_use]
    pub fn into_warning(mut self) -> Diagnostic {
        self.0.is_warning = true;
        self
    }

    /// Says that the input is sound, but is something that gisel does not simulate.
    #[must_use]
    pub fn into_unsupported(mut self) -> Diagnostic {
        self.0.is_unsupported = true;
        self
    }

    /// Whether the input is sound, but [not simulated](Self::into_unsupported).
    pub fn is_unsupported(&self) -> bool {
        self.0.is_unsupported
    }

    /// Adds a line of advice.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help.push(help.into());
        self
    }

    /// Suggests those of `known` that are spelled most like `name`, if any is close.
    #[must_use]
    pub fn with_suggestions<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        suggestion(name, known).into_iter().fold(self, Diagnostic::with_help)
    }

    /// The cause and the advice, in one line.
    pub(crate) fn in_one_line(&self) -> String {
        [std::slice::from_ref(&self.0.message), &self.0.help].concat().join("; ")
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the fault is, if it is in a file.
    pub fn location(&self) -> Option<&Location> {
        self.0.excerpt.as_ref().map(|excerpt| &excerpt.location)
    }

    /// The full report, with ANSI colours if `colour` is set.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.0.is_warning { Level::WARNING } else { Level::ERROR };
        let mut report = Group::with_title(level.primary_title(self.message()));
        if let Some(Excerpt { location, text, span }) = &self.0.excerpt {
            let snippet = Snippet::source(text).path(&location.file).line_start(location.line);
            report = report.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())));
        }
        let report = report.elements(self.0.help.iter().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

/// "did you mean ...?", with those of `known` that are spelled most like `name`, if any is close.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let tolerance = (name.len() / 3).clamp(2, 4);
    let similar = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= tolerance);
    let scored: Vec<(usize, &str)> = similar.map(|other| (edit_distance(name, other), other)).collect();
    let best = scored.iter().map(|&(distance, _)| distance).min().filter(|&best| best <= tolerance)?;
    let closest = scored.iter().filter(|&&(distance, _)| distance == best).take(4);
    let closest: Vec<String> = closest.map(|(_, other)| format!("`{other}`")).collect();
    Some(format!("did you mean {}?", closest.join(" or ")))
}

/// How many bytes must be added, dropped or changed to turn `a` into `b`, case aside.
fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, from) in a.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, to) in b.bytes().enumerate() {
            let cost =
                (diagonal + usize::from(!from.eq_ignore_ascii_case(&to))).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], cost);
        }
    }
    row[b.len()]
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
