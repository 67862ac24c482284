//! `gisel diff` on the universe, or on one query.

use gisel_rules::Query;
use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::{Frame, Probe, QueryChange, diff_machine_code_of_queries, diff_queries, queries_of};
use serde_json::json;

use super::view::View;
use crate::io::{Io, Result, Status};
use crate::options::query::{self, Access};
use crate::print::{self, json};

/// Compares the `one` query that some words spell, or else the universe of `opcodes`.
pub fn run(
    sides: [&Simulator; 2],
    one: Option<(&[String], &Access)>,
    opcodes: &[String],
    frame: Frame,
    view: &View,
    io: &mut Io,
) -> Result<Status> {
    let (subtargets, queries) = match one {
        Some((words, access)) => {
            let mut read = access.read(words, &sides)?;
            let ((after, query), (before, _)) = (read.remove(1), read.remove(0));
            let query = query?;
            Probe::new(&after, &query)?;
            ([before, after], vec![query])
        }
        None => {
            let [before, after] = [sides[0].subtarget()?, sides[1].subtarget()?];
            let queries = queries_of([&before, &after], &query::opcodes(after.dialect(), opcodes)?);
            ([before, after], queries)
        }
    };
    let (sides, progress) = ([&*subtargets[0], &*subtargets[1]], print::progress_bar(io));
    let mut changes = view.jobs.install(|| diff_queries(sides, &queries, frame, &{ progress }))?;
    let is_regression =
        |it: &&QueryChange| view.is_regression(it.counts.map(|count| count.is_some()), it.is_broken);
    let (total, mut regressions) = (changes.len(), changes.iter().filter(is_regression).count());
    let mut compared = changes.iter().filter(|it| it.counts != [None; 2]).count();
    changes.retain(|it| one.is_some() || it.differs() || is_regression(&it));
    if view.options.asm {
        let (queries, progress) =
            (Vec::from_iter(changes.iter().map(|it| it.query)), print::progress_bar(io));
        let compare = || diff_machine_code_of_queries(sides, &queries, frame, view.llc, &{ progress });
        let pairs = Vec::from_iter(view.jobs.install(compare)??.into_iter().map(|it| (None, it)));
        if one.is_some() {
            compared = pairs.iter().filter(|(_, it)| it.sides.iter().any(Result::is_ok)).count();
        }
        regressions = regressions.max(view.machine_code(pairs, &subtargets, Some(frame), io)?);
    } else if view.options.json {
        let change = |it: &QueryChange| {
            let answers = [0, 1].map(|side| json::answer(it.answers[side], Some(sides[side].table())));
            json!({ "query": json::query(it.query), "answers": answers, "counts": it.counts })
        };
        let changes = json::list(&changes, change);
        view.json(json!({ "frame": frame.name(), "compared": total, "changes": changes }), &subtargets, io)?;
    } else {
        let listed = changes
            .chunk_by(|a, b| a.query.opcode == b.query.opcode)
            .flat_map(|group| group.iter().take(view.rows_per_opcode()));
        for QueryChange { query, .. } in listed.filter(|_| view.options.code) {
            let bodies = legal_body(sides[0], query, frame)
                .zip(legal_body(sides[1], query, frame))
                .filter(|(old, new)| old != new);
            bodies.map_or(Ok(()), |bodies| view.columns().mir(&query.to_string(), &bodies.into(), io))?;
        }
        let rows = changes.iter().map(|it| {
            (it.query, [view.actions(it.query, it.answers), view.paint.counts(it.counts)].concat())
        });
        view.by_opcode(&["before", "after", "change"], rows.collect(), io)?;
        if one.is_none() {
            let differing = changes.iter().filter(|it| it.differs()).count();
            writeln!(io.stdout, "{differing} of {total} queries differ")?;
            view.totals(changes.iter().map(|change| change.counts), "of those", io)?;
        }
        print::simulated(&subtargets, io)?;
        print::frame(frame, io)?;
    }
    Ok(view.status(regressions, compared, "probe", io))
}

fn legal_body(subtarget: &Subtarget, query: &Query, frame: Frame) -> Option<String> {
    let outcome = Probe::in_frame(subtarget, query, frame).ok()?.run(&mut subtarget.legalizer());
    outcome.failure.is_none().then(|| outcome.function.display_renumbered())
}
