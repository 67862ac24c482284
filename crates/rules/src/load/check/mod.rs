//! Resolves names, and checks argument counts and kinds as far as they are known without a query.

mod expressions;
mod intrinsics;
mod names;

use std::sync::Arc;

use gisel_mir::{Opcode, Symbol, op};
use rustc_hash::FxHashMap;

use super::{Loader, NameKind};
use crate::eval::{Evaluator, Subject, check_counts};
use crate::resolved::{Expr, Kind, Node, Parameters, Target, Value};
use crate::source::Span;
use crate::syntax::{Body, Clause, List, Name, NodeId, Operation, Statement};
use crate::{ParameterKind, Result, RuleId, Table};

pub(super) struct Checker<'a> {
    pub loader: &'a Loader<'a>,
    pub table: &'a mut Table,
    /// What is known of each `let`; `None` while its own body is being checked.
    summaries: FxHashMap<u32, Option<Summary>>,
    checked_rules: Vec<bool>,
    /// A part of the current expression that only templates may use.
    template_only: Option<Span>,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Summary {
    kind: Kind,
    template_only: Option<Span>,
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader<'a>, table: &'a mut Table) -> Checker<'a> {
        let checked_rules = vec![false; table.program.rules.len()];
        let summaries = FxHashMap::default();
        Checker { loader, table, summaries, checked_rules, template_only: None, depth: 0 }
    }

    pub fn define(&mut self, id: u32) {
        let definition = &mut self.table.program.lets[id as usize];
        definition.previous = self.table.definitions.insert(definition.name.symbol, id);
    }

    /// Drops what was derived from the definitions so far, as later ones may replace them.
    pub fn forget(&mut self) {
        for (id, _) in std::mem::take(&mut self.summaries) {
            self.table.program.lets[id as usize].constant.take();
        }
    }

    /// Takes the definitions so far as final, and checks each definition, used or not.
    pub fn definitions(&mut self) -> Result<()> {
        let mut ids: Vec<u32> = self.table.definitions.values().copied().collect();
        ids.sort_unstable();
        ids.into_iter().try_for_each(|id| self.definition(id).map(drop))
    }

    /// Checks that the definition of `name`, if there is one, gives what Rust reads it as.
    pub fn parameter(&mut self, name: Symbol, wanted: ParameterKind) -> Result<()> {
        let Some(&id) = self.table.definitions.get(&name) else { return Ok(()) };
        let Some(summary) = self.definition(id)? else { return Ok(()) };
        let definition = &self.table.program.lets[id as usize];
        let body = self.table.program[definition.body].span;
        let kind = if wanted == ParameterKind::Condition { Kind::Bool } else { Kind::Int };
        let (span, fault) = if definition.parameters > 0 {
            (definition.name.span, "cannot take parameters".to_owned())
        } else if let Some(span) = summary.template_only {
            (span, "cannot use what only a template can".to_owned())
        } else {
            match Evaluator::new(self.table, Subject::Subtarget).eval(definition.body, &[]) {
                Ok(value) if value.as_parameter(wanted).is_some() => return Ok(()),
                Ok(value) => (body, format!("cannot be {value}")),
                Err(_) if summary.kind == kind || summary.kind == Kind::Any => return Ok(()),
                Err(_) => (body, format!("cannot be {}", summary.kind.name())),
            }
        };
        Err(self.error(span, format!("`{name}` is read as {}, so it {fault}", wanted.description())))
    }

    pub fn condition(&mut self, id: NodeId) -> Result<()> {
        self.expect(id, Kind::Bool)
    }

    pub fn rule(&mut self, id: RuleId, opcode: Option<Opcode>) -> Result<()> {
        let rule = self.table.rule(id);
        let (form, span, arguments, with) = (rule.form.get(), rule.span, rule.arguments, rule.with);
        if !std::mem::replace(&mut self.checked_rules[id.0 as usize], true) {
            self.template_only = None;
            self.arguments(form.name, span, form.parameters, arguments)?;
            if let Some(span) = self.template_only {
                let error = self.error(span, "only a template can use this");
                let rule = self.table.rule(id);
                return Err(error.with_help(format!(
                    "the rule at {}:{} sees only types",
                    rule.file(),
                    rule.line()
                )));
            }
            if let Some(with) = with {
                if !form.expands() {
                    return Err(
                        self.error(with.span, "only a lower or custom rule runs a template or recipe")
                    );
                }
                self.expansion(with, NameKind::Recipe, None)?;
            }
        }
        opcode.map_or(Ok(()), |opcode| self.type_indices(opcode, form.name, form.parameters, arguments))
    }

    /// Checks the type indices that are written out in a rule's arguments, as far as every query
    /// evaluates them. Behind `&&` or `if`, an index may be meant for another opcode of the block.
    fn type_indices(
        &self,
        opcode: Opcode,
        name: &str,
        parameters: Parameters,
        arguments: List,
    ) -> Result<()> {
        let lists_tuples = name.ends_with("For");
        let (program, count) = (&self.table.program, opcode.signature().num_types() as i128);
        for (position, &argument) in program[arguments].iter().enumerate() {
            let (kind, Node { expr, span }) = (parameters.kind(position), &program[argument]);
            let index = match (kind, expr) {
                (Kind::Index | Kind::Type, &Expr::Constant(Value::Int(index))) => index,
                (Kind::Set, Expr::Tuple(members)) if lists_tuples => i128::from(members.len) - 1,
                (_, &Expr::Call(_, inner, Target::Builtin(builtin))) => {
                    self.type_indices(opcode, builtin.get().name, builtin.get().parameters, inner)?;
                    -1
                }
                _ => -1,
            };
            if index >= count {
                return Err(self.error(*span, format!("{opcode} has no type index {index}")));
            }
            if kind == Kind::Bool {
                break;
            }
        }
        Ok(())
    }

    /// Checks that `name` is a template, or else a Rust recipe or step.
    pub fn expansion(&self, name: Name, kind: NameKind, operands: Option<usize>) -> Result<()> {
        let template = self.table.templates.get(&name.symbol);
        if template.is_none() && !self.loader.knows(kind, name.symbol) {
            let known = self.table.templates.keys().map(|name| name.as_str()).chain(self.loader.known(kind));
            let what = if kind == NameKind::Step { "template or step" } else { "template or recipe" };
            return Err(self.table.program.sources.unknown(name.span, what, known));
        }
        // A user's target may have given the name to a template of another shape.
        match operands.filter(|_| !self.is_lent(name.span)) {
            Some(count) if template.is_some_and(|template| !template.takes(count)) => {
                let message =
                    format!("no clause of `{}` has {count} parameters, results included", name.symbol);
                Err(self.error(name.span, message))
            }
            _ => Ok(()),
        }
    }

    /// Checks every clause, in the order of the files.
    pub fn templates(&mut self) -> Result<()> {
        let mut clauses: Vec<(Span, Arc<Clause>)> = Vec::new();
        for template in self.table.templates.values() {
            let lineage = std::iter::successors(Some(template), |template| template.previous.as_deref());
            let expands = lineage.flat_map(|template| &template.clauses);
            clauses.extend(expands.map(|expand| (expand.name.span, expand.clause.clone())));
        }
        clauses.sort_unstable_by_key(|(span, _)| (span.file, span.start));
        clauses.into_iter().try_for_each(|(_, clause)| self.clause(&clause))
    }

    fn clause(&mut self, clause: &Clause) -> Result<()> {
        clause.guard.map_or(Ok(()), |guard| self.condition(guard))?;
        match &clause.body {
            Body::Statements(statements) => {
                statements.iter().try_for_each(|statement| self.statement(statement))
            }
            &Body::Forward(other) => {
                let is_step = self.loader.knows(NameKind::Step, other.symbol);
                self.expansion(
                    other,
                    if is_step { NameKind::Step } else { NameKind::Recipe },
                    Some(clause.parameters),
                )
            }
            Body::Unchanged | Body::Inherited => Ok(()),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let results = statement.results.len();
        statement
            .results
            .iter()
            .filter_map(|result| result.ty)
            .try_for_each(|ty| self.expect(ty, Kind::Type))?;
        match statement.operation {
            Operation::Reserve => Ok(()),
            Operation::Let(value) => self.expect(value, Kind::Any),
            Operation::Call(name, arguments) => {
                self.expansion(name, NameKind::Step, Some(results + arguments.len as usize))?;
                self.expect_all(arguments, |_| Kind::Any)
            }
            Operation::Emit { opcode, operands, .. } => {
                self.expect(opcode, Kind::Opcode)?;
                self.drop_type_suffix(operands);
                let Expr::Constant(Value::Opcode(opcode)) = self.table.program[opcode].expr else {
                    return self.expect_all(operands, |_| Kind::Any);
                };
                check_counts(opcode, results, operands.len as usize)
                    .map_err(|error| self.table.program.sources.locate(statement.span, error))?;
                self.expect_all(operands, |_| match opcode {
                    op::G_CONSTANT => Kind::Int,
                    op::G_FCONSTANT => Kind::Float,
                    _ => Kind::Operand,
                })
            }
        }
    }
}
