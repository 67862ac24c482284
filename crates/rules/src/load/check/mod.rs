//! Resolves names, and checks argument counts and kinds as far as they are known without a query.
//!
//! An expression with an error has the kind [`Kind::Any`], which fits everywhere and so causes no further error.

mod expressions;
mod intrinsics;
mod names;

use gisel_mir::{Diagnostic, Opcode, op};
use rustc_hash::FxHashMap;

use super::NameKind;
use crate::errors::Errors;
use crate::eval::check_counts;
use crate::expr::{Arena, Expr, Kind, List, Name, Node, Parameters, Summary, Target, Value};
use crate::source::Span;
use crate::syntax::{Body, Clause, Contents, Entry, Expand, Memory, Operation, Statement};
use crate::{Rule, Table, Template};

/// As in [`Table::summaries`].
pub(super) type Summaries = FxHashMap<u32, Option<Summary>>;

pub(super) struct Checker<'a> {
    pub table: &'a Table,
    /// The expressions that are being checked. The table does not have them meanwhile.
    code: &'a mut Arena,
    /// Those that the table lacks.
    summaries: &'a mut Summaries,
    errors: &'a Errors,
    /// A part of the current expression that only templates may use.
    template_only: Option<Span>,
    depth: u32,
}

impl<'a> Checker<'a> {
    pub fn new(
        table: &'a Table,
        code: &'a mut Arena,
        summaries: &'a mut Summaries,
        errors: &'a Errors,
    ) -> Checker<'a> {
        Checker { table, code, summaries, errors, template_only: None, depth: 0 }
    }

    /// Checks a block that has these `rules`, before it is known which of its branches are taken.
    pub fn block(&mut self, entries: &[Entry], rules: &[Rule]) {
        for entry in entries {
            match entry {
                Entry::Rule(id) => _ = self.rule(&rules[id.index as usize]),
                Entry::Inherited => {}
                Entry::If(condition, then, otherwise) => {
                    self.expect(*condition, Kind::Bool);
                    // A branch may use what is defined only where it is taken.
                    let disregarded = Errors::default();
                    let mut checker = Checker::new(self.table, self.code, self.summaries, &disregarded);
                    [then, otherwise].into_iter().for_each(|branch| checker.block(branch, rules));
                }
            }
        }
    }

    /// Checks `rule`, and tells whether its arguments are free of errors.
    pub fn rule(&mut self, rule: &Rule) -> bool {
        let form = rule.form.get();
        self.template_only = None;
        let is_sound = self.arguments(form.name, rule.span, form.parameters, rule.arguments);
        self.refuse_template_only(rule.span, "this rule sees only types");
        match rule.with {
            Some(with) if form.expands() => self.expansion(with, NameKind::Recipe, None),
            Some(with) => self.report(with.span, "a legal or unsupported rule runs no template or recipe"),
            None => {}
        }
        is_sound
    }

    /// Checks that a sound `rule` suits `opcode`.
    pub fn rule_for(&self, rule: &Rule, opcode: Opcode) {
        self.type_indices(opcode, rule.form.get().name, rule.form.get().parameters, rule.arguments);
    }

    /// Reports the part of what stands at `user` that only templates may use, if there is one.
    fn refuse_template_only(&self, user: Span, note: &str) {
        let Some(span) = self.template_only else { return };
        let error = || self.error(span, "only a template can use this");
        self.errors.add(span, || error().with_related(self.error(user, note)));
    }

    /// Checks the type indices that are written out in a rule's arguments, as far as every query
    /// evaluates them. Behind `&&` or `if`, an index may be meant for another opcode of the block.
    fn type_indices(&self, opcode: Opcode, name: &str, parameters: Parameters, arguments: List) {
        let lists_tuples = name.ends_with("For");
        let (code, count) = (&*self.code, opcode.signature().num_types() as i128);
        for (position, &argument) in code[arguments].iter().enumerate() {
            let (kind, Node { expr, span }) = (parameters.kind(position), &code[argument]);
            let index = match (kind, expr) {
                (Kind::Index | Kind::Type, &Expr::Constant(Value::Int(index))) => index,
                (Kind::Set, Expr::Tuple(members)) if lists_tuples => i128::from(members.len) - 1,
                (_, &Expr::Call(_, inner, Target::Builtin(builtin))) => {
                    self.type_indices(opcode, builtin.get().name, builtin.get().parameters, inner);
                    -1
                }
                _ => -1,
            };
            if index >= count {
                self.report(*span, format!("{opcode} has no type index {index}"));
            }
            if kind == Kind::Bool {
                break;
            }
        }
    }

    /// Checks that `name` is a template, or else a Rust recipe or step.
    pub fn expansion(&self, name: Name, kind: NameKind, operands: Option<usize>) {
        let Name { symbol, span } = name;
        match (self.table.templates.get(&symbol), operands) {
            (None, _) if !self.table.knows(kind, symbol) => {
                let known =
                    self.table.templates.keys().map(|name| name.as_str()).chain(self.table.known(kind));
                let what = if kind == NameKind::Step { "template or step" } else { "template or recipe" };
                self.unknown(span, what, known);
            }
            // A user's target may have given a name of the prelude to a template of another shape.
            (Some(template), Some(count))
                if !template.takes(count)
                    && !self.table.sources.is_lent(span)
                    && !self.errors.is_lost(symbol) =>
            {
                let message = format!("no clause of `{symbol}` has {count} parameters, results included");
                self.errors.contradiction(&self.table.sources, span, template.clauses[0].name.span, message);
            }
            _ => {}
        }
    }

    /// Checks every clause that is not deferred.
    pub fn templates(&mut self) {
        let lineage =
            |template| std::iter::successors(Some(template), |it: &&'a Template| it.previous.as_deref());
        let expands = self.table.templates.values().flat_map(lineage).flat_map(|template| &template.clauses);
        let read = |expand: &'a Expand| {
            if let Contents::Read(it) = &expand.clause { Some((expand, it)) } else { None }
        };
        let mut clauses = Vec::from_iter(expands.filter_map(read));
        clauses.sort_unstable_by_key(|(expand, _)| expand.name.span);
        clauses.into_iter().for_each(|(expand, clause)| self.clause(expand, clause));
    }

    pub fn clause(&mut self, expand: &Expand, clause: &Clause) {
        if let Some(guard) = clause.guard {
            self.expect(guard, Kind::Bool);
        }
        match &clause.body {
            Body::Statements(statements) => statements.iter().for_each(|statement| self.statement(statement)),
            &Body::Forward(other) => {
                let is_step = self.table.knows(NameKind::Step, other.symbol);
                let kind = if is_step { NameKind::Step } else { NameKind::Recipe };
                self.expansion(other, kind, Some(expand.parameters));
            }
            Body::Unchanged | Body::Inherited => {}
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let results = statement.results.len();
        for ty in statement.results.iter().filter_map(|result| result.ty) {
            self.expect(ty, Kind::Type);
        }
        match statement.operation {
            Operation::Reserve => {}
            Operation::Let(value) => _ = self.expect(value, Kind::Any),
            Operation::Call(name, arguments) => {
                self.expansion(name, NameKind::Step, Some(results + arguments.len as usize));
                self.expect_all(arguments, |_| Kind::Any);
            }
            Operation::Emit { opcode, operands, memory, .. } => {
                self.expect(opcode, Kind::Opcode);
                if let Memory::Part { offset, ty } = memory {
                    self.expect(offset, Kind::Int);
                    self.expect(ty, Kind::Type);
                }
                self.drop_type_suffix(operands);
                let Expr::Constant(Value::Opcode(opcode)) = self.code[opcode].expr else {
                    return self.expect_all(operands, |_| Kind::Any);
                };
                if let Err(error) = check_counts(opcode, results, operands.len as usize) {
                    self.report(statement.span, error.message());
                }
                self.expect_all(operands, |_| match opcode {
                    op::G_CONSTANT => Kind::Int,
                    op::G_FCONSTANT => Kind::Float,
                    _ => Kind::Operand,
                });
            }
        }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.table.sources.error(span, message)
    }

    pub fn report(&self, span: Span, message: impl Into<String>) {
        self.errors.report(&self.table.sources, span, message);
    }

    pub fn unknown<'n>(&self, span: Span, what: &str, known: impl IntoIterator<Item = &'n str>) {
        self.errors.unknown(self.table.sources.source(span), span, what, known);
    }
}
