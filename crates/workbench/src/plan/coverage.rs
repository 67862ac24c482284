//! Which of the user's branches a sweep has checked.

use std::collections::BTreeMap;
use std::fmt;

use gisel_mir::Diagnostic;
use gisel_rules::{Branch, BranchKind, Table};

/// The user's rules, template clauses and arms of an `if` that a sweep answers for. It displays as
/// `covered 4 of 5 branches`. Coverages add up: a branch is covered if it is on any processor.
#[derive(Clone, Debug, Default)]
pub struct Coverage(BTreeMap<(String, usize, usize), Option<Miss>>);

#[derive(Clone, Debug)]
struct Miss {
    diagnostic: Diagnostic,
    is_error: bool,
}

impl Coverage {
    /// Adds `branch`, with why it is not checked if it is not.
    pub(crate) fn add(&mut self, table: &Table, branch: Branch, gap: Option<Gap>, is_error: bool) {
        let what = if branch.kind == BranchKind::Arm { "arm of the `if`" } else { branch.kind.name() };
        let error = match gap {
            Some(Gap::NoVerdict) => table
                .branch_error(branch, format!("not checked: no probe that runs this {what} gets a verdict"))
                .with_help("those probes fail or go wrong for another reason; `--rules sound` before your rules may help"),
            _ => table
                .branch_error(branch, format!("not checked: no probe runs this {what}"))
                .with_help("write a function that reaches it, and name its file in this command"),
        };
        let place = error.location().map(|it| (it.file.clone(), it.line, it.column)).unwrap_or_default();
        let diagnostic = if is_error { error } else { error.into_warning() };
        self.0.insert(place, gap.map(|_| Miss { diagnostic, is_error }));
    }

    /// Leaves out what stands on one line, since another finding says what is wrong there.
    pub(crate) fn excuse(&mut self, file: &str, line: usize) {
        self.0.retain(|place, missed| (&*place.0, place.1) != (file, line) || missed.is_none());
    }

    /// How many branches there are.
    pub fn total(&self) -> usize {
        self.0.len()
    }

    /// The file and the line of each branch that was checked.
    pub fn covered(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().filter(|it| it.1.is_none()).map(|((file, line, _), _)| (&**file, *line))
    }

    /// A message for each branch that was not checked, in the order of the files. It is only a warning in the files of
    /// a target with features, where the branch may serve another subtarget.
    pub fn missed(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.values().flatten().map(|miss| &miss.diagnostic)
    }

    /// Those of the messages that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.values().flatten().filter(|miss| miss.is_error).map(|miss| &miss.diagnostic)
    }

    /// Whether there is no error. To pass `strictly`, every branch must have been checked.
    pub fn passes(&self, strictly: bool) -> bool {
        self.0.values().flatten().all(|miss| !miss.is_error && !strictly)
    }
}

/// Why a branch is not checked.
#[derive(Clone, Copy)]
pub(crate) enum Gap {
    NotReached,
    NoVerdict,
}

impl std::ops::AddAssign for Coverage {
    fn add_assign(&mut self, other: Coverage) {
        for (place, missed) in other.0 {
            let known = self.0.entry(place).or_insert_with(|| missed.clone());
            known.take_if(|_| missed.is_none());
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total();
        write!(
            f,
            "covered {} of {total} {}",
            total - self.missed().count(),
            if total == 1 { "branch" } else { "branches" }
        )
    }
}
