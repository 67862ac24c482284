//! Which of the user's template clauses a sweep has run. A probe has no constants and no known bits, so a guard
//! may well keep it out of a clause.

use std::sync::Mutex;

use gisel_legalizer::Event;
use gisel_mir::{Diagnostic, Function};
use gisel_rules::ClauseId;
use gisel_simulator::Subtarget;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Clauses {
    /// Those that the sweep is about.
    wanted: Vec<ClauseId>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    clauses: FxHashSet<ClauseId>,
    templates: FxHashSet<String>,
}

impl Clauses {
    /// The clauses of `subtarget` that `before` lacks.
    pub fn new(subtarget: &Subtarget, before: Option<&Subtarget>) -> Clauses {
        let old = before.map_or(Vec::new(), |before| before.table().user_clauses());
        let wanted = subtarget.table().user_clauses().into_iter().filter(|it| !old.contains(it)).collect();
        Clauses { wanted, seen: Mutex::default() }
    }

    /// Notes those that the legalization of `function` runs, and tells whether there are any.
    pub fn note(&self, function: &Function, subtarget: &Subtarget) -> bool {
        let mut runs_one = false;
        let mut observer = |_: &Function, event| match event {
            Event::UserClause(clause) if self.wanted.contains(&clause) => {
                runs_one = true;
                self.see(|seen| {
                    seen.templates.insert(subtarget.table().clause_name(clause).to_owned());
                    seen.clauses.insert(clause)
                });
            }
            Event::Expanding(name) => self.see(|seen| seen.templates.insert(name.as_str().to_owned())),
            _ => {}
        };
        if !self.wanted.is_empty() {
            // A failure is the verifier's to report.
            _ = subtarget.observe(&mut function.clone(), &mut observer);
        }
        runs_one
    }

    /// A warning for each clause that never ran. A sweep that is not `whole` answers only for the templates that it met.
    pub fn missed(self, subtarget: &Subtarget, whole: bool) -> Vec<Diagnostic> {
        let (table, seen) = (subtarget.table(), self.seen.into_inner().unwrap_or_default());
        let is_due = |&clause: &ClauseId| whole || seen.templates.contains(table.clause_name(clause));
        let missed = self.wanted.into_iter().filter(|clause| !seen.clauses.contains(clause)).filter(is_due);
        let warning = |clause| {
            table
                .clause_warning(clause, "not checked: no probe runs this clause")
                .with_help("write a function that meets its guard, and give that to `gisel verify`")
        };
        missed.map(warning).collect()
    }

    fn see(&self, add: impl FnOnce(&mut Seen) -> bool) {
        _ = self.seen.lock().map(|mut seen| add(&mut seen));
    }
}
