//! Runs two functions on the same inputs.

use gisel_interp::{
    Approximation, Environment, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop, Unit,
};
use gisel_mir::{Function, Properties, Symbol};
use rustc_hash::FxHashSet;

use crate::compare::{self, Pair};
use crate::flags::{self, CandidateFlags};
use crate::inputs::Sampler;
use crate::{Evidence, Mismatch, Refutation, Verdict};

/// How many steps the original may spend in loops on one input.
pub(crate) const STEP_LIMIT: u64 = 50_000;
/// However large a function is, it is tried on this many inputs.
const LEAST_SAMPLES: u64 = 24;

pub(crate) const BLURRED: &str = "an approximate result is computed with further";

/// How hard to test.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TestOptions {
    /// The seed of the inputs.
    pub seed: u64,
    /// The most inputs to try, where not every value is.
    pub samples: u64,
    /// After this many executed instructions, no more inputs are tried than the least number.
    pub work: u64,
    /// Every value of up to 16 input bits is tried, if that executes no more instructions than this.
    pub exhaustive_work: u64,
    /// How many steps to spend on further inputs, where the functions can run a column of them at a time.
    pub column_work: u64,
    /// Whether a candidate that [overpromises](Verdict::Overpromised) counts as tested.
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
}

/// Compares a candidate with the original that it is to refine.
pub struct Checker<'f> {
    pub(crate) original: Program<'f>,
    pub(crate) candidate: Program<'f>,
    candidate_size: u64,
    /// The units that only the candidate declares as live on entry. They hold what the calling
    /// convention passes unasked, such as the address of a table, and are taken to be zero.
    pub(crate) implicit: Vec<Unit>,
    pub(crate) flags: CandidateFlags,
    /// An instruction with no model that only one of the two has. With one, a difference shows nothing.
    unshared: Option<&'static str>,
}

/// What one input showed.
pub(crate) struct Trial {
    pub finding: Finding,
    pub work: u64,
}

pub(crate) enum Finding {
    Agrees {
        worst_ulps: Option<f64>,
        uses_approximation: bool,
    },
    Differs(Mismatch),
    /// The original promises nothing on this input, for this reason.
    Vacuous(Option<Stop>),
    /// One of the two cannot be run.
    Unknown(Stop),
}

impl<'f> Checker<'f> {
    /// Prepares both functions.
    pub fn new(original: &'f Function, candidate: &'f Function, semantics: &'f dyn Semantics) -> Checker<'f> {
        let (candidate_size, live_ins) = (candidate.insts().count() as u64, &candidate.live_ins);
        let (original, candidate) = (Program::new(original, semantics), Program::new(candidate, semantics));
        let declared =
            live_ins.iter().filter(|(_, copy)| copy.is_some()).flat_map(|&(reg, _)| candidate.units_of(reg));
        let implicit = declared.filter(|&unit| original.units().all(|known| known != unit)).collect();
        let flags = CandidateFlags::new(original.function(), candidate.function());
        let unshared = unshared(&original, &candidate);
        Checker { original, candidate, candidate_size, implicit, flags, unshared }
    }

    /// The answers of the hardware under which the candidate must be right.
    pub(crate) fn approximations(&self) -> &'static [Approximation] {
        // Where only the original estimates, the candidate is taken to compute the best answer.
        &[
            Approximation::Nearest,
            Approximation::Low,
            Approximation::High,
            Approximation::Mixed(0),
            Approximation::Mixed(1),
        ][..if self.candidate.num_approximations() == 0 { 1 } else { 5 }]
    }

    /// Those of them that can differ. One estimate of 32 bits has only two answers, the low and the high.
    pub(crate) fn distinct_approximations(&self) -> &'static [Approximation] {
        let function = self.candidate.function();
        let has_doubles = || {
            function.insts().flat_map(|it| function.defs(it)).any(|it| function.ty(it).element_bits() == 64)
        };
        if self.candidate.num_approximations() == 1 && !has_doubles() {
            &self.approximations()[1..3]
        } else {
            self.approximations()
        }
    }

    /// Tries edge values and seeded random ones. The verdict is never [`Verdict::Proved`].
    pub fn test(&self, options: &TestOptions) -> Verdict {
        if let Some(reason) = flags::unfounded_promise(self.original.function(), self.candidate.function()) {
            return Verdict::invalid(reason);
        }
        let most_values = options.exhaustive_work / (self.candidate_size + 1);
        let (mut sampler, mut overpromise) = (Sampler::new(self, options.seed, most_values), None);
        let verdict = match self.test_singly(&mut sampler, options, &mut overpromise) {
            Verdict::Tested(evidence) if !evidence.is_vacuous => {
                self.test_in_bulk(&mut sampler, options, evidence)
            }
            verdict => verdict,
        };
        match (verdict, overpromise) {
            (Verdict::Tested(evidence), Some(_)) if options.allows_overpromises => {
                Verdict::Tested(Evidence { overpromises: true, ..evidence })
            }
            (Verdict::Tested(_), Some((case, mismatch))) => {
                Verdict::Overpromised(self.refute(case, mismatch, options))
            }
            (verdict, _) => verdict,
        }
    }

    pub(crate) fn refute(&self, case: Case, mismatch: Mismatch, options: &TestOptions) -> Box<Refutation> {
        Box::new(self.shrink(case, mismatch, options))
    }

    /// Runs one input at a time. `overpromise` gets the first on which only the inherited flags do harm.
    fn test_singly(
        &self,
        sampler: &mut Sampler,
        options: &TestOptions,
        overpromise: &mut Option<(Case, Mismatch)>,
    ) -> Verdict {
        let exhaustive = sampler.exhaustive_count();
        let mut evidence = Evidence { exhaustive: exhaustive.is_some(), ..Evidence::default() };
        let (mut work, mut blurred, mut blank, mut stopped) = (0, 0, 0, None);
        // Inputs that promise nothing do not count, up to a point.
        let is_enough = |tried: u64, useful: u64, work: u64| match exhaustive {
            Some(count) if work / 4 < options.exhaustive_work => tried >= count.max(LEAST_SAMPLES),
            _ => {
                tried >= LEAST_SAMPLES
                    && (useful >= options.samples || tried >= 4 * options.samples || work >= options.work)
            }
        };
        let mut tried = 0;
        while !is_enough(tried, evidence.inputs, work) {
            let mut case = sampler.case(tried);
            let mut trial = self.trial(&case.inputs, case.mask);
            let CandidateFlags { added, inherited } = self.flags;
            if !added.is_empty() && matches!(trial.finding, Finding::Agrees { .. }) {
                case.inputs.exploited_flags = flags::exploited_flags(added, tried);
                trial.finding = self.replay(&case).map_or(trial.finding, Finding::Differs);
            }
            if !inherited.is_empty()
                && overpromise.is_none()
                && matches!(trial.finding, Finding::Agrees { .. })
            {
                case.inputs.exploited_flags = flags::exploited_flags(inherited, tried);
                *overpromise = self.replay(&case).map(|mismatch| (case.clone(), mismatch));
            }
            (tried, work) = (tried + 1, work + trial.work);
            match trial.finding {
                Finding::Differs(mismatch) => return Verdict::Refuted(self.refute(case, mismatch, options)),
                Finding::Unknown(stop) => return Verdict::Unchecked(stop.to_string()),
                Finding::Vacuous(None) => blank += 1,
                Finding::Vacuous(stop) => stopped = stop,
                Finding::Agrees { uses_approximation: true, .. } => blurred += 1,
                Finding::Agrees { worst_ulps, .. } => {
                    evidence.inputs += 1;
                    evidence.worst_ulps =
                        [evidence.worst_ulps, worst_ulps].into_iter().flatten().reduce(f64::max);
                }
            }
        }
        // Each value has been tried with only one answer of the hardware.
        evidence.exhaustive &= Some(tried) >= exhaustive && blurred == 0 && self.approximations().len() == 1;
        // Floats are taken to be free in more cases than they are, so there a blank proves nothing.
        let has_floats = || self.original.function().insts().any(|inst| self.original.is_float(inst));
        match (evidence.inputs, stopped) {
            _ if blurred > tried / 8 => Verdict::Unchecked(BLURRED.to_owned()),
            (0, _) if blank > 0 && has_floats() => {
                Verdict::Unchecked("no output is defined, as far as floats are modelled".to_owned())
            }
            (0, _) if blank > 0 => Verdict::Tested(Evidence { inputs: blank, is_vacuous: true, ..evidence }),
            (0, Some(stop)) => Verdict::Unchecked(format!("on every input tried, the original meets {stop}")),

            _ => Verdict::Tested(Evidence { inconclusive: blurred, ..evidence }),
        }
    }

    /// What is wrong with the candidate on one input, if anything is.
    pub fn replay(&self, case: &Case) -> Option<Mismatch> {
        if let Finding::Differs(mismatch) = self.trial(&case.inputs, case.mask).finding {
            Some(mismatch)
        } else {
            None
        }
    }

    /// Whether the candidate is wrong on one input, or has an instruction there that means nothing.
    pub fn fails(&self, case: &Case) -> bool {
        matches!(self.trial(&case.inputs, case.mask).finding, Finding::Differs(_) | Finding::Unknown(_))
    }

    pub(crate) fn trial(&self, environment: &dyn Environment, mask: Option<u64>) -> Trial {
        let original = self.run_original(environment, mask);
        let trial = self.trial_after(&original, environment, mask);
        if !original.uses_approximation || matches!(trial.finding, Finding::Differs(_) | Finding::Unknown(_))
        {
            return trial;
        }
        let witnessed =
            self.trial_after(&self.run_original_as_witnessed(environment, mask), environment, mask);
        let finding = match witnessed.finding {
            finding @ (Finding::Agrees { .. } | Finding::Vacuous(_)) => finding,
            _ => Finding::Agrees { worst_ulps: None, uses_approximation: true },
        };
        Trial { finding, work: trial.work + 2 * witnessed.work }
    }

    fn trial_after(&self, original: &Outcome, environment: &dyn Environment, mask: Option<u64>) -> Trial {
        match &original.stop {
            None | Some(Stop::Trap | Stop::Unavailable(_)) => {}
            Some(stop @ Stop::Unsupported(_)) => {
                return Trial { finding: Finding::Unknown(stop.clone()), work: 0 };
            }
            stop => return Trial { finding: Finding::Vacuous(stop.clone()), work: original.work },
        }
        let candidate = self.run_candidate(environment, mask, original);
        let finding = match (&original.stop, &candidate.stop) {
            (_, Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_)))) => Finding::Unknown(stop.clone()),
            (_, Some(stop @ Stop::Unavailable(_))) => Finding::Differs(Mismatch::Stopped(stop.clone())),
            (Some(stop @ Stop::Unavailable(_)), _) => Finding::Unknown(stop.clone()),
            _ => {
                let pair = Pair { original, candidate: &candidate, environment, is_wave: mask.is_some() };
                match (judge(&pair), self.unshared) {
                    (Finding::Differs(_), Some(name)) => Finding::Unknown(Stop::Unsupported(name.to_owned())),
                    (finding, _) => finding,
                }
            }
        };
        Trial { finding, work: original.work + candidate.work }
    }

    pub(crate) fn run_original(&self, environment: &dyn Environment, mask: Option<u64>) -> Outcome {
        self.original.run(environment, settings(Nondeterminism::Tracked, mask, STEP_LIMIT))
    }

    /// The candidate may run all of itself for each step of the original, and then some.
    pub(crate) fn run_candidate(
        &self,
        environment: &dyn Environment,
        mask: Option<u64>,
        original: &Outcome,
    ) -> Outcome {
        let limit = (original.work * self.candidate_size).min(100 * STEP_LIMIT) + STEP_LIMIT;
        self.candidate.run(environment, settings(Nondeterminism::Resolved, mask, limit))
    }
}

/// The name of an instruction with no model that the candidate adds, or turns into something else.
fn unshared(original: &Program, candidate: &Program) -> Option<&'static str> {
    let [given, kept]: [FxHashSet<Symbol>; 2] =
        [original, candidate].map(|it| it.opaque_instructions().map(|(_, signature)| signature).collect());
    let function = original.function();
    // Nothing that has a model can stand for an intrinsic that has only an effect, so its loss is a fault.
    let may_be_expanded = |inst| match function.num_defs(inst) {
        0 => {
            function.intrinsic(inst).is_none() && function.is(inst, Properties::GENERIC)
                || !function.memory(inst).is_empty()
        }
        _ => {
            function.defs(inst).any(|reg| function.is_used(reg))
                || function.is(inst, Properties::SIDE_EFFECTS)
        }
    };
    let lost =
        original.opaque_instructions().find(|&(inst, it)| !kept.contains(&it) && may_be_expanded(inst));
    let gained = || candidate.opaque_instructions().find(|(_, it)| !given.contains(it));
    lost.or_else(gained)?.1.as_str().split(' ').next()
}

pub(crate) fn settings(nondeterminism: Nondeterminism, mask: Option<u64>, step_limit: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.nondeterminism, settings.mask, settings.step_limit) = (nondeterminism, mask, step_limit);
    settings
}

fn judge(pair: &Pair) -> Finding {
    let (mut promises, mut worst_ulps) =
        (pair.original.stop.is_some() || !pair.original.effects.is_empty(), None);
    let visit: &mut compare::Visitor = &mut |site, ty, expected, actual| {
        if !compare::violates(expected, actual).is_zero() {
            return Err(
                Mismatch::Value { site, ty, expected: expected.clone(), actual: actual.clone() }.into()
            );
        }
        promises = promises || !expected.tolerances().is_empty() || !expected.unknown().not().is_zero();
        worst_ulps = compare::errors(expected, actual).chain(worst_ulps).reduce(f64::max);
        Ok(())
    };
    let result = (pair.state_and_effects(visit))
        .and_then(|()| pair.stores().try_for_each(|(space, at, size)| pair.memory(space, at, size, visit)))
        .and_then(|()| pair.same_footprint());
    let uses_approximation = pair.original.uses_approximation;
    match result {
        Err(mismatch) => Finding::Differs(*mismatch),
        Ok(()) if promises || uses_approximation => Finding::Agrees { worst_ulps, uses_approximation },
        Ok(()) => Finding::Vacuous(None),
    }
}
