//! Compiles POSIX extended regular expressions to [`MatchStep`]s.

use super::MatchStep;

const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 10_000;
/// POSIX's bound on the counts in `{n,m}`.
const MAX_REPEAT: usize = 255;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub(super) fn with(mut self, bytes: impl IntoIterator<Item = u8>) -> ByteSet {
        for byte in bytes {
            self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        self
    }

    /// Neither `.` nor `[^x]` matches a line break.
    fn complement(self) -> ByteSet {
        ByteSet(self.with([b'\n']).0.map(|word| !word))
    }
}

/// Appends the steps that match `regex`.
pub(super) fn compile(regex: &str, steps: &mut Vec<MatchStep>) -> Result<(), String> {
    let mut compiler = Compiler { rest: regex.as_bytes(), steps };
    let mut result = compiler.alternatives(0);
    if result.is_ok() && !compiler.rest.is_empty() {
        result = Err("a `)` has no opening `(`".into());
    }
    result.map_err(|cause| format!("bad regex `{regex}`: {cause}"))
}

struct Compiler<'a> {
    rest: &'a [u8],
    steps: &'a mut Vec<MatchStep>,
}

impl Compiler<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &[u8]) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("groups nest deeper than the limit of {MAX_DEPTH}"));
        }
        let mut exits = Vec::new();
        loop {
            let start = self.steps.len();
            if self.at_branch_end() {
                return Err("an alternative is empty".into());
            }
            while !self.at_branch_end() {
                self.repeated_atom(depth)?;
            }
            if !self.eat(b"|") {
                break;
            }
            self.steps.insert(start, MatchStep::Fork(1, (self.steps.len() - start + 2) as isize));
            exits.push(self.steps.len());
            self.steps.push(MatchStep::Jump(0));
        }
        for exit in exits {
            self.steps[exit] = MatchStep::Jump((self.steps.len() - exit) as isize);
        }
        Ok(())
    }

    fn at_branch_end(&self) -> bool {
        matches!(self.rest, [] | [b'|' | b')', ..])
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn repeated_atom(&mut self, depth: usize) -> Result<(), String> {
        let start = self.steps.len();
        if self.eat(b"^") {
            self.steps.push(MatchStep::LineStart);
            return Ok(());
        }
        self.atom(depth)?;
        if !self.at_repetition() {
            return Ok(());
        }
        let (min, max) = self.repetition()?;
        let atom = self.steps.split_off(start);
        if start + (atom.len() + 1) * max.unwrap_or(min + 1) > MAX_STEPS {
            return Err(format!("it is larger than the limit of {MAX_STEPS} steps"));
        }
        let len = atom.len() as isize;
        for _ in 0..min {
            self.steps.extend_from_slice(&atom);
        }
        for _ in min..max.unwrap_or(min) {
            self.steps.push(MatchStep::Fork(1, len + 1));
            self.steps.extend_from_slice(&atom);
        }
        if max.is_none() {
            self.steps.push(MatchStep::Fork(1, len + 2));
            self.steps.extend(atom);
            self.steps.push(MatchStep::Jump(-len - 1));
        }
        Ok(())
    }

    fn atom(&mut self, depth: usize) -> Result<(), String> {
        if self.at_repetition() {
            return Err("a repetition has nothing to repeat".into());
        }
        if self.eat(b"(") {
            if !self.rest.starts_with(b")") {
                self.alternatives(depth + 1)?;
            }
            return if self.eat(b")") { Ok(()) } else { Err("a `(` has no closing `)`".into()) };
        }
        let step = match self.next() {
            Some(b'$') => MatchStep::LineEnd,
            Some(b'.') => MatchStep::Set(ByteSet::default().complement()),
            Some(b'[') => MatchStep::Set(self.bracket()?),
            Some(b'\\') => match self.next().ok_or("it ends in a backslash")? {
                b'1'..=b'9' => return Err("back references are not supported; use a variable".into()),
                byte => MatchStep::Set(ByteSet::default().with([byte])),
            },
            byte => MatchStep::Set(ByteSet::default().with(byte)),
        };
        self.steps.push(step);
        Ok(())
    }

    /// The least and the greatest count.
    fn repetition(&mut self) -> Result<(usize, Option<usize>), String> {
        match self.next() {
            Some(b'*') => return Ok((0, None)),
            Some(b'+') => return Ok((1, None)),
            Some(b'?') => return Ok((0, Some(1))),
            _ => {}
        }
        let min = self.count().unwrap_or(0);
        let max = if self.eat(b",") { self.count() } else { Some(min) };
        if self.eat(b"}") && (min..=MAX_REPEAT).contains(&max.unwrap_or(min)) {
            Ok((min, max))
        } else {
            Err(format!("expected `{{n}}`, `{{n,}}` or `{{n,m}}` with n <= m <= {MAX_REPEAT}"))
        }
    }

    fn count(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|b| b.is_ascii_digit()).count());
        self.rest = rest;
        digits.iter().map(|digit| usize::from(digit - b'0')).reduce(|n, d| (n * 10 + d).min(MAX_REPEAT + 1))
    }

    /// Reads on from just after a `[`.
    fn bracket(&mut self) -> Result<ByteSet, String> {
        let negated = self.eat(b"^");
        let mut set = ByteSet::default();
        let mut is_first = true;
        while is_first || !self.eat(b"]") {
            match *self.rest {
                [] => return Err("a `[` has no closing `]`".into()),
                [b'[', b':', ..] => set = set.with(self.named_class()?),
                [b'[', b'.' | b'=', ..] => return Err("collating elements are not supported".into()),
                [b'-', next, ..] if !is_first && next != b']' => return Err("a `-` starts no range".into()),
                [low, b'-', high, ..] if high != b']' => {
                    if low > high {
                        return Err("a range runs backwards".into());
                    }
                    set = set.with(low..=high);
                    self.rest = &self.rest[3..];
                }
                _ => set = set.with(self.next()),
            }
            is_first = false;
        }
        Ok(if negated { set.complement() } else { set })
    }

    fn named_class(&mut self) -> Result<impl Iterator<Item = u8> + use<>, String> {
        type Class = (&'static str, fn(&u8) -> bool);
        const CLASSES: [Class; 12] = [
            ("[:alnum:]", u8::is_ascii_alphanumeric),
            ("[:alpha:]", u8::is_ascii_alphabetic),
            ("[:blank:]", |byte| matches!(byte, b' ' | b'\t')),
            ("[:cntrl:]", u8::is_ascii_control),
            ("[:digit:]", u8::is_ascii_digit),
            ("[:graph:]", u8::is_ascii_graphic),
            ("[:lower:]", u8::is_ascii_lowercase),
            ("[:print:]", |byte| matches!(byte, b' '..=b'~')),
            ("[:punct:]", u8::is_ascii_punctuation),
            ("[:space:]", |byte| matches!(byte, b' ' | b'\t'..=b'\r')),
            ("[:upper:]", u8::is_ascii_uppercase),
            ("[:xdigit:]", u8::is_ascii_hexdigit),
        ];
        match CLASSES.iter().find(|(name, _)| self.eat(name.as_bytes())) {
            Some(&(_, is_member)) => Ok((0..=127).filter(is_member)),
            None => Err(format!("the classes are {}", CLASSES.map(|(name, _)| name).join(" "))),
        }
    }
}
