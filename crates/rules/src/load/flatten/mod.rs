//! Applies declarations in order, and turns `rules` blocks into one list for each opcode.

mod definitions;

use std::sync::Arc;

use gisel_mir::{Diagnostic, Opcode, OpcodeInfo, Properties, Symbol};

use super::check::Checker;
use super::{Loader, NameKind, RuleList};
use crate::errors::Errors;
use crate::expr::{Kind, Name, NodeId, Value};
use crate::intrinsic::Intrinsics;
use crate::source::{Role, Span};
use crate::syntax::{Contents, Entry, Expand, Item};
use crate::{Action, Result, RuleId, Table, Template, limits};

struct Flattener<'a> {
    loader: &'a Loader<'a>,
    errors: &'a Errors,
    table: &'a mut Table,
    /// For each rule that was checked, whether it is free of errors.
    checked_rules: Vec<Option<bool>>,
    /// What `-mattr` changed.
    changes: Vec<(Symbol, bool)>,
    waiting: Waiting<'a>,
    /// How many blocks have been started.
    layer: u32,
}

/// What waits for the end, because its names are bound late.
#[derive(Default)]
struct Waiting<'a> {
    blocks: Vec<(&'a [Name], &'a Contents<Vec<Entry>>)>,
    /// Each `lower` or `custom` line, with the actions that it serves.
    expansions: Vec<(&'a [Name], Name, &'static [Action])>,
    meanings: Vec<(&'a [Name], Name)>,
    intrinsics: Intrinsics,
}

pub(super) fn flatten<'a>(
    loader: &'a Loader<'a>,
    errors: &'a Errors,
    table: &'a mut Table,
    changes: Vec<(Symbol, bool)>,
    items: &'a [Item],
) -> Result<()> {
    table.lists.resize_with(Opcode::builtins().count(), RuleList::default);
    let checked_rules = vec![None; table.rules.len()];
    let mut flattener =
        Flattener { loader, errors, table, checked_rules, changes, waiting: Waiting::default(), layer: 0 };
    for item in items {
        flattener.apply(item)?;
    }
    flattener.finish()
}

impl<'a> Flattener<'a> {
    fn apply(&mut self, item: &'a Item) -> Result<()> {
        let (errors, table) = (self.errors, &mut *self.table);
        match item {
            Item::Include(_) | Item::Feature(..) | Item::Processor(_) | Item::Os(..) => {}
            Item::Features(_) | Item::Architecture(..) | Item::Abi(..) => {}
            Item::Convention(_, lines) => {
                lines.iter().for_each(|line| super::convention::apply(table, errors, line))
            }
            Item::RefuseVectors(reason) => table.dialect.refuse_vectors(reason.symbol.as_str()),
            Item::Ignore(_) | Item::Refuse(..) | Item::Release(..) | Item::RefuseRelease(..) => {}
            Item::Spelling(names, on) => names.iter().for_each(|&name| self.set_spelling(name, *on)),
            Item::Keys(paths, state) => {
                paths.iter().for_each(|path| table.dialect.spelling_mut().set_key(path.symbol, *state));
            }
            &Item::Rename(old, new) => match self.generic_opcode(old) {
                Some(opcode) => self.table.dialect.rename(opcode, new.symbol),
                None => errors.lose([new.symbol]),
            },
            Item::Fix(names) => self.refuse_changes(names, &[false, true])?,
            Item::Keep(names) => self.refuse_changes(names, &[false])?,
            &Item::AddressSpace { ref spaces, bits, integral, .. } => {
                spaces.iter().for_each(|&space| table.dialect.set_address_space(space, bits, integral));
            }
            &Item::Opcodes(ref names, signature, properties) => {
                for &Name { symbol, span } in names {
                    if Opcode::builtin(symbol.as_str()).is_some() {
                        self.report(span, format!("{symbol} is built in, and cannot be declared"));
                    } else {
                        self.table.dialect.declare(OpcodeInfo::new(symbol.as_str(), signature, properties));
                    }
                }
            }
            Item::Combine(names, enabled) => {
                for name in names {
                    if !self.table.knows(NameKind::Combine, name.symbol) {
                        self.unknown(name.span, "combine", self.table.known(NameKind::Combine));
                    }
                    let (disabled, name) = (&mut self.table.disabled_combines, name.symbol.as_str());
                    _ = if *enabled { disabled.remove(name) } else { disabled.insert(name) };
                }
            }
            Item::Let(id) => self.define(*id),
            Item::If(condition, then, otherwise) => {
                let holds = self.holds(*condition, None);
                self.forget();
                match holds {
                    Some(holds) => {
                        if holds { then } else { otherwise }.iter().try_for_each(|item| self.apply(item))?
                    }
                    None => self.lose(item),
                }
            }
            Item::Rules(opcodes, entries) => self.waiting.blocks.push((opcodes, entries)),
            Item::Lower(opcodes, with) => {
                let is_llvms = table.sources.source(with.span).role == Role::Prelude;
                let actions: &[_] =
                    if is_llvms { &[Action::Lower] } else { &[Action::Lower, Action::Custom] };
                self.waiting.expansions.push((opcodes, *with, actions));
            }
            Item::Custom(opcodes, with) => self.waiting.expansions.push((opcodes, *with, &[Action::Custom])),
            Item::Meaning(opcodes, with) => self.waiting.meanings.push((opcodes, *with)),
            Item::Intrinsic(line) => self.waiting.intrinsics.lines.push(line.clone()),
            Item::Variants(name, pattern) => {
                _ = self.waiting.intrinsics.variants.insert(name.symbol, pattern.clone())
            }
            Item::Expand(expand) => {
                // The prelude does not shadow what a user's target has written in Rust.
                let is_in_rust = |kind| table.knows(kind, expand.name.symbol);
                if !(table.sources.is_lent(expand.name.span)
                    && (is_in_rust(NameKind::Recipe) || is_in_rust(NameKind::Step)))
                {
                    self.add_clause(expand.clone());
                }
            }
        }
        Ok(())
    }

    /// Fails if `-mattr` changed one of the features `names` to one of `states`.
    fn refuse_changes(&self, names: &[Name], states: &[bool]) -> Result<()> {
        let is_refused = |(feature, on): &&(Symbol, bool)| {
            states.contains(on) && names.iter().any(|name| name.symbol == *feature)
        };
        let Some(&(feature, on)) = self.changes.iter().find(is_refused) else { return Ok(()) };
        let sign = if on { '+' } else { '-' };
        Err(Diagnostic::new(format!("`{sign}{feature}` is not simulated: the processor fixes this feature")))
    }

    /// Whether the condition of an `if` holds; `None` if it has an error.
    fn holds(&mut self, condition: NodeId, opcode: Option<Opcode>) -> Option<bool> {
        self.check(|checker| checker.expect(condition, Kind::Bool)).then_some(())?;
        self.evaluate(condition, opcode, |evaluator| evaluator.condition(condition, &[]))
    }

    /// Gives up on what `item` defines, because it is not known whether it takes effect.
    fn lose(&self, item: &Item) {
        let names = match item {
            Item::If(_, then, otherwise) => {
                return then.iter().chain(otherwise).for_each(|item| self.lose(item));
            }
            &Item::Let(id) => std::slice::from_ref(&self.table.lets[id as usize].name),
            Item::Expand(Expand { name, .. }) | Item::Variants(name, _) | Item::Rename(_, name) => {
                std::slice::from_ref(name)
            }
            Item::Opcodes(names, ..) => names,
            _ => return,
        };
        self.errors.lose(names.iter().map(|name| name.symbol));
    }

    fn set_spelling(&mut self, name: Name, on: bool) {
        let spelling = self.table.dialect.spelling_mut();
        match name.symbol.as_str() {
            "typed-scalars" => spelling.typed_scalars = on,
            "own-float-formats" => spelling.own_float_formats = on,
            _ => self.unknown(name.span, "spelling", ["typed-scalars", "own-float-formats"]),
        }
    }

    /// Clauses of one file add up; those of a later file replace them.
    fn add_clause(&mut self, expand: Expand) {
        let (Name { symbol, span }, table) = (expand.name, &mut *self.table);
        match table.templates.get_mut(&symbol) {
            Some(template) if template.clauses[0].name.span.file == span.file => {
                if let Some(&Expand { name: earlier, parameters, has_guard: false, .. }) =
                    template.clauses.last()
                    && parameters == expand.parameters
                {
                    let (sources, note) =
                        (&table.sources, "this clause has no guard, and the first that fits wins");
                    let error = || sources.error(span, "this clause is never used");
                    self.errors.add(span, || error().with_related(sources.error(earlier.span, note)));
                }
                template.clauses.push(expand);
            }
            _ => {
                let previous = table.templates.remove(&symbol).map(Box::new);
                table.templates.insert(symbol, Template { clauses: vec![expand], previous });
            }
        }
    }

    fn finish(mut self) -> Result<()> {
        let Waiting { blocks, expansions, meanings, mut intrinsics } = std::mem::take(&mut self.waiting);
        if !self.table.deferred.is_empty() {
            self.table.refuse_redefinitions()?;
        }
        super::convention::declare_exit(self.table);
        self.definitions();
        for (names, contents) in blocks {
            self.block(names, contents)?;
        }
        for (names, with, actions) in expansions {
            self.check(|checker| checker.expansion(with, NameKind::Recipe, None));
            for (_, opcode) in self.opcodes(names) {
                let expansions = actions.iter().map(|&action| ((opcode, action), with.symbol));
                self.table.expansions.extend(expansions);
            }
        }
        for (names, with) in meanings {
            self.define_meaning(names, with);
        }
        self.check(|checker| checker.intrinsics(&mut intrinsics))?;
        self.table.catalog = Arc::new(intrinsics);
        self.table.dialect.set_intrinsics(self.table.catalog.clone());
        self.check(|checker| checker.templates());
        Ok(())
    }

    fn block(&mut self, names: &[Name], contents: &Contents<Vec<Entry>>) -> Result<()> {
        self.layer += 1;
        let opcodes = self.opcodes(names);
        let entries = match *contents {
            Contents::Read(ref entries) => entries,
            Contents::Deferred(id) => {
                self.table.deferred[id.index()].layer = self.layer;
                opcodes.into_iter().for_each(|(_, opcode)| self.list_of(opcode).lay_over(id));
                return Ok(());
            }
        };
        if opcodes.is_empty() && self.errors.faults() > 0 {
            for entry in entries {
                let &Entry::Rule(id) = entry else { continue };
                self.rule(id, None);
            }
        }
        for (name, opcode) in opcodes {
            let mut list = Vec::with_capacity(entries.len());
            self.entries(name, opcode, entries, &mut list)?;
            *self.list_of(opcode) = RuleList::new(list);
        }
        Ok(())
    }

    fn list_of(&mut self, opcode: Opcode) -> &mut RuleList {
        let lists = &mut self.table.lists;
        lists.resize_with(lists.len().max(opcode.index() + 1), RuleList::default);
        &mut lists[opcode.index()]
    }

    /// Checks a rule once, and for each of its opcodes.
    fn rule(&mut self, id: RuleId, opcode: Option<Opcode>) {
        let checked = self.checked_rules[id.index as usize];
        self.checked_rules[id.index as usize] = Some(self.check(|checker| {
            let rule = checker.table.rule(id);
            let is_sound = checked.unwrap_or_else(|| checker.rule(rule));
            opcode.filter(|_| is_sound).inspect(|&opcode| checker.rule_for(rule, opcode));
            is_sound
        }));
    }

    /// Lends the table's expressions to a checker, which binds their names in place.
    fn check<T>(&mut self, run: impl FnOnce(&mut Checker) -> T) -> T {
        let mut lent =
            (std::mem::take(&mut self.table.code.loaded), std::mem::take(&mut self.table.summaries));
        let outcome = run(&mut Checker::new(self.table, &mut lent.0, &mut lent.1, self.errors));
        (self.table.code.loaded, self.table.summaries) = lent;
        outcome
    }

    fn report(&self, span: Span, message: String) {
        self.errors.report(&self.table.sources, span, message);
    }

    fn unknown<'n>(&self, span: Span, what: &str, known: impl IntoIterator<Item = &'n str>) {
        self.errors.unknown(self.table.sources.source(span), span, what, known);
    }

    fn define_meaning(&mut self, names: &[Name], with: Name) {
        let templates = &self.table.templates;
        if !templates.contains_key(&with.symbol) {
            self.unknown(with.span, "template", templates.keys().map(|name| name.as_str()));
        }
        for &name in names {
            let Some(opcode) = self.opcode(name) else { continue };
            if opcode.is_builtin() {
                self.report(name.span, format!("{opcode} is built in, and has its meaning"));
            }
            self.table.meanings.insert(opcode, with.symbol);
        }
    }

    /// The opcodes that `names` stand for. A name is an opcode, or a `let` that lists some.
    fn opcodes(&mut self, names: &[Name]) -> Vec<(Name, Opcode)> {
        let mut opcodes = Vec::with_capacity(names.len());
        for &name in names {
            let table = &*self.table;
            let id = table.definitions.get(&name.symbol).copied();
            let Some(id) = id.filter(|&id| table.lets[id as usize].parameters == 0) else {
                opcodes.extend(self.generic_opcode(name).map(|opcode| (name, opcode)));
                continue;
            };
            let definition = &table.lets[id as usize];
            let (defined, body) = (definition.name.span, definition.body);
            if !self.is_sound(id) {
                continue;
            }
            let value = self.evaluate(body, None, |evaluator| evaluator.eval(body, &[]));
            for member in value.iter().flat_map(Value::spliced) {
                let Value::Opcode(opcode) = member else {
                    let message = format!("`{}` holds {member}, which is no opcode", name.symbol);
                    self.errors.contradiction(&self.table.sources, name.span, defined, message);
                    break;
                };
                let opcode = self.generic_opcode(Name { symbol: opcode.name().into(), ..name });
                opcodes.extend(opcode.map(|opcode| (name, opcode)));
            }
        }
        opcodes
    }

    fn opcode(&self, name: Name) -> Option<Opcode> {
        let opcode = self.table.dialect.opcode(name.symbol.as_str());
        if opcode.is_none() {
            self.unknown(name.span, "opcode", self.table.opcode_names());
        }
        opcode
    }

    fn generic_opcode(&self, name: Name) -> Option<Opcode> {
        let problem = match self.opcode(name)? {
            opcode if opcode.is_intrinsic() => format!("{opcode} has no rules; use an `intrinsic` line"),
            opcode if opcode.is(Properties::GENERIC) => return Some(opcode),
            opcode => format!("{opcode} is not generic, so it is never legalized"),
        };
        self.report(name.span, problem);
        None
    }

    fn entries(
        &mut self,
        name: Name,
        opcode: Opcode,
        entries: &[Entry],
        list: &mut Vec<RuleId>,
    ) -> Result<()> {
        for entry in entries {
            match entry {
                &Entry::Rule(id) => {
                    self.rule(id, Some(opcode));
                    self.table.rules[id.index as usize].layer = self.layer;
                    list.push(id);
                }
                Entry::Inherited => list.extend(self.table.rules(opcode)),
                Entry::If(condition, then, otherwise) => {
                    let Some(holds) = self.holds(*condition, Some(opcode)) else { continue };
                    self.entries(name, opcode, if holds { then } else { otherwise }, list)?;
                }
            }
            if list.len() > limits::RULES_PER_OPCODE {
                let message =
                    format!("{opcode} has more rules than the limit of {}", limits::RULES_PER_OPCODE);
                return Err(self.table.sources.error(name.span, message));
            }
        }
        Ok(())
    }
}
