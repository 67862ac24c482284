//! Operands other than registers.

use super::Parser;
use super::cursor::{LITERAL, NAME, Parsed};
use super::types::too_wide;
use crate::text::float::{self, Format};
use crate::{
    ApInt, Block, Float, Opcode, Operand, OperandAttrs, OperandFlags, Predicate, StackSlot, Symbol, Type,
};

impl Parser<'_> {
    /// Adds an operand that is not a register.
    pub(super) fn other_operand(&mut self, opcode: Opcode) -> Parsed<()> {
        if self.cursor.eat_word("target-flags") {
            self.cursor.expect("(")?;
            let flags = Symbol::new(self.cursor.verbatim(b"")?);
            self.cursor.expect(")")?;
            self.attrs.push((self.operands.len(), OperandAttrs::new(OperandFlags::empty(), Some(flags))));
        }
        let operand = match self.cursor.peek() {
            b'0'..=b'9' | b'-' => self.immediate(!opcode.name().starts_with("G_"))?,
            b'%' if self.cursor.looks_at("%bb.") => self.block_reference()?.into(),
            b'%' if self.cursor.looks_at("%stack.") => self.stack_reference()?.into(),
            b'%' if self.cursor.looks_at("%fixed-stack.") => Operand::Verbatim(self.fixed_stack_reference()?),
            b'@' => {
                self.cursor.at += 1;
                Operand::Global(Symbol::new(self.cursor.quotable_name()?), self.cursor.offset()?)
            }
            b'a'..=b'z' => self.keyword_operand()?,
            _ => self.verbatim_operand()?,
        };
        self.operands.push(operand);
        Ok(())
    }

    /// Only a machine instruction keeps the comment after a number.
    fn immediate(&mut self, keep_comment: bool) -> Parsed<Operand> {
        let start = self.cursor.at;
        let digits = self.cursor.word();
        if keep_comment && self.cursor.since(start).trim_end().ends_with('/') {
            return Ok(Operand::Verbatim(Symbol::new(self.cursor.since(start).trim_end())));
        }
        let value = digits.parse().or_else(|_| digits.parse().map(u64::cast_signed));
        value
            .map(Operand::Imm)
            .map_err(|_| self.cursor.error_since(start, "expected a decimal integer of 64 bits"))
    }

    fn keyword_operand(&mut self) -> Parsed<Operand> {
        let start = self.cursor.at;
        match self.cursor.word() {
            name if let Some(format) = Format::named(name) => self.float(format),
            kind @ ("intpred" | "floatpred") => self.in_parentheses(|parser| parser.predicate(kind)),
            "intrinsic" => self.in_parentheses(|parser| {
                let start = parser.cursor.at;
                parser.cursor.expect("@")?;
                let name = Symbol::new(parser.cursor.quotable_name()?);
                let place = |message| parser.cursor.error_since(start, message);
                parser.dialect.intrinsic(name, place).map(Operand::Intrinsic)
            }),
            "shufflemask" => self.in_parentheses(Parser::shuffle_mask),
            word => match word.strip_prefix('i').and_then(|width| width.parse::<u64>().ok()) {
                Some(0) => Err(self.cursor.error_since(start, "an integer has at least 1 bit")),
                Some(width) if width > Type::MAX_BITS.into() => {
                    Err(self.cursor.error_since(start, too_wide()).into_unsupported())
                }
                Some(width) => self.integer(width as u32),
                None => {
                    self.cursor.at = start;
                    self.verbatim_operand()
                }
            },
        }
    }

    fn verbatim_operand(&mut self) -> Parsed<Operand> {
        match self.cursor.verbatim(b",{")? {
            "" => Err(self.cursor.expected("an operand")),
            text => Ok(Operand::Verbatim(Symbol::new(text))),
        }
    }

    fn in_parentheses(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        self.cursor.expect("(")?;
        let operand = inner(self)?;
        self.cursor.expect(")")?;
        Ok(operand)
    }

    fn integer(&mut self, width: u32) -> Parsed<Operand> {
        let value = self.cursor.keyword(|word| match word {
            "true" | "false" if width == 1 => Some(ApInt::new(1, (word == "true").into())),
            // The widest integer has fewer digits than bits, and longer ones are slow to convert.
            _ if word.len() > Type::MAX_BITS as usize || word.contains('_') => None,
            _ => match word.parse::<i64>() {
                Ok(small) => Some(ApInt::from_signed(width, small.into())),
                Err(_) => ApInt::parse(width, word, 10),
            },
        });
        Ok(self.function.make_int(&value.ok_or_else(|| self.cursor.expected("a decimal integer"))?))
    }

    fn float(&mut self, format: Format) -> Parsed<Operand> {
        let start = self.cursor.at;
        // A NaN has its payload in parentheses.
        if self.cursor.take(LITERAL).ends_with("nan") && self.cursor.strip("(") {
            self.cursor.take(LITERAL);
            self.cursor.strip(")");
        }
        let bits = float::parse(format, self.cursor.since(start), self.dialect.spelling().own_float_formats);
        let bits = bits.map_err(|message| self.cursor.error_since(start, message))?;
        self.cursor.skip_spaces();
        Ok(match format {
            Format::Narrow(format) => Float::from_bits(format, bits as u64).into(),
            Format::Wide(format) => self.function.make_wide_float(format, bits),
        })
    }

    fn predicate(&mut self, kind: &str) -> Parsed<Operand> {
        let predicate = self.cursor.keyword(|name| Predicate::from_name(kind, name));
        predicate.map(Operand::Predicate).ok_or_else(|| {
            let names: Vec<&str> =
                Predicate::ALL.iter().filter(|p| p.kind() == kind).map(|p| p.name()).collect();
            self.cursor.expected("a predicate").with_help(format!("`{kind}` takes {}", names.join(", ")))
        })
    }

    fn shuffle_mask(&mut self) -> Parsed<Operand> {
        let mut lanes = Vec::new();
        while lanes.is_empty() || self.cursor.eat(",") {
            let is_undefined = self.cursor.eat_word("undef") || self.cursor.eat_word("-1");
            lanes.push(if is_undefined { None } else { Some(self.cursor.number("a lane or `undef`")?) });
        }
        Ok(self.function.make_shuffle_mask(&lanes))
    }

    pub(super) fn block_reference(&mut self) -> Parsed<Block> {
        let (start, number) = self.numbered_name("%bb.")?;
        self.blocks
            .get(&number)
            .copied()
            .ok_or_else(|| self.cursor.error_since(start, "there is no such block"))
    }

    pub(super) fn stack_reference(&mut self) -> Parsed<StackSlot> {
        let (start, number) = self.numbered_name("%stack.")?;
        let slot = self.stack.get(&number).copied();
        slot.ok_or_else(|| self.cursor.error_since(start, "`stack:` lists no such object"))
    }

    pub(super) fn fixed_stack_reference(&mut self) -> Parsed<Symbol> {
        let (start, number) = self.numbered_name("%fixed-stack.")?;
        let name = self.fixed_stack.get(&number).map(|id| Symbol::new(&format!("%fixed-stack.{id}")));
        name.ok_or_else(|| self.cursor.error_since(start, "`fixedStack:` lists no such object"))
    }

    /// Takes `%bb.3.name` or the like. Gives where it starts, and the number.
    #[inline]
    fn numbered_name(&mut self, prefix: &str) -> Parsed<(usize, u64)> {
        let start = self.cursor.at;
        let number = self.cursor.strip(prefix).then(|| self.cursor.digits()).flatten();
        let number = number.ok_or_else(|| self.cursor.expected(&format!("a name such as `{prefix}0`")))?;
        if self.cursor.peek() == b'.' {
            self.cursor.take(NAME);
        }
        self.cursor.skip_spaces();
        Ok((start, number))
    }
}
