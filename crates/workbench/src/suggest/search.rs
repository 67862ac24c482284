//! Tries other answers to a query, and keeps those that finish and pass a short test.

use std::time::Instant;

use gisel_mir::{Diagnostic, Function, Opcode, Type, op};
use gisel_rules::{Action, Query};
use gisel_simulator::{Simulator, Subtarget};
use rustc_hash::FxHashSet;

use super::{Override, answers, overlay};
use crate::verification::{Verdict, Verifier};
use crate::{Frame, Probe, Progress, in_parallel};

/// How many candidates of one round get a further step in the next.
const BEAM: usize = 6;
/// The inputs on which each candidate is tested. They only weed out: the winners are checked harder.
const SAMPLES: u64 = 200;

/// The search for one query.
pub(super) struct Searcher<'a> {
    pub simulator: &'a Simulator,
    pub query: Query,
    pub frame: Frame,
    pub depth: usize,
    pub deadline: Option<Instant>,
}

/// One way to legalize the query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// What it answers differently, in the order in which the legalizer comes to it.
    pub overrides: Vec<Override>,
    /// The instructions of the probe; `None` if it cannot be legalized.
    pub count: Option<usize>,
    /// Its machine instructions, if those are ranked and llc can select it.
    pub machine: Option<usize>,
    /// The probe after legalization.
    pub function: Function,
    /// The first query that it leads to and that could be answered differently too.
    next: Option<Query>,
}

/// Why a candidate was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rejection {
    /// The probe is not legalized, or not to valid code.
    Fails,
    /// gisel can take a step of it that llc cannot.
    BeyondLlc,
    /// It computes something else.
    Refuted,
    /// Testing told nothing about it.
    Unchecked,
    /// The current rules or an earlier candidate give the same instructions.
    Repeats,
    /// The deadline came first.
    Untried,
    /// llc has no instruction for a part of it.
    Unselectable,
    /// Enough cheaper ones have been found.
    Costlier,
}

pub(super) struct Found {
    /// What the rules do now.
    pub current: Candidate,
    /// Those that finish and pass their tests, shortest first.
    pub candidates: Vec<Candidate>,
    /// All others, in the order in which they were tried.
    pub rejected: Vec<(Vec<Override>, Rejection)>,
}

impl Searcher<'_> {
    /// Tries each other answer, then for the best of those each answer to the query that follows, and so on.
    pub fn run(&self, progress: Progress) -> Result<Found, Diagnostic> {
        let subtarget = self.simulator.subtarget()?;
        let probe = Probe::in_frame(&subtarget, &self.query, self.frame)?;
        let (current, _) = self.legalize(&probe, &subtarget, Vec::new());
        let mut seen: FxHashSet<_> = current.count.map(|_| shape(&current.function)).into_iter().collect();
        let mut parents = vec![(Vec::new(), self.query)];
        parents.extend(current.next.map(|next| (Vec::new(), next)));
        let mut found = Found { current, candidates: Vec::new(), rejected: Vec::new() };
        for _ in 0..self.depth {
            let plans = parents.iter().flat_map(|(earlier, query)| {
                let answers = answers::other_than_current(subtarget.table(), query);
                answers.into_iter().map(move |answer| [&earlier[..], &[(*query, answer)]].concat())
            });
            let mut promising = Vec::new();
            let plans: Vec<Vec<Override>> = plans.collect();
            let outcomes = in_parallel(&plans, progress, |plan| self.try_one(&probe, plan));
            for (plan, outcome) in plans.into_iter().zip(outcomes) {
                match outcome {
                    Ok(candidate) => {
                        // Even a detour to the same code may lead somewhere better.
                        promising.extend(candidate.next.map(|next| (candidate.count, plan.clone(), next)));
                        match seen.insert(shape(&candidate.function)) {
                            true => found.candidates.push(candidate),
                            false => found.rejected.push((plan, Rejection::Repeats)),
                        }
                    }
                    Err(rejection) => found.rejected.push((plan, rejection)),
                }
            }
            promising.sort_by_key(|&(count, ..)| count);
            parents = promising.into_iter().take(BEAM).map(|(_, plan, next)| (plan, next)).collect();
        }
        found.candidates.sort_by_key(|candidate| candidate.count);
        Ok(found)
    }

    fn try_one(&self, probe: &Probe, plan: &[Override]) -> Result<Candidate, Rejection> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Rejection::Untried);
        }
        let subtarget = overlay::apply(self.simulator, plan).subtarget().map_err(|_| Rejection::Fails)?;
        let (candidate, is_beyond_llc) = self.legalize(probe, &subtarget, plan.to_vec());
        if candidate.count.is_none() || gisel_mir::verify(&candidate.function, subtarget.dialect()).is_err() {
            return Err(Rejection::Fails);
        }
        let mut verifier = Verifier::new(self.simulator.target());
        (verifier.options.samples, verifier.options.exhaustive_work) = (SAMPLES, 0);
        match Rejection::of(&verifier.compare(&probe.function, &candidate.function)) {
            Some(rejection) => Err(rejection),
            None if is_beyond_llc => Err(Rejection::BeyondLlc),
            None => Ok(candidate),
        }
    }

    /// Also tells whether a step was one that llc cannot take.
    fn legalize(&self, probe: &Probe, subtarget: &Subtarget, overrides: Vec<Override>) -> (Candidate, bool) {
        let outcome = probe.clone().run(&mut subtarget.legalizer());
        let chain = outcome.chain();
        let is_open = |query: Query| query != self.query && overrides.iter().all(|it| it.0 != query);
        let next = (chain.iter().filter(|link| link.answer.action != Action::Legal).map(|link| link.query))
            .find(|&query| query.opcode == self.query.opcode && is_open(query));
        let candidate =
            Candidate { count: outcome.count(), machine: None, function: outcome.function, overrides, next };
        (candidate, chain.iter().any(|link| link.llc_cannot.is_some()))
    }
}

impl Candidate {
    /// The rule file that makes a table behave so.
    pub fn overlay(&self) -> String {
        overlay::text(&self.overrides)
    }

    /// `simulator`, with that file laid over its rules.
    pub fn applied_to(&self, simulator: &Simulator) -> Simulator {
        overlay::apply(simulator, &self.overrides)
    }
}

impl Rejection {
    /// What speaks against a candidate with this verdict, if anything does.
    pub(super) fn of(verdict: &Verdict) -> Option<Rejection> {
        match verdict {
            Verdict::Proved => None,
            Verdict::Tested(evidence) if !evidence.is_vacuous => None,
            Verdict::Refuted(_) => Some(Rejection::Refuted),
            _ => Some(Rejection::Unchecked),
        }
    }

    /// A word or two for it.
    pub fn name(self) -> &'static str {
        match self {
            Rejection::Fails => "failed",
            Rejection::BeyondLlc => "beyond llc",
            Rejection::Refuted => "refuted",
            Rejection::Unchecked => "unchecked",
            Rejection::Repeats => "the same code",
            Rejection::Untried => "out of time",
            Rejection::Unselectable => "not selected by llc",
            Rejection::Costlier => "costlier than those listed",
        }
    }
}

/// The instructions of a function, regardless of their order and their registers.
fn shape(function: &Function) -> Vec<(Opcode, Option<Type>)> {
    let insts = function.insts().filter(|&inst| function.opcode(inst) != op::COPY);
    let result = |inst| function.defs(inst).next().map(|reg| function.ty(reg));
    let mut shape: Vec<_> = insts.map(|inst| (function.opcode(inst), result(inst))).collect();
    shape.sort_unstable_by_key(|&(opcode, ty)| (opcode.name(), ty));
    shape
}
