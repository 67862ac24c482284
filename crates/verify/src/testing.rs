//! Runs two functions on the same inputs.

use gisel_interp::{Choices, Environment, Inputs, Outcome, Program, Semantics, Settings, Stop, Unit};
use gisel_mir::Function;

use crate::compare::{self, Pair};
use crate::inputs::Sampler;
use crate::{Evidence, Mismatch, Verdict};

/// How many steps the original may spend in loops on one input.
const STEP_LIMIT: u64 = 50_000;
/// However large a function is, it is tried on this many inputs.
const LEAST_SAMPLES: u64 = 24;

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
}

impl Default for TestOptions {
    fn default() -> TestOptions {
        TestOptions { seed: 0, samples: 5_000, work: 2_000_000, exhaustive_work: 500_000_000 }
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
}

/// What one input showed.
pub(crate) struct Trial {
    pub finding: Finding,
    pub work: u64,
}

pub(crate) enum Finding {
    Agrees {
        worst_ulps: Option<f64>,
        lost_accuracy: bool,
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
        Checker { original, candidate, candidate_size, implicit }
    }

    /// Tries edge values and seeded random ones. The verdict is never [`Verdict::Proved`].
    pub fn test(&self, options: &TestOptions) -> Verdict {
        let mut sampler =
            Sampler::new(self, options.seed, options.exhaustive_work / (self.candidate_size + 1));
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
            let case = sampler.case(tried);
            let trial = self.trial(&case.inputs, case.mask);
            (tried, work) = (tried + 1, work + trial.work);
            match trial.finding {
                Finding::Differs(mismatch) => {
                    return Verdict::Refuted(Box::new(self.shrink(case, mismatch, options)));
                }
                Finding::Unknown(stop) => return Verdict::Unchecked(stop.to_string()),
                Finding::Vacuous(None) => blank += 1,
                Finding::Vacuous(stop) => stopped = stop,
                Finding::Agrees { lost_accuracy: true, .. } => blurred += 1,
                Finding::Agrees { worst_ulps, .. } => {
                    evidence.inputs += 1;
                    evidence.worst_ulps =
                        [evidence.worst_ulps, worst_ulps].into_iter().flatten().reduce(f64::max);
                }
            }
        }
        evidence.exhaustive &= Some(tried) >= exhaustive;
        // Floats are taken to be free in more cases than they are, so there a blank proves nothing.
        let has_floats = || self.original.function().insts().any(|inst| self.original.is_float(inst));
        match (evidence.inputs, stopped) {
            _ if blurred > tried / 8 => {
                Verdict::Unchecked("an approximate result is computed with further".to_owned())
            }
            (0, _) if blank > 0 && has_floats() => {
                Verdict::Unchecked("no output is defined, as far as floats are modelled".to_owned())
            }
            (0, _) if blank > 0 => Verdict::Tested(Evidence { inputs: blank, is_vacuous: true, ..evidence }),
            (0, Some(stop)) => Verdict::Unchecked(format!("on every input tried, the original meets {stop}")),

            _ => Verdict::Tested(evidence),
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
        match &original.stop {
            None | Some(Stop::Trap) => {}
            Some(stop @ Stop::Unsupported(_)) => {
                return Trial { finding: Finding::Unknown(stop.clone()), work: 0 };
            }
            stop => return Trial { finding: Finding::Vacuous(stop.clone()), work: original.work },
        }
        let candidate = self.run_candidate(environment, mask, &original);
        let finding = match &candidate.stop {
            Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_))) => Finding::Unknown(stop.clone()),
            Some(stop) if candidate.stop != original.stop => {
                Finding::Differs(Mismatch::Stopped(stop.clone()))
            }
            _ => judge(&Pair {
                original: &original,
                candidate: &candidate,
                environment,
                is_wave: mask.is_some(),
            }),
        };
        Trial { finding, work: original.work + candidate.work }
    }

    pub(crate) fn run_original(&self, environment: &dyn Environment, mask: Option<u64>) -> Outcome {
        self.original.run(environment, settings(Choices::Open, mask, STEP_LIMIT))
    }

    /// The candidate may run all of itself for each step of the original, and then some.
    pub(crate) fn run_candidate(
        &self,
        environment: &dyn Environment,
        mask: Option<u64>,
        original: &Outcome,
    ) -> Outcome {
        let limit = (original.work * self.candidate_size).min(100 * STEP_LIMIT) + STEP_LIMIT;
        self.candidate.run(environment, settings(Choices::Made, mask, limit))
    }
}

fn settings(choices: Choices, mask: Option<u64>, step_limit: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.choices, settings.mask, settings.step_limit) = (choices, mask, step_limit);
    settings
}

fn judge(pair: &Pair) -> Finding {
    let (mut promises, mut worst_ulps) = (pair.original.stop.is_some(), None);
    let visit: &mut compare::Visitor = &mut |site, ty, expected, actual| {
        if !compare::violates(expected, actual).is_zero() {
            return Err(
                Mismatch::Value { site, ty, expected: expected.clone(), actual: actual.clone() }.into()
            );
        }
        promises = promises || !expected.leeways().is_empty() || !expected.unknown().not().is_zero();
        worst_ulps = compare::errors(expected, actual).chain(worst_ulps).reduce(f64::max);
        Ok(())
    };
    let result = pair.registers(visit);
    let result = result
        .and_then(|()| pair.stores().try_for_each(|(space, at, size)| pair.memory(space, at, size, visit)));
    let lost_accuracy = pair.original.lost_accuracy;
    match result {
        Err(mismatch) => Finding::Differs(*mismatch),
        Ok(()) if promises || lost_accuracy => Finding::Agrees { worst_ulps, lost_accuracy },
        Ok(()) => Finding::Vacuous(None),
    }
}
