//! Tests a candidate on many inputs, one at a time.

use gisel_interp::{REARRANGING, Settings, Stop};
use gisel_mir::{Flags, op};

use crate::checker::{Effort, Finding, STEP_LIMIT, worst};
use crate::inputs::{Sampler, Trips};
use crate::{Case, Checker, Evidence, Mismatch, TestOptions, Unchecked, Verdict, flags, validity};

/// However large a function is, it is tried on this many inputs. A loop must end on as many.
const MIN_SAMPLES: u64 = 24;
/// How many inputs, and how many instructions, are tried before a solver is asked.
const FIRST_SAMPLES: u64 = 100;
const FIRST_WORK: u64 = 10_000;
/// After so many inputs have passed the step limit, those that steer branches are kept small, and so is the limit.
const OVERRUNS_BEFORE_SHORT_LOOPS: u64 = 2;
const SHORT_STEP_LIMIT: u64 = STEP_LIMIT / 16;
/// After so many, testing gives up.
const MAX_OVERRUNS: u64 = 100;
/// How many inputs are drawn in search of one that makes a loop run long, but end.
const TRIES_FOR_A_LONG_RUN: u64 = 4;
/// How many inputs get a search of the original's choices that goes beyond guesses.
const MAX_HARD_SEARCHES: u64 = 32;
/// By how much less work goes into single inputs where batches follow.
const BATCH_DISCOUNT: u64 = 4;
/// By how much less work goes into a candidate that is [the same](crate::is_same) as the original.
const SAMENESS_DISCOUNT: u64 = 200;

/// What the inputs so far have shown, if none showed a fault.
#[derive(Clone, Default)]
struct Tally {
    evidence: Evidence,
    tried: u64,
    work: u64,
    /// The most work of one input that ended.
    longest: u64,
    vacuous: u64,
    hard_searches: u64,
    /// Why the original last stopped early.
    stopped: Option<Stop>,
    /// The first reason why an input could not be judged.
    obstacle: Option<Stop>,
}

/// A test that can be paused for an attempt at a proof.
pub(crate) struct Tester<'c> {
    checker: &'c Checker<'c>,
    options: TestOptions,
    sampler: Sampler<'c>,
    tally: Tally,
    /// The candidate's fast-math flags: those that it adds, and those that it inherits from the original.
    flags: (Flags, Flags),
    /// The first input on which the candidate is right, but goes wrong when the inherited flags are exploited.
    overpromise: Option<(Case, Mismatch)>,
}

impl Checker<'_> {
    /// Tries edge values and seeded random ones. The verdict is never [`Verdict::Proved`].
    pub fn test(&self, options: &TestOptions) -> Verdict {
        let alone = self.for_one_lane().map(|it| it.test(options));
        alone.filter(Verdict::passes).unwrap_or_else(|| Tester::new(self, options).finish())
    }
}

impl<'c> Tester<'c> {
    pub fn new(checker: &'c Checker, options: &TestOptions) -> Tester<'c> {
        let mut options = *options;
        if checker.is_same {
            (options.work, options.column_work) = (options.work / SAMENESS_DISCOUNT, 0);
        }
        let max_values = options.exhaustive_work / (checker.candidate_size + 1);
        Tester {
            checker,
            options,
            sampler: Sampler::new(checker, options.seed, max_values),
            tally: Tally::default(),
            flags: flags::added_and_inherited(checker.original.function(), checker.candidate.function()),
            overpromise: None,
        }
    }

    /// The verdict after a few inputs.
    pub fn first_look(&mut self) -> Verdict {
        let samples = self.options.samples.min(FIRST_SAMPLES);
        // A proof does not exploit these flags, so it must not cut their inputs short.
        let rearranges = !self.checker.is_same && (self.flags.0 | self.flags.1).intersects(REARRANGING);
        let least = if rearranges { flags::REARRANGED_INPUTS } else { MIN_SAMPLES };
        let is_enough = |Tally { tried, work, evidence, .. }: &Tally| {
            let is_spent = evidence.inputs >= samples || *tried >= 4 * samples || *work >= FIRST_WORK;
            *tried >= least && is_spent || evidence.over_step_limit > 0
        };
        let fault = self.run_until(is_enough);
        fault.unwrap_or_else(|| self.with_overpromise(self.tally.clone().verdict(self)))
    }

    pub fn finish(mut self) -> Verdict {
        // Batches stand in for most single inputs where they take the same path, and there is no flag to exploit.
        let is_plain = self.sampler.has_one_path() && (self.flags.0 | self.flags.1).is_empty();
        let discount = if is_plain && self.options.column_work > 0 { BATCH_DISCOUNT } else { 1 };
        let verdict = match self.test_singly(self.options.work / discount) {
            Verdict::Tested(evidence) if !evidence.is_vacuous => {
                let singles = evidence.inputs;
                match self.checker.test_in_bulk(&mut self.sampler, &self.options, evidence) {
                    Verdict::Tested(it) if it.inputs == singles && discount > 1 => {
                        self.test_singly(self.options.work)
                    }
                    verdict => verdict,
                }
            }
            Verdict::Unchecked(_) if discount > 1 => self.test_singly(self.options.work),
            verdict => verdict,
        };
        self.with_overpromise(verdict)
    }

    /// Goes on until there have been enough inputs, or `most_work` is done.
    fn test_singly(&mut self, most_work: u64) -> Verdict {
        let (checker, options, exhaustive) = (self.checker, self.options, self.sampler.exhaustive_count());
        // Each value meets only one choice of the candidate's undef bits, so edge values get more.
        let candidate = checker.candidate.function();
        let chooses =
            candidate.insts().any(|inst| matches!(candidate.opcode(inst), op::G_IMPLICIT_DEF | op::G_FREEZE));
        let further = if chooses && exhaustive > Some(1) { options.samples } else { 0 };
        // An input on which the original defines nothing is made up for, with up to four times the samples.
        let is_enough = |&Tally { tried, work, ref evidence, .. }: &Tally| match exhaustive {
            _ if tried < MIN_SAMPLES => false,
            _ if evidence.over_step_limit > 0 && evidence.inputs < MIN_SAMPLES => {
                evidence.over_step_limit >= MAX_OVERRUNS || tried >= 4 * MAX_OVERRUNS
            }
            Some(count) if work / 4 < options.exhaustive_work && evidence.over_step_limit == 0 => {
                tried >= count + further
            }
            _ => evidence.inputs >= options.samples || tried >= 4 * options.samples || work >= most_work,
        };
        if let Some(fault) = self.run_until(is_enough).or_else(|| self.long_run()) {
            return fault;
        }
        // Each value has been tried under only one approximation.
        let Evidence { inconclusive, bounded, over_step_limit, .. } = self.tally.evidence;
        self.tally.evidence.exhaustive = exhaustive.is_some_and(|count| self.tally.tried >= count)
            && inconclusive + bounded + over_step_limit == 0
            && checker.approximations().len() == 1;
        self.tally.clone().verdict(self)
    }

    fn with_overpromise(&self, verdict: Verdict) -> Verdict {
        match (verdict, self.overpromise.clone()) {
            (Verdict::Tested(evidence), Some(_)) if self.options.allows_overpromises => {
                Verdict::Tested(Evidence { overpromises: true, ..evidence })
            }
            (Verdict::Tested(_), Some((case, mismatch))) => {
                Verdict::Overpromised(self.checker.shrink(case, mismatch, &self.options, Effort::Bound))
            }
            (verdict, _) => verdict,
        }
    }

    /// Runs one input at a time. There is a verdict only if one shows a fault.
    fn run_until(&mut self, is_enough: impl Fn(&Tally) -> bool) -> Option<Verdict> {
        let checker = self.checker;
        if let Some(reason) = validity::fault(checker.original.function(), checker.candidate.function()) {
            return Some(Verdict::invalid(reason));
        }
        while !is_enough(&self.tally) {
            let is_hard = self.tally.hard_searches >= MAX_HARD_SEARCHES;
            let effort = if is_hard { Effort::Bound } else { Effort::Search(None) };
            let (case, finding) = self.try_next(effort);
            if let Some(mismatch) = self.tally.add(finding) {
                return Some(Verdict::Refuted(checker.shrink(case, mismatch, &self.options, effort)));
            }
        }
        None
    }

    fn try_next(&mut self, effort: Effort) -> (Case, Finding) {
        let Tester { checker, sampler, tally, flags: (added, inherited), overpromise, .. } = self;
        let is_short = tally.evidence.over_step_limit >= OVERRUNS_BEFORE_SHORT_LOOPS;
        sampler.trips = if is_short { Trips::Few } else { Trips::Any };
        let mut draft = sampler.draft(tally.tried);
        draft.case.step_limit = is_short.then(|| (2 * tally.longest).clamp(SHORT_STEP_LIMIT, STEP_LIMIT));
        let (mut case, original) = sampler.plant(draft);
        let original = original.unwrap_or_else(|| checker.original.run(&case.inputs, case.settings()));
        let trial = checker.trial_from(&original, &case.inputs, case.settings(), effort);
        tally.work += trial.work;
        tally.longest = tally.longest.max(if original.stop.is_none() { original.work } else { 0 });
        tally.hard_searches += u64::from(trial.was_hard);
        if !matches!(trial.finding, Finding::Agrees { .. } | Finding::Inconclusive | Finding::Bounded) {
            return (case, trial.finding);
        }
        // The original's run does not depend on which flags the candidate's exploits.
        let mut exploiting = |flags| {
            case.exploited_flags = flags::to_exploit(flags, tally.tried);
            (!case.exploited_flags.is_empty()).then_some(())?;
            let trial = checker.trial_from(&original, &case.inputs, case.settings(), Effort::Bound);
            if let Finding::Differs(mismatch) = trial.finding { Some((case.clone(), mismatch)) } else { None }
        };
        if let Some((case, mismatch)) = exploiting(*added) {
            return (case, Finding::Differs(mismatch));
        }
        if overpromise.is_none() {
            *overpromise = exploiting(*inherited);
        }
        (case, trial.finding)
    }

    /// Looks for a fault in a loop that runs for more trips than 16 bits can count.
    fn long_run(&mut self) -> Option<Verdict> {
        let Tester { checker, sampler, options, tally, .. } = self;
        (tally.evidence.over_step_limit > 0 && options.work >= TestOptions::default().work).then_some(())?;
        let trips = std::mem::replace(&mut sampler.trips, Trips::Many);
        let step_limit = Some(Settings::default().step_limit);
        let cases = (0..TRIES_FOR_A_LONG_RUN).map(|index| Case { step_limit, ..sampler.case(index) });
        let mut trials = cases.map(|case| (checker.trial(&case, Effort::Bound), case));
        let found =
            trials.find(|(trial, _)| trial.work > STEP_LIMIT || matches!(trial.finding, Finding::Differs(_)));
        sampler.trips = trips;
        let (trial, case) = found?;
        let Finding::Differs(mismatch) = trial.finding else { return None };
        Some(Verdict::Refuted(checker.shrink(case, mismatch, options, Effort::Bound)))
    }
}

impl Tally {
    /// Gives back a mismatch. An input that cannot be judged does not end the test, as another may yet show a fault.
    fn add(&mut self, finding: Finding) -> Option<Mismatch> {
        let evidence = &mut self.evidence;
        self.tried += 1;
        match finding {
            Finding::Differs(mismatch) => return Some(mismatch),
            Finding::CannotRun(stop) => _ = self.obstacle.get_or_insert(stop),
            Finding::Vacuous(None) => self.vacuous += 1,
            Finding::Vacuous(Some(Stop::StepLimit(_))) => evidence.over_step_limit += 1,
            Finding::Vacuous(stop) => self.stopped = stop,
            Finding::Inconclusive => evidence.inconclusive += 1,
            Finding::Bounded => {
                (evidence.inputs, evidence.bounded) = (evidence.inputs + 1, evidence.bounded + 1)
            }
            Finding::Agrees { worst_ulps } => {
                evidence.inputs += 1;
                evidence.worst_ulps = worst(evidence.worst_ulps, worst_ulps);
            }
        }
        None
    }

    fn verdict(self, Tester { checker, options, .. }: &Tester) -> Verdict {
        let Tally { evidence, tried, vacuous, stopped, obstacle, .. } = self;
        let (ended, over_limit) = (evidence.inputs + vacuous, evidence.over_step_limit);
        Verdict::Unchecked(match (evidence.inputs, stopped) {
            _ if let Some(stop) = obstacle => Unchecked::Stopped(stop),
            _ if over_limit > 0 && ended < MIN_SAMPLES => Unchecked::TooFewEnd { ended, over_limit },
            _ if over_limit > 0 && options.needs_every_end => Unchecked::NotAllEnd { ended, over_limit },
            _ if evidence.inconclusive > tried / 8 => Unchecked::UsesApproximation,
            // The model leaves more floats undefined than LLVM does, so this one may have defined outputs.
            (0, _) if vacuous > 0 && checker.original.has_floats() => Unchecked::NoDefinedOutput,
            (0, _) if vacuous > 0 => {
                return Verdict::Tested(Evidence { inputs: vacuous, is_vacuous: true, ..evidence });
            }
            (0, Some(stop)) => Unchecked::AlwaysStops(stop),
            _ => return Verdict::Tested(evidence),
        })
    }
}
