//! `gisel suggest`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gisel_mir::{Diagnostic, counted};
use gisel_rules::Query;
use gisel_simulator::Input;
use gisel_tools::Z3;
use gisel_workbench::Frame;
use gisel_workbench::suggest::{Candidate, Demand, Effect, Override, Ranking, Rejection, Search};
use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::context::Context;
use crate::files::is_standard_stream;
use crate::io::{Io, Result, Status};
use crate::options::query::{self, ACCESS, Access};
use crate::options::{InputArgs, Jobs, SubtargetArgs};
use crate::print::{self, Paint, json};
use crate::sides::{self, only};

const PROOF_SECONDS: u32 = 10;

#[derive(clap::Args)]
#[command(override_usage = "gisel suggest [OPTIONS] OPCODE TYPE...\n       gisel suggest [OPTIONS] PATH...")]
#[command(
    after_help = "By default --mcpu is the last of the target's usual processors, or for files that of their first function."
)]
pub struct Args {
    /// An opcode and a type for each type index; or files of MIR or LLVM IR, folders, or -
    #[arg(value_name = "OPCODE TYPE|PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    access: Access,
    /// Where the probe's values come from and go
    #[arg(long, value_parser = query::frame(), default_value = "memory")]
    frame: Frame,
    /// Rank by llc's machine instructions, not by those of MIR
    #[arg(long)]
    asm: bool,
    /// Try to prove the best candidates, with z3
    #[arg(long)]
    prove: bool,
    /// The z3 program
    #[arg(long, value_name = "PATH", default_value = "z3", requires = "prove")]
    z3: PathBuf,
    /// Try no more candidates after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=86_400))]
    time_limit: u32,
    /// The most rules in one candidate
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=8))]
    depth: u8,
    /// For files: how many of their costliest queries to search
    #[arg(long, value_name = "N", default_value_t = 10)]
    queries: usize,
    /// List every candidate, and why it was dropped
    #[arg(long)]
    all: bool,
    /// Write the overlay to this file too, if anything cheaper is found
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let llc = cx.llc(&args.input, args.asm)?;
    let solver = args.prove.then(|| Z3::new(&args.z3, PROOF_SECONDS)).transpose()?;
    let mut search = Search::default();
    search.frame = args.frame;
    search.depth = args.depth.into();
    search.listed = if args.all { usize::MAX } else { search.listed };
    search.compiler = args.asm.then_some(&llc as _);
    search.solver = solver.as_ref().map(|z3| z3 as _);
    search.deadline = Some(Instant::now() + Duration::from_secs(args.time_limit.into()));
    let (progress, mut found) = (print::progress_bar(io), Vec::<(Option<Demand>, Ranking)>::new());
    let effect = if let Some(words) = query::words(&args.paths) {
        cx.refuse_options(&["queries", "ignore_attributes"], "on a query")?;
        let simulator = cx.simulator(&args.subtarget)?;
        let newest = Vec::from_iter(simulator.target().info.default_processors.last().copied());
        let side = only(sides::listed(&simulator, &args.subtarget, &newest))?;
        let (subtarget, query) = args.access.read(&words, &[&side])?.remove(0);
        let query = query?;
        found.push((None, args.jobs.install(|| search.rank(subtarget.simulator(), query, &progress))??));
        None
    } else {
        cx.refuse_options(&ACCESS, "on files: it describes a query")?;
        let (simulator, mut inputs) = (only(cx.sides(&args.subtarget, &args.input)?)?, Vec::new());
        for path in cx.files.inputs()? {
            inputs.extend(cx.read(path, &[&simulator], &llc)?);
        }
        Input::settle(&mut inputs)?;
        inputs.iter().for_each(|input| input.left_out.iter().for_each(|it| io.warn(it.warning(&input.name))));
        let own = inputs.iter().flat_map(|input| input.names().flat_map(|name| input.subtarget(name)));
        let own = IndexSet::<String>::from_iter(own.map(|subtarget| subtarget.processor().to_owned()));
        if own.len() > 1 {
            let (all, first) = (Vec::from_iter(own.iter().cloned()).join(", "), &own[0]);
            let cause = format!("the functions are for {all}, but the search takes all to be for {first}");
            io.warn(Diagnostic::new(cause).with_help("--mcpu chooses the processor"));
        }
        let each = |demand, ranking| found.push((Some(demand), ranking));
        Some(args.jobs.install(|| search.rank_costliest(&inputs, args.queries, &progress, each))??)
    };
    drop(progress);

    let overlay = Vec::from_iter(found.iter().filter_map(|(_, ranking)| ranking.overlay())).join("\n");
    if args.output.as_deref().is_some_and(|path| !is_standard_stream(path)) && !overlay.is_empty() {
        cx.files.write(None, &[&overlay], io)?;
    }
    if args.json {
        let files =
            effect.map(|it| json!({ "counts": it.counts, "broken": it.broken, "unsearched": it.unsearched }));
        let searches = json::list(&found, |(_, it)| search_json(it, args.frame));
        let overlay = Some(&overlay).filter(|it| !it.is_empty());
        json::print(json!({ "searches": searches, "overlay": overlay, "files": files }), io)?;
    } else {
        found.iter().try_for_each(|(demand, ranking)| print_ranking(*demand, ranking, args, io))?;
        print_conclusion(&overlay, effect, io)?;
    }
    let mut reasons = found.iter().flat_map(|(_, ranking)| &ranking.dropped).map(|it| it.1).peekable();
    let ran_out = (reasons.peek().is_some() || effect.is_some_and(|it| it.unsearched > 0))
        && reasons.all(|it| it == Rejection::Untried);
    let is_idle = ran_out && found.iter().all(|(_, it)| it.best.is_empty());
    let status = io.fail_if(is_idle, "the time limit passed before anything was tried");
    Ok(status.max(match effect {
        Some(it) => io.fail_if_broken(it.broken_before, "function").max(Status::found_if(it.broken > 0)),
        None => io.fail_if_broken(found[0].1.is_broken().into(), "probe"),
    }))
}

/// One query's table, after what the query costs the files.
fn print_ranking(demand: Option<Demand>, ranking: &Ranking, args: &Args, io: &mut Io) -> Result<()> {
    if let Some(Demand { times, cost, .. }) = demand {
        write!(io.stdout, "asked {}, for about {}: ", counted(times, "time"), counted(cost, "instruction"))?;
    }
    let (paint, Ranking { query, subtarget, current, best, dropped, .. }) = (Paint::of(io), ranking);
    writeln!(io.stdout, "{}", paint.bold(format!("{query} on {subtarget}, frame {}", args.frame.name())))?;
    let row = |mir: String, machine: String, check: &str, way: String| {
        [mir].into_iter().chain(args.asm.then_some(machine)).chain([check.to_owned(), way]).collect()
    };
    let figure = |count: Option<usize>| count.map_or("fails".to_owned(), |count| count.to_string());
    let priced = |it: &Candidate, check, way| row(figure(it.count), figure(it.machine), check, way);
    let mut rows: Vec<Vec<String>> = vec![row("MIR".into(), "machine".into(), "", "way".into())];
    rows.push(priced(current, "now", subtarget.table().answer(query).to_string()));
    rows.extend(best.iter().map(|(it, check)| priced(it, check.name(), way(*query, &it.overrides))));
    for (overrides, why) in dropped.iter().filter(|_| args.all) {
        rows.push(row(String::new(), String::new(), why.name(), way(*query, overrides)));
    }
    print::table(io.stdout, &rows, 0..1 + usize::from(args.asm))?;

    let mut reasons = BTreeMap::<&str, usize>::new();
    dropped.iter().for_each(|(_, why)| *reasons.entry(why.name()).or_default() += 1);
    let reasons: String = reasons.iter().map(|(why, times)| format!(", {times} {why}")).collect();
    let total = counted(best.len() + dropped.len(), "candidate");
    Ok(writeln!(io.stdout, "{}\n", paint.dim(format!("{total}: {} verified{reasons}", best.len())))?)
}

fn print_conclusion(overlay: &str, effect: Option<Effect>, io: &mut Io) -> Result<()> {
    write!(io.stdout, "{}", if overlay.is_empty() { "nothing cheaper was found\n" } else { overlay })?;
    let Some(Effect { counts: [old, new], broken, unsearched, .. }) = effect else { return Ok(()) };
    if !overlay.is_empty() {
        writeln!(io.stdout, "\nwith these rules the files have {new} instructions of MIR in place of {old}")?;
    }
    if new > old {
        writeln!(io.stdout, "that is more; `gisel diff --asm` tells whether the machine code is longer too")?;
    }
    if broken > 0 {
        writeln!(io.stdout, "they break the legalization of {}", counted(broken, "function"))?;
    }
    if unsearched > 0 {
        writeln!(io.stdout, "the time limit left {unsearched} of the queries unsearched")?;
    }
    Ok(())
}

/// The answers in a row, each with its query unless that is the one searched.
fn way(searched: Query, overrides: &[Override]) -> String {
    let step = |(query, answer): &Override| {
        if *query == searched { answer.to_string() } else { format!("{query}: {answer}") }
    };
    overrides.iter().map(step).collect::<Vec<_>>().join("; ")
}

fn search_json(ranking: &Ranking, frame: Frame) -> Value {
    let step = |&(query, answer): &Override| json!({ "query": json::query(query), "answer": json::answer(answer, None) });
    let steps = |overrides: &[Override]| json::list(overrides, step);
    let candidate = |it: &Candidate, verdict: Option<&str>| {
        let steps = steps(&it.overrides);
        json!({ "steps": steps, "count": it.count, "machine": it.machine, "verdict": verdict })
    };
    json!({
        "query": json::query(ranking.query),
        "processor": ranking.subtarget.processor(),
        "release": ranking.subtarget.table().release(),
        "frame": frame.name(),
        "current": candidate(&ranking.current, None),
        "candidates": json::list(&ranking.best, |(it, verdict)| candidate(it, Some(verdict.name()))),
        "dropped": json::list(&ranking.dropped, |(it, why)| json!({ "steps": steps(it), "reason": why.name() })),
    })
}
