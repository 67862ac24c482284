//! Expressions, by precedence climbing.

use gisel_mir::{Flags, Operand, Predicate, Symbol};
use smallvec::SmallVec;

use super::cursor::{LINE_END, Parser, is_word_byte};
use crate::Result;
use crate::expr::{Binary, Expr, List, NodeId, Target, Unary, Value};

pub(super) type Nodes = SmallVec<[NodeId; 8]>;

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<NodeId> {
        self.binary(0)
    }

    /// Expressions in parentheses.
    pub(super) fn arguments(&mut self) -> Result<List> {
        let mut nodes = Nodes::new();
        self.parenthesized(|parser| parser.expression().map(|node| nodes.push(node)))?;
        Ok(self.list(&nodes))
    }

    /// One expression, or with commas a set.
    pub(super) fn expression_or_set(&mut self) -> Result<NodeId> {
        let start = self.at;
        let nodes: Nodes = self.commas(&[LINE_END], Self::expression)?;
        if let [only] = nodes[..] {
            return Ok(only);
        }
        let members = self.list(&nodes);
        Ok(self.node(start, Expr::Set(members)))
    }

    fn binary(&mut self, weakest: u8) -> Result<NodeId> {
        self.nested(|parser| {
            let start = parser.at;
            let mut left = parser.unary()?;
            while let Some((operator, len, strength)) = parser.operator().filter(|found| found.2 >= weakest) {
                parser.deepen()?;
                parser.advance(len);
                parser.skip_lines();
                let right = parser.binary(strength + 1)?;
                left = parser.node(start, Expr::Binary(operator, left, right));
            }
            Ok(left)
        })
    }

    /// The next operator, its length and how strongly it binds. `&&` and `||` may start a line.
    fn operator(&mut self) -> Option<(Binary, usize, u8)> {
        if self.peek() == b'\n' {
            let next = self.after_blanks(self.at, true);
            if matches!(self.byte(next), b'&' | b'|') {
                self.at = next;
            }
        }
        Some(match (self.peek(), self.byte(self.at + 1)) {
            (b'|', b'|') => (Binary::Or, 2, 0),
            (b'&', b'&') => (Binary::And, 2, 1),
            (b'i', b'n') if !is_word_byte(self.byte(self.at + 2)) => (Binary::In, 2, 2),
            (b'=', b'=') => (Binary::Equal, 2, 2),
            (b'!', b'=') => (Binary::NotEqual, 2, 2),
            (b'<', b'=') => (Binary::LessEqual, 2, 2),
            (b'>', b'=') => (Binary::GreaterEqual, 2, 2),
            (b'<', b'<') => (Binary::ShiftLeft, 2, 6),
            (b'>', b'>') => (Binary::ShiftRight, 2, 6),
            (b'<', _) => (Binary::Less, 1, 2),
            (b'>', _) => (Binary::Greater, 1, 2),
            (b'|', _) => (Binary::BitOr, 1, 3),
            (b'^', _) => (Binary::BitXor, 1, 4),
            (b'&', _) => (Binary::BitAnd, 1, 5),
            (b'+', _) => (Binary::Add, 1, 7),
            (b'-', _) => (Binary::Subtract, 1, 7),
            (b'*', _) => (Binary::Multiply, 1, 8),
            (b'/', _) => (Binary::Divide, 1, 8),
            (b'%', _) => (Binary::Remainder, 1, 8),
            _ => return None,
        })
    }

    fn unary(&mut self) -> Result<NodeId> {
        let start = self.at;
        let operator = match self.peek() {
            b'!' => Unary::Not,
            b'-' => Unary::Negate,
            b'~' => Unary::Complement,
            _ => return self.primary(),
        };
        self.advance(1);
        let operand = self.nested(Self::unary)?;
        Ok(self.node(start, Expr::Unary(operator, operand)))
    }

    /// An expression without operators around it.
    pub(super) fn primary(&mut self) -> Result<NodeId> {
        let start = self.at;
        let expr = match self.peek() {
            b'0'..=b'9' => Expr::Constant(self.number()?),
            b'%' => Expr::Local(self.register_slot()?),
            b'@' => self.intrinsic()?,
            b'$' => {
                self.advance(1);
                Expr::Physical(self.name("a physical register")?.symbol)
            }
            b'<' => self.nested(Self::vector)?,
            open @ (b'(' | b'[' | b'{') => {
                let mut nodes = Nodes::new();
                let close = if open == b'(' { b')' } else { open + 2 };
                self.bracketed(close, |parser| parser.expression().map(|node| nodes.push(node)))?;
                match (open, &nodes[..]) {
                    (b'(', &[only]) => return Ok(only),
                    (b'(', [_, ..]) => Expr::Tuple(self.list(&nodes)),
                    _ => Expr::Set(self.list(&nodes)),
                }
            }
            _ => self.named()?,
        };
        Ok(self.node(start, expr))
    }

    /// A name without arguments, even if a parenthesis follows.
    pub(super) fn bare_name(&mut self) -> Result<NodeId> {
        let start = self.at;
        let word = self.word("an opcode")?;
        let global = || Expr::Call(Symbol::new(word), List::default(), Target::Unresolved);
        let expr = self.local(word).map_or_else(global, Expr::Local);
        Ok(self.node(start, expr))
    }

    /// `%name`, with its `%`.
    pub(super) fn register(&mut self) -> Result<&'a str> {
        let len = if self.peek() == b'%' { self.run(self.at + 1, is_word_byte).len() } else { 0 };
        if len == 0 { Err(self.expected("a register such as `%x`")) } else { Ok(self.advance(len + 1)) }
    }

    fn register_slot(&mut self) -> Result<u32> {
        let start = self.at;
        let name = self.register()?;
        self.local(name).filter(|_| name != "%_").ok_or_else(|| {
            let known = self.locals.iter().copied().filter(|local| local.starts_with('%') && *local != "%_");
            self.source.unknown(self.span_from(start), "register", known)
        })
    }

    fn intrinsic(&mut self) -> Result<Expr> {
        self.expect(b'@')?;
        Ok(Expr::Constant(Value::Operand(Operand::Intrinsic(self.label("an intrinsic's name")?.symbol))))
    }

    fn vector(&mut self) -> Result<Expr> {
        self.advance(1);
        let rest =
            self.text[self.at..].strip_prefix("vscale").map(|rest| rest.trim_start_matches([' ', '\t', 'x']));
        if rest.is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit())) {
            return Err(self.error_here("scalable vectors are not simulated"));
        }
        // In `<4xs16>`, the `x` ends the number.
        let (start, digits) = (self.at, self.run(self.at, |byte| byte.is_ascii_digit()));
        let lanes = match digits.parse() {
            Ok(lanes @ 1..) if self.byte(start + digits.len()) == b'x' => {
                self.advance(digits.len());
                self.node(start, Expr::Constant(Value::Int(lanes)))
            }
            _ => self.primary()?,
        };
        if !self.eat(b'x') {
            return Err(self.expected("`x`, as in `<2 x s16>`"));
        }
        let element = self.primary()?;
        self.expect(b'>')?;
        Ok(Expr::Vector(lanes, element))
    }

    /// What starts with a word.
    fn named(&mut self) -> Result<Expr> {
        let start = self.at;
        let word = self.word("a value")?;
        let called = self.peek() == b'(';
        if let (false, Some(slot)) = (called, self.local(word)) {
            return Ok(Expr::Local(slot));
        }
        if let Some(ty) = self.type_word(start, word)? {
            return Ok(ty);
        }
        Ok(match word {
            "true" | "false" => Expr::Constant(Value::Bool(word == "true")),
            "inf" => Expr::Constant(Value::Float(f64::INFINITY)),
            "nan" => Expr::Constant(Value::Float(f64::from_bits(0x7ff8 << 48))),
            "if" => self.conditional()?,
            "inherited" => self.inherited(start)?,
            "has" if called => Expr::Has(self.enclosed(|parser| parser.label("a feature"))?.symbol),
            "intrinsic" if called => self.enclosed(Self::intrinsic)?,
            "intpred" | "floatpred" => self.enclosed(|parser| parser.predicate(word))?,
            "flag" if called => {
                let mut flags = Flags::empty();
                self.parenthesized(|parser| parser.flag().map(|flag| flags |= flag))?;
                Expr::Flag(flags)
            }
            _ => {
                let arguments = if called { self.arguments()? } else { List::default() };
                Expr::Call(Symbol::new(word), arguments, Target::Unresolved)
            }
        })
    }

    fn enclosed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = inner(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    fn predicate(&mut self, kind: &str) -> Result<Expr> {
        let name = self.name("a predicate")?;
        let known = Predicate::ALL.iter().filter(|other| other.kind() == kind).map(|other| other.name());
        let predicate = Predicate::from_name(kind, name.symbol.as_str())
            .ok_or_else(|| self.source.unknown(name.span, "predicate", known))?;
        Ok(Expr::Constant(Value::Operand(predicate.into())))
    }

    fn conditional(&mut self) -> Result<Expr> {
        let condition = self.expression()?;
        let mut arm = |word: &str| {
            if !self.eat_continuation(word) {
                return Err(self.expected(&format!("`{word}`")));
            }
            self.skip_lines();
            self.expression()
        };
        Ok(Expr::If(condition, arm("then")?, arm("else")?))
    }

    /// Without arguments of its own, `inherited` passes on the parameters.
    fn inherited(&mut self, start: usize) -> Result<Expr> {
        let Some(id) = self.current_let else {
            return Err(self.error_from(start, "`inherited` is a value only inside a top-level `let`"));
        };
        if self.peek() == b'(' {
            return Ok(Expr::Inherited(id, self.arguments()?));
        }
        let slots = 0..self.locals.len() as u32;
        let parameters: Nodes = slots.map(|slot| self.node(start, Expr::Local(slot))).collect();
        Ok(Expr::Inherited(id, self.list(&parameters)))
    }
}
