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

fn advise(mut error: Diagnostic, name: &str, mut known: Vec<&str>, listed: usize) -> Diagnostic {
    known.sort_unstable();
    known.dedup();
    let reach = (name.len() / 3).clamp(1, 8);
    let near = known.iter().filter(|other| name.len() < 100 && other.len().abs_diff(name.len()) <= reach);
    let scored: Vec<_> = near.map(|other| (distance(name, other), other)).collect();
    if let Some(best) = scored.iter().map(|&(score, _)| score).min().filter(|&best| best <= reach) {
        let nearest = scored.iter().filter(|&&(score, _)| score == best).take(3);
        let nearest: Vec<_> = nearest.map(|(_, other)| format!("`{other}`")).collect();
        error = error.with_help(format!("did you mean {}?", nearest.join(" or ")));
    }
    if (1..=listed).contains(&known.len()) {
        error = error.with_help(format!("known: {}", known.join(", ")));
    }
    error
}

/// The edit distance, ignoring case, where swapping two neighbours is one edit.
fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.to_ascii_lowercase().into_bytes(), b.to_ascii_lowercase().into_bytes());
    let mut rows = vec![(0..=b.len()).collect::<Vec<_>>()];
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let mut cost = (rows[i][j] + usize::from(a[i] != b[j])).min(rows[i][j + 1].min(row[j]) + 1);
            if i > 0 && j > 0 && (a[i], a[i - 1]) == (b[j - 1], b[j]) {
                cost = cost.min(rows[i - 1][j - 1] + 1);
            }
            row.push(cost);
        }
        rows.push(row);
    }
    rows[a.len()][b.len()]
}
