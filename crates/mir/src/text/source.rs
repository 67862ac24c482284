//! The text of one file, shared by everything that is read from it.

use std::ops::Range;

use super::pasted::Pasted;
use crate::Diagnostic;

/// A file whose lines all end in `\n`, with no byte-order mark.
#[derive(Debug, Default)]
pub(crate) struct Source {
    pub file: String,
    pub text: String,
    /// What the text was made of, if that was a Markdown code block, indented, or bare instructions.
    pub pasted: Option<Pasted>,
}

impl Source {
    pub fn new(file: &str, mut text: String) -> Source {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Source { file: file.to_owned(), text, pasted: None }
    }

    #[cold]
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        match &self.pasted {
            Some(pasted) => pasted.error(&self.file, &self.text, span, message.into()),
            None => Diagnostic::at(&self.file, &self.text, span, message),
        }
    }

    /// The lines that start within `range`, each with its offset and without its line end.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let (base, mut start) = (range.start, range.start);
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[range]).map(move |end| {
            let line = (start, &self.text[start..base + end]);
            start = base + end + 1;
            line
        })
    }

    /// An error at the rest of the line from `start` on, without the spaces around it.
    pub fn error_in_line(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        let line = self.text[start..].lines().next().unwrap_or_default().trim_end();
        self.error(start + line.len() - line.trim_start().len()..start + line.len(), message)
    }
}
