//! Skips `rules` blocks, clauses and the patterns of `intrinsic` lines, and parses them later.
//!
//! This is only for files that are known to be sound, and in which just the declarations start with a letter in the
//! first column.

use std::sync::Arc;

use super::cursor::{Parser, is_label_byte};
use super::{Clause, Entry, Pattern, Piece, Syntax};
use crate::Result;
use crate::errors::Errors;
use crate::expr::{Arena, DeferredId};
use crate::source::{Sources, Span};

/// What follows the heading of a declaration.
#[derive(Clone)]
pub(crate) enum Contents<T> {
    Read(T),
    Deferred(DeferredId),
}

/// The text of deferred contents.
#[derive(Clone, Copy)]
pub(crate) struct Skipped {
    pub id: DeferredId,
    span: Span,
    rank: u32,
}

impl Parser<'_> {
    /// Parses the rest of a declaration with `parse`, or skips it. If so, the later parse begins at `start`.
    pub(super) fn contents<T>(
        &mut self,
        start: usize,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Contents<T>> {
        if !self.defers || self.is_nested() {
            return parse(self).map(Contents::Read);
        }
        let rest = &self.text.as_bytes()[self.at..];
        let is_last = |&end: &usize| rest.get(end + 1).is_some_and(u8::is_ascii_alphabetic);
        self.at += memchr::memchr_iter(b'\n', rest).find(is_last).unwrap_or(rest.len());
        let (id, rank) = (DeferredId::new(self.syntax.skipped.len()), self.syntax.rules.len() as u32);
        self.syntax.skipped.push(Skipped { id, span: self.span(start, self.at), rank });
        Ok(Contents::Deferred(id))
    }

    /// Skips a pattern that is only text and choices, and so names nothing that must be checked.
    pub(super) fn skip_plain_pattern(&mut self) -> bool {
        if !self.defers {
            return false;
        }
        let mut choices = 0;
        for (len, byte) in self.text[self.at..].bytes().enumerate() {
            match byte {
                _ if is_label_byte(byte) => {}
                b'{' | b'[' => choices += 1,
                b'}' | b']' if choices > 0 => choices -= 1,
                b',' | b' ' | b'\n' if choices > 0 => {}
                _ => return choices == 0 && byte != b'$' && !self.advance(len).is_empty(),
            }
        }
        false
    }
}

impl Pattern {
    pub fn pieces(&self) -> &[Piece] {
        self.parsed.get_or_init(|| {
            sound(|errors| {
                let mut syntax = Syntax::default();
                let mut parser = Parser::new(&mut syntax, errors, &self.source, self.span.file);
                parser.at = self.span.range().start;
                parser.whole_pattern()
            })
        })
    }
}

impl Skipped {
    /// Parses it as the lines of a `rules` block.
    pub fn entries(self, sources: &Sources, errors: &Errors) -> Result<(Syntax, Vec<Entry>)> {
        self.parse(sources, errors, |parser| parser.entries())
    }

    /// Parses it as a clause.
    pub fn clause(self, sources: &Sources, errors: &Errors) -> Result<(Syntax, Arc<Clause>)> {
        self.parse(sources, errors, |parser| parser.clause_heading().and_then(|guard| parser.clause(guard)))
    }

    fn parse<T>(
        self,
        sources: &Sources,
        errors: &Errors,
        parse: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<(Syntax, T)> {
        let (range, file) = (self.span.range(), self.span.file);
        let code = Arena { owner: Some(self.id), ..Arena::default() };
        let mut syntax = Syntax { code, rank: self.rank, ..Syntax::default() };
        let mut parser = Parser::new(&mut syntax, errors, &sources.0[file as usize], file);
        parser.at = range.start;
        let parsed = parser.whole_line(parse)?;
        if parser.after_blanks(parser.at, true) != parser.after_blanks(range.end, true) {
            return Err(parser.error_here(
                "the declarations of a built-in file, and only they, start in the first column",
            ));
        }
        Ok((syntax, parsed))
    }
}

/// Runs `read` on deferred text, in which tests have found no error.
pub(crate) fn sound<T>(read: impl FnOnce(&Errors) -> Result<T>) -> T {
    Errors::collect(read).unwrap_or_else(|error| panic!("a built-in table is broken:\n{error}"))
}
