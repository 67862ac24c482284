//! A read-only view of a table's declarations, for tools that translate them.
//!
//! Both branches of every `if` are shown. The one that the subtarget does not take was only parsed,
//! so its names may be unknown, and its opcodes show as [`Form::Call`].

mod intrinsic;
mod place;
mod template;

use gisel_mir::{Flags, Opcode, Operand, Symbol, Type};

pub use intrinsic::IntrinsicLine;
pub use place::Place;
pub use template::{Body, Operation, Statement};

pub use crate::eval::Function;
pub use crate::expr::{Binary, Kind, Unary};
use crate::expr::{Expr, Let, List, Name, NodeId, Value};
use crate::syntax::{self, Item};
use crate::{Action, Rule, Table};

/// A declaration, or a line of a `rules` block. An included file stands in the place of its `include`.
#[non_exhaustive]
pub enum Declaration<'a> {
    /// A condition, and what stands under it if it holds and if not.
    If(Expression<'a>, Vec<Declaration<'a>>, Vec<Declaration<'a>>),
    /// A `rules` block: its opcodes, or the `let`s that list them, its lines, and its place.
    Rules(Vec<Symbol>, Vec<Declaration<'a>>, Place<'a>),
    /// A rule, its form such as `legalFor`, and its arguments with what the form takes there.
    Rule(&'a Rule, &'static str, Vec<(Kind, Expression<'a>)>),
    /// `inherited` in a `rules` block.
    Inherited,
    /// A `let`, and its value.
    Let(Heading<'a>, Expression<'a>),
    /// A clause of a template, its guard and its body.
    Clause(Heading<'a>, Option<Expression<'a>>, Body<'a>),
    /// A `lower` or `custom` line: its opcodes, or the `let`s that list them, and what it names.
    Expansion(Action, Vec<Symbol>, Heading<'a>),
    /// An `intrinsic` line.
    Intrinsic(IntrinsicLine<'a>),
    /// Any other declaration that changes the table, by what it is, such as "a feature".
    Other(&'static str, Place<'a>),
}

/// The start of a `let` or of a clause.
pub struct Heading<'a> {
    /// What it defines.
    pub name: Symbol,
    /// How many parameters it has.
    pub parameters: usize,
    /// The names of its parameters, and then of its other locals.
    pub locals: Vec<&'a str>,
    /// Where the name stands.
    pub place: Place<'a>,
}

/// An expression of a table.
#[derive(Clone, Copy)]
pub struct Expression<'a>(&'a Table, NodeId);

/// What an [`Expression`] is made of.
#[non_exhaustive]
pub enum Form<'a> {
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
    /// A type that is spelled out.
    Type(Type),
    /// An opcode.
    Opcode(Opcode),
    /// A predicate, or an intrinsic's name.
    Operand(Operand),
    /// `<lanes x element>`, unless it shows as a [`Form::Type`].
    Vector(Expression<'a>, Expression<'a>),
    /// A parameter or local name, by its place among them.
    Local(usize),
    /// A physical register.
    Physical(Symbol),
    /// `has(feature)`.
    Has(Symbol),
    /// `flag(...)`.
    Flag(Flags),
    /// A global name, and its arguments.
    Call(Symbol, Vec<Expression<'a>>),
    /// `inherited` in a `let`, and its arguments.
    Inherited(Vec<Expression<'a>>),
    /// An operator before its operand.
    Unary(Unary, Expression<'a>),
    /// An operator between its operands.
    Binary(Binary, Expression<'a>, Expression<'a>),
    /// `if c then a else b`.
    If(Expression<'a>, Expression<'a>, Expression<'a>),
    /// A tuple.
    Tuple(Vec<Expression<'a>>),
    /// A set.
    Set(Vec<Expression<'a>>),
}

#[doc(hidden)]
impl Table {
    /// The declarations of all files, in the order of their effect.
    pub fn declarations(&self) -> Vec<Declaration<'_>> {
        self.view_items(&self.items)
    }

    fn view_items<'a>(&'a self, items: &'a [Item]) -> Vec<Declaration<'a>> {
        let heading = |name: Name, parameters, locals: &'a str| Heading {
            name: name.symbol,
            parameters,
            locals: locals.split_whitespace().collect(),
            place: Place(self, name.span),
        };
        let symbols = |names: &[Name]| names.iter().map(|name| name.symbol).collect();
        let part = |id| Expression(self, id);
        let view = |item: &'a Item| {
            Some(match item {
                Item::If(condition, then, otherwise) => {
                    Declaration::If(part(*condition), self.view_items(then), self.view_items(otherwise))
                }
                Item::Rules(names, entries) => {
                    let place = Place(self, names.first()?.span);
                    Declaration::Rules(symbols(names), self.view_entries(self.entries(entries)), place)
                }
                Item::Let(id) => {
                    let Let { name, parameters, locals, body, .. } = &self.lets[*id as usize];
                    Declaration::Let(heading(*name, *parameters, locals), part(*body))
                }
                Item::Expand(expand) => {
                    let clause = self.clause(expand);
                    let heading = heading(expand.name, expand.parameters, &clause.locals);
                    Declaration::Clause(heading, clause.guard.map(part), self.view_body(&clause.body))
                }
                Item::Lower(names, with) => {
                    Declaration::Expansion(Action::Lower, symbols(names), heading(*with, 0, ""))
                }
                Item::Custom(names, with) => {
                    Declaration::Expansion(Action::Custom, symbols(names), heading(*with, 0, ""))
                }
                Item::Intrinsic(line) => Declaration::Intrinsic(IntrinsicLine(self, line)),
                other => {
                    let (what, span) = place::describe(other)?;
                    Declaration::Other(what, Place(self, span))
                }
            })
        };
        items.iter().filter_map(view).collect()
    }

    fn view_entries(&self, entries: &[syntax::Entry]) -> Vec<Declaration<'_>> {
        let view = |entry: &syntax::Entry| match entry {
            syntax::Entry::Inherited => Declaration::Inherited,
            syntax::Entry::Rule(id) => {
                let rule = self.rule(*id);
                let form = rule.form.get();
                let kind =
                    |index| form.parameters.kinds.first().map_or(Kind::Any, |_| form.parameters.kind(index));
                let arguments = (0..).map(kind).zip(self.view_list(rule.arguments));
                Declaration::Rule(rule, form.name, arguments.collect())
            }
            syntax::Entry::If(condition, then, otherwise) => Declaration::If(
                Expression(self, *condition),
                self.view_entries(then),
                self.view_entries(otherwise),
            ),
        };
        entries.iter().map(view).collect()
    }

    fn view_list(&self, list: List) -> Vec<Expression<'_>> {
        self.code[list].iter().map(|&id| Expression(self, id)).collect()
    }
}

impl<'a> Expression<'a> {
    /// Its text as it was written.
    pub fn text(self) -> &'a str {
        self.0.sources.text(self.0.code[self.1].span)
    }

    /// Where it stands.
    pub fn place(self) -> Place<'a> {
        Place(self.0, self.0.code[self.1].span)
    }

    /// What it is made of.
    pub fn form(self) -> Form<'a> {
        let table = self.0;
        let part = |id| Expression(table, id);
        match table.code[self.1].expr {
            Expr::Constant(Value::Bool(value)) => Form::Bool(value),
            Expr::Constant(Value::Int(value)) => Form::Int(value),
            Expr::Constant(Value::Float(value)) => Form::Float(value),
            Expr::Constant(Value::Type(ty)) => Form::Type(ty),
            Expr::Constant(Value::Opcode(opcode)) => Form::Opcode(opcode),
            Expr::Constant(Value::Operand(operand)) => Form::Operand(operand),
            Expr::Constant(_) => unreachable!("only evaluation makes other values"),
            Expr::Pointer(space) => Form::Type(table.dialect.pointer(space)),
            Expr::Vector(lanes, element) => Form::Vector(part(lanes), part(element)),
            Expr::Local(slot) => Form::Local(slot as usize),
            Expr::Physical(name) => Form::Physical(name),
            Expr::Has(feature) => Form::Has(feature),
            Expr::Flag(flags) => Form::Flag(flags),
            Expr::Call(name, arguments, _) => Form::Call(name, table.view_list(arguments)),
            Expr::Inherited(_, arguments) => Form::Inherited(table.view_list(arguments)),
            Expr::Unary(operator, operand) => Form::Unary(operator, part(operand)),
            Expr::Binary(operator, left, right) => Form::Binary(operator, part(left), part(right)),
            Expr::If(condition, then, otherwise) => Form::If(part(condition), part(then), part(otherwise)),
            Expr::Tuple(members) => Form::Tuple(table.view_list(members)),
            Expr::Set(members) => Form::Set(table.view_list(members)),
        }
    }
}
