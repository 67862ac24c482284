//! The parser's state, and the words and punctuation that all of its parts share.

use std::sync::Arc;

use gisel_mir::Diagnostic;

use super::Syntax;
use crate::errors::Errors;
use crate::expr::{Expr, List, Name, Node, NodeId};
use crate::source::{Source, Span};
use crate::{Result, limits};

pub(super) const LINE_END: &str = "\n";

/// The position is always at the start of a token: consuming one skips the blanks after it.
pub(super) struct Parser<'a> {
    pub syntax: &'a mut Syntax,
    pub errors: &'a Errors,
    pub source: &'a Arc<Source>,
    pub text: &'a str,
    pub at: usize,
    /// Where the current declaration, rule or statement starts.
    pub line_start: usize,
    /// The names that have a slot in the current frame.
    pub locals: Vec<&'a str>,
    /// The `let` that is being parsed, for `inherited`.
    pub current_let: Option<u32>,
    /// Whether it skips what can be [parsed later](super::deferral).
    pub defers: bool,
    file: u32,
    /// Where the last token ended.
    end: usize,
    /// Inside brackets, a line break is a blank.
    pub brackets: u32,
    depth: u32,
    /// A position, and the line that it lies on.
    counted: (usize, u32),
}

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    static WORD_BYTES: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    WORD_BYTES[usize::from(byte)]
}

pub(super) fn is_label_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'-' | b'.' | b'*')
}

impl<'a> Parser<'a> {
    /// `file` is the place of `source` among the table's files.
    pub fn new(syntax: &'a mut Syntax, errors: &'a Errors, source: &'a Arc<Source>, file: u32) -> Parser<'a> {
        let text = &*source.text;
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        let (locals, current_let) = (Vec::new(), None);
        Parser {
            syntax,
            errors,
            source,
            text,
            at,
            line_start: at,
            locals,
            current_let,
            defers: false,
            file,
            end: at,
            brackets: 0,
            depth: 0,
            counted: (0, 1),
        }
    }

    /// The current byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Consumes a token of `len` bytes.
    #[inline]
    pub fn advance(&mut self, len: usize) -> &'a str {
        let token = &self.text[self.at..self.at + len];
        self.end = self.at + len;
        self.at = self.after_blanks(self.end, self.brackets > 0);
        token
    }

    #[inline]
    pub fn after_blanks(&self, mut at: usize, across_lines: bool) -> usize {
        // Most tokens are followed by one space or none.
        at += usize::from(self.byte(at) == b' ');
        if self.byte(at) > b'#' { at } else { self.after_more_blanks(at, across_lines) }
    }

    fn after_more_blanks(&self, mut at: usize, across_lines: bool) -> usize {
        loop {
            match self.byte(at) {
                b' ' | b'\t' | b'\r' => at += 1,
                b'\n' if across_lines => at += 1,
                b'#' => {
                    at = memchr::memchr(b'\n', &self.text.as_bytes()[at..])
                        .map_or(self.text.len(), |len| at + len)
                }
                _ => return at,
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.at = self.after_blanks(self.at, true);
    }

    /// The longest run of accepted bytes from `from` on. Only ASCII may be accepted.
    #[inline]
    pub fn run(&self, from: usize, accept: impl Fn(u8) -> bool) -> &'a str {
        let len = self.text.as_bytes()[from..].iter().take_while(|&&byte| accept(byte)).count();
        &self.text[from..from + len]
    }

    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.run(self.at, is_word_byte)
    }

    /// Like a word, but with the `-`, `.` and `*` of features, processors and intrinsics.
    pub fn peek_label(&self) -> &'a str {
        self.run(self.at, is_label_byte)
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.peek() == punctuation && !self.advance(1).is_empty()
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        found && !is_word_byte(self.byte(self.at + word.len())) && !self.advance(word.len()).is_empty()
    }

    /// Like [`Parser::eat_word`], but the word may also start the next line.
    pub fn eat_continuation(&mut self, word: &str) -> bool {
        let here = self.at;
        self.skip_lines();
        let found = self.eat_word(word);
        if !found {
            self.at = here;
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{}`", punctuation as char))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.peek_word() {
            word if word.is_empty() || self.peek().is_ascii_digit() => Err(self.expected(what)),
            word => Ok(self.advance(word.len())),
        }
    }

    pub fn name(&mut self, what: &str) -> Result<Name> {
        let start = self.at;
        self.word(what)?;
        Ok(self.source.name_at(self.span_from(start)))
    }

    pub fn label(&mut self, what: &str) -> Result<Name> {
        let (start, label) = (self.at, self.peek_label());
        if label.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(label.len());
        Ok(self.source.name_at(self.span_from(start)))
    }

    pub fn string(&mut self, what: &str) -> Result<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected(&format!("{what} in quotes")));
        }
        let rest = &self.text[self.at + 1..];
        match rest.find(['"', '\n']) {
            Some(len) if rest.as_bytes()[len] == b'"' => Ok(&self.advance(len + 2)[1..=len]),
            _ => Err(self.error_here("this string does not end on its line")),
        }
    }

    /// One or more things with commas between. A line may break after a comma, and the last thing may have
    /// one too. `followers` are what may come after the list, with [`LINE_END`] for the next line.
    pub fn commas<T, C: Default + Extend<T>>(
        &mut self,
        followers: &[&str],
        mut one: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut all = C::default();
        loop {
            all.extend([one(self)?]);
            if !self.eat(b',') || self.is_before(followers) {
                return Ok(all);
            }
            self.skip_lines();
        }
    }

    fn is_before(&self, followers: &[&str]) -> bool {
        let next = self.after_blanks(self.at, true);
        followers.iter().any(|&follower| match follower {
            LINE_END => matches!(self.byte(next), 0 | b'}') || next > self.at && self.starts_line(next),
            _ if self.byte(next) != follower.as_bytes()[0] => false,
            _ => follower.len() == 1 || self.run(next, is_label_byte) == follower,
        })
    }

    /// Any number of things with commas between, from the current bracket to `close`.
    pub fn bracketed(&mut self, close: u8, mut one: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let open = self.at;
        self.brackets += 1;
        self.advance(1);
        while self.peek() != close {
            one(self)?;
            if !self.eat(b',') && self.peek() != close {
                let error = self.expected(&format!("`,` or `{}`", close as char));
                let note = format!("this `{}` is still open", self.byte(open) as char);
                return Err(error.with_related(self.source.error(self.span(open, open + 1), note)));
            }
        }
        self.brackets -= 1;
        self.expect(close)
    }

    pub fn parenthesized(&mut self, one: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek() == b'(' { self.bracketed(b')', one) } else { Err(self.expected("`(`")) }
    }

    pub fn at_end_of_line(&self) -> bool {
        matches!(self.peek(), b'\n' | b'}') || self.at_end()
    }

    pub fn is_nested(&self) -> bool {
        self.depth > 0
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = parse(self);
        self.depth = depth;
        result
    }

    /// Counts one more level until the enclosing [`Parser::nested`] ends.
    #[inline]
    pub fn deepen(&mut self) -> Result<()> {
        if self.depth == limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return Err(self.error_here(format!("this nests deeper than the limit of {limit} levels")));
        }
        self.depth += 1;
        Ok(())
    }

    /// Gives `name` a new slot in the current frame.
    pub fn declare(&mut self, name: &'a str) -> Result<u32> {
        if self.locals.len() == limits::LOCALS {
            return Err(self.error_here(format!("more names than the limit of {}", limits::LOCALS)));
        }
        self.locals.push(name);
        Ok(self.locals.len() as u32 - 1)
    }

    pub fn local(&self, name: &str) -> Option<u32> {
        self.locals
            .iter()
            .rposition(|&local| local.as_bytes().last() == name.as_bytes().last() && local == name)
            .map(|slot| slot as u32)
    }

    /// An error at `span` about a local name, which also shows where that name was last declared.
    pub fn error_about_local(&self, span: Span, name: &str, problem: &str) -> Diagnostic {
        let earlier = self.local(name).map(|slot| {
            let start = self.locals[slot as usize].as_ptr().addr() - self.text.as_ptr().addr();
            self.source.error(self.span(start, start + name.len()), "it first appears here")
        });
        earlier
            .into_iter()
            .fold(self.source.error(span, format!("`{name}` {problem}")), Diagnostic::with_related)
    }

    pub fn node(&mut self, start: usize, expr: Expr) -> NodeId {
        self.syntax.code.nodes.push(Node { expr, span: self.span_from(start) });
        NodeId { owner: self.syntax.code.owner, index: self.syntax.code.nodes.len() as u32 - 1 }
    }

    pub fn list(&mut self, nodes: &[NodeId]) -> List {
        let start = self.syntax.code.lists.len() as u32;
        self.syntax.code.lists.extend_from_slice(nodes);
        List { owner: self.syntax.code.owner, start, len: nodes.len() as u32 }
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start: start as u32, end: end as u32 }
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        self.span(start, self.end.max(start))
    }

    /// The line of a position. Asking in rising order reads the file only once.
    pub fn line(&mut self, at: usize) -> u32 {
        let (from, line) = if at < self.counted.0 { (0, 1) } else { self.counted };
        let breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[from..at]).count();
        self.counted = (at, line + breaks as u32);
        self.counted.1
    }

    pub fn error_from(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span_from(start), message)
    }

    #[cold]
    pub fn error_here(&self, message: impl Into<String>) -> Diagnostic {
        let end = self.text.ceil_char_boundary(self.at + self.peek_word().len().max(1));
        self.source.error(self.span(self.at, if self.peek() == b'\n' { self.at } else { end }), message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match (self.text[self.at..].chars().next(), self.peek_word()) {
            (None, _) => "the end of the file".to_owned(),
            (Some('\n'), _) => "the end of the line".to_owned(),
            (Some(other), "") => format!("`{}`", other.escape_debug()),
            (_, word) => format!("`{word}`"),
        };
        self.error_here(format!("expected {what}, found {found}"))
    }
}
