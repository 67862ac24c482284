//! `gisel legalize`.

use std::collections::HashMap;
use std::path::{Component, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::builder::BoolishValueParser;
use gisel_legalizer::{BeyondLlc, FailureKind};
use gisel_mir::{Diagnostic, Style};
use gisel_simulator::{Job, Target, Unlegalized};
use indexmap::IndexSet;
use regex_lite::Regex;

use crate::input::{Input, Turn, take_turns};
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::show;
use crate::stats::{Ranking, Stats};

/// The name under which llc's legalizer makes its remarks.
const REMARK_SOURCE: &str = "gisel-legalize";

#[derive(clap::Args)]
#[command(after_help = "As in llc, a long option also works with one dash: -mcpu=gfx900.")]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Where to write the result; for several inputs, a folder. A file is replaced only if all goes well
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// With 1, a function that cannot be legalized is an error. With 0 or 2, it is marked failedISel
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = 0..=2)]
    global_isel_abort: i64,
    /// Report the functions that are marked failedISel, if REGEX matches `gisel-legalize`
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Leave out successors that can be inferred
    #[arg(long)]
    simplify_mir: bool,
    /// Print the seconds spent parsing, legalizing and printing, summed over all threads
    #[arg(long)]
    time_passes: bool,
    /// Rank the rules and combines by their steps over all inputs, and show the rules that were never used
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    llc: LlcArgs,
}

// What llc must be told, and gisel does anyway.
#[derive(clap::Args)]
#[command(next_help_heading = "Accepted for llc's sake")]
struct LlcArgs {
    /// The only pass. With it, a work-item id's register has no type, as in llc's output
    #[arg(long, value_name = "PASS", value_parser = ["legalizer"], hide_short_help = true)]
    run_pass: Option<String>,
    /// The only input language
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = ["mir"], hide_short_help = true)]
    language: Option<String>,
    /// Stands for --target, if there is neither that nor a triple
    #[arg(long, value_name = "ARCH", value_parser = Target::BUILT_IN.to_vec(), hide_short_help = true)]
    march: Option<String>,
    /// Has no effect: the MIR says what the entries of its jump tables are
    #[arg(long, value_name = "MODEL", hide_short_help = true)]
    code_model: Option<String>,
    /// The same
    #[arg(long, value_name = "MODEL", hide_short_help = true)]
    relocation_model: Option<String>,
    /// Has no effect
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    global_isel: Option<bool>,
    /// Verify the output too. The input is always verified
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    verify_machineinstrs: Option<bool>,
    /// Has no effect
    #[arg(long, hide_short_help = true)]
    disable_symbolication: bool,
}

/// What became of one function.
#[derive(Default)]
struct Outcome {
    text: String,
    failure: Option<Unlegalized>,
    /// What the verifier finds wrong with the output.
    fault: Option<String>,
    /// What llc would have refused, and the steps that it could not have taken.
    warnings: Vec<String>,
    /// Parsing, legalizing and printing.
    times: [Duration; 3],
    stats: Stats,
}

/// The place of the first function that failed, by release: a file may be begun under one, and redone under another.
#[derive(Default)]
struct FirstFailure(Mutex<HashMap<Option<u32>, usize>>);

impl FirstFailure {
    fn note(&self, job: &Job) {
        let mut places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = places.entry(job.subtarget.table().release()).or_insert(job.place);
        *place = job.place.min(*place);
    }

    fn precedes(&self, job: &Job) -> bool {
        let places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        places.get(&job.subtarget.table().release()).is_some_and(|&place| place < job.place)
    }
}

pub fn run(mut args: Args, io: &mut Io) -> Result<Status> {
    if args.subtarget.target.is_none() && args.subtarget.mtriple.is_none() {
        args.subtarget.target = args.llc.march.as_deref().map(|name| std::ffi::OsString::from(name).into());
    }
    if args.subtarget.each_subtarget().len() > 1 && !args.stats {
        return Err(
            Diagnostic::new("legalize takes one processor and one release, except with --stats").into()
        );
    }
    let simulator = |subtarget: &SubtargetArgs| {
        let mut options = subtarget.options();
        options.settings.extend(args.llc.run_pass.clone().map(|pass| ("run-pass".to_owned(), pass)));
        Ok(args.jobs.limit(subtarget.simulator()?.options(options)))
    };
    let (mut ranking, mut times) = (Ranking::default(), None);
    let status = take_turns(&args.paths, &args.subtarget, simulator, io, |turn, io| {
        legalize(&turn, &args, &mut ranking, &mut times, io)
    })?;
    if args.stats && times.is_some() {
        ranking.print(io)?;
    }
    for (name, time) in ["parse", "legalize", "print"].iter().zip(times.iter().flatten()) {
        if args.time_passes {
            writeln!(io.stderr, "{name} {:.6}", time.as_secs_f64())?;
        }
    }
    Ok(status)
}

/// Legalizes one file, and adds to the `ranking` and the `times` of all.
fn legalize(
    turn: &Turn,
    args: &Args,
    ranking: &mut Ranking,
    times: &mut Option<[Duration; 3]>,
    io: &mut Io,
) -> Result<Status> {
    let output = args.output_for(turn)?;
    let source = io.read_source(turn.path)?;
    let (name, start) = (source.name.clone(), Instant::now());
    let Input { module, simulator, untranslated, .. } = turn.reader.read(source)?;
    let split_time = start.elapsed();
    let first_failure = FirstFailure::default();
    let results = simulator.map_each_function(&module, |job| {
        let objections = gisel_workbench::llc_objections(job.function, simulator.target().semantics());
        let mut outcome = process(job, args, &first_failure);
        outcome.warnings.splice(..0, objections);
        outcome
    })?;
    let mut outcomes = Vec::with_capacity(results.len());
    for (document, result) in module.documents().iter().zip(results) {
        outcomes.push(match result {
            Err(error) if error.is_unsupported() && args.global_isel_abort != 1 => {
                io.warn(error);
                Outcome { text: document.print_as_failed(), ..Outcome::default() }
            }
            result => result?,
        });
    }

    if outcomes.is_empty() && untranslated.is_empty() {
        writeln!(io.stderr, "warning: {name} holds no function")?;
    }
    let mut status = report(&outcomes, args, io)?;
    for function in &untranslated {
        let error = Diagnostic::new(format!("{name}: `{}` fails: {}", function.name, function.cause));
        match args.global_isel_abort {
            1 => status = io.report_unread(error.into_unsupported()),
            _ => io.warn(error),
        }
    }
    if let Some(output) = output.filter(|_| status == Status::Fine) {
        let texts = outcomes.iter().map(|it| &*it.text).chain(untranslated.iter().map(|it| &*it.text));
        let mut parts = [module.ir().text()].into_iter().chain(texts);
        io.write(&output, |out| parts.try_for_each(|part| out.write_all(part.as_bytes())))?;
    }
    if args.stats {
        let simulator = simulator.reading(&module);
        for (outcome, document) in outcomes.iter().zip(module.documents()) {
            ranking.add(&outcome.stats, &simulator.subtarget_for(&module, document)?);
        }
    }
    let times = times.get_or_insert_default();
    times[0] += split_time;
    outcomes
        .iter()
        .flat_map(|it| it.times.into_iter().enumerate())
        .for_each(|(stage, time)| times[stage] += time);
    Ok(status)
}

impl Args {
    /// Where a file's result goes, if anywhere. Those of several files go into a folder.
    fn output_for(&self, turn: &Turn) -> Result<Option<PathBuf>> {
        let is_stdout = self.output.as_os_str() == "-";
        if !self.output.is_dir() && turn.title.is_empty() {
            return Ok(Some(self.output.clone()));
        }
        if is_stdout && self.stats {
            return Ok(None);
        }
        if is_stdout || self.subtarget.each_subtarget().len() > 1 {
            let help =
                "`-o FOLDER` writes a file for each, and `--stats` alone ranks the rules over all of them";
            return Err(Diagnostic::new("the results of several inputs need a place each")
                .with_help(help)
                .into());
        }
        // A folder keeps its layout. Files that are named keep their paths, since two may share a name.
        let inside = match &self.paths[..] {
            [folder] if folder.is_dir() => turn.path.strip_prefix(folder).unwrap_or(turn.path),
            _ => turn.path,
        };
        let mut path = self.output.clone();
        path.extend(inside.components().filter(|part| matches!(part, Component::Normal(_))));
        if path.extension().is_none_or(|extension| extension != "mir") {
            path.add_extension("mir");
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        Ok(Some(path))
    }
}

fn process(mut job: Job, args: &Args, first_failure: &FirstFailure) -> Outcome {
    // After a failure that ends the run, only the statistics would show a function.
    if args.global_isel_abort == 1 && !args.stats && first_failure.precedes(&job) {
        return Outcome::default();
    }
    let (start, mut stats) = (Instant::now(), Stats::default());
    let result = if args.stats { job.observe(&mut stats) } else { job.legalize() };
    let legalize_time = start.elapsed();
    let failure = result.err().map(|failure| job.describe(&failure));
    if failure.is_some() {
        first_failure.note(&job);
    }
    let verifies = args.llc.verify_machineinstrs == Some(true) && failure.is_none();
    let fault = verifies.then(|| gisel_mir::verify(job.function, job.subtarget.dialect()).err()).flatten();
    let fault = fault.map(|fault| format!("{fault} (in function: {})", job.function.name));
    let place = |rule| format!("{}: ", show::place(job.subtarget.table().rule(rule)));
    let warning = |step: &BeyondLlc| format!("{}{step}", step.answer.rule.map(place).unwrap_or_default());
    let warnings = job.beyond_llc().iter().map(warning).collect();

    let start = Instant::now();
    let mut text = job.function.print(if args.simplify_mir { Style::Simplified } else { Style::Full });
    text.shrink_to_fit();
    Outcome { text, failure, fault, warnings, times: [job.parse_time, legalize_time, start.elapsed()], stats }
}

/// The first line of each report is llc's, so that llc's tests run unchanged.
fn report(outcomes: &[Outcome], args: &Args, io: &mut Io) -> Result<Status> {
    for warning in outcomes.iter().flat_map(|outcome| &outcome.warnings).collect::<IndexSet<_>>() {
        writeln!(io.stderr, "warning: {warning}")?;
    }
    let mut failures = outcomes.iter().filter_map(|outcome| outcome.failure.as_ref());
    if args.global_isel_abort == 1
        && let Some(failure) = failures.next()
    {
        writeln!(io.stderr, "LLVM ERROR: {failure}")?;
        return Ok(Status::Found);
    }
    let wants_remarks =
        args.pass_remarks_missed.as_ref().is_some_and(|wanted| wanted.is_match(REMARK_SOURCE));
    for failure in failures {
        // A fault in the rules themselves does not pass in silence.
        if matches!(
            failure.kind,
            FailureKind::Cycle | FailureKind::TooLarge | FailureKind::BadTemplate | FailureKind::BadRecipe
        ) {
            writeln!(io.stderr, "warning: {failure}")?;
        } else if wants_remarks {
            writeln!(io.stderr, "remark: <unknown>:0:0: {}", failure.summary)?;
        }
    }
    let Some(fault) = outcomes.iter().find_map(|outcome| outcome.fault.as_ref()) else {
        return Ok(Status::Fine);
    };
    writeln!(io.stderr, "error: the rules made bad code: {fault}")?;
    Ok(Status::Found)
}
