//! Applies declarations in order, and turns `rules` blocks into one list for each opcode.

use gisel_mir::{Diagnostic, Opcode, OpcodeInfo, Properties, Symbol};

use super::NameKind;
use super::check::Checker;
use crate::expr::{Kind, Name, NodeId, Value};
use crate::intrinsic::Intrinsics;
use crate::source::Role;
use crate::syntax::{Entry, Expand, Item};
use crate::{Action, Result, RuleId, Template, limits};

struct Flattener<'a> {
    checker: Checker<'a>,
    /// What `-mattr` changed.
    changes: Vec<(Symbol, bool)>,
    deferred: Deferred<'a>,
    /// How many blocks have been started.
    layer: u32,
}

/// What waits for the end, because its names are bound late.
#[derive(Default)]
struct Deferred<'a> {
    blocks: Vec<(&'a [Name], &'a [Entry])>,
    /// Each `lower` or `custom` line, with the actions that it serves.
    expansions: Vec<(&'a [Name], Name, &'static [Action])>,
    meanings: Vec<(&'a [Name], Name)>,
    intrinsics: Intrinsics,
}

pub(super) fn flatten<'a>(
    checker: Checker<'a>,
    changes: Vec<(Symbol, bool)>,
    items: &'a [Item],
) -> Result<()> {
    let mut flattener = Flattener { checker, changes, deferred: Deferred::default(), layer: 0 };
    for item in items {
        flattener.apply(item)?;
    }
    flattener.finish()
}

impl<'a> Flattener<'a> {
    fn apply(&mut self, item: &'a Item) -> Result<()> {
        let (loader, errors, table) = (self.checker.loader, self.checker.errors, &mut *self.checker.table);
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
                Some(opcode) => self.checker.table.dialect.rename(opcode, new.symbol),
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
                        self.checker.report(span, format!("{symbol} is built in, and cannot be declared"));
                    } else {
                        self.checker.table.dialect.declare(OpcodeInfo::new(
                            symbol.as_str(),
                            signature,
                            properties,
                        ));
                    }
                }
            }
            Item::Combine(names, enabled) => {
                for name in names {
                    if !loader.knows(NameKind::Combine, name.symbol) {
                        self.checker.unknown(name.span, "combine", loader.known(NameKind::Combine));
                    }
                    let (disabled, name) = (&mut self.checker.table.disabled_combines, name.symbol.as_str());
                    _ = if *enabled { disabled.remove(name) } else { disabled.insert(name) };
                }
            }
            Item::Let(id) => self.checker.define(*id),
            Item::If(condition, then, otherwise) => {
                let holds = self.holds(*condition, None);
                self.checker.forget();
                match holds {
                    Some(holds) => {
                        if holds { then } else { otherwise }.iter().try_for_each(|item| self.apply(item))?
                    }
                    None => self.lose(item),
                }
            }
            Item::Rules(opcodes, entries) => self.deferred.blocks.push((opcodes, entries)),
            Item::Lower(opcodes, with) => {
                let is_llvms = table.sources.source(with.span).role == Role::Prelude;
                let actions: &[_] =
                    if is_llvms { &[Action::Lower] } else { &[Action::Lower, Action::Custom] };
                self.deferred.expansions.push((opcodes, *with, actions));
            }
            Item::Custom(opcodes, with) => self.deferred.expansions.push((opcodes, *with, &[Action::Custom])),
            Item::Meaning(opcodes, with) => self.deferred.meanings.push((opcodes, *with)),
            Item::Intrinsic(line) => self.deferred.intrinsics.lines.push(line.clone()),
            Item::Variants(name, pattern) => {
                _ = self.deferred.intrinsics.variants.insert(name.symbol, pattern.clone())
            }
            Item::Expand(expand) => {
                // The prelude does not shadow what a user's target has written in Rust.
                let is_in_rust = |kind| loader.knows(kind, expand.name.symbol);
                if !(self.checker.is_lent(expand.name.span)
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
        self.checker.expect(condition, Kind::Bool).then_some(())?;
        self.checker.evaluate(condition, opcode, |evaluator| evaluator.condition(condition, &[]))
    }

    /// Gives up on what `item` defines, because it is not known whether it takes effect.
    fn lose(&self, item: &Item) {
        let names = match item {
            Item::If(_, then, otherwise) => {
                return then.iter().chain(otherwise).for_each(|item| self.lose(item));
            }
            &Item::Let(id) => std::slice::from_ref(&self.checker.table.lets[id as usize].name),
            Item::Expand(Expand { name, .. }) | Item::Variants(name, _) | Item::Rename(_, name) => {
                std::slice::from_ref(name)
            }
            Item::Opcodes(names, ..) => names,
            _ => return,
        };
        self.checker.errors.lose(names.iter().map(|name| name.symbol));
    }

    fn set_spelling(&mut self, name: Name, on: bool) {
        let spelling = self.checker.table.dialect.spelling_mut();
        match name.symbol.as_str() {
            "typed-scalars" => spelling.typed_scalars = on,
            "own-float-formats" => spelling.own_float_formats = on,
            _ => self.checker.unknown(name.span, "spelling", ["typed-scalars", "own-float-formats"]),
        }
    }

    /// Clauses of one file add up; those of a later file replace them.
    fn add_clause(&mut self, expand: Expand) {
        let (Name { symbol, span }, table) = (expand.name, &mut *self.checker.table);
        match table.templates.get_mut(&symbol) {
            Some(template) if template.clauses[0].name.span.file == span.file => {
                if let Some(Expand { name: earlier, clause }) = template.clauses.last()
                    && clause.guard.is_none()
                    && clause.parameters == expand.clause.parameters
                {
                    let (sources, note) =
                        (&table.sources, "this clause has no guard, and the first that fits wins");
                    let error = || sources.error(span, "this clause is never used");
                    self.checker.errors.add(span, || error().with_related(sources.error(earlier.span, note)));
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
        let Deferred { blocks, expansions, meanings, intrinsics } = std::mem::take(&mut self.deferred);
        super::convention::declare_exit(self.checker.table);
        self.checker.definitions();
        for (names, entries) in blocks {
            self.layer += 1;
            let opcodes = self.opcodes(names);
            if opcodes.is_empty() && self.checker.errors.faults() > 0 {
                for entry in entries {
                    let &Entry::Rule(id) = entry else { continue };
                    self.checker.rule(id, None);
                }
            }
            for (name, opcode) in opcodes {
                let mut list = Vec::with_capacity(entries.len());
                self.entries(name, opcode, entries, &mut list)?;
                let lists = &mut self.checker.table.lists;
                lists.resize(lists.len().max(opcode.index() + 1), Vec::new());
                lists[opcode.index()] = list;
            }
        }
        for (names, with, actions) in expansions {
            self.checker.expansion(with, NameKind::Recipe, None);
            for (_, opcode) in self.opcodes(names) {
                let expansions = actions.iter().map(|&action| ((opcode, action), with.symbol));
                self.checker.table.expansions.extend(expansions);
            }
        }
        for (names, with) in meanings {
            self.define_meaning(names, with);
        }
        self.checker.intrinsics(intrinsics)?;
        self.checker.templates();
        Ok(())
    }

    fn define_meaning(&mut self, names: &[Name], with: Name) {
        let templates = &self.checker.table.templates;
        if !templates.contains_key(&with.symbol) {
            self.checker.unknown(with.span, "template", templates.keys().map(|name| name.as_str()));
        }
        for &name in names {
            let Some(opcode) = self.opcode(name) else { continue };
            if opcode.is_builtin() {
                self.checker.report(name.span, format!("{opcode} is built in, and has its meaning"));
            }
            self.checker.table.meanings.insert(opcode, with.symbol);
        }
    }

    /// The opcodes that `names` stand for. A name is an opcode, or a `let` that lists some.
    fn opcodes(&mut self, names: &[Name]) -> Vec<(Name, Opcode)> {
        let mut opcodes = Vec::with_capacity(names.len());
        for &name in names {
            let table = &*self.checker.table;
            let id = table.definitions.get(&name.symbol).copied();
            let Some(id) = id.filter(|&id| table.lets[id as usize].parameters == 0) else {
                opcodes.extend(self.generic_opcode(name).map(|opcode| (name, opcode)));
                continue;
            };
            let definition = &table.lets[id as usize];
            let (defined, body) = (definition.name.span, definition.body);
            if !self.checker.is_sound(id) {
                continue;
            }
            let value = self.checker.evaluate(body, None, |evaluator| evaluator.eval(body, &[]));
            for member in value.iter().flat_map(Value::spliced) {
                let Value::Opcode(opcode) = member else {
                    let message = format!("`{}` holds {member}, which is no opcode", name.symbol);
                    self.checker.contradiction(name.span, defined, message);
                    break;
                };
                let opcode = self.generic_opcode(Name { symbol: opcode.name().into(), ..name });
                opcodes.extend(opcode.map(|opcode| (name, opcode)));
            }
        }
        opcodes
    }

    fn opcode(&self, name: Name) -> Option<Opcode> {
        let opcode = self.checker.table.dialect.opcode(name.symbol.as_str());
        if opcode.is_none() {
            self.checker.unknown(name.span, "opcode", self.checker.opcode_names());
        }
        opcode
    }

    fn generic_opcode(&self, name: Name) -> Option<Opcode> {
        let problem = match self.opcode(name)? {
            opcode if opcode.is_intrinsic() => format!("{opcode} has no rules; use an `intrinsic` line"),
            opcode if opcode.is(Properties::GENERIC) => return Some(opcode),
            opcode => format!("{opcode} is not generic, so it is never legalized"),
        };
        self.checker.report(name.span, problem);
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
                    self.checker.rule(id, Some(opcode));
                    self.checker.table.rules[id.0 as usize].layer = self.layer;
                    list.push(id);
                }
                Entry::Inherited => list.extend(self.checker.table.rules(opcode)),
                Entry::If(condition, then, otherwise) => {
                    let Some(holds) = self.holds(*condition, Some(opcode)) else { continue };
                    self.entries(name, opcode, if holds { then } else { otherwise }, list)?;
                }
            }
            if list.len() > limits::RULES_PER_OPCODE {
                let message =
                    format!("{opcode} has more rules than the limit of {}", limits::RULES_PER_OPCODE);
                return Err(self.checker.error(name.span, message));
            }
        }
        Ok(())
    }
}
