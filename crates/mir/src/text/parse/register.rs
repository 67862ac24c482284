//! Register operands.

use super::Parser;
use super::cursor::{Parsed, REGISTER};
use crate::{OperandAttrs, OperandFlags, Reg, Symbol, Type};

/// The highest number of a virtual register. It leaves room for those that a pass adds.
pub const MAX_NUMBER: u64 = (1 << 30) - 1;

fn flag(word: &str) -> Option<OperandFlags> {
    match word {
        "implicit-def" => Some(OperandFlags::IMPLICIT | OperandFlags::DEF),
        _ => OperandFlags::from_keyword(word),
    }
}

impl<'s> Parser<'s> {
    /// Whether a register, or a keyword that goes before one, comes next.
    #[inline]
    fn at_register(&self) -> bool {
        const OTHERS: [&str; 8] =
            ["%bb.", "%stack.", "%fixed-stack.", "%const.", "%jump-table.", "%subreg.", "%ir.", "%ir-block."];
        match self.cursor.peek() {
            b'%' => {
                self.cursor.peek_at(1).is_ascii_digit() || !OTHERS.iter().any(|o| self.cursor.looks_at(o))
            }
            b'$' => true,
            b'_' => self.cursor.peek_word() == "_",
            b'i' => self.cursor.looks_at("implicit") || self.cursor.looks_at("internal"),
            b'a'..=b'z' => flag(self.cursor.peek_word()).is_some(),
            _ => false,
        }
    }

    /// Adds a register to the operands, if one comes next.
    #[inline]
    pub(super) fn eat_register_operand(&mut self) -> Parsed<bool> {
        Ok(self.at_register() && self.register_operand().map(|()| true)?)
    }

    /// Adds a register to the operands, with all that is written around it.
    fn register_operand(&mut self) -> Parsed<()> {
        let mut attrs = OperandAttrs::default();
        while self.cursor.peek().is_ascii_lowercase()
            && let Some(flag) = self.cursor.keyword(flag)
        {
            attrs.flags |= flag;
        }
        let start = self.cursor.at;
        let reg = self.register()?;
        if self.cursor.peek() == b'.' {
            attrs.text = Some(Symbol::new(self.cursor.word()));
        }
        self.cursor.skip_spaces();
        if self.cursor.peek() == b':' && self.cursor.peek_at(1) != b':' {
            self.class(reg, start)?;
        }
        while self.cursor.eat("(") {
            if self.cursor.peek() == b't' && self.cursor.eat_word("tied-def") {
                let index: u32 = self.cursor.number("an operand's number")?;
                let subregister = attrs.text.map_or("", Symbol::as_str);
                attrs.text = Some(Symbol::new(&format!("{subregister}(tied-def {index})")));
            } else {
                self.register_type(reg, start)?;
            }
            self.cursor.expect(")")?;
        }
        if attrs != OperandAttrs::default() {
            self.attrs.push((self.operands.len(), attrs));
        }
        self.operands.push(reg.into());
        Ok(())
    }

    /// A register's name alone. No spaces are taken after it.
    #[inline]
    pub(super) fn register(&mut self) -> Parsed<Reg> {
        let start = self.cursor.at;
        if self.cursor.strip("%") {
            return match self.cursor.digits() {
                Some(number @ ..=MAX_NUMBER) => Ok(self.numbered_register(number as u32)),
                Some(_) => {
                    Err(self.cursor.error_since(start, format!("the highest register is %{MAX_NUMBER}")))
                }
                None => self.named_register(),
            };
        }
        let name = match self.cursor.take(REGISTER) {
            "_" => "noreg",
            word if word.len() > 1 && word.starts_with('$') => &word[1..],
            _ => {
                self.cursor.at = start;
                return Err(self.cursor.expected("a register"));
            }
        };
        Ok(self.function.physical_reg(name))
    }

    #[inline]
    pub(super) fn numbered_register(&mut self, number: u32) -> Reg {
        let Some(known) = self.numbered.get_mut(number as usize) else {
            return self.high_register(number);
        };
        known.expand().unwrap_or_else(|| {
            let reg = self.function.new_numbered_reg(number);
            *known = reg.into();
            reg
        })
    }

    #[cold]
    fn high_register(&mut self, number: u32) -> Reg {
        let room = self.numbered.capacity();
        if (number as usize) < room {
            self.numbered.resize(room.min(2 * number as usize + 64), None.into());
            return self.numbered_register(number);
        }
        *self.sparse.entry(number).or_insert_with(|| self.function.new_numbered_reg(number))
    }

    fn named_register(&mut self) -> Parsed<Reg> {
        let name = self.cursor.take(REGISTER);
        if name.is_empty() {
            return Err(self.cursor.expected("a register's name or number"));
        }
        Ok(self.register_called(name))
    }

    pub(super) fn register_called(&mut self, name: &'s str) -> Reg {
        *self.named.entry(name).or_insert_with(|| self.function.new_unnumbered_reg(Symbol::new(name)))
    }

    /// Named registers get their numbers last, so that they take none that the text uses.
    pub(super) fn number_named_registers(&mut self) {
        let mut named: Vec<Reg> = self.named.values().copied().collect();
        named.sort_unstable();
        named.into_iter().for_each(|reg| self.function.give_next_number(reg));
    }

    #[inline]
    fn class(&mut self, reg: Reg, start: usize) -> Parsed<()> {
        self.cursor.expect(":")?;
        let class = match self.cursor.word() {
            "" => return Err(self.cursor.expected("`_`, a register class or a bank")),
            "_" => None,
            name => Some(Symbol::new(name)),
        };
        let problem = match self.function.reg_class(reg) {
            _ if self.function.is_physical(reg) => "a physical register has no class".to_owned(),
            Some(earlier) if class != Some(earlier) => {
                format!("this register already has the class `{earlier}`")
            }
            _ => {
                self.function.set_reg_class(reg, class);
                return Ok(());
            }
        };
        Err(self.cursor.error_since(start, problem))
    }

    #[inline]
    fn register_type(&mut self, reg: Reg, start: usize) -> Parsed<()> {
        let is_token = self.cursor.looks_at("s0)") && self.cursor.strip("s0");
        let ty = if is_token {
            Type::TOKEN
        } else {
            self.cursor.ty(self.dialect).map_err(|error| self.perhaps_later(error))?
        };
        let problem = match self.function.ty(reg) {
            _ if self.function.is_physical(reg) => "a physical register has no type".to_owned(),
            earlier if earlier.is_valid() && !earlier.matches(ty) => {
                format!("this register already has the type {earlier}")
            }
            _ => {
                self.function.set_type(reg, ty);
                return Ok(());
            }
        };
        Err(self.cursor.error_since(start, problem))
    }
}
