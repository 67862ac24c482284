//! What can be said of an opcode's rules before there is a query: which branches the subtarget leaves open, and
//! which numbers and types their conditions mention.

use std::collections::BTreeSet;

use gisel_mir::{Opcode, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Evaluator, Function, Subject};
use crate::expr::{Binary, Expr, Kind, NodeId, Target, Unary, Value};
use crate::parts::Part;
use crate::source::Span;
use crate::syntax::Body;
use crate::{Branch, BranchKind, RuleId, Table, Template};

/// Through how many definitions a condition is followed.
const MOST_DEFINITIONS: u32 = 8;

/// What some files add to the legalization of one opcode. [`Edit::survey`](crate::Edit::survey) makes it.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The branches that some instruction might take.
    pub branches: BTreeSet<Branch>,
    /// The integers in their conditions.
    pub numbers: BTreeSet<i128>,
    /// The types in their conditions.
    pub types: BTreeSet<Type>,
    /// Whether some of the numbers may be address spaces.
    pub asks_for_spaces: bool,
}

pub(crate) struct Surveyor<'t> {
    table: &'t Table,
    opcode: Opcode,
    /// Whether something stands in the files that the survey is about.
    is_wanted: &'t dyn Fn(Span) -> bool,
    /// Each with whether it is a part of a condition.
    pending: Vec<(Part<'t>, bool)>,
    seen: FxHashSet<(Span, bool)>,
    truths: FxHashMap<u32, Option<bool>>,
    survey: Survey,
}

impl<'t> Surveyor<'t> {
    pub fn new(table: &'t Table, opcode: Opcode, is_wanted: &'t dyn Fn(Span) -> bool) -> Surveyor<'t> {
        let (pending, seen, truths, survey) = Default::default();
        Surveyor { table, opcode, is_wanted, pending, seen, truths, survey }
    }

    pub fn run(mut self, roots: impl IntoIterator<Item = Part<'t>>) -> Survey {
        self.pending.extend(roots.into_iter().map(|root| (root, false)));
        while let Some((part, is_condition)) = self.pending.pop() {
            match part {
                Part::Node(id) => self.node(id, is_condition),
                _ if !self.seen.insert((self.table.span(part), is_condition)) => {}
                Part::Rule(id) => self.rule(id),
                Part::Template(template) => self.template(template),
                _ => self.descend(part, is_condition),
            }
        }
        self.survey
    }

    fn descend(&mut self, part: Part<'t>, is_condition: bool) {
        let mut parts = Vec::new();
        self.table.add_parts(part, &mut parts);
        self.pending.extend(parts.into_iter().map(|part| (part, is_condition)));
    }

    fn add_branch(&mut self, span: Span, kind: BranchKind) {
        self.survey.branches.extend((self.is_wanted)(span).then_some(Branch { span, kind }));
    }

    fn rule(&mut self, id: RuleId) {
        let (table, rule) = (self.table, self.table.rule(id));
        let arguments = &table.code[rule.arguments];
        let is_off = |(index, &argument): (usize, &NodeId)| match rule.form.get().parameters.kind(index) {
            Kind::Bool => self.truth(argument, 0) == Some(false),
            Kind::Set if index == 0 => {
                let is_empty = self.constant(argument).is_some_and(|it| it.spliced().is_empty());
                self.truth(argument, 0) == Some(false) || is_empty && arguments.len() == 1
            }
            _ => false,
        };
        if !arguments.iter().enumerate().any(is_off) {
            self.add_branch(rule.span, BranchKind::Rule);
            self.descend(Part::Rule(id), true);
            self.pending.extend(table.template_of(self.opcode, id).map(|template| (template, false)));
        }
    }

    fn template(&mut self, template: &'t Template) {
        let mut settled = Vec::new();
        for expand in &template.clauses {
            let clause = self.table.clause(expand);
            let truth = clause.guard.map_or(Some(true), |guard| self.truth(guard, 0));
            if truth == Some(false) || settled.contains(&expand.parameters) {
                continue;
            }
            settled.extend(truth.map(|_| expand.parameters));
            if !matches!(clause.body, Body::Inherited) {
                self.add_branch(expand.name.span, BranchKind::Clause);
            }
            let mut parts = Vec::new();
            self.table.add_parts_of_body(template, &clause.body, &mut parts);
            self.pending.extend(parts.into_iter().map(|part| (part, false)));
            self.pending.extend(clause.guard.map(|guard| (Part::Node(guard), true)));
        }
    }

    fn node(&mut self, id: NodeId, is_condition: bool) {
        let code = &self.table.code;
        if let Some(value) = self.constant(id) {
            if is_condition && (self.is_wanted)(code[id].span) {
                self.mention(&value);
            }
            return;
        }
        match code[id].expr {
            Expr::If(condition, then, otherwise) => {
                let truth = self.truth(condition, 0);
                self.pending.extend(truth.is_none().then_some((Part::Node(condition), true)));
                for (arm, _) in
                    [(then, true), (otherwise, false)].into_iter().filter(|it| truth != Some(!it.1))
                {
                    if truth.is_none() && !matches!(code[arm].expr, Expr::If(..)) {
                        self.add_branch(code[arm].span, BranchKind::Arm);
                    }
                    self.pending.push((Part::Node(arm), is_condition));
                }
            }
            Expr::Binary(Binary::And | Binary::Or, ..) if self.truth(id, 0).is_some() => {}
            Expr::Binary(operator, ..) => self.descend(Part::Node(id), is_condition || compares(operator)),
            Expr::Call(_, arguments, Target::Builtin(builtin)) => {
                let function = builtin.get().function;
                let asks =
                    function == Function::Addrspace || function == Function::IsPointer && arguments.len > 1;
                self.survey.asks_for_spaces |= asks && (self.is_wanted)(code[id].span);
                self.descend(Part::Node(id), is_condition)
            }
            _ => self.descend(Part::Node(id), is_condition),
        }
    }

    fn mention(&mut self, value: &Value) {
        match value {
            &Value::Int(number) => _ = self.survey.numbers.insert(number),
            &Value::Type(ty) => _ = self.survey.types.insert(ty),
            Value::Set(members) | Value::Tuple(members) => members.iter().for_each(|it| self.mention(it)),
            _ => {}
        }
    }

    /// The value of an expression, if the subtarget and the opcode settle it.
    fn constant(&self, id: NodeId) -> Option<Value> {
        let mut pending = vec![Part::Node(id)];
        while let Some(part) = pending.pop() {
            match part {
                Part::Node(id) if matches!(self.table.code[id].expr, Expr::Local(_)) => return None,
                Part::Node(_) => self.table.add_parts(part, &mut pending),
                _ => {}
            }
        }
        Evaluator::new(self.table, Subject::Opcode(self.opcode)).eval(id, &[]).ok()
    }

    /// The same for a condition, which one of its parts may settle.
    fn truth(&mut self, id: NodeId, depth: u32) -> Option<bool> {
        if let Some(Value::Bool(truth)) = self.constant(id) {
            return Some(truth);
        }
        let table = self.table;
        let (parts, decisive) = match table.code[id].expr {
            Expr::Binary(Binary::And, left, right) => (vec![left, right], false),
            Expr::Binary(Binary::Or, left, right) => (vec![left, right], true),
            Expr::Call(_, parts, Target::Builtin(builtin)) => {
                (table.code[parts].to_vec(), builtin.get().stops_at?)
            }
            Expr::Unary(Unary::Not, operand) => return self.truth(operand, depth).map(|truth| !truth),
            Expr::Call(_, _, Target::Let(definition)) if depth < MOST_DEFINITIONS => {
                if !self.truths.contains_key(&definition) {
                    self.truths.insert(definition, None);
                    let truth = self.truth(table.lets[definition as usize].body, depth + 1);
                    self.truths.insert(definition, truth);
                }
                return self.truths[&definition];
            }
            _ => return None,
        };
        let truths = Vec::from_iter(parts.into_iter().map(|part| self.truth(part, depth)));
        match truths.contains(&Some(decisive)) {
            true => Some(decisive),
            false => (!truths.contains(&None)).then_some(!decisive),
        }
    }
}

fn compares(operator: Binary) -> bool {
    use Binary::*;
    matches!(operator, In | Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}
