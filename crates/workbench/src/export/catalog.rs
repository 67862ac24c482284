//! A table's declarations by name, and the check that the overlays only add to LLVM.

use gisel_legalizer::Hooks;
use gisel_mir::{Diagnostic, Symbol};
use gisel_rules::Action;
use gisel_rules::view::{Body, Declaration, Expression, Function, Heading, Operation, Place};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;

/// The top-level `if`s around a declaration: each condition, whether it must hold, and how many
/// declarations stand before it.
pub type Conditions<'a> = Vec<(Expression<'a>, bool, usize)>;

pub struct Definition<'a> {
    pub heading: &'a Heading<'a>,
    pub value: Expression<'a>,
    pub conditions: Conditions<'a>,
    /// How many declarations stand before it.
    pub order: usize,
}

pub struct Clause<'a> {
    pub heading: &'a Heading<'a>,
    pub guard: Option<Expression<'a>>,
    pub body: &'a Body<'a>,
    pub conditions: Conditions<'a>,
}

pub struct Block<'a> {
    pub opcodes: &'a [Symbol],
    pub lines: &'a [Declaration<'a>],
    pub conditions: Conditions<'a>,
    pub is_built_in: bool,
}

#[derive(Default)]
pub struct Catalog<'a> {
    pub lets: FxHashMap<Symbol, Vec<Definition<'a>>>,
    /// The clauses of each name, file by file.
    pub templates: FxHashMap<Symbol, Vec<Vec<Clause<'a>>>>,
    pub blocks: Vec<Block<'a>>,
    /// The overlays' `lower` and `custom` lines.
    pub expansions: Vec<(Action, &'a [Symbol])>,
    /// The overlays' files.
    pub files: IndexSet<&'a str>,
    /// The templates and recipes that built-in rules and templates name.
    used_by_built_ins: FxHashSet<Symbol>,
    count: usize,
}

impl<'a> Catalog<'a> {
    pub fn new(declarations: &'a [Declaration<'a>], hooks: &Hooks) -> Result<Catalog<'a>> {
        let mut catalog = Catalog::default();
        catalog.add(declarations, &Vec::new(), hooks)?;
        if catalog.files.is_empty() {
            let error = Diagnostic::new("there is nothing to export");
            return Err(error.with_help("name an overlay with --rules"));
        }
        Ok(catalog)
    }

    /// Whether the last definition of the template `name` is an overlay's.
    pub fn is_overlaid(&self, name: Symbol) -> bool {
        let last = self.templates.get(&name).and_then(|files| files.last());
        last.is_some_and(|clauses| !clauses[0].heading.place.is_built_in())
    }

    fn add(
        &mut self,
        declarations: &'a [Declaration<'a>],
        around: &Conditions<'a>,
        hooks: &Hooks,
    ) -> Result<()> {
        for declaration in declarations {
            self.count += 1;
            let conditions = around.clone();
            match declaration {
                Declaration::If(condition, then, otherwise) => {
                    let order = self.count;
                    for (holds, branch) in [(true, then), (false, otherwise)] {
                        self.add(branch, &[around, &[(*condition, holds, order)][..]].concat(), hooks)?;
                    }
                }
                Declaration::Rules(opcodes, lines, place) => {
                    self.note(*place);
                    self.note_withs(lines);
                    self.blocks.push(Block { opcodes, lines, conditions, is_built_in: place.is_built_in() });
                }
                Declaration::Let(heading, value) => {
                    let name = heading.name.as_str();
                    let earlier = self.lets.entry(heading.name).or_default();
                    let is_llvms = earlier.first().is_some_and(|it| it.heading.place.is_built_in())
                        || hooks.declared_parameters().any(|(parameter, _)| parameter == name)
                        || Function::called(name, heading.parameters).is_some();
                    earlier.push(Definition { heading, value: *value, conditions, order: self.count });
                    self.define(heading, is_llvms)?;
                }
                Declaration::Clause(heading, guard, body) => {
                    self.add_clause(Clause { heading, guard: *guard, body, conditions })?;
                }
                Declaration::Expansion(action, opcodes, heading) if !heading.place.is_built_in() => {
                    if !conditions.is_empty() {
                        let error =
                            heading.place.error(format!("cannot export a `{action}` line under an `if`"));
                        return Err(error.with_help("name the template in a rule, after `with`"));
                    }
                    self.note(heading.place);
                    self.expansions.push((*action, opcodes));
                }
                Declaration::Intrinsic(line) if !line.place().is_built_in() => {
                    return Err(line.place().error("cannot export an `intrinsic` line"));
                }
                Declaration::Other(what, place) if !place.is_built_in() => {
                    let message = format!("cannot export {what}: only rules and templates become C++");
                    return Err(place.error(message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_clause(&mut self, clause: Clause<'a>) -> Result<()> {
        let heading = clause.heading;
        match clause.body {
            _ if !heading.place.is_built_in() => {}
            Body::Forward(other) => _ = self.used_by_built_ins.insert(*other),
            Body::Statements(lines) => {
                self.used_by_built_ins.extend(lines.iter().filter_map(|line| match line.operation {
                    Operation::Call(name, _) => Some(name),
                    _ => None,
                }));
            }
            _ => {}
        }
        let files = self.templates.entry(heading.name).or_default();
        match files.last_mut().filter(|last| last[0].heading.place.shares_file_with(heading.place)) {
            Some(last) => last.push(clause),
            None => files.push(vec![clause]),
        }
        self.define(heading, self.used_by_built_ins.contains(&heading.name))
    }

    fn define(&mut self, heading: &Heading<'a>, is_llvms: bool) -> Result<()> {
        self.note(heading.place);
        if is_llvms && !heading.place.is_built_in() {
            let message =
                format!("cannot export a new `{}`: LLVM's own C++ stands for that name", heading.name);
            let error = heading.place.error(message);
            return Err(error.with_help("give yours another name, and use that in a rule"));
        }
        Ok(())
    }

    fn note(&mut self, place: Place<'a>) {
        self.files.extend((!place.is_built_in()).then(|| place.file()));
    }

    fn note_withs(&mut self, lines: &[Declaration<'_>]) {
        for line in lines {
            match line {
                Declaration::Rule(rule, ..) if rule.is_built_in() => {
                    self.used_by_built_ins.extend(rule.with())
                }
                Declaration::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|it| self.note_withs(it))
                }
                _ => {}
            }
        }
    }
}
