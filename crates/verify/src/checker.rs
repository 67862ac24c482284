//! Runs two functions on one input, and compares what they do.

use gisel_interp::{
    Approximation, Environment, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop, Unit,
    Unsupported,
};
use gisel_mir::{Flags, Function, Properties, Symbol};
use rustc_hash::FxHashSet;

use crate::compare::{Pair, Visitor};
use crate::mismatch::{self, Mismatch};

/// How many steps the original may spend in loops on one input.
const STEP_LIMIT: u64 = 50_000;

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
}

impl Case {
    /// How the original runs on this input.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.mask, settings.step_limit) = (self.mask, STEP_LIMIT);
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
    /// An instruction with no model that only one of the two has. If there is one, different results
    /// do not show that the candidate is wrong.
    unmatched: Option<&'static str>,
}

/// What one input showed.
pub(crate) struct Trial {
    pub finding: Finding,
    pub work: u64,
}

pub(crate) enum Finding {
    Agrees {
        worst_ulps: Option<f64>,
    },
    Differs(Mismatch),
    /// The original uses an approximate result as an operand, and the candidate has no witness for it.
    Inconclusive,
    /// The original defines no output on this input, or stops early.
    Vacuous(Option<Stop>),
    CannotRun(Stop),
}

impl<'f> Checker<'f> {
    /// Prepares both functions.
    pub fn new(original: &'f Function, candidate: &'f Function, semantics: &'f dyn Semantics) -> Checker<'f> {
        let (candidate_size, live_ins) = (candidate.insts().count() as u64, &candidate.live_ins);
        let (original, mut candidate) =
            (Program::new(original, semantics), Program::new(candidate, semantics));
        candidate.set_original(original.function());
        let declared =
            live_ins.iter().filter(|(_, copy)| copy.is_some()).flat_map(|&(reg, _)| candidate.units_of(reg));
        let implicit = declared.filter(|&unit| original.units().all(|known| known != unit)).collect();
        let unmatched = unmatched(&original, &candidate);
        Checker { original, candidate, candidate_size, implicit, unmatched }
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
        let Finding::Differs(mismatch) = self.trial(case).finding else { return None };
        Some(mismatch)
    }

    /// Whether the candidate is wrong on one input, or reaches an instruction that has no model.
    pub fn fails(&self, case: &Case) -> bool {
        self.trial(case).finding.is_failure()
    }

    pub(crate) fn trial(&self, case: &Case) -> Trial {
        self.trial_in(&case.inputs, case.settings())
    }

    pub(crate) fn trial_in(&self, inputs: &dyn Environment, settings: Settings) -> Trial {
        let original = self.original.run(inputs, settings);
        let trial = self.trial_after(&original, inputs, settings);
        if !original.uses_approximation || trial.finding.is_failure() {
            return trial;
        }
        let Trial { finding, work } =
            self.trial_after(&self.run_with_witnesses(inputs, settings), inputs, settings);
        let finding = if finding.is_failure() { Finding::Inconclusive } else { finding };
        Trial { finding, work: trial.work + 2 * work }
    }

    fn trial_after(&self, original: &Outcome, environment: &dyn Environment, settings: Settings) -> Trial {
        match original.stop {
            None | Some(Stop::Trap | Stop::Unavailable(_)) => {}
            Some(stop @ Stop::Unsupported(_)) => return Trial { finding: Finding::CannotRun(stop), work: 0 },
            stop => return Trial { finding: Finding::Vacuous(stop), work: original.work },
        }
        let candidate = self.run_candidate(environment, settings, original.work);
        let pair = Pair { original, candidate: &candidate, environment, is_wave: settings.mask.is_some() };
        let finding = match (original.stop, candidate.stop) {
            (_, Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_)))) => Finding::CannotRun(stop),
            (_, Some(stop @ Stop::Unavailable(_))) => Finding::Differs(Mismatch::Stopped(stop)),
            (Some(stop @ Stop::Unavailable(_)), _) => Finding::CannotRun(stop),
            _ => match (judge(&pair), self.unmatched.map(Unsupported::Instruction)) {
                (Finding::Differs(_), Some(what)) => Finding::CannotRun(Stop::Unsupported(what)),
                (finding, _) => finding,
            },
        };
        Trial { finding, work: original.work + candidate.work }
    }

    /// The step limit lets the whole candidate run once for each of the `steps` that the original took.
    pub(crate) fn run_candidate(
        &self,
        inputs: &dyn Environment,
        mut settings: Settings,
        steps: u64,
    ) -> Outcome {
        settings.nondeterminism = Nondeterminism::Resolved;
        settings.step_limit += (steps * self.candidate_size).min(100 * STEP_LIMIT);
        self.candidate.run(inputs, settings)
    }
}

impl Finding {
    fn is_failure(&self) -> bool {
        matches!(self, Finding::Differs(_) | Finding::CannotRun(_))
    }
}

/// The name of an instruction with no model that the candidate adds, or turns into something else.
fn unmatched(original: &Program, candidate: &Program) -> Option<&'static str> {
    let [given, kept]: [FxHashSet<Symbol>; 2] =
        [original, candidate].map(|it| it.opaque_instructions().map(|(.., signature)| signature).collect());
    let function = original.function();
    // An intrinsic that has only a side effect cannot be expanded into instructions that have a model.
    // If the candidate lacks it, that is a fault.
    let may_be_expanded = |inst| {
        if function.num_defs(inst) == 0 {
            let is_opcode = function.intrinsic(inst).is_none() && function.is(inst, Properties::GENERIC);
            return is_opcode || !function.memory(inst).is_empty();
        }
        function.defs(inst).any(|reg| function.is_used(reg)) || function.is(inst, Properties::SIDE_EFFECTS)
    };
    let lost =
        original.opaque_instructions().find(|&(inst, _, it)| !kept.contains(&it) && may_be_expanded(inst));
    let gained = || candidate.opaque_instructions().find(|(.., it)| !given.contains(it));
    Some(lost.or_else(gained)?.1)
}

/// The larger of two errors.
pub(crate) fn worst(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}

fn judge(pair: &Pair) -> Finding {
    let (mut is_defined, mut worst_ulps) =
        (pair.original.stop.is_some() || !pair.original.effects.is_empty(), None);
    let visit: &mut Visitor = &mut |site, ty, expected, actual| {
        if !mismatch::violates(ty, expected, actual).is_zero() {
            let (expected, actual) = (expected.clone(), actual.clone());
            return Err(Mismatch::Value { site, ty, expected, actual }.into());
        }
        is_defined = is_defined || !expected.tolerances().is_empty() || !expected.unknown().not().is_zero();
        worst_ulps = mismatch::errors(expected, actual).chain(worst_ulps).reduce(f64::max);
        Ok(())
    };
    let result = (pair.state_and_effects(visit))
        .and_then(|()| pair.stores().try_for_each(|(space, at, size)| pair.memory(space, at, size, visit)))
        .and_then(|()| pair.same_footprint());
    match result {
        Err(mismatch) => Finding::Differs(*mismatch),
        Ok(()) if pair.original.uses_approximation => Finding::Inconclusive,
        Ok(()) if is_defined => Finding::Agrees { worst_ulps },
        Ok(()) => Finding::Vacuous(None),
    }
}
