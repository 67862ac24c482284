//! `intrinsic` lines.

use gisel_mir::{IntrinsicNames, Symbol};

use super::Place;
use crate::expr::Name;
use crate::syntax::{Decision, Line, Pattern};
use crate::{Action, Table};

/// An `intrinsic` line.
#[derive(Clone, Copy)]
pub struct IntrinsicLine<'a>(pub(super) &'a Table, pub(super) &'a Line);

impl<'a> IntrinsicLine<'a> {
    /// Where it stands.
    pub fn place(self) -> Place<'a> {
        Place(self.0, self.1.span)
    }

    /// What happens to a call, if the line says so, and the template or recipe of its `with`.
    pub fn decision(self) -> Option<(Action, Option<Symbol>)> {
        let Some(Decision::Rule(id)) = self.1.decision else { return None };
        let rule = self.0.rule(id);
        let is_named = |action: &Action| action.name() == rule.name.symbol.as_str();
        Some(([Action::Legal, Action::Custom, Action::Unsupported].into_iter().find(is_named)?, rule.with()))
    }

    /// Whether it lists operands, or says that its names do not exist.
    pub fn changes_declarations(self) -> bool {
        self.1.operands.is_some() || matches!(self.1.decision, Some(Decision::Unknown))
    }

    /// Whether it is about the intrinsic `name`.
    pub fn covers(self, name: &str) -> bool {
        self.patterns().any(|pattern| pattern.settings_for(name, &self.0.catalog.variants).is_some())
    }

    /// The names that it spells out, and the known ones that a `*` in it covers.
    pub fn names(self) -> Vec<String> {
        let catalog = &self.0.catalog;
        let names = |pattern: &Pattern| match pattern.names(&catalog.variants) {
            spelled if spelled.is_empty() => {
                catalog.names().iter().filter(|it| self.covers(it)).cloned().collect()
            }
            spelled => spelled,
        };
        self.patterns().flat_map(names).collect()
    }

    /// The branch of an `if` that is not taken may use variants that do not exist.
    fn patterns(self) -> impl Iterator<Item = &'a Pattern> {
        let exists = move |name: Name| self.0.catalog.variants.contains_key(&name.symbol);
        self.1.patterns.iter().filter(move |pattern| pattern.references().all(exists))
    }
}
