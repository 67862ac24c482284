//! Searches the queries that cost some files most, and tries the result on those files.

use std::cmp::Reverse;
use std::time::Instant;

use cranelift_entity::EntityRef;
use gisel_legalizer::{Event, Task};
use gisel_mir::{Diagnostic, Function};
use gisel_rules::{Action, Query};
use gisel_simulator::{Input, Job, Simulator};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Ranking, Search};
use crate::{Probe, Progress, diff_module};

/// A query that input instructions ask, and that is not legal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Demand {
    /// The query.
    pub query: Query,
    /// How many instructions ask it.
    pub times: usize,
    /// That number, times the instructions of its probe.
    pub cost: usize,
}

/// What the winners of all searches together do to the files.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Effect {
    /// The MIR instructions before and after, of the functions that are legalized both times.
    pub counts: [usize; 2],
    /// The functions that only the winners make fail.
    pub broken: usize,
    /// The functions that the user's own rules make fail, before any winner.
    pub broken_before: usize,
    /// The queries for which no time was left.
    pub unsearched: usize,
}

impl Search<'_> {
    /// Searches the `count` queries that cost `inputs` most, and hands over each result as it comes. All functions
    /// count as being for one subtarget: what the simulator leaves open, the first function decides.
    pub fn rank_costliest(
        &self,
        inputs: &[Input],
        count: usize,
        progress: Progress,
        mut each: impl FnMut(Demand, Ranking),
    ) -> Result<Effect, Diagnostic> {
        let before = common_simulator(inputs)?;
        let (mut after, mut effect) = (before.clone(), Effect::default());
        for demand in costly_queries(&before, inputs)?.into_iter().take(count) {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                effect.unsearched += 1;
                continue;
            }
            // Each search starts from the winners so far, so that the rules are tried together.
            let ranking = self.rank(&after, demand.query, progress)?;
            if let Some((winner, _)) = ranking.winner() {
                after = winner.applied_to(&after);
            }
            each(demand, ranking);
        }
        for input in inputs {
            for change in diff_module([&before, &after], &*input.module)? {
                effect.broken_before += usize::from(change.broken[0].is_some());
                match change.counts {
                    [Some(old), Some(new)] => {
                        effect.counts = [effect.counts[0] + old, effect.counts[1] + new]
                    }
                    [Some(_), None] => effect.broken += 1,
                    [None, _] => {}
                }
            }
        }
        Ok(effect)
    }
}

fn common_simulator(inputs: &[Input]) -> Result<Simulator, Diagnostic> {
    let first = inputs.iter().find_map(|input| Some((input, input.module.documents().first()?)));
    let (input, function) = first.ok_or_else(|| Diagnostic::new("the files hold no function"))?;
    let simulator = input.simulator.reading(&input.module);
    let subtarget = simulator.subtarget_for(&input.module, function)?;
    let (given, own) = (&input.simulator.choice().cpu, subtarget.simulator().choice());
    let usual = simulator.target().info.default_processors.last().copied();
    let cpu = [&**given, &own.cpu].into_iter().chain(usual).find(|cpu| !cpu.is_empty()).unwrap_or_default();
    Ok(simulator.cpu(cpu).triple(&own.triple).ignoring_attributes().llvm(own.release))
}

/// What the functions of `inputs` ask, costliest first. A function that is not simulated asks nothing.
fn costly_queries(simulator: &Simulator, inputs: &[Input]) -> Result<Vec<Demand>, Diagnostic> {
    let mut asked = IndexMap::<Query, usize>::new();
    for input in inputs {
        for queries in simulator.map_each_function(&input.module, first_queries)? {
            let queries = queries.or_else(|it| if it.is_unsupported() { Ok(Vec::new()) } else { Err(it) })?;
            queries.into_iter().for_each(|query| *asked.entry(query).or_default() += 1);
        }
    }
    let subtarget = simulator.subtarget()?;
    let mut legalizer = subtarget.legalizer();
    let demand = |(query, times): (Query, usize)| {
        let each = Probe::new(&subtarget, &query).ok()?.run(&mut legalizer).count()?;
        Some(Demand { query, times, cost: times * each })
    };
    let mut demands: Vec<Demand> = asked.into_iter().filter_map(demand).filter(|it| it.cost > 0).collect();
    demands.sort_by_key(|demand| Reverse(demand.cost));
    Ok(demands)
}

fn first_queries(mut job: Job) -> Vec<Query> {
    let (inputs, mut seen, mut queries) = (job.function.num_inst_indices(), FxHashSet::default(), Vec::new());
    // What a function asked before it failed still counts.
    _ = job.observe(&mut |_: &Function, event| {
        if let Event::Start(inst, Task::Legalize(query, answer)) = event
            && inst.index() < inputs
            && seen.insert(inst)
            && answer.action != Action::Legal
        {
            queries.push(query);
        }
    });
    queries
}
