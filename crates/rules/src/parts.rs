//! What rules, templates and expressions are made of, for the tools that walk them without a query.

use gisel_mir::{Opcode, Symbol};
use rustc_hash::FxHashSet;

use crate::expr::{Expr, List, NodeId, Target};
use crate::source::Span;
use crate::syntax::{Body, Expand, Memory, Operation};
use crate::{Action, Answer, RuleId, Table, Template};

#[derive(Clone, Copy)]
pub(crate) enum Part<'t> {
    Rule(RuleId),
    Template(&'t Template),
    Clause(&'t Template, &'t Expand),
    Let(u32),
    Node(NodeId),
}

impl Table {
    /// Whether a rule of `opcode` runs the template `name`.
    #[doc(hidden)]
    pub fn runs(&self, opcode: Opcode, name: Symbol) -> bool {
        let mut templates = self.rules(opcode).iter().filter_map(|&rule| self.template_of(opcode, rule));
        templates.any(|part| matches!(part, Part::Template(template) if template.name() == name))
    }

    pub(crate) fn span(&self, part: Part) -> Span {
        match part {
            Part::Rule(id) => self.rule(id).span,
            Part::Template(template) => template.clauses[0].name.span,
            Part::Clause(_, expand) => expand.name.span,
            Part::Let(id) => self.lets[id as usize].name.span,
            Part::Node(id) => self.code[id].span,
        }
    }

    /// The template that `rule` runs on `opcode`, if it runs one.
    pub(crate) fn template_of(&self, opcode: Opcode, rule: RuleId) -> Option<Part<'_>> {
        let (rule, actions) = (self.rule(rule), [Action::Lower, Action::Custom]);
        let action = actions.into_iter().find(|action| rule.form.get().name.starts_with(action.name()));
        self.template_part(rule.with().or_else(|| self.expansion_for(opcode, Answer::new(action?)))?)
    }

    pub(crate) fn template_part(&self, name: Symbol) -> Option<Part<'_>> {
        self.template(name).map(Part::Template)
    }

    /// `roots`, and all that they are made of or name, in no order.
    pub(crate) fn all_parts<'t>(
        &'t self,
        roots: impl IntoIterator<Item = Part<'t>>,
    ) -> impl Iterator<Item = Part<'t>> {
        let (mut pending, mut seen) = (Vec::from_iter(roots), FxHashSet::default());
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            if !matches!(part, Part::Let(_) | Part::Template(_)) || seen.insert(self.span(part)) {
                self.add_parts(part, &mut pending);
            }
            Some(part)
        })
    }

    /// Adds what `part` itself holds or names. That leaves out a rule's template, which depends on the opcode.
    pub(crate) fn add_parts<'t>(&'t self, part: Part<'t>, parts: &mut Vec<Part<'t>>) {
        let nodes = |list: List| self.code[list].iter().map(|&id| Part::Node(id));
        match part {
            Part::Rule(id) => parts.extend(nodes(self.rule(id).arguments)),
            Part::Template(template) => {
                parts.extend(template.clauses.iter().map(|expand| Part::Clause(template, expand)))
            }
            Part::Clause(template, expand) => {
                parts.extend(self.clause(expand).guard.map(Part::Node));
                self.add_parts_of_body(template, &self.clause(expand).body, parts);
            }
            Part::Let(id) => parts.push(Part::Node(self.lets[id as usize].body)),
            Part::Node(id) => match self.code[id].expr {
                Expr::Call(_, list, Target::Let(id)) => parts.extend(nodes(list).chain([Part::Let(id)])),
                Expr::Inherited(id, list) => {
                    parts.extend(nodes(list).chain(self.lets[id as usize].previous.map(Part::Let)))
                }
                Expr::Call(_, list, _) | Expr::Tuple(list) | Expr::Set(list) => parts.extend(nodes(list)),
                Expr::Unary(_, operand) => parts.push(Part::Node(operand)),
                Expr::Vector(left, right) | Expr::Binary(_, left, right) => {
                    parts.extend([left, right].map(Part::Node))
                }
                Expr::If(condition, then, otherwise) => {
                    parts.extend([condition, then, otherwise].map(Part::Node))
                }
                Expr::Constant(_) | Expr::Pointer(_) | Expr::Local(_) => {}
                Expr::Physical(_) | Expr::Has(_) | Expr::Flag(_) => {}
            },
        }
    }

    pub(crate) fn add_parts_of_body<'t>(
        &'t self,
        owner: &'t Template,
        body: &Body,
        parts: &mut Vec<Part<'t>>,
    ) {
        let statements = match body {
            Body::Statements(statements) => statements,
            Body::Unchanged => return,
            Body::Inherited => return parts.extend(owner.previous.as_deref().map(Part::Template)),
            Body::Forward(name) => return parts.extend(self.template_part(name.symbol)),
        };
        let nodes = |list: List| self.code[list].iter().map(|&id| Part::Node(id));
        for statement in statements {
            parts.extend(statement.results.iter().filter_map(|result| result.ty.map(Part::Node)));
            match statement.operation {
                Operation::Let(value) => parts.push(Part::Node(value)),
                Operation::Reserve => {}
                Operation::Call(name, list) => {
                    parts.extend(nodes(list).chain(self.template_part(name.symbol)))
                }
                Operation::Emit { opcode, operands, memory, .. } => {
                    if let Memory::Part { offset, ty } = memory {
                        parts.extend([offset, ty].map(Part::Node));
                    }
                    parts.extend(nodes(operands).chain([Part::Node(opcode)]))
                }
            }
        }
    }
}
