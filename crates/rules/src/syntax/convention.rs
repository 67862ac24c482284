//! The lines of a `convention` block.

use gisel_mir::{CType, Symbol, Type};

use super::cursor::{LINE_END, Parser, is_word_byte};
use crate::Result;
use crate::expr::Name;

pub(super) const KEYS: [&str; 15] = [
    "after-call",
    "aliases",
    "arguments",
    "before-call",
    "byte-order",
    "call",
    "inputs",
    "overlap",
    "results",
    "return",
    "routine",
    "stack-pointer",
    "stand-in",
    "widest-access",
    "word",
];

/// One `key: value`. A list of arguments or results may be for the floats or the integers of one size.
pub(crate) enum ConventionLine {
    Word(u32),
    WidestAccess(u32),
    Arguments(Option<CType>, Vec<Symbol>),
    Results(Option<CType>, Vec<Symbol>),
    Inputs(Vec<Symbol>),
    Aliases(Vec<(Symbol, Symbol)>),
    Overlap(Vec<(Symbol, u32)>),
    IsBigEndian(bool),
    StackPointer(Symbol),
    BeforeCall(Name),
    Call(Name),
    AfterCall(Name),
    Return(Name),
    /// A routine's name, and what it stands for: an opcode with its types, or one of LLVM's routines.
    Routine(Name, Name, Vec<CType>),
    StandIn(Symbol),
}

impl Parser<'_> {
    pub(super) fn convention_line(&mut self) -> Result<ConventionLine> {
        let name = self.label("a key such as `word`")?;
        let key = name.symbol.as_str();
        if !KEYS.contains(&key) {
            return Err(self.source.unknown(name.span, "key", KEYS));
        }
        if key == "routine" {
            return self.routine();
        }
        let has_size = matches!(key, "arguments" | "results") && !self.peek_word().is_empty();
        let size = has_size.then(|| self.scalar()).transpose()?;
        self.expect(b':')?;
        Ok(match key {
            "word" => ConventionLine::Word(self.bounded("a register's size", 8..=Type::MAX_BITS)?),
            "widest-access" => ConventionLine::WidestAccess(self.bounded("its bits", 8..=Type::MAX_BITS)?),
            "stand-in" => ConventionLine::StandIn(self.label("a triple, such as `riscv32`")?.symbol),
            "arguments" => ConventionLine::Arguments(size, self.physical_registers()?),
            "results" => ConventionLine::Results(size, self.physical_registers()?),
            "inputs" => ConventionLine::Inputs(self.physical_registers()?),
            "aliases" => ConventionLine::Aliases(
                self.commas(&[LINE_END], |it| Ok((it.name("a name")?.symbol, it.physical_register()?)))?,
            ),
            "overlap" => ConventionLine::Overlap(self.family()?),
            "byte-order" if self.eat_word("little") => ConventionLine::IsBigEndian(false),
            "byte-order" if self.eat_word("big") => ConventionLine::IsBigEndian(true),
            "byte-order" => return Err(self.expected("`little` or `big`")),
            "stack-pointer" => ConventionLine::StackPointer(self.physical_register()?),
            "before-call" => ConventionLine::BeforeCall(self.quoted("an instruction")?),
            "call" => ConventionLine::Call(self.quoted("an instruction")?),
            "after-call" => ConventionLine::AfterCall(self.quoted("an instruction")?),
            _ => ConventionLine::Return(self.name("an opcode")?),
        })
    }

    fn routine(&mut self) -> Result<ConventionLine> {
        let name = self.name("the routine's name")?;
        self.expect(b':')?;
        let meaning = self.name("an opcode, or one of LLVM's routines")?;
        let types = if self.at_end_of_line() { Vec::new() } else { self.commas(&[LINE_END], Self::scalar)? };
        Ok(ConventionLine::Routine(name, meaning, types))
    }

    /// `s8`, `i8` or `f32`. The kind counts in every release.
    fn scalar(&mut self) -> Result<CType> {
        let word = self.peek_word();
        let scalar = match word.split_at_checked(1).map(|(kind, bits)| (kind, bits.parse())) {
            Some(("s" | "i", Ok(bits @ 1..=Type::MAX_BITS))) => CType::Bits(bits),
            Some(("f", Ok(bits @ (16 | 32 | 64 | 128)))) => CType::Float(bits),
            _ => return Err(self.expected("a scalar type such as `s16` or `f32`")),
        };
        self.advance(word.len());
        Ok(scalar)
    }

    /// Registers with their sizes, of which each is the low part of the next.
    fn family(&mut self) -> Result<Vec<(Symbol, u32)>> {
        let mut least = 1;
        self.commas(&[LINE_END], |parser| {
            let pattern =
                parser.eat(b'$').then(|| parser.run(parser.at, |byte| is_word_byte(byte) || byte == b'*'));
            let Some(pattern) = pattern.filter(|it| !it.is_empty()) else {
                return Err(parser.expected("a physical register such as `$r0`, or `$r*` for each number"));
            };
            parser.advance(pattern.len());
            let bits = parser.bounded("the register's size", least..=Type::MAX_BITS)?;
            least = bits + 1;
            Ok((Symbol::new(pattern), bits))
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
