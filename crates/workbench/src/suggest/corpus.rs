//! Finds the queries that cost a corpus most.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use gisel_legalizer::{Event, Task};
use gisel_mir::{Diagnostic, Function, Module};
use gisel_rules::{Action, Query};
use gisel_simulator::{Job, Simulator};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::Probe;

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

/// What the functions of `modules` ask, dearest first. A function that is not simulated asks nothing.
pub fn costly_queries(simulator: &Simulator, modules: &[&Module]) -> Result<Vec<Demand>, Diagnostic> {
    let mut asked = IndexMap::<Query, usize>::new();
    for module in modules {
        for queries in simulator.map_each_function(module, first_queries)? {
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
