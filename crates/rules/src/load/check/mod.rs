//! Resolves names, and checks argument counts and kinds as far as they are known without a query.
//!
//! An expression with an error has the kind [`Kind::Any`], which fits everywhere and so causes no further error.

mod expressions;
mod intrinsics;
mod names;

use std::sync::Arc;

use gisel_mir::{Diagnostic, Opcode, Symbol, op};
use rustc_hash::FxHashMap;

use super::{Loader, NameKind};
use crate::errors::Errors;
use crate::eval::{Evaluator, Subject, check_counts};
use crate::expr::{Expr, Kind, List, Name, Node, NodeId, Parameters, Target, Value};
use crate::source::Span;
use crate::syntax::{Body, Clause, Memory, Operation, Statement};
use crate::{Origin, ParameterKind, Result, RuleId, Table};

pub(super) struct Checker<'a> {
    pub loader: &'a Loader<'a>,
    pub errors: &'a Errors,
    pub table: &'a mut Table,
    /// What is known of each `let`; `None` while its own body is being checked.
    summaries: FxHashMap<u32, Option<Summary>>,
    /// For each rule that was checked, whether it is free of errors.
    checked_rules: Vec<Option<bool>>,
    /// A part of the current expression that only templates may use.
    template_only: Option<Span>,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Summary {
    kind: Kind,
    template_only: Option<Span>,
    /// Whether it and all that it uses are free of errors.
    is_sound: bool,
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader<'a>, errors: &'a Errors, table: &'a mut Table) -> Checker<'a> {
        let checked_rules = vec![None; table.rules.len()];
        let summaries = FxHashMap::default();
        Checker { loader, errors, table, summaries, checked_rules, template_only: None, depth: 0 }
    }

    pub fn define(&mut self, id: u32) {
        let definition = &mut self.table.lets[id as usize];
        definition.previous = self.table.definitions.insert(definition.name.symbol, id);
    }

    /// Drops what was derived from the definitions so far, as later ones may replace them.
    pub fn forget(&mut self) {
        for (id, _) in std::mem::take(&mut self.summaries) {
            self.table.lets[id as usize].constant.take();
        }
    }

    /// Takes the definitions so far as final, and checks each definition, used or not.
    pub fn definitions(&mut self) {
        let mut ids: Vec<u32> = self.table.definitions.values().copied().collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| _ = self.definition(id));
        self.loader.parameters.iter().for_each(|&(name, kind)| self.parameter(name, kind));
    }

    /// Whether the definition `id` may be evaluated.
    pub fn is_sound(&mut self, id: u32) -> bool {
        let is_lost = self.errors.is_lost(self.table.lets[id as usize].name.symbol);
        self.definition(id).is_some_and(|summary| summary.is_sound) && !is_lost
    }

    /// Evaluates the checked expression `id` with `run`, and reports a failure.
    pub fn evaluate<T>(
        &self,
        id: NodeId,
        opcode: Option<Opcode>,
        run: impl FnOnce(&mut Evaluator) -> Result<T>,
    ) -> Option<T> {
        let subject = opcode.map_or(Subject::Subtarget, Subject::Opcode);
        self.errors.attempt(self.table.code[id].span, || run(&mut Evaluator::new(self.table, subject)))
    }

    /// Checks that the definition of `name`, if there is one, gives what Rust reads it as.
    fn parameter(&mut self, name: Symbol, wanted: ParameterKind) {
        let Some(&id) = self.table.definitions.get(&name) else { return };
        let Some(summary) = self.definition(id).filter(|summary| summary.is_sound) else { return };
        let definition = &self.table.lets[id as usize];
        let body = self.table.code[definition.body].span;
        let kind = if wanted == ParameterKind::Condition { Kind::Bool } else { Kind::Int };
        let (span, fault) = if definition.parameters > 0 {
            (definition.name.span, "cannot take parameters".to_owned())
        } else if let Some(span) = summary.template_only {
            (span, "cannot use what only a template can".to_owned())
        } else {
            match Evaluator::new(self.table, Subject::Subtarget).eval(definition.body, &[]) {
                Ok(value) if value.as_parameter(wanted).is_some() => return,
                Ok(value) => (body, format!("cannot be {value}")),
                Err(_) if summary.kind == kind || summary.kind == Kind::Any => return,
                Err(_) => (body, format!("cannot be {}", summary.kind)),
            }
        };
        self.report(span, format!("`{name}` is read as {wanted}, so it {fault}"));
    }

    pub fn rule(&mut self, id: RuleId, opcode: Option<Opcode>) {
        let rule = self.table.rule(id);
        let (form, span, arguments, with) = (rule.form.get(), rule.span, rule.arguments, rule.with);
        let is_sound = self.checked_rules[id.0 as usize].unwrap_or_else(|| {
            self.template_only = None;
            let is_sound = self.arguments(form.name, span, form.parameters, arguments);
            self.refuse_template_only(span, "this rule sees only types");
            match with {
                Some(with) if form.expands() => self.expansion(with, NameKind::Recipe, None),
                Some(with) => {
                    self.report(with.span, "a legal or unsupported rule runs no template or recipe")
                }
                None => {}
            }
            is_sound
        });
        self.checked_rules[id.0 as usize] = Some(is_sound);
        if let Some(opcode) = opcode.filter(|_| is_sound) {
            self.type_indices(opcode, form.name, form.parameters, arguments);
        }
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
        let (code, count) = (&self.table.code, opcode.signature().num_types() as i128);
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
            (None, _) if !self.loader.knows(kind, symbol) => {
                let known =
                    self.table.templates.keys().map(|name| name.as_str()).chain(self.loader.known(kind));
                let what = if kind == NameKind::Step { "template or step" } else { "template or recipe" };
                self.unknown(span, what, known);
            }
            // A user's target may have given a name of the prelude to a template of another shape.
            (Some(template), Some(count))
                if !template.takes(count) && !self.is_lent(span) && !self.errors.is_lost(symbol) =>
            {
                let message = format!("no clause of `{symbol}` has {count} parameters, results included");
                self.contradiction(span, template.clauses[0].name.span, message);
            }
            _ => {}
        }
    }

    /// Checks every clause.
    pub fn templates(&mut self) {
        let mut clauses: Vec<(Span, Arc<Clause>)> = Vec::new();
        for template in self.table.templates.values() {
            let lineage = std::iter::successors(Some(template), |template| template.previous.as_deref());
            let expands = lineage.flat_map(|template| &template.clauses);
            clauses.extend(expands.map(|expand| (expand.name.span, expand.clause.clone())));
        }
        clauses.sort_unstable_by_key(|&(span, _)| span);
        clauses.into_iter().for_each(|(_, clause)| self.clause(&clause));
    }

    fn clause(&mut self, clause: &Clause) {
        if let Some(guard) = clause.guard {
            self.expect(guard, Kind::Bool);
        }
        match &clause.body {
            Body::Statements(statements) => statements.iter().for_each(|statement| self.statement(statement)),
            &Body::Forward(other) => {
                let is_step = self.loader.knows(NameKind::Step, other.symbol);
                let kind = if is_step { NameKind::Step } else { NameKind::Recipe };
                self.expansion(other, kind, Some(clause.parameters));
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
                let Expr::Constant(Value::Opcode(opcode)) = self.table.code[opcode].expr else {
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

    /// Reports that the name at `used` does not fit its definition at `defined`. Where a user's definition
    /// does not fit the built-in files, that is one error, at the definition.
    pub fn contradiction(&self, used: Span, defined: Span, message: String) {
        let origins = [used, defined].map(|span| self.table.sources.source(span).origin);
        let (span, other, note) = match origins {
            [Origin::BuiltIn, Origin::User] => (defined, used, "it is used here"),
            _ => (used, defined, "it is defined here"),
        };
        self.errors.add(span, || self.error(span, message).with_related(self.error(other, note)));
    }

    /// Lazily, since only an error that is reported needs them.
    pub fn opcode_names(&self) -> impl Iterator<Item = &str> {
        std::iter::once_with(|| self.table.dialect.opcodes()).flatten().map(|opcode| opcode.name())
    }
}
