//! Runs two functions on one input, and compares what they do.

use std::cell::Cell;

use gisel_interp::{
    Approximation, Environment, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop, Unit,
    Unsupported,
};
use gisel_mir::{Flags, Function, Inst};
use rustc_hash::FxHashSet;

use crate::choices::{Search, has_frozen};
use crate::compare::{Findings, Pair, nominal};
use crate::doubts::{self, Doubts};
use crate::{Mismatch, Solver, flags, slices};

/// How many steps the original may spend in loops on one input, unless that is meant to run long.
pub(crate) const STEP_LIMIT: u64 = 50_000;

/// How hard to test.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TestOptions {
    /// The seed of the inputs.
    pub seed: u64,
    /// The most inputs to try one at a time, unless every value is tried.
    pub samples: u64,
    /// Testing stops after this many executed instructions, once it has tried a minimum of inputs.
    pub work: u64,
    /// Every value of up to 16 input bits is tried, if that executes no more instructions than this.
    #[doc(hidden)]
    pub exhaustive_work: u64,
    /// How many [tape](gisel_interp::Tape) steps to spend on further inputs, if the functions can run on columns.
    #[doc(hidden)]
    pub column_work: u64,
    /// Whether a candidate that [overpromises](crate::Verdict::Overpromised) counts as tested.
    pub allows_overpromises: bool,
    /// Whether a function is unchecked if any input passes the step limit.
    pub needs_every_end: bool,
}

impl Default for TestOptions {
    fn default() -> TestOptions {
        TestOptions {
            seed: 0,
            samples: 5_000,
            work: 2_000_000,
            exhaustive_work: 500_000_000,
            column_work: 1 << 26,
            allows_overpromises: false,
            needs_every_end: false,
        }
    }
}

/// One input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The registers, the memory, and the candidate's undefined bits.
    pub inputs: Inputs,
    /// The active lanes, if a wave runs.
    pub mask: Option<u64>,
    /// Which way the hardware's approximate instructions err.
    #[doc(hidden)]
    pub approximation: Approximation,
    /// The fast-math flags that the candidate's run [exploits](Settings::exploited_flags).
    #[doc(hidden)]
    pub exploited_flags: Flags,
    /// What a dynamic denormal mode [flushes](Settings::flushes).
    #[doc(hidden)]
    pub flushes: u8,
    /// Whether loops may run as long as they may by default in [`Settings`].
    #[doc(hidden)]
    pub runs_long: bool,
}

impl Case {
    /// How the original runs on this input.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.mask, settings.flushes) = (self.mask, self.flushes);
        settings.step_limit = if self.runs_long { settings.step_limit } else { STEP_LIMIT };
        (settings.approximation, settings.exploited_flags) = (self.approximation, self.exploited_flags);
        settings
    }
}

/// Compares a candidate with the original that it is to refine.
pub struct Checker<'f> {
    pub(crate) original: Program<'f>,
    pub(crate) candidate: Program<'f>,
    pub(crate) candidate_size: u64,
    /// The units that only the candidate declares as live on entry. They hold what the calling
    /// convention passes implicitly, such as the address of a table, and are taken to be zero.
    pub(crate) implicit: Vec<Unit>,
    /// Those of the original, and those of the candidate.
    pub(crate) doubts: [Doubts; 2],
    live: FxHashSet<Inst>,
}

/// How far to go into what the original can make of undef.
#[derive(Clone, Copy)]
pub(crate) enum Effort<'s> {
    /// No further than the bound that a tracked run gives.
    Bound,
    Search(Option<&'s dyn Solver>),
}

/// What one input showed.
pub(crate) struct Trial {
    pub finding: Finding,
    pub work: u64,
    /// Whether it took a search of the original's choices that went beyond guesses.
    pub was_hard: bool,
}

pub(crate) enum Finding {
    Agrees {
        worst_ulps: Option<f64>,
    },
    Differs(Mismatch),
    /// The original uses an approximate result as an operand, and the candidate has no witness for it.
    Inconclusive,
    /// The candidate lies within the bound on what the original can make of undef, and no more is known.
    Bounded,
    /// The original defines no output on this input, or stops early.
    Vacuous(Option<Stop>),
    CannotRun(Stop),
}

impl<'f> Checker<'f> {
    /// Prepares both functions.
    pub fn new(original: &'f Function, candidate: &'f Function, semantics: &'f dyn Semantics) -> Checker<'f> {
        let (candidate_size, live_ins) = (candidate.insts().count() as u64, &candidate.live_ins);
        let [original, candidate] = Program::pair([original, candidate], semantics);
        let declared =
            live_ins.iter().filter(|(_, copy)| copy.is_some()).flat_map(|&(reg, _)| candidate.units_of(reg));
        let implicit = declared.filter(|&unit| original.units().all(|known| known != unit)).collect();
        let (doubts, live) = (doubts::find(&original, &candidate), slices::live(original.function()));
        Checker { original, candidate, candidate_size, implicit, doubts, live }
    }

    /// The errors of the hardware under which the candidate must be right.
    pub(crate) fn approximations(&self) -> &'static [Approximation] {
        use Approximation::*;
        // If only the original has approximate instructions, the candidate is taken to compute the nearest.
        &[Nearest, Low, High, Mixed(0), Mixed(1)]
            [..if self.candidate.num_approximations() == 0 { 1 } else { 5 }]
    }

    /// Those of them that can give different results. A single approximate instruction of 32 bits has
    /// only two results, the low and the high.
    pub(crate) fn distinct_approximations(&self) -> &'static [Approximation] {
        let function = self.candidate.function();
        let has_doubles = || {
            function.insts().flat_map(|it| function.defs(it)).any(|it| function.ty(it).element_bits() == 64)
        };
        let has_two_results = self.candidate.num_approximations() == 1 && !has_doubles();
        if has_two_results { &self.approximations()[1..3] } else { self.approximations() }
    }

    /// What is wrong with the candidate on one input, if anything is.
    pub fn replay(&self, case: &Case) -> Option<Mismatch> {
        let Finding::Differs(mismatch) = self.trial(case, Effort::Search(None)).finding else { return None };
        Some(mismatch)
    }

    /// Whether the candidate is wrong on one input, or reaches an instruction that has no model.
    pub fn fails(&self, case: &Case) -> bool {
        self.trial(case, Effort::Search(None)).finding.is_failure()
    }

    pub(crate) fn trial(&self, case: &Case, effort: Effort) -> Trial {
        self.trial_in(&case.inputs, case.settings(), effort)
    }

    pub(crate) fn trial_in(&self, inputs: &dyn Environment, settings: Settings, effort: Effort) -> Trial {
        // Most candidates compute what is written, which is the cheaper and the sharper thing to check.
        let trial = self.trial_with(inputs, settings, effort);
        let is_open = matches!(trial.finding, Finding::Differs(_) | Finding::Inconclusive);
        if !is_open || !flags::may_be_rearranged(self.original.function()) {
            return trial;
        }
        let mut rearranging = settings;
        rearranging.rearranges = true;
        let second = self.trial_with(inputs, rearranging, effort);
        Trial { work: trial.work + second.work, ..second }
    }

    fn trial_with(&self, inputs: &dyn Environment, settings: Settings, effort: Effort) -> Trial {
        let original = self.original.run(inputs, settings);
        let trial = self.trial_after(&original, inputs, settings, effort);
        if !original.uses_approximation || trial.finding.is_failure() {
            return trial;
        }
        let Trial { finding, work, .. } =
            self.trial_after(&self.run_with_witnesses(inputs, settings), inputs, settings, Effort::Bound);
        let finding = if finding.is_failure() { Finding::Inconclusive } else { finding };
        Trial::new(finding, trial.work + 2 * work)
    }

    fn trial_after(
        &self,
        original: &Outcome,
        environment: &dyn Environment,
        settings: Settings,
        effort: Effort,
    ) -> Trial {
        let is_stuck = matches!(original.stop, Some(Stop::Undefined(..))) && has_frozen(original);
        match original.stop {
            None | Some(Stop::Trap | Stop::Unavailable(_)) => {}
            Some(stop @ Stop::Unsupported(_)) => return Trial::new(Finding::CannotRun(stop), original.work),
            _ if is_stuck && matches!(effort, Effort::Search(_)) => {}
            stop => return Trial::new(Finding::Vacuous(stop), original.work),
        }
        let both_settings = [settings, self.candidate_settings(settings, original.work)];
        let candidate = self.candidate.run(environment, both_settings[1]);
        let (work, mut findings) = (original.work + candidate.work, Findings::new(&nominal));
        let finding = match (original.stop, candidate.stop) {
            (_, Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_)))) => Finding::CannotRun(stop),
            (_, Some(stop @ Stop::Unavailable(_))) => Finding::Differs(Mismatch::Stopped(stop)),
            (Some(stop @ Stop::Unavailable(_)), _) => Finding::CannotRun(stop),
            _ if is_stuck => Finding::Bounded,
            _ => match Finding::of(&self.pair(original, &candidate, environment, settings), &mut findings) {
                Finding::Agrees { .. } | Finding::Vacuous(_)
                    if findings.has_open_bits && !original.choices.is_empty() =>
                {
                    Finding::Bounded
                }
                Finding::Differs(mismatch) => match self.beyond_doubt(mismatch, environment, both_settings) {
                    Ok(mismatch) => Finding::Differs(mismatch),
                    Err(name) => Finding::CannotRun(Stop::Unsupported(Unsupported::Instruction(name))),
                },
                finding => finding,
            },
        };
        match (finding, effort) {
            (Finding::Bounded, Effort::Search(_)) if self.doubts.iter().all(Doubts::is_empty) => {
                Search { checker: self, candidate: &candidate, environment, settings, work: Cell::new(work) }
                    .run(effort)
            }
            (finding, _) => Trial::new(finding, work),
        }
    }

    pub(crate) fn pair<'p>(
        &'p self,
        original: &'p Outcome,
        candidate: &'p Outcome,
        environment: &'p dyn Environment,
        settings: Settings,
    ) -> Pair<'p> {
        Pair {
            original,
            candidate,
            environment,
            is_wave: settings.mask.is_some(),
            live: &self.live,
            any_address: None,
        }
    }

    /// The step limit lets the whole candidate run once for each of the `steps` that the original took.
    pub(crate) fn candidate_settings(&self, mut settings: Settings, steps: u64) -> Settings {
        settings.nondeterminism = Nondeterminism::Resolved;
        settings.step_limit += (steps * self.candidate_size).min(100 * STEP_LIMIT);
        settings
    }
}

impl Trial {
    pub fn new(finding: Finding, work: u64) -> Trial {
        Trial { finding, work, was_hard: false }
    }
}

impl Finding {
    /// What two runs on numbers show.
    pub fn of(pair: &Pair, findings: &mut Findings) -> Finding {
        let Outcome { stop, effects, uses_approximation, .. } = pair.original;
        match pair.compare(findings) {
            Err(mismatch) => Finding::Differs(*mismatch),
            Ok(()) if *uses_approximation => Finding::Inconclusive,
            Ok(()) if findings.defined.is_zero() && stop.is_none() && effects.is_empty() => {
                Finding::Vacuous(None)
            }
            Ok(()) => Finding::Agrees { worst_ulps: findings.worst_ulps },
        }
    }

    fn is_failure(&self) -> bool {
        matches!(self, Finding::Differs(_) | Finding::CannotRun(_))
    }
}

/// The larger of two errors.
pub(crate) fn worst(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}
