//! The bodies of template clauses.

use gisel_mir::{Flags, Symbol};

use super::{Expression, Place};
use crate::{Table, syntax};

/// What a clause does.
#[non_exhaustive]
pub enum Body<'a> {
    /// `{ ... }`.
    Statements(Vec<Statement<'a>>),
    /// `= unchanged`.
    Unchanged,
    /// `= inherited`.
    Inherited,
    /// `= other`.
    Forward(Symbol),
}

/// A line of a clause.
pub struct Statement<'a> {
    /// What it defines: each place, as in [`Form::Local`](super::Form::Local), with its type if written.
    pub results: Vec<(usize, Option<Expression<'a>>)>,
    /// What stands after the `=`.
    pub operation: Operation<'a>,
    /// Where it stands.
    pub place: Place<'a>,
}

/// What a [`Statement`] computes.
#[non_exhaustive]
pub enum Operation<'a> {
    /// The value of a local `let`.
    Let(Expression<'a>),
    /// `reserve`.
    Reserve,
    /// `call` of a template or step, and its arguments.
    Call(Symbol, Vec<Expression<'a>>),
    /// An instruction.
    #[non_exhaustive]
    Emit {
        /// Its opcode. If this gives a register, the result is another name for it.
        opcode: Expression<'a>,
        /// Its sources.
        operands: Vec<Expression<'a>>,
        /// The flags that are written out.
        flags: Flags,
        /// The flags that it takes from the replaced instruction.
        inherit: Flags,
        /// Whether it takes that one's memory operand.
        memory: bool,
        /// If it takes a part of that: the offset in bytes, and the type in memory.
        part: Option<(Expression<'a>, Expression<'a>)>,
        /// What stands inside each `target-flags(...)`, with the place of its source.
        target_flags: Vec<(usize, Symbol)>,
    },
}

impl Table {
    pub(super) fn view_body(&self, body: &syntax::Body) -> Body<'_> {
        match body {
            syntax::Body::Statements(lines) => {
                Body::Statements(lines.iter().map(|line| self.view_statement(line)).collect())
            }
            syntax::Body::Unchanged => Body::Unchanged,
            syntax::Body::Inherited => Body::Inherited,
            syntax::Body::Forward(other) => Body::Forward(other.symbol),
        }
    }

    fn view_statement(&self, statement: &syntax::Statement) -> Statement<'_> {
        let part = |id| Expression(self, id);
        let operation = match statement.operation {
            syntax::Operation::Let(value) => Operation::Let(part(value)),
            syntax::Operation::Reserve => Operation::Reserve,
            syntax::Operation::Call(name, arguments) => {
                Operation::Call(name.symbol, self.view_list(arguments))
            }
            syntax::Operation::Emit { opcode, operands, flags, inherit, memory, ref target_flags } => {
                Operation::Emit {
                    opcode: part(opcode),
                    operands: self.view_list(operands),
                    flags,
                    inherit,
                    memory: !matches!(memory, syntax::Memory::None),
                    part: match memory {
                        syntax::Memory::Part { offset, ty } => Some((part(offset), part(ty))),
                        _ => None,
                    },
                    target_flags: target_flags.to_vec(),
                }
            }
        };
        let results = statement.results.iter().map(|result| (result.slot as usize, result.ty.map(part)));
        Statement { results: results.collect(), operation, place: Place(self, statement.span) }
    }
}
