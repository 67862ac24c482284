//! Blocks of lines, and where to go on after a line that has a syntax error.
//!
//! Indentation means nothing in a sound file. In a broken one it is the best hint of what was meant.

use gisel_mir::{Diagnostic, Symbol};

use super::cursor::{Parser, is_word_byte};
use super::{convention, item};
use crate::Result;

/// The declarations that name a file.
const READERS: [&str; 3] = ["include", "processor", "release"];

impl Parser<'_> {
    /// Lines between braces. `keywords` are those of the declarations that may start one of them.
    pub fn block<T>(
        &mut self,
        keywords: &[&str],
        mut line: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.skip_lines();
        let (open, heading) = (self.at, self.line_start);
        self.expect(b'{')?;
        let mut lines = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(b'}') {
                self.line_start = heading;
                return Ok(lines);
            }
            let start = self.at;
            let is_outside = |this: &Self| {
                let is_foreign =
                    declaration(&this.text[start..]).is_some_and(|word| !keywords.contains(&word));
                start == this.text.len() || is_foreign && this.column(start) <= this.column(heading)
            };
            match self.whole_line(|parser| parser.nested(&mut line)) {
                Ok(parsed) => lines.push(parsed),
                Err(_) if is_outside(self) => {
                    self.at = start;
                    let error = self.source.error(self.span(open, open + 1), "this `{` is never closed");
                    return Err(error.with_related(self.error_here("expected its `}` before this")));
                }
                Err(error) => self.recover(start, error, true),
            }
        }
    }

    /// Reads a line to its end. A broken one leaves no rule behind.
    pub fn whole_line<T>(&mut self, line: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.line_start = self.at;
        let rules = self.syntax.rules.len();
        line(self)
            .and_then(
                |it| if self.at_end_of_line() { Ok(it) } else { Err(self.expected("the end of the line")) },
            )
            .inspect_err(|_| self.syntax.rules.truncate(rules))
    }

    /// Reports `error`, and skips the rest of the line that began at `start`.
    #[cold]
    pub fn recover(&mut self, start: usize, error: Diagnostic, is_in_block: bool) {
        self.errors.add(self.span(start, start), || error);
        self.at = if self.errors.is_full() { self.text.len() } else { self.next_line(start, is_in_block) };
        (self.brackets, self.current_let) = (0, None);
        let skipped = &self.text[start..self.at];
        if is_in_block && declaration(skipped).is_none() {
            return;
        }
        // What a declaration defines stands before its first punctuation.
        let heads =
            skipped.split(['\n', '{']).filter_map(|line| line.split(['=', '(', ':', '"', '#']).next());
        self.errors.lose(heads.flat_map(|head| head.split([' ', '\t', ','])).map(Symbol::new));
        if READERS.contains(&first_word(skipped)) || !named_files(skipped).is_empty() {
            self.errors.lose_file();
        }
    }

    /// Where the line after the broken one at `start` begins, or where the block around it closes.
    fn next_line(&self, start: usize, is_in_block: bool) -> usize {
        let (own, failed_line) = (self.column(start), self.at - self.column(self.at));
        // A `{` that ends its line opens a block. Any other counts only within its line.
        let (mut at, mut blocks, mut braces) = (start, 0, 0);
        let following = |at: usize| &self.text[self.after_blanks(at + 1, false)..];
        while at < self.text.len() {
            let rest = &self.text.as_bytes()[at + 1..];
            match self.byte(at) {
                b'#' => at += rest.iter().take_while(|&&byte| byte != b'\n').count(),
                b'"' => {
                    let end = memchr::memchr2(b'"', b'\n', rest);
                    at += end.filter(|&end| rest[end] == b'"').map_or(0, |end| end + 1);
                }
                b'{' if following(at).starts_with('\n') => blocks += 1,
                b'{' => braces += 1,
                b'}' if braces > 0 => braces -= 1,
                b'}' if blocks > 0 => blocks -= 1,
                b'}' if is_in_block => {
                    let rest = following(at);
                    let can_end_block =
                        rest.is_empty() || rest.starts_with(['\n', '}']) || first_word(rest) == "else";
                    // One that lines up with the broken line is its own, whose `{` is missing.
                    if can_end_block && (own == 0 || self.column(at) != own) {
                        return at;
                    }
                }
                b'\n' => {
                    braces = 0;
                    let next = self.after_blanks(at + 1, false);
                    let (line, indent) = (&self.text[next..], next - at - 1);
                    let continues = matches!(first_word(line), "" | "then" | "else" | "with" | "allow");
                    let is_sibling =
                        blocks == 0 && (is_in_block || indent == 0) && (!continues || line.starts_with('%'));
                    if next >= failed_line && indent <= own && (is_sibling || declaration(line).is_some()) {
                        return next;
                    }
                }
                _ => {}
            }
            at += 1;
        }
        self.text.len()
    }

    /// Whether a new declaration or statement starts at `next`, although the line before ends in a comma.
    pub fn starts_line(&self, next: usize) -> bool {
        let line = self.text[next..].split(['\n', '#']).next().unwrap_or_default();
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let is_start = match declaration(line) {
            Some(keyword) => keyword != "if" || !line.contains("then"),
            None if word.starts_with('%') => line.contains(" = "),
            None if word.starts_with("G_") => rest.starts_with(['%', '$', '@']),
            None => {
                word == "call" || convention::KEYS.contains(&word.trim_end_matches(':')) && line.contains(':')
            }
        };
        is_start && self.column(next) <= self.column(self.line_start)
    }

    fn column(&self, at: usize) -> usize {
        at - memchr::memrchr(b'\n', &self.text.as_bytes()[..at]).map_or(0, |end| end + 1)
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word_byte(byte)).count()]
}

/// The keyword of the declaration that `text` starts with.
fn declaration(text: &str) -> Option<&str> {
    let word = first_word(text);
    (text[word.len()..].starts_with([' ', '\t', '"']) && item::KEYWORDS.contains(&word)).then_some(word)
}

/// The files that `text` names. It need not parse.
pub(crate) fn named_files(text: &str) -> Vec<&str> {
    let (mut names, mut keyword) = (Vec::new(), "");
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let mut pieces = line.split('"');
        while let Some(piece) = pieces.next() {
            let code = piece.split('#').next().unwrap_or_default();
            let starts = code.split('{').map(str::trim_start);
            let mut keywords =
                starts.filter_map(|it| declaration(it).or(Some(it).filter(|&it| it == "include")));
            keyword = keywords.next_back().unwrap_or(keyword);
            let Some(quoted) = pieces.next().filter(|_| code == piece) else { break };
            // The ending counts too, in case the keyword is misspelled.
            if !quoted.is_empty() && (READERS.contains(&keyword) || quoted.ends_with(".rules")) {
                names.push(quoted);
            }
        }
    }
    names
}
