//! `gisel diff` on files and folders.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use gisel_mir::{Diagnostic, counted};
use gisel_rules::{Answer, Query};
use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::{CodeChange, FunctionChange, diff_machine_code, diff_module, in_parallel};
use indexmap::IndexMap;
use serde_json::json;

use super::view::View;
use crate::context::{Context, Faults};
use crate::io::{Io, Result, Status};
use crate::print::{self, json};

/// What the two sides make of one file.
struct File {
    name: String,
    functions: Vec<FunctionChange>,
    machine: Vec<CodeChange>,
    subtargets: Vec<Arc<Subtarget>>,
    warnings: Vec<Diagnostic>,
}

pub fn run(cx: &Context, mut sides: [Simulator; 2], view: &View, io: &mut Io) -> Result<Status> {
    let (paths, progress) = (cx.files.inputs()?, print::progress_bar(io));
    // Several files keep the threads busy by themselves.
    if paths.len() > 1 {
        sides = sides.map(|side| side.jobs(NonZeroUsize::MIN));
    }
    let results =
        view.jobs.install(|| in_parallel(paths, &{ progress }, |path| compare(cx, path, &sides, view)))?;
    let (mut functions, mut machine, mut subtargets) = (Vec::new(), Vec::new(), Vec::new());
    let (mut status, mut faults) = (Status::Fine, Faults::default());
    for result in results {
        match result {
            Ok(file) => {
                file.warnings.into_iter().for_each(|warning| io.warn(warning));
                machine.extend(file.machine.into_iter().map(|change| (Some(file.name.clone()), change)));
                functions.extend(file.functions.into_iter().map(|change| (file.name.clone(), change)));
                subtargets.extend(file.subtargets);
            }
            Err(fault) => status = status.max(faults.report(fault, io)),
        }
    }
    if status != Status::Fine && subtargets.is_empty() {
        return Ok(status);
    }
    let is_regression = |it: &FunctionChange| {
        view.is_regression(it.counts.map(|it| it.is_some()), it.broken.each_ref().map(Option::is_some))
    };
    let mut regressions = functions.iter().filter(|(_, it)| is_regression(it)).count();
    for (file, change) in &functions {
        change.unread.iter().filter(|_| !view.options.asm).for_each(|error| io.warn(error.clone()));
        let failure = change.broken.iter().rev().flatten().next().filter(|_| is_regression(change));
        failure.into_iter().for_each(|failure| io.warn(Diagnostic::new(format!("{file}: {failure}"))));
    }
    let mut compared = functions.iter().filter(|(_, it)| it.counts != [None; 2]).count();
    if view.options.asm {
        compared = machine.iter().filter(|(_, it)| it.sides.iter().any(Result::is_ok)).count();
        regressions = regressions.max(view.machine_code(machine, &subtargets, None, io)?);
    } else {
        print(&functions, &subtargets, view, io)?;
    }
    Ok(status.max(view.status(regressions, compared, "function", io)))
}

fn compare(cx: &Context, path: &Path, sides: &[Simulator; 2], view: &View) -> Result<File, Diagnostic> {
    let inputs = cx.read(path, &sides.each_ref(), view.llc)?;
    let [before, after] = [&inputs[0], &inputs[1]];
    let subtargets = inputs.iter().flat_map(|input| input.names().map(|name| input.subtarget(name)));
    let left_out =
        IndexMap::<_, _>::from_iter(inputs.iter().flat_map(|it| &it.left_out).map(|it| (&it.name, it)));
    Ok(File {
        name: after.name.clone(),
        functions: diff_module([&before.simulator, &after.simulator], [&*before.module, &*after.module])?,
        machine: if view.options.asm { diff_machine_code([before, after], view.llc)? } else { Vec::new() },
        subtargets: subtargets.collect::<Result<_, _>>()?,
        warnings: left_out.values().map(|it| it.warning(&after.name)).collect(),
    })
}

fn print(
    functions: &[(String, FunctionChange)],
    subtargets: &[Arc<Subtarget>],
    view: &View,
    io: &mut Io,
) -> Result<()> {
    let mut actions = IndexMap::new();
    for &(query, answers, times) in functions.iter().flat_map(|(_, it)| &it.actions) {
        let key = (query, answers.map(|answer| answer.to_string()));
        actions.entry(key).or_insert((query, answers, 0)).2 += times;
    }
    let mut actions: Vec<(Query, [Answer; 2], usize)> = actions.into_values().collect();
    actions.sort_by_key(|(query, ..)| (query.opcode.name(), query.types));
    if view.options.json {
        let actions = json::list(actions, |(query, answers, times)| {
            let answers = answers.map(|it| json::answer(it, None));
            json!({ "query": json::query(query), "answers": answers, "times": times })
        });
        let functions = json::list(functions, |(file, it)| {
            let differs = it.differs();
            json!({ "file": file, "name": it.name, "counts": it.counts, "differs": differs })
        });
        return view.json(json!({ "actions": actions, "functions": functions }), subtargets, io);
    }
    for (file, change) in functions.iter().filter(|_| view.options.code) {
        if let Some(bodies) = &change.code {
            view.columns().mir(&format!("{file}: {}", change.name), bodies, io)?;
        }
    }
    let row = |&(query, answers, times): &(Query, _, usize)| {
        (query, [view.actions(query, answers), vec![times.to_string()]].concat())
    };
    view.by_opcode(&["times"], actions.iter().map(row).collect(), io)?;
    let changed: Vec<_> = functions.iter().filter(|(_, it)| it.differs()).collect();
    let rows = changed
        .iter()
        .map(|(file, it)| [vec![file.clone(), it.name.clone()], view.paint.counts(it.counts)].concat());
    view.table(&["file", "function", "before", "after", "change"], rows.collect(), 2..5, io)?;
    let resized = changed.iter().filter(|(_, it)| it.counts[0] != it.counts[1]).count();
    write!(io.stdout, "{resized} of {} changed in length", counted(functions.len(), "function"))?;
    match changed.len() - resized {
        0 => writeln!(io.stdout)?,
        others => writeln!(io.stdout, ", and {others} in code alone")?,
    }
    view.totals(functions.iter().map(|(_, it)| it.counts), "in all", io)?;
    print::simulated(subtargets, io)
}
