//! Orders what a search found, and checks the best of it thoroughly.

use std::sync::Arc;
use std::time::Instant;

use gisel_mir::{Diagnostic, counted};
use gisel_rules::Query;
use gisel_simulator::{Compiler, Simulator, Subtarget};

use super::search::Searcher;
use super::{Candidate, Override, Rejection};
use crate::machine_code::unit_of_functions;
use crate::verification::{Checked, Solver, Verdict, Verifier};
use crate::{Footprints, Frame, Probe, Progress, Scope, is_broken_by_users_rules};

/// How to search, and for how long.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Search<'a> {
    /// Where the probe's values come from and go. By default memory, where vectors are packed.
    pub frame: Frame,
    /// The most queries that one candidate overrides.
    pub depth: usize,
    /// When to stop trying candidates.
    pub deadline: Option<Instant>,
    /// How many candidates are checked thoroughly and listed.
    pub listed: usize,
    /// With this, machine instructions are ranked in place of those of MIR.
    pub compiler: Option<&'a dyn Compiler>,
    /// With this, the listed candidates are proved where possible.
    pub solver: Option<&'a (dyn Solver + Sync)>,
}

/// The outcome for one query.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ranking {
    /// The query.
    pub query: Query,
    /// The rules that it started from.
    pub subtarget: Arc<Subtarget>,
    /// What those do.
    pub current: Candidate,
    /// The cheapest candidates that hold up, in order.
    pub best: Vec<(Candidate, Verdict)>,
    /// The others, and why they are out.
    pub dropped: Vec<(Vec<Override>, Rejection)>,
    /// The other frame, and the MIR instructions there without and with the winner, if it loses there.
    drawback: Option<(Frame, [usize; 2])>,
    counts_machine_code: bool,
}

impl Default for Search<'_> {
    fn default() -> Self {
        Search { frame: Frame::Memory, depth: 3, deadline: None, listed: 5, compiler: None, solver: None }
    }
}

impl Search<'_> {
    /// Searches for other answers to `query` than those of `simulator`.
    pub fn rank(
        &self,
        simulator: &Simulator,
        query: Query,
        progress: Progress,
    ) -> Result<Ranking, Diagnostic> {
        let Search { frame, depth, deadline, .. } = *self;
        let found = Searcher { simulator, query, frame, depth, deadline }.run(progress)?;
        let mut all: Vec<Candidate> = [found.current].into_iter().chain(found.candidates).collect();
        if let Some(compiler) = self.compiler {
            let functions =
                all.iter().map(|it| it.count.map(|_| it.function.clone()).ok_or_else(String::new));
            let compiled = compiler.assemble(simulator, &unit_of_functions(functions))?.functions;
            for (candidate, compiled) in all.iter_mut().zip(compiled) {
                candidate.machine = compiled.code.ok().map(|code| code.cost.instructions as usize);
            }
        }
        let mut ranking = Ranking {
            query,
            subtarget: simulator.subtarget()?,
            current: all.remove(0),
            best: Vec::new(),
            dropped: found.rejected,
            drawback: None,
            counts_machine_code: self.compiler.is_some(),
        };
        all.sort_by_key(|it| (ranking.cost(it), it.overrides.len()));
        let footprints = Footprints::default();
        for candidate in all {
            let verdict = match ranking.cost(&candidate) {
                None => Err(Rejection::Unselectable),
                Some(_) if ranking.best.len() >= self.listed => Err(Rejection::Costlier),
                Some(_) => {
                    self.check(&candidate, &*candidate.applied_to(simulator).subtarget()?, &footprints)
                }
            };
            match verdict {
                Ok(verdict) => ranking.best.push((candidate, verdict)),
                Err(why) => ranking.dropped.push((candidate.overrides, why)),
            }
        }
        ranking.drawback = ranking.winner().and_then(|(winner, _)| self.drawback(simulator, &query, winner));
        Ok(ranking)
    }

    /// Checks the candidate's rules as a sweep of what they change does. The plain probe of each query that it overrides
    /// must pass, even if it is wrong now. The verdict is the weakest of theirs.
    fn check(
        &self,
        candidate: &Candidate,
        subtarget: &Subtarget,
        footprints: &Footprints,
    ) -> Result<Verdict, Rejection> {
        let mut thorough = Verifier::new(subtarget.simulator().target());
        thorough.solver = self.solver;
        let mut weakest = Verdict::Proved;
        for (query, _) in &candidate.overrides {
            let probe = Probe::new(subtarget, query).map_err(|_| Rejection::Unchecked)?;
            let verdict = thorough.verify(&probe.function, subtarget).map_err(|_| Rejection::Fails)?.verdict;
            Rejection::of(&verdict).map_or(Ok(()), Err)?;
            weakest = std::cmp::min_by_key(weakest, verdict, strength);
        }
        let opcodes = Vec::from_iter(candidate.overrides.iter().map(|(query, _)| query.opcode));
        let scope = Scope {
            only_changed: true,
            until_fault: true,
            footprints: Some(footprints),
            ..Scope::from(&opcodes)
        };
        let sweep = Verifier::for_sweep(subtarget.simulator().target()).sweep(subtarget, scope, &|_, _| {});
        let rejection = |checked: &Checked| match &checked.outcome {
            Ok(report) => Rejection::of(&report.verdict),
            Err(_) => Some(Rejection::Fails),
        };
        sweep.faults.iter().flatten().find_map(rejection).map_or(Ok(weakest), Err)
    }

    /// A rule for packed vectors often loses on unpacked ones, and the reverse.
    fn drawback(
        &self,
        simulator: &Simulator,
        query: &Query,
        winner: &Candidate,
    ) -> Option<(Frame, [usize; 2])> {
        let frame = if self.frame == Frame::Memory { Frame::Registers } else { Frame::Memory };
        let count = |simulator: &Simulator| {
            let subtarget = simulator.subtarget().ok()?;
            Probe::in_frame(&subtarget, query, frame).ok()?.run(&mut subtarget.legalizer()).count()
        };
        let counts = [count(simulator)?, count(&winner.applied_to(simulator))?];
        (counts[1] > counts[0]).then_some((frame, counts))
    }
}

impl Ranking {
    /// The best candidate, if it beats the current rules.
    pub fn winner(&self) -> Option<&(Candidate, Verdict)> {
        let now = self.cost(&self.current);
        self.best.first().filter(|(best, _)| now.is_none() || self.cost(best) < now)
    }

    /// Whether the user's own rules are why the query fails now.
    pub fn is_broken(&self) -> bool {
        let Ranking { subtarget, query, .. } = self;
        Probe::new(subtarget, query).is_ok_and(|Probe { function, .. }| {
            let failure = subtarget.legalize(&mut function.clone()).err();
            failure.is_some_and(|it| is_broken_by_users_rules(&function, subtarget, it.kind()))
        })
    }

    /// The rules of the winner, under a comment that says what is known of them.
    pub fn overlay(&self) -> Option<String> {
        let ((winner, verdict), Ranking { query, subtarget, .. }) = (self.winner()?, self);
        let unit = if self.counts_machine_code { "machine instruction" } else { "instruction" };
        let cost = counted(self.cost(winner)?, unit);
        let now = self.cost(&self.current).map_or("a failure".to_owned(), |it| it.to_string());
        let mut text = format!("# {query} on {subtarget}: {cost} in place of {now}; {verdict}.\n");
        if let Some((frame, [old, new])) = self.drawback {
            text += &format!("# With --frame {} its MIR is longer: {new} in place of {old}.\n", frame.name());
        }
        Some(text + &winner.overlay())
    }

    /// The MIR or machine instructions of `candidate`, whichever are ranked.
    fn cost(&self, candidate: &Candidate) -> Option<usize> {
        if self.counts_machine_code { candidate.machine } else { candidate.count }
    }
}

fn strength(verdict: &Verdict) -> (bool, u64) {
    match verdict {
        Verdict::Tested(evidence) => (evidence.exhaustive, evidence.inputs),
        _ => (true, u64::MAX),
    }
}
