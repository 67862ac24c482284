//! A table's declarations by name, and which of them LLVM has as C++ already.

use gisel_mir::Symbol;
use gisel_rules::view::{Body, Declaration, Expression, Form, Heading, IntrinsicLine, Place};
use gisel_rules::{Action, Table};
use indexmap::{IndexMap, IndexSet};

/// The top-level `if`s around a declaration: each condition, whether it must hold, and how many
/// declarations stand before it.
pub type Conditions<'a> = Vec<(Expression<'a>, bool, usize)>;

/// A declaration, with where it stands.
pub struct Declared<'a, T> {
    pub it: T,
    pub place: Place<'a>,
    pub conditions: Conditions<'a>,
    /// Whether LLVM's own C++ stands for it.
    pub is_llvms: bool,
    /// How many declarations stand before it.
    pub order: usize,
}

pub type Definition<'a> = Declared<'a, (&'a Heading<'a>, Expression<'a>)>;
pub type Clause<'a> = Declared<'a, (&'a Heading<'a>, Option<Expression<'a>>, &'a Body<'a>)>;

pub struct Catalog<'a> {
    pub table: &'a Table,
    /// Whether the target's own tables are exported too, so that only the prelude is LLVM's.
    pub is_whole: bool,
    pub lets: IndexMap<Symbol, Vec<Definition<'a>>>,
    /// The clauses of each name, file by file.
    pub templates: IndexMap<Symbol, Vec<Vec<Clause<'a>>>>,
    /// The `rules` blocks: their opcodes, and their lines.
    pub blocks: Vec<Declared<'a, (&'a [Symbol], &'a [Declaration<'a>])>>,
    /// The `lower` and `custom` lines: their opcodes, and what they name.
    pub expansions: Vec<Declared<'a, (Action, &'a [Symbol], Symbol)>>,
    pub intrinsics: Vec<Declared<'a, IntrinsicLine<'a>>>,
    /// The rest of what is not LLVM's, by what it is.
    pub others: Vec<(&'static str, Place<'a>)>,
    /// The files that are exported, and those that are LLVM's.
    pub files: IndexSet<&'a str>,
    pub llvms_files: IndexSet<&'a str>,
    /// Whether the size of a pointer depends on the subtarget.
    pub has_varying_pointers: bool,
    count: usize,
}

impl<'a> Catalog<'a> {
    pub fn new(table: &'a Table, declarations: &'a [Declaration<'a>], is_whole: bool) -> Catalog<'a> {
        let (lets, templates, blocks, expansions, intrinsics, others, files, llvms_files) =
            Default::default();
        let mut catalog = Catalog {
            table,
            is_whole,
            lets,
            templates,
            blocks,
            expansions,
            intrinsics,
            others,
            files,
            llvms_files,
            has_varying_pointers: false,
            count: 0,
        };
        catalog.add(declarations, &Vec::new());
        catalog
    }

    pub fn is_llvms(&self, place: Place<'_>) -> bool {
        if self.is_whole { place.is_in_prelude() } else { place.is_built_in() }
    }

    /// The files that define the template `name`. There are none if it is written in Rust.
    pub fn levels(&self, name: Symbol) -> &[Vec<Clause<'a>>] {
        self.templates.get(&name).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, declarations: &'a [Declaration<'a>], around: &Conditions<'a>) {
        for declaration in declarations {
            self.count += 1;
            match declaration {
                Declaration::If(condition, then, otherwise) => {
                    let order = self.count;
                    for (holds, branch) in [(true, then), (false, otherwise)] {
                        match self.chosen_table(*condition, then, otherwise) {
                            Some(chosen) if chosen == holds => self.add(branch, around),
                            Some(_) => {}
                            None => self.add(branch, &[around, &[(*condition, holds, order)][..]].concat()),
                        }
                    }
                }
                Declaration::Rules(opcodes, lines, place) => {
                    let block = self.declared((&opcodes[..], &lines[..]), *place, around);
                    self.blocks.push(block);
                }
                Declaration::Let(heading, value) => {
                    let definition = self.declared((heading, *value), heading.place, around);
                    self.lets.entry(heading.name).or_default().push(definition);
                }
                Declaration::Clause(heading, guard, body) => {
                    let clause = self.declared((heading, *guard, body), heading.place, around);
                    let levels = self.templates.entry(heading.name).or_default();
                    match levels.last_mut().filter(|last| last[0].place.shares_file_with(heading.place)) {
                        Some(last) => last.push(clause),
                        None => levels.push(vec![clause]),
                    }
                }
                Declaration::Expansion(action, opcodes, heading) => {
                    let line = self.declared((*action, &opcodes[..], heading.name), heading.place, around);
                    self.expansions.push(line);
                }
                Declaration::Intrinsic(line) => {
                    let line = self.declared(*line, line.place(), around);
                    self.intrinsics.push(line);
                }
                Declaration::Other(what, place) => {
                    self.has_varying_pointers |= *what == "an address space" && !around.is_empty();
                    if !self.is_llvms(*place) {
                        self.files.insert(place.file());
                        self.others.push((what, *place));
                    }
                }
                _ => {}
            }
        }
    }

    fn declared<T>(&mut self, it: T, place: Place<'a>, around: &Conditions<'a>) -> Declared<'a, T> {
        let is_llvms = self.is_llvms(place);
        if is_llvms { &mut self.llvms_files } else { &mut self.files }.insert(place.file());
        Declared { it, place, conditions: around.clone(), is_llvms, order: self.count }
    }

    /// Which branch this subtarget takes, if LLVM's `if` only chooses between the tables of two generations.
    fn chosen_table(
        &self,
        condition: Expression<'_>,
        then: &[Declaration<'_>],
        otherwise: &[Declaration<'_>],
    ) -> Option<bool> {
        let is_table = |branch: &[Declaration<'_>]| {
            let is_elsewhere = |it: &Declaration<'_>| matches!(it, Declaration::Rules(.., place) if !place.shares_file_with(condition.place()));
            branch.iter().any(is_elsewhere)
        };
        let Form::Has(feature) = condition.form() else { return None };
        let chooses = self.is_llvms(condition.place()) && is_table(then) && is_table(otherwise);
        chooses.then(|| self.table.has_feature(feature.as_str()))
    }
}
