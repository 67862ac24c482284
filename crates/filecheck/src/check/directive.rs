//! Finds the directives in a test.

use std::ops::Range;

use crate::{Error, Source};

/// The rest of a line after one of these holds no directive.
pub(super) const COMMENT_PREFIXES: [&str; 2] = ["COM", "RUN"];

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
    ("EMPTY", Kind::Empty),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `CHECK:` is a count of one.
    Count(u32),
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
}

pub(super) struct Directive<'a> {
    pub(super) prefix: &'a str,
    pub(super) kind: Kind,
    pub(super) pattern: &'a str,
    pub(super) span: Range<usize>,
}

/// Whether `line` holds a directive of one of `prefixes`.
pub fn is_directive(line: &str, prefixes: &[&str]) -> bool {
    scan(Source::new("", line), prefixes).is_ok_and(|found| !found.is_empty())
}

/// The directives of `prefixes`, in order.
pub(super) fn scan<'a>(source: Source<'a>, prefixes: &[&'a str]) -> Result<Vec<Directive<'a>>, Error> {
    let mut found = Vec::new();
    let mut words = Words::new(source.text);
    while let Some(word) = words.next() {
        let name = &source.text[word.clone()];
        let has_colon = source.text[word.end..].starts_with(':');
        if has_colon && COMMENT_PREFIXES.contains(&name) {
            words.skip_line();
        } else if let Some((prefix, kind)) = classify(name, prefixes) {
            let kind = kind.map_err(|cause| source.malformed(&word, format!("`{name}`: {cause}")))?;
            if has_colon {
                let end = words.skip_line();
                let pattern = &source.text[word.end + 1..end];
                found.push(Directive { prefix, kind, pattern, span: word.start..end });
            } else if source.text[word.end..].starts_with("{LITERAL") {
                return Err(source.malformed(&word, "the modifier {LITERAL} is not supported"));
            } else if name.contains("-COUNT-") {
                return Err(source.malformed(&word, format!("`{name}` has no colon after it")));
            }
        }
    }
    Ok(found)
}

/// FileCheck passes over `CHECK-NXET:` in silence, since it may belong to another prefix. Given all
/// the prefixes of a file, it is refused here, unless the file also uses that word as a prefix.
pub(crate) fn refuse_misspellings(source: Source<'_>, prefixes: &[&str]) -> Result<(), Error> {
    let text = source.text;
    let (mut words, mut seen) = (Words::new(text), rustc_hash::FxHashSet::default());
    while let Some(word) = words.next() {
        let name = &text[word.clone()];
        let extends = |prefix: &&str| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('-'));
        if COMMENT_PREFIXES.contains(&name) || classify(name, prefixes).is_some() {
            words.skip_line();
        } else if prefixes.iter().any(extends)
            && seen.insert(name)
            && !SUFFIXES.iter().any(|(suffix, _)| name.ends_with(&format!("-{suffix}")))
            && !text.contains(&format!("{name}-"))
        {
            let known = SUFFIXES.map(|(suffix, _)| suffix).join(", -");
            let error = source
                .malformed(&word, format!("`{name}` is no directive, and no RUN line has it as a prefix"));
            return Err(error.with_note(format!("the directives are -{known} and -COUNT-n")));
        }
    }
    Ok(())
}

/// The place and the cause of each thing that looks like a directive, but that FileCheck passes over: one
/// with no colon, and the first of each prefix that is not among those that the file's RUN lines check.
pub(crate) fn idle_directives(text: &str, prefixes: &[&str]) -> Vec<(Range<usize>, String)> {
    let (mut found, mut unchecked, mut end) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let Some(comment) = line.trim_start().strip_prefix(['#', ';']).map(str::trim_start) else { continue };
        let word = &comment[..comment.bytes().take_while(|&byte| is_word_byte(byte)).count()];
        let (start, has_colon) = (end - comment.len(), comment[word.len()..].starts_with([':', '{']));
        // Any other word may be prose.
        let suffixed = SUFFIXES.iter().find_map(|(suffix, _)| word.strip_suffix(suffix)?.strip_suffix('-'));
        let Some(prefix) = suffixed.or((word == "CHECK").then_some(word)) else { continue };
        let message = match classify(word, prefixes) {
            Some(_) if !has_colon => format!("`{word}` has no colon after it, so it checks nothing"),
            None if has_colon && !unchecked.contains(&prefix) => {
                unchecked.push(prefix);
                format!("no RUN line has FileCheck check the prefix {prefix}")
            }
            _ => continue,
        };
        found.push((start..start + word.len(), message));
    }
    found
}

/// Splits a word such as `SI-NEXT` into a prefix and a kind. `None` if it is some other word.
fn classify<'a>(word: &str, prefixes: &[&'a str]) -> Option<(&'a str, Result<Kind, &'static str>)> {
    let candidates = prefixes.iter().filter_map(|&prefix| Some((prefix, kind(word.strip_prefix(prefix)?)?)));
    candidates.max_by_key(|(prefix, _)| prefix.len())
}

fn kind(suffix: &str) -> Option<Result<Kind, &'static str>> {
    let named = |name: &str| SUFFIXES.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    if suffix.is_empty() {
        return Some(Ok(Kind::Count(1)));
    }
    if let Some(name) = suffix.strip_prefix('_') {
        return kind(&format!("-{name}")).map(|_| Err("write `-`, not `_`, after the prefix"));
    }
    let name = suffix.strip_prefix('-')?;
    if let Some(count) = name.strip_prefix("COUNT-") {
        let count = count.parse::<i32>().ok().filter(|&count| count > 0).map(i32::unsigned_abs);
        return Some(count.map(Kind::Count).ok_or("the count must be a positive number"));
    }
    match name.strip_prefix("NOT-").or(name.strip_suffix("-NOT")).and_then(named) {
        Some(Kind::Dag | Kind::Next | Kind::Same | Kind::Empty) => Some(Err("-NOT combines with nothing")),
        _ => named(name).map(Ok),
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// The words of a text that stand just before a `:` or a `{`, or that hold `-COUNT-`.
struct Words<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Words<'a> {
        Words { text: text.as_bytes(), at: 0 }
    }

    fn next(&mut self) -> Option<Range<usize>> {
        let rest = &self.text[self.at..];
        let mut marks = memchr::memchr3_iter(b':', b'{', b'-', rest);
        let mark = marks.find(|&at| rest[at] != b'-' || rest[at..].starts_with(b"-COUNT-"))?;
        let start =
            self.at + mark - rest[..mark].iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
        let end = self.at + mark + rest[mark..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        self.at = self.text.len().min(end + 1);
        Some(start..end)
    }

    /// Moves to the end of the line, and returns that position.
    fn skip_line(&mut self) -> usize {
        let rest = &self.text[self.at..];
        self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at
    }
}
