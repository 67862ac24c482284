//! Lexes a body in place. Every method that takes a token also takes the spaces after it.

use std::ops::Range;

use crate::Diagnostic;
use crate::text::Source;

pub type Parsed<T> = Result<T, Diagnostic>;

/// Letters, digits, `_`, `-` and `$`: what a register's name is made of.
pub const REGISTER: u8 = 1;
/// Those and `.`: what any other name is made of.
pub const NAME: u8 = 2;
/// Those and `+`: what a number is made of.
pub const LITERAL: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'$' | 0x80.. => {
                REGISTER | NAME | LITERAL
            }
            b'.' => NAME | LITERAL,
            b'+' => LITERAL,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether `text` would be read as one word of `class`.
pub fn is_word(text: &str, class: u8) -> bool {
    !text.is_empty() && text.bytes().all(|byte| CLASSES[usize::from(byte)] & class != 0)
}

/// The number that `bytes` starts with, and what follows it. One of more than 19 digits reads as `u64::MAX`.
#[inline]
pub fn split_digits(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut rest) = (0u64, bytes);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        (value, rest) = (value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')), tail);
    }
    match bytes.len() - rest.len() {
        0 => None,
        1..=19 => Some((value, rest)),
        _ => Some((u64::MAX, rest)),
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'s> {
    source: &'s Source,
    /// The source up to the end of the part that is being read.
    text: &'s str,
    pub at: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s Source, range: Range<usize>) -> Cursor<'s> {
        Cursor { source, text: &source.text[..range.end], at: range.start }
    }

    /// The next byte. The end of the text reads as the end of a line.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.at + distance).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b';')
    }

    #[inline]
    pub fn looks_at(&self, prefix: &str) -> bool {
        self.text.as_bytes().get(self.at..self.at + prefix.len()) == Some(prefix.as_bytes())
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        // Nearly always, there is one space or none.
        at += usize::from(bytes.get(at) == Some(&b' '));
        self.at = at;
        if matches!(bytes.get(at), Some(b' ' | b'\t' | b'/')) {
            self.skip_spaces_and_comments();
        }
    }

    fn skip_spaces_and_comments(&mut self) {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if self.peek() == b'/' {
            self.skip_comments();
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        while self.looks_at("/*")
            && let Some(length) =
                self.rest()[2..].windows(2).take_while(|w| w[0] != b'\n').position(|w| w == b"*/")
        {
            self.at += length + 4;
            self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        }
    }

    /// Moves to the first token of the next line.
    #[inline]
    pub fn next_line(&mut self) {
        if self.peek() != b'\n' {
            self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
        }
        self.at = self.text.len().min(self.at + 1);
        // The indentation of llc's instructions.
        self.strip("    ");
        self.skip_spaces();
    }

    /// Takes `prefix`, but no spaces.
    #[inline]
    pub fn strip(&mut self, prefix: &str) -> bool {
        let found = self.looks_at(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.strip(token);
        if found {
            self.skip_spaces();
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes the bytes of a class, but no spaces.
    #[inline]
    pub fn take(&mut self, class: u8) -> &'s str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| CLASSES[usize::from(byte)] & class != 0).count();
        self.since(start)
    }

    #[inline]
    pub fn word(&mut self) -> &'s str {
        let word = self.take(NAME);
        self.skip_spaces();
        word
    }

    #[inline]
    pub fn peek_word(&self) -> &'s str {
        { *self }.take(NAME)
    }

    /// Takes the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        meaning(ahead.word()).inspect(|_| *self = ahead)
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.looks_at(word) && self.keyword(|found| (found == word).then_some(())).is_some()
    }

    /// Takes decimal digits, but no spaces.
    #[inline]
    pub fn digits(&mut self) -> Option<u64> {
        let (value, rest) = split_digits(self.rest())?;
        self.skip_to(rest);
        Some(value)
    }

    /// An unsigned number, in decimal or hexadecimal, that fits `T`.
    pub fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Parsed<T> {
        let mut ahead = *self;
        let radix = if ahead.strip("0x") { 16 } else { 10 };
        let value = u64::from_str_radix(ahead.word(), radix).ok().and_then(|value| T::try_from(value).ok());
        value.inspect(|_| *self = ahead).ok_or_else(|| self.expected(what))
    }

    /// An optional `+ 8` or `- 8`.
    pub fn offset(&mut self) -> Parsed<i64> {
        let start = self.at;
        let sign = match () {
            () if self.eat("+") => 1,
            () if self.eat("-") => -1,
            () => return Ok(0),
        };
        let magnitude: i128 = self.number("an offset")?;
        i64::try_from(sign * magnitude)
            .map_err(|_| self.error_since(start, "this offset does not fit 64 bits"))
    }

    /// A name that may be in quotes, which it keeps.
    pub fn quotable_name(&mut self) -> Parsed<&'s str> {
        let start = self.at;
        if self.peek() == b'"' {
            self.skip_quoted()?;
        } else if self.take(NAME).is_empty() {
            return Err(self.expected("a name"));
        }
        let name = self.since(start);
        self.skip_spaces();
        Ok(name)
    }

    /// Takes text that is not interpreted, up to the end of the line, an unmatched closing
    /// bracket, `::`, or one of `stops` outside brackets and quotes.
    pub fn verbatim(&mut self, stops: &[u8]) -> Parsed<&'s str> {
        let (start, mut depth) = (self.at, 0usize);
        loop {
            match self.peek() {
                b'\n' | b';' if depth > 0 => return Err(self.expected("a closing bracket")),
                b'\n' | b';' => break,
                b'"' | b'`' => self.skip_quoted()?,
                b'/' if self.looks_at("/*") => {
                    let before = self.at;
                    self.skip_comments();
                    if self.at == before {
                        return Err(self.error_here("this comment does not end on its line"));
                    }
                }
                byte if depth == 0 && (stops.contains(&byte) || b")]}>".contains(&byte)) => break,
                b':' if depth == 0 && self.looks_at("::") => break,
                byte => {
                    depth =
                        depth + usize::from(b"([{<".contains(&byte)) - usize::from(b")]}>".contains(&byte));
                    self.at += 1;
                }
            }
        }
        let text = self.since(start).trim_end();
        self.skip_spaces();
        Ok(text)
    }

    /// Takes a text in quotes or backticks, but no spaces.
    pub fn skip_quoted(&mut self) -> Parsed<()> {
        match memchr::memchr2(self.peek(), b'\n', &self.rest()[1..]) {
            Some(length) if self.peek_at(length + 1) != b'\n' => {
                self.at += length + 2;
                Ok(())
            }
            _ => Err(self.error_here("this quote does not end on its line")),
        }
    }

    #[inline]
    pub fn since(&self, start: usize) -> &'s str {
        &self.text[start..self.at]
    }

    /// Goes on at `rest`, which is an end of [`rest`](Self::rest).
    #[inline]
    pub fn skip_to(&mut self, rest: &[u8]) {
        self.at = self.text.len() - rest.len();
    }

    #[inline]
    pub fn rest(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        self.error_here(match (self.peek_word(), self.text[self.at..].chars().next()) {
            _ if self.at_line_end() => format!("expected {what} before the end of the line"),
            ("", Some(found)) => format!("expected {what}, found `{}`", found.escape_debug()),
            (found, _) => format!("expected {what}, found `{found:.40}`"),
        })
    }

    /// An error at the next token.
    #[cold]
    pub fn error_here(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.at..self.at + self.peek_word().len().max(1), message)
    }

    /// An error at everything taken from `start` on.
    #[cold]
    pub fn error_since(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        self.source.error(start..start + self.since(start).trim_end().len(), message)
    }
}
