//! Tests a candidate on many inputs, one at a time.

use gisel_interp::Stop;
use gisel_mir::op;

use crate::checker::{Effort, Finding, STEP_LIMIT, worst};
use crate::inputs::{Sampler, Trips};
use crate::{Case, Checker, Evidence, Mismatch, TestOptions, Unchecked, Verdict, flags};

/// However large a function is, it is tried on this many inputs. A loop must end on as many.
const MIN_SAMPLES: u64 = 24;
/// After so many inputs have passed the step limit, those that steer branches are kept small.
const LONG_RUNS_BEFORE_TAMING: u64 = 4;
/// After so many, testing gives up.
const MAX_LONG_RUNS: u64 = 100;
/// How many inputs are drawn in search of one that makes a loop run long, but end.
const TRIES_FOR_A_LONG_RUN: u64 = 4;
/// How many inputs get a search of the original's choices that goes beyond guesses.
const MAX_HARD_SEARCHES: u64 = 32;

/// What the inputs so far have shown, if none showed a fault.
#[derive(Default)]
struct Tally {
    evidence: Evidence,
    tried: u64,
    work: u64,
    vacuous: u64,
    hard_searches: u64,
    /// Why the original last stopped early.
    stopped: Option<Stop>,
    /// The first reason why an input could not be judged.
    obstacle: Option<Stop>,
}

impl Checker<'_> {
    /// Tries edge values and seeded random ones. The verdict is never [`Verdict::Proved`].
    pub fn test(&self, options: &TestOptions) -> Verdict {
        if let Some(reason) = flags::unjustified_flag(self.original.function(), self.candidate.function()) {
            return Verdict::invalid(reason);
        }
        let max_values = options.exhaustive_work / (self.candidate_size + 1);
        let (mut sampler, mut overpromise) = (Sampler::new(self, options.seed, max_values), None);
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
                Verdict::Overpromised(self.shrink(case, mismatch, options, Effort::Bound))
            }
            (verdict, _) => verdict,
        }
    }

    /// Runs one input at a time. `overpromise` gets the first input on which the candidate is right, but
    /// goes wrong when the fast-math flags that it inherited from the original are exploited.
    fn test_singly(
        &self,
        sampler: &mut Sampler,
        options: &TestOptions,
        overpromise: &mut Option<(Case, Mismatch)>,
    ) -> Verdict {
        let exhaustive = sampler.exhaustive_count();
        let mut tally = Tally::default();
        // Each value meets only one choice of the candidate's undef bits, so edge values get more.
        let candidate = self.candidate.function();
        let chooses =
            candidate.insts().any(|inst| matches!(candidate.opcode(inst), op::G_IMPLICIT_DEF | op::G_FREEZE));
        let further = if chooses && exhaustive > Some(1) { options.samples } else { 0 };
        // An input on which the original defines nothing is made up for, with up to four times the samples.
        let is_enough = |&Tally { tried, work, ref evidence, .. }: &Tally| match exhaustive {
            _ if tried < MIN_SAMPLES => false,
            _ if evidence.over_step_limit > 0 && evidence.inputs < MIN_SAMPLES => {
                evidence.over_step_limit >= MAX_LONG_RUNS || tried >= 4 * MAX_LONG_RUNS
            }
            Some(count) if work / 4 < options.exhaustive_work && evidence.over_step_limit == 0 => {
                tried >= count + further
            }
            _ => evidence.inputs >= options.samples || tried >= 4 * options.samples || work >= options.work,
        };
        let (added, inherited) =
            flags::added_and_inherited(self.original.function(), self.candidate.function());
        let agrees = |finding: &Finding| {
            matches!(finding, Finding::Agrees { .. } | Finding::Inconclusive | Finding::Bounded)
        };
        while !is_enough(&tally) {
            let effort =
                if tally.hard_searches < MAX_HARD_SEARCHES { Effort::Search(None) } else { Effort::Bound };
            let mut case = sampler.case(tally.tried);
            let mut trial = self.trial(&case, effort);
            let mut exploiting = |flags| {
                case.exploited_flags = flags::to_exploit(flags, tally.tried);
                (!case.exploited_flags.is_empty()).then_some(())?;
                let Finding::Differs(mismatch) = self.trial(&case, Effort::Bound).finding else {
                    return None;
                };
                Some((case.clone(), mismatch))
            };
            if !added.is_empty() && agrees(&trial.finding) {
                trial.finding = exploiting(added).map_or(trial.finding, |it| Finding::Differs(it.1));
            }
            if !inherited.is_empty() && overpromise.is_none() && agrees(&trial.finding) {
                *overpromise = exploiting(inherited);
            }
            tally.work += trial.work;
            tally.hard_searches += u64::from(trial.was_hard);
            if let Some(mismatch) = tally.add(trial.finding) {
                return Verdict::Refuted(self.shrink(case, mismatch, options, effort));
            }
            if tally.evidence.over_step_limit == LONG_RUNS_BEFORE_TAMING {
                sampler.trips = Trips::Few;
            }
        }
        if tally.evidence.over_step_limit > 0
            && let Some((case, mismatch)) = self.long_run(sampler, options)
        {
            return Verdict::Refuted(self.shrink(case, mismatch, options, Effort::Bound));
        }
        // Each value has been tried under only one approximation.
        let Evidence { inconclusive, bounded, over_step_limit, .. } = tally.evidence;
        tally.evidence.exhaustive = exhaustive.is_some_and(|count| tally.tried >= count)
            && inconclusive + bounded + over_step_limit == 0
            && self.approximations().len() == 1;
        tally.verdict(options, self.original.has_floats())
    }

    /// Looks for a fault in a loop that runs for more trips than 16 bits can count.
    fn long_run(&self, sampler: &mut Sampler, options: &TestOptions) -> Option<(Case, Mismatch)> {
        let trips = std::mem::replace(&mut sampler.trips, Trips::Many);
        let is_affordable = options.work >= TestOptions::default().work;
        let cases = (0..TRIES_FOR_A_LONG_RUN)
            .filter(|_| is_affordable)
            .map(|index| Case { runs_long: true, ..sampler.case(index) });
        let mut trials = cases.map(|case| (self.trial(&case, Effort::Bound), case));
        let found =
            trials.find(|(trial, _)| trial.work > STEP_LIMIT || matches!(trial.finding, Finding::Differs(_)));
        sampler.trips = trips;
        let (trial, case) = found?;
        if let Finding::Differs(mismatch) = trial.finding { Some((case, mismatch)) } else { None }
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

    fn verdict(self, options: &TestOptions, has_floats: bool) -> Verdict {
        let Tally { evidence, tried, vacuous, stopped, obstacle, .. } = self;
        let (ended, over_limit) = (evidence.inputs + vacuous, evidence.over_step_limit);
        Verdict::Unchecked(match (evidence.inputs, stopped) {
            _ if let Some(stop) = obstacle => Unchecked::Stopped(stop),
            _ if over_limit > 0 && ended < MIN_SAMPLES => Unchecked::TooFewEnd { ended, over_limit },
            _ if over_limit > 0 && options.needs_every_end => Unchecked::NotAllEnd { ended, over_limit },
            _ if evidence.inconclusive > tried / 8 => Unchecked::UsesApproximation,
            // The model leaves more floats undefined than LLVM does, so this one may have defined outputs.
            (0, _) if vacuous > 0 && has_floats => Unchecked::NoDefinedOutput,
            (0, _) if vacuous > 0 => {
                return Verdict::Tested(Evidence { inputs: vacuous, is_vacuous: true, ..evidence });
            }
            (0, Some(stop)) => Unchecked::AlwaysStops(stop),
            _ => return Verdict::Tested(evidence),
        })
    }
}
