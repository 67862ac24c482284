//! What lint legalizes: queries with their variants, and calls of intrinsics.

use gisel_mir::{Symbol, op};
use gisel_rules::{Action, Query};
use gisel_simulator::Subtarget;
use rustc_hash::FxHashSet;

use crate::Probe;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Query(Query),
    Intrinsic(Symbol),
}

/// One function to legalize.
pub(super) struct Trial {
    pub probe: Probe,
    pub query: Query,
    pub title: String,
    /// Whether the query alone gives this probe.
    pub is_plain: bool,
    /// Whether the types are only a guess, so that the rules may well refuse them.
    pub is_guess: bool,
}

impl Subject {
    /// Each intrinsic that an overlay expands, and one for each built-in line that expands any.
    pub fn intrinsics(subtarget: &Subtarget) -> Vec<Subject> {
        let (table, mut seen) = (subtarget.table(), FxHashSet::default());
        let names = table.intrinsic_names().iter().map(|name| Symbol::new(name));
        let is_wanted = |&name: &Symbol| {
            let answer = table.intrinsic(name);
            let rule = answer.rule.filter(|_| answer.action != Action::Legal);
            rule.is_some_and(|rule| seen.insert(rule) || !table.rule(rule).is_built_in())
        };
        names.filter(is_wanted).map(Subject::Intrinsic).collect()
    }

    pub fn trials(self, subtarget: &Subtarget) -> Vec<Trial> {
        match self {
            Subject::Query(query) => {
                let Ok(probe) = Probe::new(subtarget, &query) else { return Vec::new() };
                let is_scalar = query.types.iter().all(|ty| !ty.is_vector());
                let variants = if is_scalar { probe.variants(&query) } else { Vec::new() };
                let trial =
                    |is_plain, (title, probe)| Trial { probe, query, title, is_plain, is_guess: false };
                let plain = trial(true, (query.to_string(), probe));
                [plain].into_iter().chain(variants.into_iter().map(|variant| trial(false, variant))).collect()
            }
            Subject::Intrinsic(name) => {
                let query = Query::new(op::G_INTRINSIC, &[]);
                let trial = |(title, probe)| Trial { probe, query, title, is_plain: false, is_guess: true };
                Probe::guesses_at(subtarget, name).map(trial).collect()
            }
        }
    }
}
