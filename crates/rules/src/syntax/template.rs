//! Template clauses. Register names become slots here, so that expansion looks up no name.

use std::sync::Arc;

use gisel_mir::{Flags, Symbol};
use smallvec::{SmallVec, smallvec};

use super::cursor::{LINE_END, Parser, is_word_byte};
use super::expression::Nodes;
use super::{Body, Clause, Definition, Expand, Memory, Operation, Statement};
use crate::Result;
use crate::expr::{List, NodeId};
use crate::source::Span;

/// A result as it was written.
struct Written<'a> {
    name: &'a str,
    span: Span,
    ty: Option<NodeId>,
}

impl<'a> Parser<'a> {
    pub(super) fn expand(&mut self) -> Result<Expand> {
        let name = self.name("a template's name")?;
        let (start, has_guard) = (self.at, self.clause_heading()?);
        let parameters = self.locals.len();
        Ok(Expand {
            name,
            parameters,
            has_guard,
            clause: self.contents(start, |parser| parser.clause(has_guard))?,
        })
    }

    /// Declares the parameters, and tells whether a guard follows.
    pub(super) fn clause_heading(&mut self) -> Result<bool> {
        self.parameters().map(|()| self.eat_continuation("if"))
    }

    pub(super) fn clause(&mut self, has_guard: bool) -> Result<Arc<Clause>> {
        let parameters = self.locals.len();
        let guard = has_guard.then(|| self.expression()).transpose()?;
        self.skip_lines();
        let body = if self.eat(b'=') {
            let other = self.name("`unchanged`, or the name of a template or recipe")?;
            match other.symbol.as_str() {
                "unchanged" => Body::Unchanged,
                "inherited" => Body::Inherited,
                _ => Body::Forward(other),
            }
        } else {
            let mut open = (0..parameters as u32).collect();
            Body::Statements(self.block(&["let"], |parser| {
                let start = parser.at;
                parser.statement(&mut open).inspect_err(|_| parser.declare_results_at(start))
            })?)
        };
        Ok(Arc::new(Clause { slots: self.locals.len(), locals: self.locals.join(" "), guard, body }))
    }

    pub(super) fn parameters(&mut self) -> Result<()> {
        self.parenthesized(|parser| {
            let start = parser.at;
            let name = if parser.peek() == b'%' { parser.register()? } else { parser.word("a parameter")? };
            if parser.local(name).is_some() && !matches!(name, "%_" | "_") {
                let span = parser.span_from(start);
                return Err(parser.error_about_local(span, name, "is the name of two parameters"));
            }
            parser.declare(name).map(drop)
        })
    }

    /// `open` holds the slots that may still be defined: parameters and reserved registers.
    fn statement(&mut self, open: &mut Vec<u32>) -> Result<Statement> {
        let start = self.at;
        if self.eat_word("let") {
            let name = self.word("a name")?;
            self.expect(b'=')?;
            let operation = Operation::Let(self.expression_or_set()?);
            let results = smallvec![Definition { slot: self.declare(name)?, ty: None }];
            return Ok(Statement { span: self.span_from(start), results, operation });
        }
        let mut written = SmallVec::<[Written; 2]>::new();
        if self.peek() == b'%' {
            written = self.commas(&["="], Self::result)?;
            self.expect(b'=')?;
        }
        let operation = self.operation()?;
        let results =
            written.iter().map(|result| self.define(result, &operation, open)).collect::<Result<_>>()?;
        Ok(Statement { span: self.span_from(start), results, operation })
    }

    /// Declares the names before the `=` of a broken statement, so that their uses are no further errors.
    fn declare_results_at(&mut self, start: usize) {
        let left = self.text[start..].split(['=', '\n']).next().unwrap_or_default();
        for name in left.split([' ', '\t', ',', ':']) {
            if (name.starts_with('%') || left.starts_with("let ")) && self.local(name).is_none() {
                let Ok(_) = self.declare(name) else { return };
            }
        }
    }

    fn result(&mut self) -> Result<Written<'a>> {
        let start = self.at;
        let name = self.register()?;
        let span = self.span_from(start);
        Ok(Written { name, span, ty: self.eat(b':').then(|| self.primary()).transpose()? })
    }

    fn define(
        &mut self,
        result: &Written<'a>,
        operation: &Operation,
        open: &mut Vec<u32>,
    ) -> Result<Definition> {
        let &Written { name, span, ty } = result;
        let known = self.local(name).filter(|_| name != "%_");
        let may_be_alias = matches!(operation, Operation::Emit { operands: List { len: 0, .. }, .. });
        let problem = match (open.iter().position(|&slot| Some(slot) == known), ty) {
            (Some(index), None) if !matches!(operation, Operation::Reserve) => {
                return Ok(Definition { slot: open.swap_remove(index), ty });
            }
            (Some(_), _) => "is a parameter or is reserved, so it has its type already",
            (None, None) if known.is_some() => "is defined twice",
            (None, None) if !may_be_alias => "is no parameter, so it needs a type, as in `%x:s32`",
            (None, _) => {
                let slot = self.declare(name)?;
                open.extend(matches!(operation, Operation::Reserve).then_some(slot));
                return Ok(Definition { slot, ty });
            }
        };
        Err(self.error_about_local(span, name, problem))
    }

    fn operation(&mut self) -> Result<Operation> {
        if self.eat_word("reserve") {
            return Ok(Operation::Reserve);
        }
        if self.eat_word("call") {
            return Ok(Operation::Call(self.name("the name of a template or step")?, self.arguments()?));
        }
        let (mut flags, mut inherit) = (Flags::empty(), Flags::empty());
        loop {
            if self.eat_word("inherit") {
                inherit = self.inherited_flags()?;
            } else if self.peek().is_ascii_lowercase() && Flags::from_keyword(self.peek_label()).is_some() {
                flags |= self.flag()?;
            } else {
                break;
            }
        }
        // In `G_CONSTANT (1 + 2)` the parenthesis opens an operand; in `pick(%x) %a` it does not.
        let word = self.peek_word();
        let is_bare = !matches!(word, "" | "if") && self.byte(self.at + word.len()) != b'(';
        let opcode = if is_bare { self.bare_name()? } else { self.primary()? };
        let has_operands = !self.at_end_of_line() && self.peek() != b':';
        let (mut operands, mut target_flags) = (Nodes::new(), Vec::new());
        if has_operands {
            self.commas::<(), ()>(&[":", LINE_END], |parser| {
                target_flags.extend(parser.target_flags()?.map(|text| (operands.len(), text)));
                parser.operand().map(|operand| operands.push(operand))
            })?;
        }
        let (operands, memory) = (self.list(&operands), self.memory()?);
        Ok(Operation::Emit { opcode, operands, flags, inherit, memory, target_flags: target_flags.into() })
    }

    fn operand(&mut self) -> Result<NodeId> {
        if self.peek() == b'&' {
            let help = "name it on a `routine` line of the `convention`, and use a `libcall` rule";
            return Err(self.error_here("a template cannot call a routine").with_help(help));
        }
        self.expression()
    }

    /// What stands inside `target-flags(...)`, as MIR prints it.
    fn target_flags(&mut self) -> Result<Option<Symbol>> {
        if !self.eat_word("target-flags") {
            return Ok(None);
        }
        let (start, mut names) = (self.at, Vec::new());
        self.parenthesized(|parser| parser.label("a target flag").map(|it| names.push(it.symbol.as_str())))?;
        if names.is_empty() {
            return Err(self.error_from(start, "the list of target flags is empty"));
        }
        Ok(Some(Symbol::new(&names.join(", "))))
    }

    fn memory(&mut self) -> Result<Memory> {
        if !self.eat(b':') {
            return Ok(Memory::None);
        }
        if !(self.eat(b':') && self.eat_word("inherit")) {
            return Err(self.expected("`:: inherit` or `:: inherit(offset, type)`"));
        }
        if self.peek() != b'(' {
            return Ok(Memory::Same);
        }
        let (start, arguments) = (self.at, self.arguments()?);
        match self.syntax.code[arguments] {
            [offset, ty] => Ok(Memory::Part { offset, ty }),
            _ => Err(self.error_from(start, "this takes an offset in bytes, and the type in memory")),
        }
    }

    /// What follows `inherit`: nothing, the flags to keep, or with `-` those to drop.
    fn inherited_flags(&mut self) -> Result<Flags> {
        let inside = self.after_blanks(self.at + usize::from(self.peek() == b'('), true);
        let is_flag =
            self.byte(inside) == b'-' || Flags::from_keyword(self.run(inside, is_word_byte)).is_some();
        if self.peek() != b'(' || !(is_flag || is_word_byte(self.byte(self.at - 1))) {
            return Ok(Flags::all());
        }
        let (mut kept, mut dropped) = (Flags::empty(), Flags::empty());
        self.parenthesized(|parser| {
            let set = if parser.eat(b'-') { &mut dropped } else { &mut kept };
            parser.flag().map(|flag| *set |= flag)
        })?;
        Ok(if kept.is_empty() { Flags::all() } else { kept } - dropped)
    }
}
