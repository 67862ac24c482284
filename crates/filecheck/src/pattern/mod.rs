//! The text after a directive: literals, `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.
//!
//! A pattern compiles, in one pass over its text, to a few [`MatchStep`]s for a backtracking matcher.
//! A regex library would not do: FileCheck takes the leftmost *longest* match, lets a line use a
//! variable that it defines, and most patterns are matched only once.

mod regex;
mod search;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::regex::ByteSet;

/// The text that each string variable last matched.
pub(crate) type Variables<'a> = FxHashMap<&'a str, &'a [u8]>;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The pattern as written. Literals and names are ranges of it.
    text: String,
    steps: Vec<MatchStep>,
    /// The names that this pattern defines, in order.
    captures: Vec<Range<usize>>,
}

/// Jumps are relative, so that a run of steps can be moved and repeated.
#[derive(Clone, Debug)]
enum MatchStep {
    Literal(Range<usize>),
    Set(ByteSet),
    LineStart,
    LineEnd,
    /// The value of a variable that an earlier directive defined.
    Variable(Range<usize>),
    /// The text of one of this pattern's captures.
    Captured(usize),
    /// Notes the position: slot `2n` is the start of capture `n`, and `2n + 1` its end.
    Save(usize),
    /// Tries both ways, preferring the first.
    Fork(isize, isize),
    Jump(isize),
}

impl Pattern {
    /// Compiles `text`, or says what is wrong with it.
    pub(crate) fn parse(text: String) -> Result<Pattern, String> {
        let mut pattern = Pattern { text: String::new(), steps: Vec::new(), captures: Vec::new() };
        let mut at = 0;
        while at < text.len() {
            at = match &text.as_bytes()[at..] {
                [b'{', b'{', ..] => {
                    let len = text[at..].find("}}").ok_or("`{{` has no closing `}}`")?;
                    regex::compile(&text[at + 2..at + len], &mut pattern.steps)?;
                    at + len + 2
                }
                rest if opens_variable(rest) => {
                    let end = at + 2 + variable_len(&rest[2..])?;
                    pattern.add_variable(&text, at + 2..end)?;
                    end + 2
                }
                rest => {
                    let len = memchr::memchr2_iter(b'{', b'[', rest)
                        .find(|&i| rest[i..].starts_with(b"{{") || opens_variable(&rest[i..]))
                        .unwrap_or(rest.len());
                    pattern.steps.push(MatchStep::Literal(at..at + len));
                    at + len
                }
            };
        }
        Ok(Pattern { text, ..pattern })
    }

    /// Matches a line break that an empty line follows.
    pub(crate) fn empty_line() -> Pattern {
        let steps = vec![MatchStep::Literal(0..1), MatchStep::LineEnd];
        Pattern { text: "\n".into(), steps, captures: Vec::new() }
    }

    /// Lets only spaces stand between the match and the ends of its line.
    pub(crate) fn cover_whole_line(&mut self) {
        let spaces =
            || [MatchStep::Fork(1, 3), MatchStep::Set(ByteSet::default().with([b' '])), MatchStep::Jump(-2)];
        self.steps.splice(..0, [MatchStep::LineStart].into_iter().chain(spaces()));
        self.steps.extend(spaces().into_iter().chain([MatchStep::LineEnd]));
    }

    /// Compiles what stands between `[[` and `]]`.
    fn add_variable(&mut self, text: &str, inside: Range<usize>) -> Result<(), String> {
        let body = &text[inside.clone()];
        if body.starts_with(['#', '@']) {
            return Err(format!("numeric expressions such as `[[{body}]]` are not supported"));
        }
        let (name, regex) = body.split_once(':').map_or((body, None), |(name, regex)| (name, Some(regex)));
        if !is_variable_name(name) {
            return Err(format!("`{name}` is not a variable name"));
        }
        let name_span = inside.start..inside.start + name.len();
        if let Some(regex) = regex {
            let slot = 2 * self.captures.len();
            self.captures.push(name_span);
            self.steps.push(MatchStep::Save(slot));
            if !regex.is_empty() {
                regex::compile(regex, &mut self.steps)?;
            }
            self.steps.push(MatchStep::Save(slot + 1));
        } else {
            let own = self.captures.iter().rposition(|capture| &text[capture.clone()] == name);
            self.steps.push(own.map_or(MatchStep::Variable(name_span), MatchStep::Captured));
        }
        Ok(())
    }

    /// Whether the pattern defines or uses a variable.
    pub(crate) fn has_variables(&self) -> bool {
        !self.captures.is_empty() || self.used_variables().next().is_some()
    }

    /// The names whose values come from earlier directives.
    pub(crate) fn used_variables(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match step {
            MatchStep::Variable(name) => Some(&self.text[name.clone()]),
            _ => None,
        })
    }

    /// The fixed parts of what the pattern would match, for finding the nearest line.
    pub(crate) fn example(&self, variables: &Variables<'_>) -> Vec<u8> {
        self.steps.iter().filter_map(|step| self.fixed_text(step, variables)).flatten().copied().collect()
    }

    fn fixed_text<'a>(&'a self, step: &MatchStep, variables: &Variables<'a>) -> Option<&'a [u8]> {
        match step {
            MatchStep::Literal(span) => Some(&self.text.as_bytes()[span.clone()]),
            MatchStep::Variable(name) => variables.get(&self.text[name.clone()]).copied(),
            _ => None,
        }
    }
}

/// In `[[[X]]]` the first bracket is a literal.
fn opens_variable(text: &[u8]) -> bool {
    text.starts_with(b"[[") && !text.starts_with(b"[[[")
}

/// The distance to the closing `]]`, past the brackets of the variable's regex.
fn variable_len(text: &[u8]) -> Result<usize, &'static str> {
    let (mut at, mut depth) = (0, 0_usize);
    while at < text.len() {
        match text[at] {
            b']' if depth == 0 && text[at..].starts_with(b"]]") => return Ok(at),
            b']' => depth = depth.checked_sub(1).ok_or("a `]` in this variable has no opening `[`")?,
            b'[' => depth += 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err("`[[` has no closing `]]`")
}

fn is_variable_name(name: &str) -> bool {
    let name = name.strip_prefix('$').unwrap_or(name);
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
