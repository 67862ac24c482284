//! `gisel diff` on the universe, or on one query.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::Diagnostic;
use gisel_rules::Query;
use gisel_simulator::Subtarget;
use gisel_workbench::{Frame, Probe, QueryChange, diff_queries, queries_of};
use rayon::prelude::*;
use serde::Serialize;

use super::machine;
use super::view::{View, changed_mir};
use crate::compile::Unit;
use crate::input::Reader;
use crate::io::{Io, Result};
use crate::json::{self, AnswerJson, QueryJson};
use crate::show;

/// How many probes llc gets in one run.
const BATCH: usize = 100;

/// `words` are an opcode and its types, or nothing for the universe.
pub(super) fn run(readers: &[Reader; 2], words: &[String], view: &View, io: &mut Io) -> Result<()> {
    let args = view.args;
    let subtarget = |reader: &Reader| match words {
        [] => Ok(reader.simulator().subtarget()?),
        [opcode, types @ ..] => args.access.subtarget(reader.simulator(), opcode, types),
    };
    let subtargets: [Arc<Subtarget>; 2] = [subtarget(&readers[0])?, subtarget(&readers[1])?];
    let sides = [&*subtargets[0], &*subtargets[1]];
    let frame = args.frame.unwrap_or(if args.asm { Frame::Memory } else { Frame::Registers });
    let queries = match words {
        [] => queries_of(sides, &show::opcodes(sides[1].dialect(), &args.opcode)?),
        [opcode, types @ ..] => {
            let query = args.access.query(sides[1].dialect(), opcode, types)?;
            Probe::new(sides[1], &query).map(|_| vec![query])?
        }
    };
    let progress = show::progress_bar(io);
    let mut changes = args.jobs.install(|| diff_queries(sides, &queries, frame, &progress))?;
    drop(progress);
    let total = changes.len();
    // With --asm or --code, other code of the same length matters too.
    changes.retain(|it| !words.is_empty() || it.differs());
    if args.asm {
        let queries: Vec<Query> = changes.iter().map(|it| it.query).collect();
        let pairs = compile(readers, sides, &queries, frame, view, io)?;
        return view.machine_code(pairs, Some(frame), io);
    }
    if args.json {
        let change = |it: &QueryChange| QueryChangeJson {
            query: it.query.into(),
            answers: [0, 1].map(|side| AnswerJson::new(it.answers[side], Some(sides[side].table()))),
            counts: it.counts,
        };
        let changes = changes.iter().map(change).collect();
        return json::print(
            io,
            UniverseJson { sides: view.names, frame: frame.name(), compared: total, changes },
        );
    }
    let listed = changes.chunk_by(|a, b| a.query.opcode == b.query.opcode);
    for change in listed.flat_map(|group| group.iter().take(view.rows_per_opcode())).filter(|_| args.code) {
        for (_, [old, new]) in changed_mir(&sides.map(|side| Unit::of_queries(side, &[change.query], frame)))
        {
            view.code(&change.query.to_string(), [&old, &new], io)?;
        }
    }
    let rows = changes
        .iter()
        .map(|it| (it.query, [view.actions(it.query, it.answers), view.counts(it.counts)].concat()));
    view.by_opcode(&["before", "after", "change"], rows.collect(), io)?;
    if words.is_empty() {
        writeln!(io.stdout, "{} of {total} queries differ", changes.len())?;
        view.totals(changes.iter().map(|change| change.counts), "of those", io)?;
    }
    crate::query::print_frame(frame, io)
}

fn compile(
    readers: &[Reader; 2],
    sides: [&Subtarget; 2],
    queries: &[Query],
    frame: Frame,
    view: &View,
    io: &Io,
) -> Result<Vec<machine::Pair>> {
    let (progress, done) = (show::progress_bar(io), AtomicUsize::new(0));
    let compile = |batch: &[Query]| {
        let mut pairs = machine::compile(readers, &sides.map(|side| Unit::of_queries(side, batch, frame)))?;
        pairs.iter_mut().zip(batch).for_each(|(pair, query)| pair.name = query.to_string());
        progress(done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len(), queries.len());
        Ok(pairs)
    };
    let batches: std::result::Result<Vec<_>, Diagnostic> =
        view.args.jobs.install(|| queries.par_chunks(BATCH).map(compile).collect())?;
    Ok(batches?.into_iter().flatten().collect())
}

#[derive(Serialize)]
struct UniverseJson<'a> {
    sides: [&'a str; 2],
    frame: &'static str,
    compared: usize,
    changes: Vec<QueryChangeJson>,
}

#[derive(Serialize)]
struct QueryChangeJson {
    query: QueryJson,
    answers: [AnswerJson; 2],
    counts: [Option<usize>; 2],
}
