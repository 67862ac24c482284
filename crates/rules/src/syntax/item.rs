//! Top-level declarations and `rules` blocks.

use std::sync::{Arc, OnceLock};

use gisel_mir::{KeyState, Properties, Signature, Symbol, Type};

use super::cursor::{LINE_END, Parser};
use super::{Entry, FeatureItem, Item, ProcessorItem, Syntax};
use crate::errors::Errors;
use crate::expr::{FormId, Let, List, Name, NodeId};
use crate::source::Source;
use crate::{Allow, Lint, Result, Rule, RuleId};

/// The newest version of the language.
const FORMAT: u32 = 1;

pub(crate) const KEYWORDS: [&str; 28] = [
    "abi",
    "addrspace",
    "architecture",
    "convention",
    "custom",
    "disable",
    "drop",
    "enable",
    "expand",
    "feature",
    "fix",
    "format",
    "if",
    "ignore",
    "include",
    "intrinsic",
    "keep",
    "let",
    "lower",
    "meaning",
    "opcode",
    "os",
    "processor",
    "refuse",
    "release",
    "rename",
    "rules",
    "variants",
];

const PROPERTIES: &[(Properties, &str)] = &[
    (Properties::GENERIC, "generic"),
    (Properties::LOAD, "load"),
    (Properties::STORE, "store"),
    (Properties::SIDE_EFFECTS, "side-effects"),
    (Properties::TERMINATOR, "terminator"),
    (Properties::BARRIER, "barrier"),
];

/// Parses one file. Its expressions, definitions and rules are added to `syntax`. If it `defers`, what can
/// be parsed later is skipped.
pub(crate) fn parse_file(syntax: &mut Syntax, errors: &Errors, source: Source, defers: bool) -> Vec<Item> {
    let (source, file) = (Arc::new(source), syntax.sources.0.len() as u32);
    syntax.sources.0.push(source.clone());
    let mut parser = Parser::new(syntax, errors, &source, file);
    parser.defers = defers;
    let mut items = Vec::new();
    loop {
        parser.skip_lines();
        if parser.at_end() {
            return items;
        }
        let start = parser.at;
        let item = parser.whole_line(|parser| match parser.eat_word("format") {
            true => parser.format().map(|()| None),
            false => parser.item().map(Some),
        });
        match item {
            Ok(item) => items.extend(item),
            Err(error) => parser.recover(start, error, false),
        }
    }
}

impl Parser<'_> {
    fn format(&mut self) -> Result<()> {
        let start = self.at;
        let format = self.bounded("a format version", 1..=u32::MAX)?;
        if format <= FORMAT {
            return Ok(());
        }
        // The rest of the file may be sound in its own format.
        self.errors.lose_file();
        self.at = self.text.len();
        Err(self.error_from(start, format!("format {format} is too new: this version reads format {FORMAT}")))
    }

    fn item(&mut self) -> Result<Item> {
        let start = self.at;
        self.locals.clear();
        Ok(match self.word("a declaration such as `rules`")? {
            "rules" => Item::Rules(self.opcodes()?, self.contents(self.at, Self::entries)?),
            "let" => self.definition()?,
            "expand" => Item::Expand(self.expand()?),
            "if" => self.branches(&KEYWORDS, Self::item, Item::If)?,
            "include" => Item::Include(self.quoted("a file name")?),
            "intrinsic" => self.intrinsic_line(start)?,
            "variants" => self.variants()?,
            "lower" => Item::Lower(self.opcodes()?, self.with()?.ok_or_else(|| self.expected("`with`"))?),
            "custom" => Item::Custom(self.opcodes()?, self.with()?.ok_or_else(|| self.expected("`with`"))?),
            "meaning" => Item::Meaning(self.opcodes()?, self.with()?.ok_or_else(|| self.expected("`with`"))?),
            "opcode" => self.opcode_declaration()?,
            "addrspace" => self.address_space()?,
            "processor" => Item::Processor(self.processor()?.into()),
            "feature" if self.peek() == b'(' => Item::Features(self.names()?),
            "feature" => Item::Feature(self.label("a feature's name")?, self.feature()?.into()),
            "architecture" => {
                let names = self.labels("an architecture")?;
                let has_list = self.eat(b':') && !matches!(self.peek(), b'+' | b'-');
                let listed = has_list.then(|| self.labels("a processor"));
                let processors = listed.transpose()?.unwrap_or_default();
                Item::Architecture(names.into(), processors.into(), self.switches()?.into())
            }
            "abi" => Item::Abi(self.heading("the name of an ABI")?, self.switches()?),
            "convention" => {
                Item::Convention(self.span(self.at, self.at), self.block(&[], Self::convention_line)?)
            }
            "refuse" if self.eat_word("vectors") => Item::RefuseVectors(self.quoted("the reason")?),
            "os" => Item::Os(self.heading("an operating system")?, self.switches()?),
            word @ ("enable" | "disable") => self.switch(word == "enable")?,
            "drop" => Item::Keys(self.keys()?, KeyState::Dropped),
            "release" => Item::Release(self.release()?, self.optional_file_name()?),
            "rename" => {
                let old = self.name("an opcode")?;
                self.expect_word("as")?;
                Item::Rename(old, self.name("its new name")?)
            }
            "ignore" => Item::Ignore(self.names_of("feature")?),
            "fix" => Item::Fix(self.names_of("feature")?),
            "keep" => Item::Keep(self.names_of("feature")?),
            "refuse" if self.eat_word("release") => {
                Item::RefuseRelease(self.release()?, self.string("the reason")?.to_owned())
            }
            "refuse" => Item::Refuse(self.names_of("processor")?, self.string("the reason")?.to_owned()),
            _ => return Err(self.source.unknown(self.span_from(start), "declaration", KEYWORDS)),
        })
    }

    /// What follows `enable` or `disable`.
    fn switch(&mut self, on: bool) -> Result<Item> {
        Ok(match self.peek_word() {
            "spelling" => Item::Spelling(self.names_of("spelling")?, on),
            "key" => Item::Keys(self.keys()?, if on { KeyState::Known } else { KeyState::Unknown }),
            _ => Item::Combine(self.names_of("combine")?, on),
        })
    }

    fn keys(&mut self) -> Result<Vec<Name>> {
        let keys = self.names_of("key")?;
        match keys.iter().find(|key| key.symbol.as_str().split('.').count() != 2) {
            Some(key) => {
                Err(self.source.error(key.span, "a key is a section and a name, as in `frameInfo.hasCalls`"))
            }
            None => Ok(keys),
        }
    }

    fn release(&mut self) -> Result<u32> {
        self.bounded("the number of a release", 1..=999)
    }

    fn feature(&mut self) -> Result<FeatureItem> {
        let is_bare = self.at_end_of_line() || matches!(self.peek_word(), "implies" | "suggests");
        let meaning = if is_bare { "" } else { self.string("its meaning")? };
        let mut after = |word| if self.eat_continuation(word) { self.switches() } else { Ok(Vec::new()) };
        Ok(FeatureItem {
            meaning: meaning.to_owned(),
            implied: after("implies")?,
            suggested: after("suggests")?,
        })
    }

    /// The word `kind`, then names.
    fn names_of(&mut self, kind: &str) -> Result<Vec<Name>> {
        self.expect_word(kind).and_then(|()| self.names())
    }

    /// Names with commas between, perhaps in parentheses.
    fn names(&mut self) -> Result<Vec<Name>> {
        if self.peek() != b'(' {
            return self.labels("a name");
        }
        let mut names = Vec::new();
        self.parenthesized(|parser| parser.label("a name").map(|name| names.push(name)))?;
        if names.is_empty() { Err(self.error_here("the list of names is empty")) } else { Ok(names) }
    }

    /// Reads the name of a row of `table`, and gives that row's value.
    fn one_of<T>(&mut self, what: &str, table: impl Iterator<Item = (T, &'static str)> + Clone) -> Result<T> {
        let Name { symbol, span } = self.label(&format!("a {what}"))?;
        let found = table.clone().find(|row| row.1 == symbol.as_str()).map(|row| row.0);
        found.ok_or_else(|| self.source.unknown(span, what, table.map(|row| row.1)))
    }

    fn labels(&mut self, what: &str) -> Result<Vec<Name>> {
        self.commas(&[":", "\"", "(", "+", "-", LINE_END], |parser| parser.label(what))
    }

    /// Labels, and the colon after them.
    fn heading(&mut self, what: &str) -> Result<Vec<Name>> {
        self.labels(what).and_then(|names| self.expect(b':').map(|()| names))
    }

    fn opcodes(&mut self) -> Result<Vec<Name>> {
        self.commas(&["{", "\"", "with"], |parser| parser.name("an opcode"))
    }

    fn optional_file_name(&mut self) -> Result<Option<Name>> {
        (self.peek() == b'"').then(|| self.quoted("a file name")).transpose()
    }

    pub(super) fn quoted(&mut self, what: &str) -> Result<Name> {
        let start = self.at;
        let len = self.string(what)?.len();
        Ok(self.source.name_at(self.span(start + 1, start + 1 + len)))
    }

    /// What follows `if`: a condition, a block, and perhaps `else`.
    fn branches<T>(
        &mut self,
        keywords: &[&str],
        line: fn(&mut Self) -> Result<T>,
        make: fn(NodeId, Vec<T>, Vec<T>) -> T,
    ) -> Result<T> {
        let condition = self.expression()?;
        let then = self.block(keywords, line)?;
        let otherwise = match self.eat_continuation("else") {
            true if self.peek_word() == "if" => vec![self.nested(line)?],
            true => self.block(keywords, line)?,
            false => Vec::new(),
        };
        Ok(make(condition, then, otherwise))
    }

    fn definition(&mut self) -> Result<Item> {
        let start = self.at;
        let name = self.name("a name")?;
        if self.type_word(start, name.symbol.as_str())?.is_some() {
            return Err(self.error_from(start, "this is a type, and cannot be defined"));
        }
        if self.peek() == b'(' {
            self.parameters()?;
        }
        self.expect(b'=')?;
        self.skip_lines();
        let id = self.syntax.lets.len() as u32;
        self.current_let = Some(id);
        let body = self.expression_or_set()?;
        self.current_let = None;
        let parameters = self.locals.len();
        let (locals, constant) = (self.locals.join(" "), OnceLock::new());
        self.syntax.lets.push(Let { name, parameters, locals, body, previous: None, constant });
        Ok(Item::Let(id))
    }

    pub(super) fn entries(&mut self) -> Result<Vec<Entry>> {
        self.block(&["if"], Self::entry)
    }

    fn entry(&mut self) -> Result<Entry> {
        if self.eat_word("inherited") {
            return Ok(Entry::Inherited);
        }
        if self.eat_word("if") {
            return self.branches(&["if"], Self::entry, Entry::If);
        }
        let start = self.at;
        let form = self.name("a rule")?;
        let arguments = if self.peek() == b'(' { self.arguments()? } else { List::default() };
        let with = self.with()?;
        Ok(Entry::Rule(self.finish_rule(start, form, arguments, with)?))
    }

    /// Reads the `allow` marks, and stores the rule.
    pub(super) fn finish_rule(
        &mut self,
        start: usize,
        name: Name,
        arguments: List,
        with: Option<Name>,
    ) -> Result<RuleId> {
        let (span, line) = (self.span_from(start), self.line(start));
        let mut allows = Vec::new();
        while self.eat_continuation("allow") {
            self.allow(&mut allows)?;
        }
        let (source, form) = (self.source.clone(), FormId::default());
        let index = self.syntax.rules.len();
        self.syntax.rules.push(Rule { source, span, line, layer: 0, name, form, arguments, with, allows });
        Ok(match self.syntax.code.owner {
            None => RuleId::loaded(index),
            owner => RuleId { rank: self.syntax.rank, owner, index: index as u32 },
        })
    }

    pub(super) fn with(&mut self) -> Result<Option<Name>> {
        self.eat_continuation("with").then(|| self.name("the name of a template or recipe")).transpose()
    }

    fn allow(&mut self, allows: &mut Vec<Allow>) -> Result<()> {
        let (start, mut lints) = (self.at, Vec::new());
        self.parenthesized(|parser| {
            if parser.peek() == b'"' {
                let reason = parser.string("a reason")?;
                allows.extend(lints.drain(..).map(|lint| Allow { lint, reason: reason.to_owned() }));
                return Ok(());
            }
            lints.push(parser.one_of("kind of finding", Lint::ALL.iter().map(|&lint| (lint, lint.name())))?);
            Ok(())
        })?;
        if lints.is_empty() && !allows.is_empty() {
            return Ok(());
        }
        Err(self.error_from(start, "`allow` takes a kind of finding, then the reason in quotes"))
    }

    fn opcode_declaration(&mut self) -> Result<Item> {
        let names = self.opcodes()?;
        let start = self.at;
        let signature =
            Signature::parse(self.string("a signature")?).filter(|parsed| parsed.num_types() <= 3);
        let signature = signature.ok_or_else(|| {
            self.error_from(start, "malformed signature")
                .with_help("list up to 14 operands, as in \"0 = 1 _ *\": a type index from 0 to 2, or `_`")
        })?;
        let mut properties = Properties::empty();
        while !self.at_end_of_line() {
            properties |= self.one_of("property", PROPERTIES.iter().copied())?;
        }
        Ok(Item::Opcodes(names, signature, properties))
    }

    fn address_space(&mut self) -> Result<Item> {
        let start = self.at;
        let spaces = self.commas(&[":"], |parser| match parser.eat_word("default") {
            true => Ok(None),
            false => parser.bounded("an address space", 0..=Type::MAX_ADDRESS_SPACE).map(Some),
        })?;
        self.expect(b':')?;
        let bits = self.bounded("a pointer's size", 1..=Type::MAX_BITS)?;
        let span = self.span_from(start);
        Ok(Item::AddressSpace { span, spaces, bits, integral: !self.eat_word("non-integral") })
    }

    fn processor(&mut self) -> Result<ProcessorItem> {
        let names = self.commas(&[":"], |parser| {
            let name = parser.label("a processor's name")?;
            if name.symbol.as_str() != "default" || parser.peek_label().is_empty() {
                return Ok(name);
            }
            let os = parser.label("an operating system")?.symbol;
            Ok(Name { symbol: Symbol::new(&format!("default {os}")), ..name })
        })?;
        self.expect(b':')?;
        let base = self.peek().is_ascii_alphanumeric().then(|| self.label("a processor")).transpose()?;
        let file = self.optional_file_name()?;
        let fallback =
            (file.is_some() && self.eat_word("or")).then(|| self.quoted("a file name")).transpose()?;
        Ok(ProcessorItem { names, base, file, fallback, features: self.switches()? })
    }

    /// `+a -b`, over any number of lines, perhaps in parentheses.
    fn switches(&mut self) -> Result<Vec<(Name, bool)>> {
        let mut switches = Vec::new();
        if self.peek() == b'(' {
            self.parenthesized(|parser| parser.more_switches(&mut switches))?;
        }
        self.more_switches(&mut switches)?;
        Ok(switches)
    }

    fn more_switches(&mut self, switches: &mut Vec<(Name, bool)>) -> Result<()> {
        loop {
            let next = self.after_blanks(self.at, true);
            if !matches!(self.byte(next), b'+' | b'-') {
                return Ok(());
            }
            self.at = next;
            let enabled = self.advance(1) == "+";
            switches.push((self.label("a feature")?, enabled));
            self.eat(b',');
        }
    }
}
