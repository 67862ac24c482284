//! Builds the resolved tree from the syntax tree, node for node.

use std::sync::OnceLock;

use crate::Rule;
use crate::errors::Errors;
use crate::eval::RuleForm;
use crate::resolved::{Code, Expr, Let, Node, Program, Target, Value};
use crate::source::Sources;
use crate::syntax::{self, Literal, RuleLine, Syntax};

impl Program {
    /// Ids keep their meaning. Global names stay unbound, since a later definition may replace them.
    pub fn new(syntax: Syntax, errors: &Errors) -> Program {
        let Syntax { sources, nodes, lists, lets, rules } = syntax;
        let rules = rules.into_iter().map(|line| rule(&sources, errors, line)).collect();
        let nodes = nodes.into_iter().map(|node| Node { expr: node.expr.into(), span: node.span }).collect();
        let lets = lets.into_iter().map(Let::from).collect();
        Program { sources, code: Code { nodes, lists }, lets, rules, items: Vec::new() }
    }
}

fn rule(sources: &Sources, errors: &Errors, line: RuleLine) -> Rule {
    let RuleLine { form, span, line, mut arguments, with, allows } = line;
    let source = sources.0[span.file as usize].clone();
    let form = RuleForm::named(form.symbol.as_str()).unwrap_or_else(|| {
        errors.add(form.span, || source.unknown(form.span, "rule", RuleForm::names()));
        // A bare `custom` stands in, since no further check objects to it.
        arguments.len = 0;
        RuleForm::named("custom").expect("the table has this form")
    });
    Rule { source, span, line, layer: 0, form, arguments, with, allows }
}

impl From<syntax::Let> for Let {
    fn from(syntax::Let { name, parameters, locals, body }: syntax::Let) -> Let {
        Let { name, parameters, locals, body, previous: None, constant: OnceLock::new() }
    }
}

impl From<syntax::Expr> for Expr {
    fn from(expr: syntax::Expr) -> Expr {
        use syntax::Expr as Written;
        match expr {
            Written::Literal(literal) => Expr::Constant(literal.into()),
            Written::Pointer(space) => Expr::Pointer(space),
            Written::Vector(lanes, element) => Expr::Vector(lanes, element),
            Written::Local(slot) => Expr::Local(slot),
            Written::Physical(name) => Expr::Physical(name),
            Written::Has(feature) => Expr::Has(feature),
            Written::Flag(flags) => Expr::Flag(flags),
            Written::Call(name, arguments) => Expr::Call(name, arguments, Target::Unresolved),
            Written::Inherited(definition, arguments) => Expr::Inherited(definition, arguments),
            Written::Unary(operator, operand) => Expr::Unary(operator, operand),
            Written::Binary(operator, left, right) => Expr::Binary(operator, left, right),
            Written::If(condition, then, otherwise) => Expr::If(condition, then, otherwise),
            Written::Tuple(members) => Expr::Tuple(members),
            Written::Set(members) => Expr::Set(members),
        }
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Value {
        match literal {
            Literal::Bool(value) => Value::Bool(value),
            Literal::Int(value) => Value::Int(value),
            Literal::Float(value) => Value::Float(value),
            Literal::Type(ty) => Value::Type(ty),
            Literal::Operand(operand) => Value::Operand(operand),
        }
    }
}
