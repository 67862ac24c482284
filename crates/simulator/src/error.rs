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
    /// Describes a `failure` that `table` led to. `function` is best as it was before legalization,
    /// which may have edited the input instruction.
    pub fn new(failure: &Failure, function: &Function, table: &Table) -> Unlegalized {
        let (query, rule) = (failure.query(), failure.answer().rule);
        let mut notes: Vec<String> =
            format!("cause: {}", failure.reason()).lines().map(str::to_owned).collect();
        if let Some(error) = rule.and_then(|rule| table.try_rule(rule, &query).outcome.err()) {
            notes[0] = format!("cause: the rule cannot be evaluated: {}", error.message());
        }
        notes.push(format!("input: {}", function.display_inst(failure.origin())));
        notes.push(format!("query: {query}"));
        notes.extend(table.passed_over(&query).iter().map(|(rule, why)| format!("tried: {rule:?}: {why}")));
        notes.extend(match rule {
            Some(rule) => Some(format!("match: {:?}", table.rule(rule))),
            None => table.rules(query.opcode).is_empty().then(|| format!("{} has no rules", query.opcode)),
        });
        let summary = format!("{failure} (in function: {})", function.name);
        Unlegalized { kind: failure.kind(), summary, notes }
    }

    /// Whether the rules themselves are broken, and do not merely lack a way to legalize the function.
    pub fn is_fault_of_rules(kind: FailureKind) -> bool {
        matches!(
            kind,
            FailureKind::Cycle | FailureKind::TooLarge | FailureKind::BadTemplate | FailureKind::BadRecipe
        )
    }
}

impl fmt::Display for Unlegalized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl std::error::Error for Unlegalized {}
