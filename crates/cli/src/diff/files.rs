//! `gisel diff` on files and folders.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::Diagnostic;
use gisel_rules::{Answer, Query};
use gisel_workbench::{FunctionChange, diff_modules};
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::machine;
use super::view::{View, changed_mir};
use crate::compile::{Unit, in_file};
use crate::files::Source;
use crate::input::{Faults, Input, Reader};
use crate::io::{Io, Result, Status};
use crate::json::{self, AnswerJson, QueryJson};
use crate::show::{self, counted};

type Fallible<T> = std::result::Result<T, Diagnostic>;

/// One function of one file.
struct Compared {
    file: String,
    change: FunctionChange,
    differs: bool,
}

pub(super) fn run(readers: &[Reader; 2], files: &[PathBuf], view: &View, io: &mut Io) -> Result<Status> {
    let units = |[before, after]: &[Input; 2]| Ok([Unit::of_file(before)?, Unit::of_file(after)?]);
    if view.args.asm {
        let compile = |name: &str, inputs: [Input; 2]| {
            let mut pairs =
                machine::compile(readers, &units(&inputs)?).map_err(|error| in_file(name, error))?;
            pairs.iter_mut().for_each(|pair| pair.file = Some(name.to_owned()));
            Ok(pairs)
        };
        let (pairs, status) = each_file(readers, files, view, io, compile)?;
        if status == Status::Fine || !pairs.is_empty() {
            view.machine_code(pairs.into_iter().flatten().collect(), None, io)?;
        }
        return Ok(status);
    }
    let compare = |name: &str, inputs: [Input; 2]| {
        let changes = diff_modules(inputs.each_ref().map(|input| (&input.simulator, &*input.module)))?;
        let code = changed_mir(&units(&inputs)?);
        let [_, after] = inputs;
        Ok((name.to_owned(), changes, code, after.untranslated))
    };
    let (results, status) = each_file(readers, files, view, io, compare)?;
    if status != Status::Fine && results.is_empty() {
        return Ok(status);
    }
    let mut functions = Vec::new();
    for (file, changes, code, untranslated) in results {
        untranslated.iter().for_each(|it| io.warn(it.warning(&file)));
        changes.iter().filter_map(|change| change.unread.clone()).for_each(|error| io.warn(error));
        for (name, [old, new]) in code.iter().filter(|_| view.args.code) {
            view.code(&format!("{file}: {name}"), [old, new], io)?;
        }
        let rewritten: FxHashSet<&String> = code.iter().map(|(name, _)| name).collect();
        functions.extend(changes.into_iter().map(|change| {
            let differs = change.counts[0] != change.counts[1] || rewritten.contains(&change.name);
            Compared { file: file.clone(), change, differs }
        }));
    }
    print(&functions, view, io).map(|()| status)
}

/// What `work` makes of each file, as both sides read it. A bad file is reported, and the rest go on.
fn each_file<T: Send>(
    readers: &[Reader; 2],
    files: &[PathBuf],
    view: &View,
    io: &mut Io,
    work: impl Fn(&str, [Input; 2]) -> Fallible<T> + Sync,
) -> Result<(Vec<T>, Status)> {
    let dash = Path::new("-");
    let stdin = files.iter().any(|path| path == dash).then(|| io.read_source(dash)).transpose()?;
    let (progress, done) = (show::progress_bar(io), AtomicUsize::new(0));
    progress(0, files.len());
    let one = |path: &PathBuf| {
        let source = stdin.clone().filter(|_| path == dash).map_or_else(|| Source::read(path), Ok)?;
        let name = source.name.clone();
        let inputs = if readers[0].reads_like(&readers[1]) {
            let before = readers[0].read(source)?;
            let after = readers[1].adopt(&before);
            [before, after]
        } else {
            [readers[0].read(source.clone())?, readers[1].read(source)?]
        };
        work(&name, inputs)
    };
    let counted = |path| (one(path), progress(done.fetch_add(1, Ordering::Relaxed) + 1, files.len())).0;
    let results: Vec<_> =
        view.args.jobs.install(|| files.par_iter().with_max_len(1).map(counted).collect())?;
    drop(progress);
    let (mut values, mut status, mut faults) = (Vec::new(), Status::Fine, Faults::default());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(fault) => status = status.max(faults.report(fault, io)),
        }
    }
    Ok((values, status))
}

fn print(functions: &[Compared], view: &View, io: &mut Io) -> Result<()> {
    let mut actions = IndexMap::new();
    for &(query, answers, times) in functions.iter().flat_map(|it| &it.change.actions) {
        actions.entry((query, answers.map(|answer| answer.to_string()))).or_insert((query, answers, 0)).2 +=
            times;
    }
    let mut actions: Vec<(Query, [Answer; 2], usize)> = actions.into_values().collect();
    actions.sort_by_key(|(query, ..)| (query.opcode.name(), query.types));
    if view.args.json {
        let actions = actions.iter().map(|&(query, answers, times)| ActionJson {
            query: query.into(),
            answers: answers.map(|answer| AnswerJson::new(answer, None)),
            times,
        });
        let functions = functions.iter().map(|Compared { file, change, differs }| FunctionJson {
            file,
            name: &change.name,
            counts: change.counts,
            differs: *differs,
        });
        return json::print(
            io,
            FilesJson { sides: view.names, actions: actions.collect(), functions: functions.collect() },
        );
    }
    let row = |&(query, answers, times): &(Query, _, usize)| {
        (query, [view.actions(query, answers), vec![times.to_string()]].concat())
    };
    view.by_opcode(&["times"], actions.iter().map(row).collect(), io)?;
    let changed: Vec<_> = functions.iter().filter(|it| it.differs).collect();
    let rows = changed
        .iter()
        .map(|it| [vec![it.file.clone(), it.change.name.clone()], view.counts(it.change.counts)].concat());
    view.table(&["file", "function", "before", "after", "change"], rows.collect(), &[2, 3, 4], io)?;
    let resized = changed.iter().filter(|it| it.change.counts[0] != it.change.counts[1]).count();
    write!(io.stdout, "{resized} of {} changed in length", counted(functions.len(), "function"))?;
    match changed.len() - resized {
        0 => writeln!(io.stdout)?,
        others => writeln!(io.stdout, ", and {others} in code alone")?,
    }
    view.totals(functions.iter().map(|it| it.change.counts), "in all", io)
}

#[derive(Serialize)]
struct FilesJson<'a> {
    sides: [&'a str; 2],
    actions: Vec<ActionJson>,
    functions: Vec<FunctionJson<'a>>,
}

#[derive(Serialize)]
struct ActionJson {
    query: QueryJson,
    answers: [AnswerJson; 2],
    times: usize,
}

#[derive(Serialize)]
struct FunctionJson<'a> {
    file: &'a str,
    name: &'a str,
    counts: [Option<usize>; 2],
    differs: bool,
}
