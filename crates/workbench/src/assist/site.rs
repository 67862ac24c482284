//! What surrounds the cursor. The text may be half typed, so this looks at words and brackets, and does not parse.

use std::ops::Range;

use gisel_rules::outline;

/// What can stand at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// In a comment.
    Nothing,
    /// Between quotes.
    File,
    Declaration,
    Rule,
    /// The start of a template's statement.
    Statement,
    /// The opcodes that a declaration is about.
    Opcodes,
    /// After `with`.
    Expansion,
    /// After `call`.
    Callee,
    Feature,
    Combine,
    Lint,
    Intrinsic,
    Register,
    Value,
}

/// A rule, function, template or opcode whose arguments are being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub slot: Slot,
    /// The parameter that is next.
    pub parameter: usize,
}

/// A place in a rule file.
pub(super) struct Site<'a> {
    /// The word there. It may be empty.
    pub word: Range<usize>,
    pub slot: Slot,
    pub call: Option<Call<'a>>,
    /// Where the rule, statement or declaration starts.
    pub line_start: usize,
    /// The words that the enclosing declaration starts with, and where.
    pub heading: Vec<&'a str>,
    pub heading_start: usize,
}

/// A declaration, rule or statement, which may span lines.
#[derive(Clone, Default)]
struct Line<'a> {
    start: usize,
    indent: usize,
    tokens: Vec<&'a str>,
    /// The open brackets, each with what it calls.
    brackets: Vec<Call<'a>>,
    /// The places in `tokens` of the commas outside brackets.
    commas: Vec<usize>,
}

#[derive(Default)]
struct Scanner<'a> {
    /// The lines that have opened a block.
    blocks: Vec<Line<'a>>,
    line: Line<'a>,
}

impl<'a> Site<'a> {
    pub fn at(text: &'a str, offset: usize) -> Site<'a> {
        let offset = text.floor_char_boundary(offset);
        let mut word = around(text, offset, is_word);
        let mut scanner = Scanner::default();
        let mut start = 0;
        let mut inside = None;
        for line in text.split_inclusive('\n').chain([""]) {
            scanner.begin(line, start);
            let is_last = word.start < start + line.len() || !line.ends_with('\n');
            inside = scanner.read(if is_last { &text[start..word.start] } else { line });
            if is_last {
                break;
            }
            start += line.len();
        }
        let slot = inside.unwrap_or_else(|| scanner.slot(&text[word.clone()]));
        match slot {
            Slot::File => word = around(text, offset, |c| c != '"' && c != '\n'),
            Slot::Feature | Slot::Combine | Slot::Lint => {
                word = around(text, offset, |c| is_word(c) || c == '-');
                word.start += usize::from(word.start < offset && text[word.clone()].starts_with('-'));
            }
            Slot::Intrinsic => {
                word.start += usize::from(word.start < offset && text[word.clone()].starts_with('@'))
            }
            _ => {}
        }
        let heading = scanner.declaration().unwrap_or(&scanner.line);
        let (heading, heading_start) = (heading.tokens.clone(), heading.start);
        Site { word, slot, call: scanner.call(), line_start: scanner.line.start, heading, heading_start }
    }
}

impl<'a> Scanner<'a> {
    /// Starts a new [`Line`] at the text's `line`, unless that continues the last one.
    fn begin(&mut self, line: &str, start: usize) {
        let code = line.trim_start_matches([' ', '\t', '\u{feff}']);
        let (indent, first) = (line.len() - code.len(), tokens(code).next().map_or("", |it| it.1));
        let is_open = !self.line.brackets.is_empty()
            || self
                .line
                .tokens
                .last()
                .is_some_and(|last| !last.starts_with(is_word) && !")]>\"".contains(last));
        let continues = [")", "]", "&", "|", "{", "then", "else", "with", "allow"].contains(&first);
        if code.starts_with('#')
            || !self.line.tokens.is_empty() && (continues || is_open && indent > self.line.indent)
        {
            return;
        }
        // A block may lack its `}`.
        let declares = outline::keywords().any(|it| it == first) && code[first.len()..].starts_with(' ');
        if declares && first != "if" && self.declaration().is_some_and(|open| indent <= open.indent) {
            self.blocks.retain(|block| block.indent < indent);
        }
        self.line = Line { start: start + indent, indent, ..Line::default() };
    }

    /// Takes in a part of one line. Says so if that ends within a comment or a string.
    fn read(&mut self, text: &'a str) -> Option<Slot> {
        for (_, token) in tokens(text) {
            let is_pattern = matches!(self.line.tokens.first(), Some(&("intrinsic" | "variants")));
            match token {
                "#" => return Some(Slot::Nothing),
                _ if token.starts_with('"') && !token[1..].ends_with('"') => return Some(Slot::File),
                "{" | "}" if !is_pattern => {
                    let next = Line { start: self.line.start, indent: self.line.indent, ..Line::default() };
                    let ended = std::mem::replace(&mut self.line, next);
                    if token == "{" {
                        self.blocks.push(ended)
                    } else {
                        _ = self.blocks.pop()
                    }
                    continue;
                }
                "(" | "[" | "{" => self.line.brackets.push(self.opened_call(token)),
                ")" | "]" | "}" => _ = self.line.brackets.pop(),
                "," => match self.line.brackets.last_mut() {
                    Some(call) => call.parameter += 1,
                    None => self.line.commas.push(self.line.tokens.len()),
                },
                _ => {}
            }
            self.line.tokens.push(token);
        }
        None
    }

    /// The `rules`, `expand` or `convention` that the line stands in.
    fn declaration(&self) -> Option<&Line<'a>> {
        self.blocks
            .iter()
            .rfind(|block| matches!(block.tokens.first(), Some(&("rules" | "expand" | "convention"))))
    }

    fn keyword_of_block(&self) -> &str {
        self.declaration().map_or("", |block| block.tokens[0])
    }

    fn opened_call(&self, bracket: &str) -> Call<'a> {
        let Line { tokens, commas, .. } = &self.line;
        let (name, slot, parameter) = match tokens[..] {
            _ if bracket != "(" => ("", Slot::Value, 0),
            [name] if self.keyword_of_block() == "rules" => (name, Slot::Rule, 0),
            // The results of a `call` are the template's first parameters.
            [.., "=", "call", name] => (name, Slot::Callee, commas.len() + 1),
            [.., "call", name] => (name, Slot::Callee, 0),
            [.., name] => (name, Slot::Value, 0),
            [] => ("", Slot::Value, 0),
        };
        Call { name, slot, parameter }
    }

    /// The innermost call, or else the opcode of a statement.
    fn call(&self) -> Option<Call<'a>> {
        let Line { tokens, commas, brackets, .. } = &self.line;
        let is_named = |call: &&Call| call.name.starts_with(char::is_alphabetic) && call.name != "in";
        brackets.iter().rfind(is_named).copied().or_else(|| {
            let place = tokens
                .iter()
                .rposition(|it| it.starts_with("G_"))
                .filter(|_| self.keyword_of_block() == "expand")?;
            let parameter = commas.iter().filter(|&&comma| comma > place).count();
            Some(Call { name: tokens[place], slot: Slot::Value, parameter })
        })
    }

    /// What can stand next, of which `word` is there already.
    fn slot(&self, word: &str) -> Slot {
        let (tokens, block) = (&self.line.tokens[..], self.keyword_of_block());
        let bracket = self.line.brackets.last().map(|call| (call.name, call.parameter));
        match (block, tokens, bracket) {
            _ if word.starts_with('%') => Slot::Register,
            _ if word.starts_with('@') => Slot::Intrinsic,
            (.., Some(("has", _))) => Slot::Feature,
            (.., Some(("allow", 0))) => Slot::Lint,
            ("convention", ..) => Slot::Nothing,
            ("rules", [], _) => Slot::Rule,
            ("expand", [], _) => Slot::Statement,
            (_, [], _) => Slot::Declaration,
            (_, [.., "with"] | ["expand"] | ["expand", .., "="], None) => Slot::Expansion,
            (_, [.., "call"], None) => Slot::Callee,
            ("", ["rules" | "lower" | "custom" | "meaning" | "opcode" | "rename", ..], _) => Slot::Opcodes,
            ("", ["enable" | "disable", "combine", ..], _) => Slot::Combine,
            ("", ["intrinsic", ..], None) => Slot::Intrinsic,
            ("", ["feature" | "processor" | "architecture" | "os" | "abi", ..] | [_, "feature", ..], _) => {
                Slot::Feature
            }
            _ => Slot::Value,
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '%' | '@' | '.')
}

/// The longest run around `offset` whose characters `belong`.
fn around(text: &str, offset: usize, belongs: impl Fn(char) -> bool + Copy) -> Range<usize> {
    text[..offset].trim_end_matches(belongs).len()
        ..text.len() - text[offset..].trim_start_matches(belongs).len()
}

/// The words, strings and other characters of `text`, each with its offset.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start().trim_start_matches('\u{feff}');
        let len = match rest.chars().next()? {
            '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            first if is_word(first) => around(rest, 0, is_word).end,
            other => other.len_utf8(),
        };
        let (offset, token) = (text.len() - rest.len(), &rest[..len]);
        rest = &rest[len..];
        Some((offset, token))
    })
}
