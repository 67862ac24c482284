//! The lines of a `convention` block.

use gisel_mir::{Symbol, Type};

use super::cursor::{LINE_END, Parser};
use crate::Result;
use crate::expr::Name;

pub(super) const KEYS: [&str; 10] = [
    "after-call",
    "aliases",
    "arguments",
    "before-call",
    "call",
    "inputs",
    "results",
    "return",
    "stack-pointer",
    "word",
];

/// One `key: value`. A list of arguments or results may be for floats of one size.
pub(crate) enum ConventionLine {
    Word(u32),
    Arguments(Option<u32>, Vec<Symbol>),
    Results(Option<u32>, Vec<Symbol>),
    Inputs(Vec<Symbol>),
    Aliases(Vec<(Symbol, Symbol)>),
    StackPointer(Symbol),
    BeforeCall(Name),
    Call(Name),
    AfterCall(Name),
    Return(Name),
}

impl Parser<'_> {
    pub(super) fn convention_line(&mut self) -> Result<ConventionLine> {
        let name = self.label("a key such as `word`")?;
        let key = name.symbol.as_str();
        if !KEYS.contains(&key) {
            return Err(self.source.unknown(name.span, "key", KEYS));
        }
        let sizes = [("f16", 16), ("f32", 32), ("f64", 64), ("f128", 128)];
        let is_list = matches!(key, "arguments" | "results");
        let float = sizes.into_iter().find(|(word, _)| is_list && self.eat_word(word)).map(|(_, bits)| bits);
        self.expect(b':')?;
        Ok(match key {
            "word" => ConventionLine::Word(self.bounded("a register's size", 8..=Type::MAX_BITS)?),
            "arguments" => ConventionLine::Arguments(float, self.physical_registers()?),
            "results" => ConventionLine::Results(float, self.physical_registers()?),
            "inputs" => ConventionLine::Inputs(self.physical_registers()?),
            "aliases" => ConventionLine::Aliases(
                self.commas(&[LINE_END], |it| Ok((it.name("a name")?.symbol, it.physical_register()?)))?,
            ),
            "stack-pointer" => ConventionLine::StackPointer(self.physical_register()?),
            "before-call" => ConventionLine::BeforeCall(self.quoted("an instruction")?),
            "call" => ConventionLine::Call(self.quoted("an instruction")?),
            "after-call" => ConventionLine::AfterCall(self.quoted("an instruction")?),
            _ => ConventionLine::Return(self.name("an opcode")?),
        })
    }

    fn physical_registers(&mut self) -> Result<Vec<Symbol>> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.commas(&[LINE_END], |parser| {
            let (start, name) = (parser.at, parser.physical_register()?);
            if seen.insert(name) {
                Ok(name)
            } else {
                Err(parser.error_from(start, "this register is listed twice"))
            }
        })
    }

    fn physical_register(&mut self) -> Result<Symbol> {
        if !self.eat(b'$') {
            return Err(self.expected("a physical register such as `$r0`"));
        }
        Ok(self.name("a physical register")?.symbol)
    }
}
