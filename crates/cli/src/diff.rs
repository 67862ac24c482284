//! `gisel diff`.

use std::path::PathBuf;

use console::Color;
use gisel_mir::Diagnostic;
use gisel_rules::{Answer, Query};
use gisel_simulator::Simulator;
use gisel_workbench::{FunctionChange, QueryChange, diff_module, diff_universe};
use indexmap::IndexMap;
use serde::Serialize;

use crate::files;
use crate::io::{Io, Result, Status};
use crate::json::{self, AnswerJson, QueryJson};
use crate::options::{Jobs, SubtargetArgs};
use crate::show::{self, Paint, counted};

/// How many rows of one opcode are shown without `--all`.
const ROWS_PER_OPCODE: usize = 6;

#[derive(clap::Args)]
#[command(
    after_help = "The two sides are --mcpu A,B, or --llvm 22,23, or one processor without and with --rules."
)]
pub struct Args {
    /// MIR files or folders to compare on [default: the universe of types]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare only these opcodes of the universe
    #[arg(long, value_name = "OPCODES", value_delimiter = ',', conflicts_with = "paths")]
    opcode: Vec<String>,
    /// Rules that both sides get, under those of --rules; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    base_rules: Vec<PathBuf>,
    /// Show every changed query, not only the first few of each opcode
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let [(before, old), (after, new)] = args.sides()?;
    let (names, simulators) = ([&*before, &*after], [&args.jobs.limit(old), &args.jobs.limit(new)]);
    let view = View {
        names,
        paint: Paint::of(io),
        rows_per_opcode: if args.all { usize::MAX } else { ROWS_PER_OPCODE },
    };
    if args.paths.is_empty() {
        on_universe(simulators, &view, &args, io)
    } else {
        on_files(simulators, &view, &args, io)
    }?;
    Ok(Status::Fine)
}

impl Args {
    fn sides(&self) -> Result<[(String, Simulator); 2]> {
        let with = |rules: Vec<PathBuf>| SubtargetArgs { rules, ..self.subtarget.clone() };
        let (base, full) =
            (with(self.base_rules.clone()), with([&self.base_rules[..], &self.subtarget.rules].concat()));
        let overlays: Vec<_> = self.subtarget.rules.iter().map(|path| path.to_string_lossy()).collect();
        let mut sides = full.simulators("")?;
        // Without --mcpu, each function keeps its own processor.
        let one = |args: &SubtargetArgs| {
            args.simulator().map(|it| if args.mcpu.is_some() { it.ignoring_attributes() } else { it })
        };
        if sides.len() == 2 && full.llvm.len() == 2 {
            sides = full.each_release().map(|(name, args)| Ok((name, one(&args)?))).collect::<Result<_>>()?;
        } else if sides.len() == 1 && !overlays.is_empty() {
            let name = self.subtarget.mcpu.clone().unwrap_or_else(|| "before".to_owned());
            sides = vec![(name, one(&base)?), (format!("with {}", overlays.join(", ")), one(&full)?)];
        }
        let usage = "name two processors, as in `--mcpu si,vi`, two releases, as in `--llvm 22,23`, or a processor and an overlay, as in `--mcpu vi --rules my.rules`";
        sides.try_into().map_err(|_| Diagnostic::new("diff needs exactly two sides").with_help(usage).into())
    }
}

struct View<'a> {
    names: [&'a str; 2],
    paint: Paint,
    rows_per_opcode: usize,
}

fn on_universe(simulators: [&Simulator; 2], view: &View, args: &Args, io: &mut Io) -> Result<()> {
    let (old, new, progress) =
        (simulators[0].subtarget()?, simulators[1].subtarget()?, show::progress_bar(io));
    let opcodes = show::opcodes(new.dialect(), &args.opcode)?;
    let (changes, total) = args.jobs.install(|| diff_universe([&old, &new], &opcodes, &progress))?;
    drop(progress);
    if args.json {
        let change = |it: &QueryChange| QueryChangeJson {
            query: it.query.into(),
            answers: [(it.answers[0], &old), (it.answers[1], &new)]
                .map(|(answer, side)| AnswerJson::new(answer, Some(side.table()))),
            counts: it.counts,
        };
        let changes = changes.iter().map(change).collect();
        return json::print(io, UniverseJson { sides: view.names, compared: total, changes });
    }
    let rows = changes
        .iter()
        .map(|it| (it.query, [view.actions(it.query, it.answers), view.counts(it.counts)].concat()));
    view.by_opcode(&["before", "after", "change"], rows.collect(), io)?;
    writeln!(io.stdout, "{} of {total} queries differ", changes.len())?;
    view.totals(changes.iter().map(|change| change.counts), "of those", io)
}

fn on_files(simulators: [&Simulator; 2], view: &View, args: &Args, io: &mut Io) -> Result<()> {
    let mut functions: Vec<(String, FunctionChange)> = Vec::new();
    for path in files::mir_files(&args.paths)? {
        let changes = diff_module(simulators, &io.read_module(&path)?)?;
        changes.iter().filter_map(|change| change.unread.clone()).for_each(|error| io.warn(error));
        functions.extend(changes.into_iter().map(|change| (path.display().to_string(), change)));
    }
    let mut actions = IndexMap::new();
    for &(query, answers, times) in functions.iter().flat_map(|(_, function)| &function.actions) {
        actions.entry((query, answers.map(|answer| answer.to_string()))).or_insert((query, answers, 0)).2 +=
            times;
    }
    let mut actions: Vec<(Query, [Answer; 2], usize)> = actions.into_values().collect();
    actions.sort_by_key(|(query, ..)| (query.opcode.name(), query.types));
    if args.json {
        let actions = actions.iter().map(|&(query, answers, times)| ActionJson {
            query: query.into(),
            answers: answers.map(|answer| AnswerJson::new(answer, None)),
            times,
        });
        let functions =
            functions.iter().map(|(file, it)| FunctionJson { file, name: &it.name, counts: it.counts });
        return json::print(
            io,
            FilesJson { sides: view.names, actions: actions.collect(), functions: functions.collect() },
        );
    }
    let row = |&(query, answers, times): &(Query, _, usize)| {
        (query, [view.actions(query, answers), vec![times.to_string()]].concat())
    };
    view.by_opcode(&["times"], actions.iter().map(row).collect(), io)?;
    let changed: Vec<_> =
        functions.iter().filter(|(_, function)| function.counts[0] != function.counts[1]).collect();
    let rows = changed
        .iter()
        .map(|(file, it)| [vec![file.clone(), it.name.clone()], view.counts(it.counts)].concat());
    view.table(&["file", "function", "before", "after", "change"], rows.collect(), &[2, 3, 4], io)?;
    writeln!(io.stdout, "{} of {} changed in length", changed.len(), counted(functions.len(), "function"))?;
    view.totals(functions.iter().map(|(_, function)| function.counts), "in all", io)
}

impl View<'_> {
    fn actions(&self, query: Query, answers: [Answer; 2]) -> Vec<String> {
        let after = if answers[0].to_string() == answers[1].to_string() {
            self.paint.dim("the same")
        } else {
            self.paint.answer(answers[1])
        };
        vec![query.to_string(), self.paint.answer(answers[0]), after]
    }

    fn counts(&self, counts: [Option<usize>; 2]) -> Vec<String> {
        let cell = |count: Option<usize>| {
            count.map_or_else(|| self.paint.colour(Color::Red, "fails"), |it| it.to_string())
        };
        let change = counts[0].zip(counts[1]).map(|(before, after)| self.change(before, after));
        vec![cell(counts[0]), cell(counts[1]), change.unwrap_or_default()]
    }

    fn change(&self, before: usize, after: usize) -> String {
        let colour = if after > before { Color::Red } else { Color::Green };
        self.paint.colour(colour, format!("{:+}", after as i64 - before as i64))
    }

    fn by_opcode(&self, numbers: &[&str], changes: Vec<(Query, Vec<String>)>, io: &mut Io) -> Result<()> {
        let mut rows = Vec::new();
        for group in changes.chunk_by(|a, b| a.0.opcode == b.0.opcode) {
            rows.extend(group.iter().take(self.rows_per_opcode).map(|(_, row)| row.clone()));
            if let Some(more @ 1..) = group.len().checked_sub(self.rows_per_opcode) {
                rows.push(vec![
                    self.paint.dim(format!("  and {more} more of {}, which --all shows", group[0].0.opcode)),
                ]);
            }
        }
        self.table(&[&["query"], &self.names[..], numbers].concat(), rows, &[3, 4, 5], io)
    }

    fn table(
        &self,
        heading: &[&str],
        mut rows: Vec<Vec<String>>,
        numeric: &[usize],
        io: &mut Io,
    ) -> Result<()> {
        if !rows.is_empty() {
            rows.insert(0, heading.iter().map(|title| self.paint.bold(title)).collect());
            rows.push(Vec::new());
        }
        show::table(io.stdout, &rows, numeric)
    }

    /// Sums what both sides can legalize, and counts the rest.
    fn totals(
        &self,
        counts: impl Iterator<Item = [Option<usize>; 2]>,
        scope: &str,
        io: &mut Io,
    ) -> Result<()> {
        let (mut sums, mut failures) = ([0, 0], [0, 0, 0]);
        for pair in counts {
            match pair {
                [Some(before), Some(after)] => sums = [sums[0] + before, sums[1] + after],
                [None, Some(_)] => failures[0] += 1,
                [Some(_), None] => failures[1] += 1,
                [None, None] => failures[2] += 1,
            }
        }
        if let [before, after] = sums
            && before > 0
        {
            let (change, percent) =
                (self.change(before, after), 100.0 * (after as f64 / before as f64 - 1.0));
            writeln!(
                io.stdout,
                "instructions {scope}: {before} before, {after} after ({change}, {percent:+.1}%)"
            )?;
        }
        if let [only_before, only_after, both] = failures
            && failures != [0; 3]
        {
            writeln!(
                io.stdout,
                "not counted: {only_before} fail only before, {only_after} only after, {both} on both sides"
            )?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct UniverseJson<'a> {
    sides: [&'a str; 2],
    compared: usize,
    changes: Vec<QueryChangeJson>,
}

#[derive(Serialize)]
struct QueryChangeJson {
    query: QueryJson,
    answers: [AnswerJson; 2],
    counts: [Option<usize>; 2],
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
}
