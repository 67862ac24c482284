//! Applies declarations in order, and turns `rules` blocks into one list for each opcode.

use gisel_mir::{Diagnostic, Opcode, OpcodeInfo, Properties, Symbol};

use super::check::Checker;
use super::{Loader, NameKind};
use crate::eval::{Evaluator, Subject};
use crate::intrinsic::Intrinsics;
use crate::resolved::Value;
use crate::source::Role;
use crate::syntax::{Entry, Expand, Item, Name, NodeId};
use crate::{Action, Result, RuleId, Table, Template, limits};

struct Flattener<'a> {
    checker: Checker<'a>,
    /// What `-mattr` changed.
    changes: Vec<(Symbol, bool)>,
    /// These wait for the end, because their names are bound late.
    blocks: Vec<(&'a [Name], &'a [Entry])>,
    /// Each `lower` or `custom` line, with the actions that it serves.
    expansions: Vec<(&'a [Name], Name, &'static [Action])>,
    meanings: Vec<(&'a [Name], Name)>,
    intrinsics: Intrinsics,
    /// How many blocks have been started.
    layer: u32,
}

pub(super) fn flatten<'a>(
    loader: &'a Loader,
    table: &'a mut Table,
    changes: Vec<(Symbol, bool)>,
    items: &'a [Item],
) -> Result<()> {
    let mut flattener = Flattener {
        checker: Checker::new(loader, table),
        changes,
        blocks: Vec::new(),
        expansions: Vec::new(),
        meanings: Vec::new(),
        intrinsics: Intrinsics::default(),
        layer: 0,
    };
    for item in items {
        flattener.apply(item)?;
    }
    flattener.finish()
}

impl<'a> Flattener<'a> {
    fn apply(&mut self, item: &'a Item) -> Result<()> {
        let (loader, table) = (self.checker.loader, &mut *self.checker.table);
        match item {
            Item::Include(_) | Item::Feature(..) | Item::Processor(_) | Item::Os(..) => {}
            Item::Architecture(..) | Item::Abi(..) => {}
            Item::Convention(_, lines) => {
                lines.iter().try_for_each(|line| super::convention::apply(table, line))?
            }
            Item::RefuseVectors(reason) => table.dialect.refuse_vectors(reason.symbol.as_str()),
            Item::Ignore(_) | Item::Refuse(..) | Item::Release(..) | Item::RefuseRelease(..) => {}
            Item::Spelling(names, on) => names.iter().try_for_each(|&name| set_spelling(table, name, *on))?,
            Item::Keys(paths, state) => {
                paths.iter().for_each(|path| table.dialect.spelling_mut().set_key(path.symbol, *state));
            }
            &Item::Rename(old, new) => {
                let opcode = self.opcode(old)?;
                self.checker.table.dialect.rename(opcode, new.symbol);
            }
            Item::Fix(names) => self.refuse_changes(names, &[false, true])?,
            Item::Keep(names) => self.refuse_changes(names, &[false])?,
            &Item::AddressSpace { ref spaces, bits, integral, .. } => {
                spaces.iter().for_each(|&space| table.dialect.set_address_space(space, bits, integral));
            }
            &Item::Opcodes(ref names, signature, properties) => {
                for &Name { symbol, span } in names {
                    if Opcode::builtin(symbol.as_str()).is_some() {
                        return Err(table
                            .program
                            .sources
                            .error(span, format!("{symbol} is built in, and cannot be declared")));
                    }
                    table.dialect.declare(OpcodeInfo::new(symbol.as_str(), signature, properties));
                }
            }
            Item::Combine(names, enabled) => {
                for name in names {
                    if !loader.knows(NameKind::Combine, name.symbol) {
                        return Err(table.program.sources.unknown(
                            name.span,
                            "combine",
                            loader.known(NameKind::Combine),
                        ));
                    }
                    let (disabled, name) = (&mut table.disabled_combines, name.symbol.as_str());
                    _ = if *enabled { disabled.remove(name) } else { disabled.insert(name) };
                }
            }
            Item::Let(id) => self.checker.define(*id),
            Item::If(condition, then, otherwise) => {
                let holds = self.holds(*condition, None)?;
                self.checker.forget();
                if holds { then } else { otherwise }.iter().try_for_each(|item| self.apply(item))?;
            }
            Item::Rules(opcodes, entries) => self.blocks.push((opcodes, entries)),
            Item::Lower(opcodes, with) => {
                let is_llvms = table.program.sources.source(with.span).role == Role::Prelude;
                let actions: &[_] =
                    if is_llvms { &[Action::Lower] } else { &[Action::Lower, Action::Custom] };
                self.expansions.push((opcodes, *with, actions));
            }
            Item::Custom(opcodes, with) => self.expansions.push((opcodes, *with, &[Action::Custom])),
            Item::Meaning(opcodes, with) => self.meanings.push((opcodes, *with)),
            Item::Intrinsic(line) => self.intrinsics.lines.push(line.clone()),
            Item::Variants(name, pattern) => {
                _ = self.intrinsics.variants.insert(name.symbol, pattern.clone())
            }
            Item::Expand(expand) => {
                // The prelude does not shadow what a user's target has written in Rust.
                let is_in_rust = |kind| loader.knows(kind, expand.name.symbol);
                if !(self.checker.is_lent(expand.name.span)
                    && (is_in_rust(NameKind::Recipe) || is_in_rust(NameKind::Step)))
                {
                    add_clause(self.checker.table, expand.clone())?;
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

    fn holds(&mut self, condition: NodeId, opcode: Option<Opcode>) -> Result<bool> {
        self.checker.condition(condition)?;
        let subject = opcode.map_or(Subject::Subtarget, Subject::Opcode);
        Evaluator::new(self.checker.table, subject).condition(condition, &[])
    }

    fn finish(mut self) -> Result<()> {
        self.checker.definitions()?;
        self.checker
            .loader
            .parameters
            .iter()
            .try_for_each(|&(name, kind)| self.checker.parameter(name, kind))?;
        for (names, entries) in std::mem::take(&mut self.blocks) {
            self.layer += 1;
            for (name, opcode) in self.opcodes(names)? {
                let mut list = Vec::with_capacity(entries.len());
                self.entries(name, opcode, entries, &mut list)?;
                let lists = &mut self.checker.table.lists;
                lists.resize(lists.len().max(opcode.index() + 1), Vec::new());
                lists[opcode.index()] = list;
            }
        }
        for (names, with, actions) in std::mem::take(&mut self.expansions) {
            for (_, opcode) in self.opcodes(names)? {
                self.checker.expansion(with, NameKind::Recipe, None)?;
                self.checker
                    .table
                    .expansions
                    .extend(actions.iter().map(|&action| ((opcode, action), with.symbol)));
            }
        }
        for (names, with) in self.meanings {
            names.iter().try_for_each(|&name| self.checker.table.define_meaning(name, with))?;
        }
        self.checker.intrinsics(self.intrinsics)?;
        self.checker.templates()
    }

    /// The opcodes that `names` stand for. A name is an opcode, or a `let` that lists some.
    fn opcodes(&self, names: &[Name]) -> Result<Vec<(Name, Opcode)>> {
        let table = &*self.checker.table;
        let mut opcodes = Vec::with_capacity(names.len());
        for &name in names {
            let definition = table.definitions.get(&name.symbol).map(|&id| &table.program.lets[id as usize]);
            let Some(definition) = definition.filter(|definition| definition.parameters == 0) else {
                opcodes.push((name, self.opcode(name)?));
                continue;
            };
            let value = Evaluator::new(table, Subject::Subtarget).eval(definition.body, &[])?;
            for member in
                if let Value::Set(members) = &value { members } else { std::slice::from_ref(&value) }
            {
                let Value::Opcode(opcode) = member else {
                    return Err(table
                        .program
                        .sources
                        .error(name.span, format!("`{}` holds {member}, which is no opcode", name.symbol)));
                };
                opcodes.push((name, self.opcode(Name { symbol: opcode.name().into(), ..name })?));
            }
        }
        Ok(opcodes)
    }

    fn opcode(&self, name: Name) -> Result<Opcode> {
        let Table { dialect, program, .. } = &*self.checker.table;
        let unknown =
            || program.sources.unknown(name.span, "opcode", dialect.opcodes().into_iter().map(Opcode::name));
        match dialect.opcode(name.symbol.as_str()).ok_or_else(unknown)? {
            opcode if opcode.is_intrinsic() => Err(program
                .sources
                .error(name.span, format!("{opcode} has no rules; use an `intrinsic` line"))),
            opcode if opcode.is(Properties::GENERIC) => Ok(opcode),
            opcode => Err(program
                .sources
                .error(name.span, format!("{opcode} is not generic, so it is never legalized"))),
        }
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
                    self.checker.rule(id, Some(opcode))?;
                    self.checker.table.program.rules[id.0 as usize].layer = self.layer;
                    list.push(id);
                }
                Entry::Inherited => list.extend(self.checker.table.rules(opcode)),
                Entry::If(condition, then, otherwise) => {
                    let holds = self.holds(*condition, Some(opcode))?;
                    self.entries(name, opcode, if holds { then } else { otherwise }, list)?;
                }
            }
            if list.len() > limits::RULES_PER_OPCODE {
                let message =
                    format!("{opcode} has more rules than the limit of {}", limits::RULES_PER_OPCODE);
                return Err(self.checker.table.program.sources.error(name.span, message));
            }
        }
        Ok(())
    }
}

fn set_spelling(table: &mut Table, name: Name, on: bool) -> Result<()> {
    let spelling = table.dialect.spelling_mut();
    let mut switches = [
        ("typed-scalars", &mut spelling.typed_scalars),
        ("own-float-formats", &mut spelling.own_float_formats),
    ];
    let known = switches.each_ref().map(|switch| switch.0);
    let found = switches.iter_mut().find(|switch| switch.0 == name.symbol.as_str());
    *found.ok_or_else(|| table.program.sources.unknown(name.span, "spelling", known))?.1 = on;
    Ok(())
}

/// Clauses of one file add up; those of a later file replace them.
fn add_clause(table: &mut Table, expand: Expand) -> Result<()> {
    let name = expand.name;
    match table.templates.get_mut(&name.symbol) {
        Some(template) if template.clauses[0].name.span.file == name.span.file => {
            if let Some(Expand { clause: last, .. }) = template.clauses.last()
                && last.guard.is_none()
                && last.parameters == expand.clause.parameters
            {
                let error = table.program.sources.error(name.span, "this clause is never used");
                return Err(
                    error.with_help("the clause before it has no guard, and the first that fits wins")
                );
            }
            template.clauses.push(expand);
        }
        _ => {
            let previous = table.templates.remove(&name.symbol).map(Box::new);
            table.templates.insert(name.symbol, Template { clauses: vec![expand], previous });
        }
    }
    Ok(())
}
