//! Where a new definition of a name changes what LLVM has as C++.

use gisel_mir::Symbol;
use gisel_rules::view::{Body, Declaration, Expression, Form, Operation};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Clause};

/// `let`s and templates do not share their names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Let(Symbol),
    Template(Symbol),
}

impl Name {
    pub fn symbol(self) -> Symbol {
        let (Name::Let(symbol) | Name::Template(symbol)) = self;
        symbol
    }
}

/// For each name, the exported definitions that a use of it leads to through LLVM's own.
pub struct Edits(FxHashMap<Name, Vec<Name>>);

impl Edits {
    pub fn new(catalog: &Catalog<'_>) -> Edits {
        let (mut users, mut exported) = (FxHashMap::<Name, Vec<Name>>::default(), IndexSet::new());
        let mut note = |name, is_llvms, mentions: &dyn Fn() -> Vec<Name>| match is_llvms {
            true => mentions().into_iter().for_each(|used| users.entry(used).or_default().push(name)),
            false => _ = exported.insert(name),
        };
        for (&name, definitions) in &catalog.lets {
            definitions.iter().for_each(|it| note(Name::Let(name), it.is_llvms, &|| in_expression(it.it.1)));
        }
        for (&name, levels) in &catalog.templates {
            for clause in levels.iter().flatten() {
                let mentions = || [in_guard(clause), in_body(clause.it.2)].concat();
                note(Name::Template(name), clause.is_llvms, &mentions);
            }
        }
        let mut behind = FxHashMap::<Name, Vec<Name>>::default();
        for edit in exported {
            let mut pending = vec![edit];
            while let Some(name) = pending.pop() {
                let edits = behind.entry(name).or_default();
                if edits.last() != Some(&edit) {
                    edits.push(edit);
                    pending.extend(users.get(&name).into_iter().flatten());
                }
            }
        }
        Edits(behind)
    }

    /// The exported definitions that these `names` lead to.
    pub fn behind(&self, names: impl IntoIterator<Item = Name>) -> impl Iterator<Item = Name> {
        names.into_iter().filter_map(|name| self.0.get(&name)).flatten().copied()
    }

    /// Whether any of these `names` now means something else than in LLVM.
    pub fn touch(&self, names: impl IntoIterator<Item = Name>) -> bool {
        self.behind(names).next().is_some()
    }
}

pub fn in_guard(clause: &Clause<'_>) -> Vec<Name> {
    clause.it.1.map_or(Vec::new(), in_expression)
}

pub fn in_body(body: &Body<'_>) -> Vec<Name> {
    let statements = match body {
        Body::Statements(statements) => statements,
        Body::Forward(other) => return vec![Name::Template(*other)],
        _ => return Vec::new(),
    };
    let (mut names, mut expressions) = (Vec::new(), Vec::new());
    for statement in statements {
        expressions.extend(statement.results.iter().filter_map(|result| result.1));
        match &statement.operation {
            Operation::Let(value) => expressions.push(*value),
            Operation::Call(name, arguments) => {
                names.push(Name::Template(*name));
                expressions.extend(arguments);
            }
            Operation::Emit { opcode, operands, .. } => expressions.extend(operands.iter().chain([opcode])),
            _ => {}
        }
    }
    names.extend(expressions.into_iter().flat_map(in_expression));
    names
}

/// The `let`s in the lines of a `rules` block.
pub fn in_lines(lines: &[Declaration<'_>]) -> Vec<Name> {
    let in_line = |line: &Declaration<'_>| match line {
        Declaration::Rule(_, _, arguments) => arguments.iter().flat_map(|it| in_expression(it.1)).collect(),
        Declaration::If(condition, then, otherwise) => {
            [in_expression(*condition), in_lines(then), in_lines(otherwise)].concat()
        }
        _ => Vec::new(),
    };
    lines.iter().flat_map(in_line).collect()
}

pub fn in_expression(expression: Expression<'_>) -> Vec<Name> {
    let (mut names, mut pending) = (Vec::new(), vec![expression]);
    while let Some(expression) = pending.pop() {
        match expression.form() {
            Form::Call(name, arguments) => {
                names.push(Name::Let(name));
                pending.extend(arguments);
            }
            Form::Inherited(parts) | Form::Tuple(parts) | Form::Set(parts) => pending.extend(parts),
            Form::Unary(_, operand) => pending.push(operand),
            Form::Vector(left, right) | Form::Binary(_, left, right) => pending.extend([left, right]),
            Form::If(condition, then, otherwise) => pending.extend([condition, then, otherwise]),
            _ => {}
        }
    }
    names
}
