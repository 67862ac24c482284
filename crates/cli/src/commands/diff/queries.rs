//! `gisel diff` on the universe, or on one query.

use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::{
    Comparison, Footprints, Frame, Probe, QueryChange, Scope, Variant, diff_machine_code_of_probes,
    diff_probes,
};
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
    (frame, footprints): (Frame, Option<&Footprints>),
    view: &View,
    io: &mut Io,
) -> Result<Status> {
    let (subtargets, Comparison { mut changes, total, legalized: mut compared }) = match one {
        Some((words, access)) => {
            let mut read = access.read(words, &sides)?;
            let ((after, query), (before, _)) = (read.remove(1), read.remove(0));
            let change = QueryChange::new([&before, &after], &Variant::new(query?, frame))?;
            let legalized = (change.counts != [None; 2]).into();
            ([before, after], Comparison { changes: vec![change], total: 1, legalized })
        }
        None => {
            let [before, after] = [sides[0].subtarget()?, sides[1].subtarget()?];
            let (opcodes, progress) = (query::opcodes(after.dialect(), opcodes)?, print::progress_bar(io));
            let mut scope = Scope::from(&opcodes);
            scope.footprints = footprints;
            let comparison =
                view.jobs.install(|| diff_probes([&before, &after], scope, frame, &{ progress }))?;
            ([before, after], comparison)
        }
    };
    let sides = [&*subtargets[0], &*subtargets[1]];
    let is_regression =
        |it: &&QueryChange| view.is_regression(it.counts.map(|count| count.is_some()), it.is_broken);
    let mut regressions = changes.iter().filter(is_regression).count();
    changes.retain(|it| one.is_some() || it.differs() || is_regression(&it));
    if view.options.asm {
        let (variants, progress) =
            (Vec::from_iter(changes.iter().map(|it| it.variant.clone())), print::progress_bar(io));
        let compare = || diff_machine_code_of_probes(sides, &variants, view.llc, &{ progress });
        let pairs = Vec::from_iter(view.jobs.install(compare)??.into_iter().map(|it| (None, it)));
        if one.is_some() {
            compared = pairs.iter().filter(|(_, it)| it.sides.iter().any(Result::is_ok)).count();
        }
        regressions = regressions.max(view.machine_code(pairs, &subtargets, Some(frame), io)?);
    } else if view.options.json {
        let change = |it: &QueryChange| {
            let answers = [0, 1].map(|side| json::answer(it.answers[side], Some(sides[side].table())));
            json!({ "query": json::query(it.query), "probe": it.variant.to_string(), "answers": answers, "counts": it.counts })
        };
        let changes = json::list(&changes, change);
        view.json(json!({ "frame": frame.name(), "compared": total, "changes": changes }), &subtargets, io)?;
    } else {
        let listed = changes
            .chunk_by(|a, b| a.query.opcode == b.query.opcode)
            .flat_map(|group| group.iter().take(view.rows_per_opcode()));
        for QueryChange { variant, .. } in listed.filter(|_| view.options.code) {
            let bodies = legal_body(sides[0], variant)
                .zip(legal_body(sides[1], variant))
                .filter(|(old, new)| old != new);
            bodies.map_or(Ok(()), |bodies| view.columns().mir(&variant.to_string(), &bodies.into(), io))?;
        }
        let rows = changes.iter().map(|it| {
            (it.query, [view.actions(&it.variant, it.answers), view.paint.counts(it.counts)].concat())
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

fn legal_body(subtarget: &Subtarget, variant: &Variant) -> Option<String> {
    let outcome = Probe::of(subtarget, variant).ok()?.run(&mut subtarget.legalizer());
    outcome.failure.is_none().then(|| outcome.function.display_renumbered())
}
