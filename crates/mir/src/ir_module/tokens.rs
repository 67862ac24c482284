//! The tokens of LLVM IR, as slices of its text.

use std::borrow::Cow;

/// Words, quoted strings with any sigil before them, and single marks. Comments are skipped.
#[derive(Clone)]
pub struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    /// The tokens of `text`.
    pub fn new(text: &'a str) -> Tokens<'a> {
        Tokens { rest: text }
    }

    /// The text after the last token.
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub(super) fn peek(&self) -> &'a str {
        self.clone().next().unwrap_or_default()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.next();
        }
        found
    }

    pub(super) fn at_line_end(&self) -> bool {
        matches!(self.rest.trim_start_matches([' ', '\t']).as_bytes(), [] | [b'\n' | b';', ..])
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    /// Reads `(3)`.
    pub(super) fn number_in_parentheses<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.eat("(").then(|| self.list().first()?.parse().ok())?
    }

    /// Takes the items, separated by commas, up to and including the bracket that ends them.
    pub(super) fn list(&mut self) -> Vec<&'a str> {
        let (mut items, mut item, mut depth) = (Vec::new(), self.rest, 0usize);
        while let Some(token) = self.next() {
            match token {
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" if depth > 0 => depth -= 1,
                ")" | "]" | "}" | ">" | "," if depth == 0 => {
                    items.push(item[..item.len() - self.rest.len() - 1].trim());
                    item = self.rest;
                    if token != "," {
                        break;
                    }
                }
                _ => {}
            }
        }
        items.retain(|item| !item.is_empty());
        items
    }

    /// Takes the metadata node after an attachment's name: `!3`, or `!{...}`.
    pub(super) fn node(&mut self) -> Option<&'a str> {
        let start = self.rest;
        if self.next()? == "!" && self.eat("{") {
            self.list();
        }
        Some(start[..start.len() - self.rest.len()].trim())
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_ascii_start());
        }
        let bytes = self.rest.as_bytes();
        let in_word = |byte: &&u8| {
            byte.is_ascii_alphanumeric()
                || matches!(byte, b'_' | b'.' | b'-' | b'$' | b'%' | b'@' | b'!' | b'#' | 0x80..)
        };
        let mut length = bytes.iter().take_while(in_word).count();
        if length <= 1 && bytes.get(length) == Some(&b'"') {
            let quoted = &bytes[length + 1..];
            length += 1 + memchr::memchr(b'"', quoted).map_or(quoted.len(), |end| end + 1);
        }
        let (token, rest) = self.rest.split_at_checked(length.max(1))?;
        self.rest = rest;
        Some(token)
    }
}

/// A name without its quotes, and with each `\XX` replaced by that byte.
pub fn unquote(name: &str) -> Cow<'_, str> {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.into();
    };
    let Some((plain, escaped)) = inner.split_once('\\') else { return inner.into() };
    let mut bytes = plain.as_bytes().to_vec();
    for part in escaped.split('\\') {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &part.as_bytes()[2..]].concat()),
            None => bytes.extend([b"\\", part.as_bytes()].concat()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}
