//! Two functions that are to be compared, their inputs, and what an input may show.

use gisel_interp::{
    Approximation, Environment, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop, Unit,
};
use gisel_mir::{Flags, Function};

use crate::compare::{Findings, Pair, Promises};
use crate::unmatched::{self, Unmatched};
use crate::{Mismatch, Solver, is_same};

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
    /// How many steps the original may spend in loops, if not the usual number.
    #[doc(hidden)]
    pub step_limit: Option<u64>,
}

impl Case {
    /// Whether loops may run for longer than usual on this input.
    #[doc(hidden)]
    pub fn runs_long(&self) -> bool {
        self.step_limit > Some(STEP_LIMIT)
    }

    /// How the original runs on this input.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.mask, settings.flushes) = (self.mask, self.flushes);
        settings.step_limit = self.step_limit.unwrap_or(STEP_LIMIT);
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
    pub(crate) unmatched: [Unmatched; 2],
    pub(crate) promises: Promises,
    /// Whether the candidate is right by [its text alone](is_same).
    pub(crate) is_same: bool,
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
        Checker::of(Program::pair([original, candidate], semantics))
    }

    /// A checker of one lane, if both functions have the same cross-lane instructions. It treats each as an opaque
    /// call. A pass holds for the whole wave, but a refutation must be confirmed on a wave.
    pub(crate) fn for_one_lane(&self) -> Option<Checker<'f>> {
        let Checker { original, candidate, .. } = self;
        let is_alike = || original.cross_lane_instructions() == candidate.cross_lane_instructions();
        // In divergent control flow, one lane cannot tell which others are active, or what the inactive ones hold.
        let has_all_lanes =
            || self.is_same || [original, candidate].iter().all(|it| it.crosses_lanes_converged());
        (original.is_cross_lane() && is_alike() && has_all_lanes() && candidate.is_available()).then(|| {
            let programs = Program::pair([original.function(), candidate.function()], original.semantics());
            Checker::of(programs.map(Program::for_one_lane))
        })
    }

    fn of([original, candidate]: [Program<'f>; 2]) -> Checker<'f> {
        let (candidate_size, live_ins) =
            (candidate.function().insts().count() as u64, &candidate.function().live_ins);
        let declared =
            live_ins.iter().filter(|(_, copy)| copy.is_some()).flat_map(|&(reg, _)| candidate.units_of(reg));
        let implicit = declared.filter(|&unit| original.units().all(|known| known != unit)).collect();
        let (unmatched, promises) = (
            unmatched::find(&original, &candidate),
            Promises::new(original.function(), candidate.function()),
        );
        let is_same = candidate.is_available() && is_same(original.function(), candidate.function());
        Checker { original, candidate, candidate_size, implicit, unmatched, promises, is_same }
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
            promises: &self.promises,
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

    pub fn is_failure(&self) -> bool {
        matches!(self, Finding::Differs(_) | Finding::CannotRun(_))
    }
}

/// The larger of two errors.
pub(crate) fn worst(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}
