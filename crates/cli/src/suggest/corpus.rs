//! Searches the queries that cost some files most, and tries the result on those files.

use std::path::PathBuf;
use std::time::Instant;

use gisel_mir::{Diagnostic, Module};
use gisel_workbench::diff_module;
use gisel_workbench::suggest::costly_queries;
use serde::Serialize;

use super::ranking::{Judge, Ranking};
use super::{Args, default_processor, output};
use crate::files;
use crate::input::{Input, Reader};
use crate::io::{Io, Result};
use crate::options::SubtargetArgs;

/// What the whole overlay does to the files.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Effect {
    /// The MIR instructions before and after, of the functions that are legalized both times.
    pub counts: [usize; 2],
    /// The functions that only the overlay makes fail.
    pub broken: usize,
    /// The queries for which no time was left.
    pub unsearched: usize,
}

pub fn search(args: &Args, deadline: Instant, io: &mut Io) -> Result<(Vec<Ranking>, Effect)> {
    if args.access.is_given() {
        return Err(Diagnostic::new("--memory, --align and --atomic describe a query, not files").into());
    }
    let paths: Vec<PathBuf> = args.subject.iter().map(PathBuf::from).collect();
    let reader = Reader::new(&args.subtarget, args.subtarget.simulator()?);
    let inputs: Vec<Input> =
        files::inputs(&paths)?.iter().map(|path| reader.open(path, io)).collect::<Result<_>>()?;
    let modules: Vec<&Module> = inputs.iter().map(|input| &*input.module).collect();
    let choice = choice(&args.subtarget, &inputs)?;
    let (before, judge) = (args.jobs.limit(choice.simulator()?), Judge::new(args, &choice, deadline)?);

    let (mut after, mut rankings, mut effect) = (before.clone(), Vec::new(), Effect::default());
    for demand in costly_queries(&before, &modules)?.into_iter().take(args.queries) {
        if Instant::now() >= deadline {
            effect.unsearched += 1;
            continue;
        }
        // Each search starts from the winners so far, so that the rules are tried together.
        let ranking = judge.rank(&after, demand.query, io)?;
        if let Some((winner, _)) = ranking.winner() {
            after = winner.candidate.applied_to(&after);
        }
        output::print_demand(demand, &ranking, args, io)?;
        rankings.push(ranking);
    }
    for module in modules {
        for change in diff_module([&before, &after], module)? {
            match change.counts {
                [Some(old), Some(new)] => effect.counts = [effect.counts[0] + old, effect.counts[1] + new],
                [Some(_), None] => effect.broken += 1,
                [None, _] => {}
            }
        }
    }
    Ok((rankings, effect))
}

/// One subtarget for all files: what the options leave open, their first function decides.
fn choice(given: &SubtargetArgs, inputs: &[Input]) -> Result<SubtargetArgs> {
    let first = inputs.iter().find_map(|input| Some((input, input.module.documents().first()?)));
    let (input, function) = first.ok_or_else(|| Diagnostic::new("the files hold no function"))?;
    let subtarget = input.simulator.reading(&input.module).subtarget_for(&input.module, function)?;
    let own = function.ir().and_then(|ir| ir.attribute("target-cpu")).map(str::to_owned);
    let usual = || default_processor(input.simulator.on_target_for(&input.module).target());
    Ok(SubtargetArgs {
        mcpu: given.mcpu.clone().or(own).or_else(usual),
        mtriple: given.mtriple.clone().or_else(|| input.module.ir().triple().map(str::to_owned)),
        llvm: subtarget.table().release().into_iter().collect(),
        ignore_attributes: true,
        ..given.clone()
    })
}
