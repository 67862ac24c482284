//! Errors that point at a place in a text file.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet, Title};

/// How much of a long line is shown on each side of the fault, in bytes.
const CONTEXT: usize = 200;

/// An error in the user's input. It displays with the offending line and a caret.
///
/// Where one run finds several errors, the first carries the others: it displays them too, and
/// [`all`](Diagnostic::all) lists them. Every other method is about the first alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    message: String,
    excerpt: Option<Excerpt>,
    help: Vec<String>,
    related: Option<Diagnostic>,
    further: Vec<Diagnostic>,
    is_warning: bool,
    kind: DiagnosticKind,
}

/// The errors that some caller treats differently from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum DiagnosticKind {
    #[default]
    Other,
    Unsupported,
    UnknownFeatures,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    start: Location,
    end: Location,
    /// The line on which the fault starts, and the part of it that is marked.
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
        Diagnostic(Box::new(Parts { message: message.into(), ..Parts::default() }))
    }

    /// An error at the byte range `span` of `source`, the whole text of `file`.
    pub fn at(file: &str, source: &str, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let [start, end] = [span.start, span.end.max(span.start)].map(|at| source.floor_char_boundary(at));
        let line_start = |at: usize| source[..at].rfind('\n').map_or(0, |at| at + 1);
        let location = |at: usize| Location {
            file: file.to_owned(),
            line: memchr::memchr_iter(b'\n', &source.as_bytes()[..at]).count() + 1,
            column: source[line_start(at)..at].chars().count() + 1,
        };
        let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |at| start + at);
        let shown_end = source.floor_char_boundary(line_end.min(start + CONTEXT));
        let shown_start = source.floor_char_boundary(line_start(start).max(start.saturating_sub(CONTEXT)));
        let mut diagnostic = Diagnostic::new(message);
        diagnostic.0.excerpt = Some(Excerpt {
            start: location(start),
            end: location(end),
            text: source[shown_start..shown_end].to_owned(),
            span: start - shown_start..end.min(shown_end) - shown_start,
        });
        diagnostic
    }

    /// Whether the input is sound, but is something that gisel does not simulate.
    pub fn is_unsupported(&self) -> bool {
        self.0.kind == DiagnosticKind::Unsupported
    }

    /// Adds a line of advice.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help.push(help.into());
        self
    }

    /// This error, and then each that it carries.
    pub fn all(&self) -> impl Iterator<Item = &Diagnostic> {
        [self].into_iter().chain(&self.0.further)
    }

    /// The cause and the advice, in one line.
    pub(crate) fn in_one_line(&self) -> String {
        [std::slice::from_ref(&self.0.message), &self.0.help].concat().join("; ")
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the fault starts, if it is in a file.
    pub fn location(&self) -> Option<&Location> {
        self.0.excerpt.as_ref().map(|excerpt| &excerpt.start)
    }

    /// The place just after the fault's last character.
    pub fn end(&self) -> Option<&Location> {
        self.0.excerpt.as_ref().map(|excerpt| &excerpt.end)
    }

    /// A second place that explains the error, with its own message, start and end.
    pub fn related(&self) -> Option<&Diagnostic> {
        self.0.related.as_ref()
    }

    /// The full report of [all](Self::all) errors, with ANSI colours if `colour` is set.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let render = |error: &Diagnostic| {
            let level = if error.0.is_warning { Level::WARNING } else { Level::ERROR };
            let mut groups = vec![error.group(level.primary_title(error.message()))];
            groups
                .extend(error.related().map(|note| note.group(Level::NOTE.secondary_title(note.message()))));
            renderer.render(&groups)
        };
        self.all().map(render).collect::<Vec<_>>().join("\n\n")
    }

    fn group<'a>(&'a self, title: Title<'a>) -> Group<'a> {
        let snippet = self.0.excerpt.as_ref().map(|Excerpt { start, text, span, .. }| {
            let snippet = Snippet::source(text).path(&start.file).line_start(start.line);
            snippet.annotation(AnnotationKind::Primary.span(span.clone()))
        });
        let help = self.0.help.iter().map(|help| Level::HELP.message(help));
        Group::with_title(title).elements(snippet).elements(help)
    }
}

#[doc(hidden)]
impl Diagnostic {
    /// The lines of advice.
    pub fn help(&self) -> &[String] {
        &self.0.help
    }

    /// Whether this is only a [warning](Self::into_warning).
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// Another message for the same place.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Diagnostic {
        self.0.message = message.into();
        self
    }

    /// Makes this a warning, which changes only how it is rendered.
    #[must_use]
    pub fn into_warning(mut self) -> Diagnostic {
        self.0.is_warning = true;
        self
    }

    /// Says that the input is [not simulated](Self::is_unsupported).
    #[must_use]
    pub fn into_unsupported(mut self) -> Diagnostic {
        self.0.kind = DiagnosticKind::Unsupported;
        self
    }

    /// Says that a subtarget was asked for with features that its rules do not know.
    #[must_use]
    pub fn about_unknown_features(mut self) -> Diagnostic {
        self.0.kind = DiagnosticKind::UnknownFeatures;
        self
    }

    /// Whether it [says that](Self::about_unknown_features).
    pub fn is_about_unknown_features(&self) -> bool {
        self.0.kind == DiagnosticKind::UnknownFeatures
    }

    /// Suggests those of `known` that are spelled most like `name`, if any is close.
    #[must_use]
    pub fn with_suggestions<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        suggestion(name, known).into_iter().fold(self, Diagnostic::with_help)
    }

    /// Adds a second place that explains the error, such as an earlier definition.
    #[must_use]
    pub fn with_related(mut self, note: Diagnostic) -> Diagnostic {
        self.0.related = Some(note);
        self
    }

    /// Makes this error carry `others`, which are reported after it.
    #[must_use]
    pub fn followed_by(mut self, others: impl IntoIterator<Item = Diagnostic>) -> Diagnostic {
        for mut other in others {
            let further = std::mem::take(&mut other.0.further);
            self.0.further.extend([other].into_iter().chain(further));
        }
        self
    }
}

/// "did you mean ...?", with those of `known` that are spelled most like `name`, if any is close.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let tolerance = (name.len() / 3).clamp(2, 4);
    let similar = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= tolerance);
    let distance = |other: &str| strsim::levenshtein(&name.to_lowercase(), &other.to_lowercase());
    let scored: Vec<(usize, &str)> = similar.map(|other| (distance(other), other)).collect();
    let best = scored.iter().map(|&(distance, _)| distance).min().filter(|&best| best <= tolerance)?;
    let closest = scored.iter().filter(|&&(distance, _)| distance == best).take(4);
    let closest: Vec<String> = closest.map(|(_, other)| format!("`{other}`")).collect();
    Some(format!("did you mean {}?", closest.join(" or ")))
}

/// `1 result`, `2 results`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
