//! Why a file was not legalized.

use std::fmt;

use gisel_legalizer::{Failure, FailureKind};
use gisel_mir::{Diagnostic, Function};
use gisel_rules::Table;

/// What [`Simulator::legalize`](crate::Simulator::legalize) can fail with.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The MIR, the rules or an option is wrong.
    #[error(transparent)]
    Input(#[from] Diagnostic),
    /// The rules cannot make a function legal.
    #[error(transparent)]
    Unlegalized(#[from] Unlegalized),
}

/// A [`Failure`] in words, which outlives its function and its table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unlegalized {
    /// Whether a rule is missing, or the rules run away.
    pub kind: FailureKind,
    /// llc's line: `unable to legalize instruction: ... (in function: f)`.
    pub summary: String,
    /// The cause, the query, the rules tried and the input instruction, a line each.
    pub notes: Vec<String>,
}

impl Unlegalized {
    /// Describes a `failure` that `table` led to. `function` is as the legalizer left it.
    pub fn new(failure: &Failure, function: &Function, _table: &Table) -> Unlegalized {
        let summary = format!("{failure} (in function: {})", function.name);
        let notes = failure.reason().lines().map(str::to_owned).collect();
        Unlegalized { kind: failure.kind(), summary, notes }
    }
}

impl fmt::Display for Unlegalized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl std::error::Error for Unlegalized {}
