//! Orders what a search found, and checks the best of it thoroughly.

use std::time::Instant;

use gisel_rules::Query;
use gisel_simulator::Simulator;
use gisel_workbench::suggest::{Candidate, Override, Rejection, Search};
use gisel_workbench::verification::{Verdict, Verifier};
use gisel_workbench::{Frame, Probe};

use super::Args;
use crate::Z3;
use crate::input::Reader;
use crate::io::{Io, Result};
use crate::llc::Legalized;
use crate::options::SubtargetArgs;
use crate::{show, verify};

/// How many candidates are checked thoroughly and listed, without `--all`.
const LISTED: usize = 5;
const PROOF_SECONDS: u32 = 10;

/// A candidate and what it costs.
pub struct Entry {
    pub candidate: Candidate,
    /// Its machine instructions, with `--asm`, if llc can select it.
    pub machine: Option<usize>,
    /// Its MIR or machine instructions, whichever are ranked.
    pub cost: Option<usize>,
}

/// The outcome for one query.
pub struct Ranking {
    pub query: Query,
    pub processor: String,
    pub frame: Frame,
    /// What the rules do now, and the first step of that in words.
    pub current: (Entry, String),
    /// The cheapest candidates that hold up, in order.
    pub best: Vec<(Entry, Verdict)>,
    /// The others, and why they are out.
    pub dropped: Vec<(Vec<Override>, &'static str)>,
    /// The other frame, and the MIR instructions there without and with the winner, if it loses there.
    pub drawback: Option<(Frame, [usize; 2])>,
}

impl Ranking {
    /// The best candidate, if it beats the current rules.
    pub fn winner(&self) -> Option<&(Entry, Verdict)> {
        self.best.first().filter(|(best, _)| self.current.0.cost.is_none_or(|now| best.cost < Some(now)))
    }
}

/// The options and the programs that rank candidates.
pub struct Judge<'a> {
    args: &'a Args,
    processor: String,
    deadline: Instant,
    reader: Reader,
    solver: Option<Z3>,
}

impl<'a> Judge<'a> {
    /// `choice` is the subtarget of `args`, with its processor filled in if it needs one.
    pub fn new(args: &'a Args, choice: &SubtargetArgs, deadline: Instant) -> Result<Judge<'a>> {
        let solver = args.prove.then(|| Z3::new(&args.z3, PROOF_SECONDS)).transpose()?;
        let processor = choice.simulators("")?.swap_remove(0).0;
        Ok(Judge { args, processor, deadline, reader: Reader::new(choice, choice.simulator()?), solver })
    }

    pub fn rank(&self, simulator: &Simulator, query: Query, io: &Io) -> Result<Ranking> {
        let (args, subtarget) = (self.args, simulator.subtarget()?);
        let llc = args.asm.then(|| self.reader.llc(subtarget.table().release())).transpose()?;
        let mut search = Search::new(simulator, query);
        (search.frame, search.depth, search.deadline) = (args.frame, args.depth.into(), Some(self.deadline));
        let progress = show::progress_bar(io);
        let found = args.jobs.install(|| search.run(&progress))??;

        let all: Vec<Candidate> = [found.current].into_iter().chain(found.candidates).collect();
        let machine: Vec<Option<usize>> = match llc {
            None => vec![None; all.len()],
            Some(llc) => {
                let functions: Vec<Legalized> = all.iter().enumerate().map(for_llc).collect();
                let compiled = llc.assemble("", &functions)?.functions.into_iter();
                compiled.map(|it| it.code.ok().map(|code| code.cost.instructions as usize)).collect()
            }
        };
        let entry = |(candidate, machine): (Candidate, _)| Entry {
            cost: if args.asm { machine } else { candidate.count },
            candidate,
            machine,
        };
        let mut entries: Vec<Entry> = all.into_iter().zip(machine).map(entry).collect();
        let mut ranking = Ranking {
            query,
            processor: self.processor.clone(),
            frame: args.frame,
            current: (entries.remove(0), subtarget.table().answer(&query).to_string()),
            best: Vec::new(),
            dropped: found.rejected.into_iter().map(|(overrides, why)| (overrides, why.name())).collect(),
            drawback: None,
        };
        entries.sort_by_key(|entry| (entry.cost, entry.candidate.overrides.len()));
        for entry in entries {
            let verdict = match entry.cost {
                None => Err("not selected by llc"),
                Some(_) if ranking.best.len() >= LISTED && !args.all => Err("dearer than those listed"),
                Some(_) => self.check(&entry.candidate, simulator)?.map_err(Rejection::name),
            };
            match verdict {
                Ok(verdict) => ranking.best.push((entry, verdict)),
                Err(why) => ranking.dropped.push((entry.candidate.overrides, why)),
            }
        }
        ranking.drawback = ranking.winner().and_then(|(it, _)| drawback(&ranking, &it.candidate, simulator));
        Ok(ranking)
    }

    /// Checks each query that the candidate overrides as a sweep does, with its flags and predicates.
    /// The verdict is the weakest of theirs.
    fn check(
        &self,
        candidate: &Candidate,
        simulator: &Simulator,
    ) -> Result<std::result::Result<Verdict, Rejection>> {
        let subtarget = candidate.applied_to(simulator).subtarget()?;
        let mut verifier = Verifier::new(simulator.target());
        verifier.solver = self.solver.as_ref().map(|z3| z3 as _);
        let mut weakest = Verdict::Proved;
        for (query, _) in &candidate.overrides {
            let Ok(probe) = Probe::new(&subtarget, query) else { return Ok(Err(Rejection::Unchecked)) };
            for verdict in verify::verdicts(probe, query, &subtarget, &verifier) {
                let Some(verdict) = verdict else { return Ok(Err(Rejection::Fails)) };
                if let Some(rejection) = Rejection::of(&verdict) {
                    return Ok(Err(rejection));
                }
                weakest = std::cmp::min_by_key(weakest, verdict, strength);
            }
        }
        Ok(Ok(weakest))
    }
}

fn strength(verdict: &Verdict) -> (bool, u64) {
    match verdict {
        Verdict::Tested(evidence) => (evidence.exhaustive, evidence.inputs),
        _ => (true, u64::MAX),
    }
}

fn for_llc((place, candidate): (usize, &Candidate)) -> Legalized {
    let mut function = candidate.function.clone();
    function.name = format!("candidate{place}");
    function.header.set("legalized", "true");
    match candidate.count {
        Some(_) => Legalized::new(&function),
        None => Legalized::failed(&function.name, "legalize", "the rules fail on it"),
    }
}

/// A rule for packed vectors often loses on unpacked ones, and the reverse.
fn drawback(ranking: &Ranking, winner: &Candidate, simulator: &Simulator) -> Option<(Frame, [usize; 2])> {
    let frame = if ranking.frame == Frame::Memory { Frame::Registers } else { Frame::Memory };
    let count = |simulator: &Simulator| {
        let subtarget = simulator.subtarget().ok()?;
        Probe::in_frame(&subtarget, &ranking.query, frame).ok()?.run(&mut subtarget.legalizer()).count()
    };
    let counts = [count(simulator)?, count(&winner.applied_to(simulator))?];
    (counts[1] > counts[0]).then_some((frame, counts))
}
