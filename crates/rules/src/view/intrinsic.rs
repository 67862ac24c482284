//! `intrinsic` lines.

use gisel_mir::{IntrinsicNames, Symbol};

use super::Place;
use crate::syntax::{Decision, Line};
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

    /// The names that it spells out, and the known ones that a `*` in it covers.
    pub fn names(self) -> Vec<String> {
        let (catalog, mut names) = (&self.0.catalog, Vec::new());
        // The branch of an `if` that is not taken may use variants that do not exist.
        for pattern in &self.1.patterns {
            if pattern.references().all(|name| catalog.variants.contains_key(&name.symbol)) {
                let is_covered = |name: &&String| pattern.settings_for(name, &catalog.variants).is_some();
                names.extend(match pattern.names(&catalog.variants) {
                    spelled if spelled.is_empty() => {
                        catalog.names().iter().filter(is_covered).cloned().collect()
                    }
                    spelled => spelled,
                });
            }
        }
        names
    }
}
