//! Unknown intrinsics and unused definitions in overlays and in a user's target. Neither stops a load.

use gisel_mir::{Diagnostic, IntrinsicNames, Operand, Symbol};
use rustc_hash::FxHashSet;

use crate::expr::{Expr, Name, Value};
use crate::source::{Role, Span};
use crate::syntax::{Body, Contents, Entry, Expand, Item, Operation};
use crate::{Origin, RuleId, Table};

#[doc(hidden)]
impl Table {
    /// An error for each intrinsic that an overlay's template or definition names, and that does not exist.
    pub fn unknown_intrinsics(&self) -> Vec<Diagnostic> {
        let clauses = self.templates.values().flat_map(|template| &template.clauses);
        let bodies =
            clauses.filter(|it| self.is_beyond_built_in(it.name.span)).map(|it| &self.clause(it).body);
        let statements = bodies.flat_map(|it| if let Body::Statements(all) = it { &all[..] } else { &[] });
        let definitions = self.definitions.values().map(|&id| self.code[self.lets[id as usize].body].span);
        let active: Vec<Span> = statements
            .map(|it| it.span)
            .chain(definitions)
            .filter(|&it| self.is_beyond_built_in(it))
            .collect();
        let is_active = |span: Span| {
            active.iter().any(|it| it.file == span.file && (it.start..it.end).contains(&span.start))
        };
        let unknown = self.code.loaded.nodes.iter().filter_map(|node| match node.expr {
            Expr::Constant(Value::Operand(Operand::Intrinsic(name))) if is_active(node.span) => {
                self.catalog.resolve(name).is_none().then_some((name, node.span))
            }
            _ => None,
        });
        let known = || self.catalog.names().iter().map(String::as_str);
        let error = |(name, span): (Symbol, Span)| {
            self.sources
                .error(span, format!("unknown intrinsic `{name}`"))
                .with_suggestions(name.as_str(), known())
        };
        unknown.map(error).collect()
    }

    /// A warning for each `let` and template of an overlay that replaces nothing, and that nothing uses.
    /// `in_rust` are the parameters that Rust reads, and the recipes and steps that it offers.
    pub fn unused_definitions(&self, in_rust: &[Symbol]) -> Vec<Diagnostic> {
        // What is deferred uses no name that is new in an overlay.
        let mut used: FxHashSet<Symbol> = in_rust.iter().copied().collect();
        used.extend(self.rules.iter().filter_map(|rule| rule.with()));
        let calls = self.code.loaded.nodes.iter().map(|node| &node.expr);
        used.extend(calls.filter_map(|it| if let Expr::Call(name, ..) = *it { Some(name) } else { None }));
        note_uses(&self.items, &mut used);

        let lets = self.definitions.values().map(|&id| &self.lets[id as usize]);
        let lets = lets.map(|it| (it.name, it.previous.is_some()));
        let templates = self.templates.values().map(|it| (it.clauses[0].name, it.previous.is_some()));
        let is_unused = |&(name, replaces): &(Name, bool)| {
            !replaces && self.is_beyond_built_in(name.span) && !used.contains(&name.symbol)
        };
        let (mut unused, others): (Vec<_>, Vec<_>) = lets.chain(templates).partition(is_unused);
        unused.sort_by_key(|(name, _)| name.span);
        let mut known: Vec<&str> =
            others.iter().map(|it| it.0.symbol).chain(in_rust.iter().copied()).map(Symbol::as_str).collect();
        known.sort_unstable();
        known.dedup();
        let warning = |(name, _): (Name, bool)| {
            let warning = self.sources.error(name.span, format!("nothing uses `{}`", name.symbol));
            warning.with_suggestions(name.symbol.as_str(), known.iter().copied()).into_warning()
        };
        unused.into_iter().map(warning).collect()
    }

    /// Every rule that was read, also those that were replaced.
    pub fn all_rules(&self) -> impl Iterator<Item = RuleId> {
        let mut all = Vec::from_iter((0..self.rules.len()).map(RuleId::loaded));
        for item in &self.items {
            if let Item::Rules(_, contents @ Contents::Deferred(_)) = item {
                add_rules(self.entries(contents), &mut all);
            }
        }
        all.sort_unstable();
        all.into_iter()
    }

    /// The intrinsics that are known by name, in order.
    pub fn intrinsic_names(&self) -> &[String] {
        self.catalog.names()
    }

    fn is_beyond_built_in(&self, span: Span) -> bool {
        let source = self.sources.source(span);
        source.role == Role::Overlay || source.origin == Origin::User
    }
}

/// Adds the rules among `entries`, in both branches of each `if`.
fn add_rules(entries: &[Entry], rules: &mut Vec<RuleId>) {
    for entry in entries {
        match entry {
            &Entry::Rule(id) => rules.push(id),
            Entry::Inherited => {}
            Entry::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|it| add_rules(it, rules))
            }
        }
    }
}

/// Adds the names that stand outside expressions, in both branches of each `if`.
fn note_uses(items: &[Item], used: &mut FxHashSet<Symbol>) {
    for item in items {
        match item {
            Item::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|items| note_uses(items, used))
            }
            Item::Rules(names, _) => used.extend(names.iter().map(|name| name.symbol)),
            Item::Lower(names, with) | Item::Custom(names, with) | Item::Meaning(names, with) => {
                used.extend(names.iter().chain([with]).map(|name| name.symbol));
            }
            Item::Expand(Expand { clause: Contents::Read(clause), .. }) => match &clause.body {
                Body::Forward(name) => _ = used.insert(name.symbol),
                Body::Statements(statements) => {
                    used.extend(statements.iter().filter_map(|it| match it.operation {
                        Operation::Call(name, _) => Some(name.symbol),
                        _ => None,
                    }))
                }
                Body::Unchanged | Body::Inherited => {}
            },
            _ => {}
        }
    }
}
