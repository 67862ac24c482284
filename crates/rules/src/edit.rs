//! What some of a table's files change: an overlay, or all that a user has written.

use std::hash::{DefaultHasher, Hash, Hasher};

use gisel_mir::{Opcode, Symbol, op};
use rustc_hash::FxHashSet;

use crate::parts::Part;
use crate::source::{Role, Source, Span};
use crate::survey::Surveyor;
use crate::syntax::Item;
use crate::{Action, Answer, Branch, Origin, Query, Remark, RuleId, Survey, Table};

/// The *new* files of a table, and the queries, templates and intrinsics that they have a say in.
pub struct Edit<'t> {
    table: &'t Table,
    /// The table without those files, if there is one.
    before: Option<&'t Table>,
    /// By the number of the file.
    is_new: Vec<bool>,
    /// Those for which some query may be [touched](Edit::touches).
    opcodes: FxHashSet<Opcode>,
    /// Those that are new, or use something that is.
    templates: FxHashSet<Symbol>,
    has_intrinsic_lines: bool,
}

impl<'t> Edit<'t> {
    /// The overlays that `table` has over those of `before`. `None` if the two differ in any other way.
    pub fn between(before: &'t Table, table: &'t Table) -> Option<Edit<'t>> {
        let mut old = before.sources.0.iter().filter(|source| source.role == Role::Overlay);
        let is_new =
            table.sources.0.iter().map(|source| source.role == Role::Overlay && old.next().is_none());
        let is_new = Vec::from_iter(is_new);
        let kept = table.sources.0.iter().zip(&is_new).filter(|it| !it.1).map(|it| contents(it.0));
        let is_same = kept.eq(before.sources.0.iter().map(|source| contents(source)))
            && (before.processor, before.release) == (table.processor, table.release);
        is_same.then(|| Edit::new(table, Some(before), is_new))
    }

    /// The files of `table` that `is_wanted` takes, by their names and origins. `before` lacks them, or some of them.
    pub fn of_files(
        table: &'t Table,
        before: Option<&'t Table>,
        is_wanted: impl Fn(&str, Origin) -> bool,
    ) -> Edit<'t> {
        Edit::new(table, before, table.sources.0.iter().map(|it| is_wanted(&it.name, it.origin)).collect())
    }

    fn new(table: &'t Table, before: Option<&'t Table>, is_new: Vec<bool>) -> Edit<'t> {
        let (opcodes, templates) = Default::default();
        let mut edit = Edit { table, before, is_new, opcodes, templates, has_intrinsic_lines: false };
        if edit.is_new.contains(&true) {
            let templates = table.templates.iter().filter(|it| edit.uses_new([Part::Template(it.1)]));
            edit.templates = templates.map(|(&name, _)| name).collect();
            let opcodes = table.opcodes().into_iter().chain(before.into_iter().flat_map(Table::opcodes));
            edit.opcodes = opcodes.filter(|&opcode| edit.has_say_in(opcode)).collect();
            edit.has_intrinsic_lines =
                edit.adds_lines(|it| matches!(it, Item::Intrinsic(_) | Item::Variants(..)));
        }
        edit
    }

    /// Whether it changes nothing but answers, templates and intrinsics. `parameters` are the values that Rust reads.
    ///
    /// If so, a function whose legalization uses nothing that the edit changes gets the same code as before.
    pub fn is_confined(&self, mut parameters: impl Iterator<Item = &'static str>) -> bool {
        let is_changed = |name| {
            self.uses_new(
                self.table.definitions.get(&Symbol::new(name)).map(|&definition| Part::Let(definition)),
            )
        };
        self.before.is_some_and(|before| before.enabled == self.table.enabled)
            && !self.adds_lines(|item| !item.is_code())
            && !parameters.any(is_changed)
    }

    /// Whether one of its rules is a part of a target, and not of an overlay.
    pub fn describes_target(&self, opcode: Opcode) -> bool {
        let mut new = self.table.rules(opcode).iter().filter(|&&rule| self.has_rule(rule));
        new.clone().next().is_some() && new.all(|&rule| self.table.rule(rule).is_built_in())
    }

    /// Whether `branch` may be there for another subtarget: it is a part of a target that has features.
    pub fn may_serve_others(&self, branch: Branch) -> bool {
        self.table.sources.source(branch.span).role != Role::Overlay && !self.table.features.is_empty()
    }

    /// Whether `rule` stands in a new file.
    pub fn has_rule(&self, rule: RuleId) -> bool {
        self.has_branch(self.table.rule(rule).branch())
    }

    /// Whether `branch` stands in a new file.
    pub fn has_branch(&self, branch: Branch) -> bool {
        self.has(branch.span)
    }

    /// Whether it may [touch](Edit::touches) a query about `opcode`.
    #[inline]
    pub fn may_touch(&self, opcode: Opcode) -> bool {
        self.opcodes.contains(&opcode)
    }

    /// Whether the way to the answer takes a new branch, or the answer [is changed](Edit::changes).
    pub fn touches(&self, query: &Query) -> bool {
        let is_new = |remark: &Remark| matches!(*remark, Remark::Took(branch) if self.has_branch(branch));
        self.may_touch(query.opcode) && (self.table.remarks(query).iter().any(is_new) || self.changes(query))
    }

    /// Whether `query` gets another answer than before, or one that runs a changed template.
    pub fn changes(&self, query: &Query) -> bool {
        let effect = |table: &Table| {
            let answer = table.answer(query);
            let has_line = answer.with.is_some() || table.expansion(query.opcode, answer.action).is_some();
            (Answer { rule: None, with: table.expansion_for(query.opcode, answer), ..answer }, has_line)
        };
        let now = effect(self.table);
        now.0.with.is_some_and(|name| self.changes_template(name))
            || self.before.is_some_and(|before| effect(before) != now)
    }

    /// Whether the template `name` is new, or uses a template or a value that is.
    pub fn changes_template(&self, name: Symbol) -> bool {
        self.templates.contains(&name)
    }

    /// Whether it has `intrinsic` lines, which may change how any call is read.
    pub fn has_intrinsic_lines(&self) -> bool {
        self.has_intrinsic_lines
    }

    /// The intrinsics that get a new line, or run a changed template.
    pub fn intrinsics(&self) -> Vec<Symbol> {
        let is_changed = |rule: RuleId| {
            self.has_rule(rule) || self.table.rule(rule).with().is_some_and(|it| self.changes_template(it))
        };
        if !self.table.intrinsics().iter().any(|&(_, rule)| is_changed(rule)) {
            return Vec::new();
        }
        let names = self.table.intrinsic_names().iter().map(|name| Symbol::new(name));
        names.filter(|&name| self.table.intrinsic(name).rule.is_some_and(is_changed)).collect()
    }

    /// What the new files add to `rules` and to the templates that those run on `opcode`.
    pub fn survey(&self, opcode: Opcode, rules: &[RuleId]) -> Survey {
        Surveyor::new(self.table, opcode, &|span| self.has(span)).run(rules.iter().copied().map(Part::Rule))
    }

    /// The same for the template `name`, as an intrinsic or Rust runs it.
    pub fn survey_of_template(&self, name: Symbol) -> Survey {
        Surveyor::new(self.table, op::G_INTRINSIC, &|span| self.has(span)).run(self.table.template_part(name))
    }

    fn has(&self, span: Span) -> bool {
        self.is_new[span.file as usize]
    }

    fn uses_new(&self, roots: impl IntoIterator<Item = Part<'t>>) -> bool {
        self.table.all_parts(roots).any(|part| self.has(self.table.span(part)))
    }

    fn has_say_in(&self, opcode: Opcode) -> bool {
        let (table, rules) = (self.table, self.table.rules(opcode));
        let lines = |table: &Table| [Action::Lower, Action::Custom].map(|it| table.expansion(opcode, it));
        let places = |table: &'t Table| {
            table.rules(opcode).iter().map(|&rule| (table.rule(rule).file(), table.rule(rule).span.range()))
        };
        let mut named = rules.iter().map(|&rule| table.rule(rule).with()).chain(lines(table)).flatten();
        named.any(|name| self.changes_template(name))
            || self.uses_new(rules.iter().copied().map(Part::Rule))
            || self.before.is_some_and(|old| lines(old) != lines(table) || places(old).ne(places(table)))
    }

    /// Whether the table has more declarations of some kind than before.
    fn adds_lines(&self, is_of_kind: impl Fn(&Item) -> bool + Copy) -> bool {
        self.before
            .is_none_or(|before| count(&before.items, is_of_kind) != count(&self.table.items, is_of_kind))
    }
}

#[doc(hidden)]
impl Table {
    /// A hash of the names and texts of its files.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.sources.0.iter().for_each(|source| contents(source).hash(&mut hasher));
        hasher.finish()
    }
}

fn contents(source: &Source) -> (&str, &str) {
    (&source.name, &source.text)
}

/// How many of `items` are of some kind, in both branches of each `if`.
fn count(items: &[Item], is_of_kind: impl Fn(&Item) -> bool + Copy) -> usize {
    let of = |item: &Item| match item {
        Item::If(_, then, otherwise) => count(then, is_of_kind) + count(otherwise, is_of_kind),
        other => is_of_kind(other).into(),
    };
    items.iter().map(of).sum()
}
