//! What became of many functions, and whether that is a pass.

use std::fmt;

use gisel_legalizer::FailureKind;
use gisel_mir::Diagnostic;
use gisel_simulator::Unlegalized;
use gisel_verify::{Unproved, Verdict};

use super::Report;

/// One function of a file, or one probe of a sweep.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The function's name, or what the probe asks.
    pub name: String,
    /// Its report, unless there is no legal function to check.
    pub outcome: Result<Report, NotLegalized>,
    /// Whether it stays unchecked although the user's own rules have a part in it.
    pub hides_users_rules: bool,
    /// A probe's MIR, if it is refuted.
    pub source: Option<String>,
}

/// Why there is no legal function to check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum NotLegalized {
    /// llc does not get it to the legalizer, for this reason.
    Untranslated(String),
    /// It holds something that gisel does not simulate.
    Unsupported(Diagnostic),
    /// The rules fail on it.
    Failed(Unlegalized),
    /// Another tool's output has it marked `failedISel`.
    MarkedFailed,
}

/// How many functions got each verdict.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the first five are the verdicts")]
pub struct Tally {
    pub proved: usize,
    pub tested: usize,
    pub refuted: usize,
    pub overpromised: usize,
    pub unchecked: usize,
    /// Those of the unchecked ones that have no legal form.
    pub unlegalized: usize,
    /// The functions in which the user's own rules ran, and that have no verdict.
    pub hiding_users_rules: usize,
    /// Those of the tested ones that were to be tested exhaustively, and were not.
    pub incomplete: usize,
    /// The proofs for which the solver had too little time or memory.
    pub solver_timeouts: usize,
    /// The proofs on which the solver broke down.
    pub solver_failures: usize,
    /// The probes that a sweep had to leave out, since they go wrong without the user's rules too.
    pub left_out: usize,
    /// Those of them in which the user's rules were still seen to do no harm.
    pub harmless: usize,
}

impl Checked {
    /// Whether it is proved or tested.
    pub fn passes(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|report| report.verdict.passes())
    }

    /// How the rules fail on it, if they do.
    pub(super) fn failure(&self) -> Option<&Unlegalized> {
        if let Err(NotLegalized::Failed(failure)) = &self.outcome { Some(failure) } else { None }
    }

    /// `runs_users_rules` is asked only if there is no verdict.
    pub(crate) fn new(
        name: &str,
        outcome: Result<Report, NotLegalized>,
        runs_users_rules: impl FnOnce() -> bool,
    ) -> Checked {
        let is_unchecked = matches!(outcome, Err(_) | Ok(Report { verdict: Verdict::Unchecked(_), .. }));
        let hides_users_rules = is_unchecked && runs_users_rules();
        Checked { name: name.to_owned(), outcome, hides_users_rules, source: None }
    }
}

impl Tally {
    /// Counts one more.
    pub fn add(&mut self, checked: &Checked) {
        self.unlegalized += usize::from(checked.outcome.is_err());
        self.hiding_users_rules += usize::from(checked.hides_users_rules);
        match checked.outcome.as_ref().map(|report| &report.verdict) {
            Ok(Verdict::Proved) => self.proved += 1,
            Ok(Verdict::Tested(evidence)) => {
                self.tested += 1;
                self.incomplete += usize::from(evidence.not_exhaustive.is_some());
                match evidence.proof_unknown {
                    Some(Unproved::OutOfTime | Unproved::OutOfMemory) => self.solver_timeouts += 1,
                    Some(Unproved::BrokeDown(_)) => self.solver_failures += 1,
                    _ => {}
                }
            }
            Ok(Verdict::Refuted(_)) => self.refuted += 1,
            Ok(Verdict::Overpromised(_)) => self.overpromised += 1,
            _ => self.unchecked += 1,
        }
    }

    /// Whether no function got a verdict.
    pub fn is_empty(&self) -> bool {
        self.proved + self.tested + self.refuted + self.overpromised + self.harmless == 0
    }

    /// Whether something was checked, nothing is wrong, and all that the user's rules had a part in has a verdict.
    /// To pass `strictly`, every check must have happened.
    pub fn passes(&self, strictly: bool) -> bool {
        let is_partial = self.unchecked + self.incomplete + self.solver_timeouts + self.left_out > 0;
        let faults = self.refuted + self.overpromised + self.hiding_users_rules + self.solver_failures;
        !(self.is_empty() || faults > 0 || strictly && is_partial)
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.proved += other.proved;
        self.tested += other.tested;
        self.refuted += other.refuted;
        self.overpromised += other.overpromised;
        self.unchecked += other.unchecked;
        self.unlegalized += other.unlegalized;
        self.hiding_users_rules += other.hiding_users_rules;
        self.incomplete += other.incomplete;
        self.solver_timeouts += other.solver_timeouts;
        self.solver_failures += other.solver_failures;
        self.left_out += other.left_out;
        self.harmless += other.harmless;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { proved, tested, refuted, overpromised, unchecked, unlegalized, .. } = *self;
        write!(f, "{proved} proved, {tested} tested, {refuted} refuted, {unchecked} unchecked")?;
        if unlegalized > 0 {
            write!(f, " ({unlegalized} not legalized)")?;
        }
        if overpromised > 0 { write!(f, ", {overpromised} overpromised") } else { Ok(()) }
    }
}

impl fmt::Display for NotLegalized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotLegalized::Untranslated(cause) => f.write_str(cause),
            NotLegalized::Unsupported(error) => f.write_str(error.message()),
            NotLegalized::Failed(Unlegalized { kind: FailureKind::Cycle, notes, .. }) => {
                f.write_str("the rules loop")?;
                // The indented lines under the cause name the rules of the loop.
                let mut rules = notes[1..].iter().take_while(|note| note.starts_with(' '));
                rules.try_for_each(|rule| write!(f, "\n{}", rule.trim_start()))
            }
            NotLegalized::Failed(failure) => f.write_str(&failure.summary),
            NotLegalized::MarkedFailed => f.write_str("the other tool marked it failedISel"),
        }
    }
}
