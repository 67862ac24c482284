//! `gisel legalize`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::builder::BoolishValueParser;
use gisel_legalizer::{BeyondLlc, FailureKind};
use gisel_mir::{Diagnostic, Style, counted};
use gisel_rules::time_reading_rules;
use gisel_simulator::{Input, Job, Unlegalized};
use gisel_workbench::{Statistics, StepCounts, is_broken_by_users_rules, llc_objections};
use indexmap::IndexSet;
use regex_lite::Regex;

use crate::context::{Context, Turn};
use crate::files::is_standard_stream;
use crate::io::{Io, Result, Status, refuse};
use crate::options::{InputArgs, Jobs, SubtargetArgs, items};
use crate::print;

/// The name under which llc's legalizer makes its remarks.
const REMARK_SOURCE: &str = "gisel-legalize";

#[derive(clap::Args)]
#[command(after_help = "As in llc, a long option also works with one dash: -mcpu=gfx900.")]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Where to write the result; for several inputs or a folder of them, a folder. A file is replaced only if all goes well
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
    input: InputArgs,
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
    #[arg(long, value_name = "ARCH", hide_short_help = true)]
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
    /// Whether the user's rules loop on it.
    loops: bool,
    /// What llc would have refused, and the steps that it could not have taken.
    warnings: Vec<String>,
    /// Parsing, legalizing and printing.
    times: [Duration; 3],
    steps: StepCounts,
}

/// What is summed over all files.
#[derive(Default)]
struct Totals {
    statistics: Statistics,
    times: [Duration; 3],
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

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let mut choices = args.subtarget.clone();
    match (&args.llc.march, &choices.target, &choices.mtriple) {
        (Some(march), None, None) => choices.target = Some(march.into()),
        (Some(march), None, Some(triple)) if triple.starts_with(march) => {}
        // `check --target` gives a target to RUN lines that were written for llc.
        _ if cx.as_llc => {}
        _ => cx.refuse_options(&["march"], "beside --target or the triple of another architecture")?,
    }
    let mut sides = cx.sides(&choices, &args.input)?;
    // As in llc, a function's own processor beats one `-mcpu`.
    if items(&choices.mcpu).len() == 1 && !args.input.ignore_attributes {
        sides.iter_mut().for_each(|side| side.simulator = side.simulator.clone().following_attributes());
    }
    if sides.len() > 1 && !(args.stats && is_standard_stream(&args.output)) {
        return refuse("legalize takes one processor and one release, except with --stats and no -o");
    }
    let is_one = sides.len() * cx.files.inputs()?.len() == 1;
    if !is_one && !args.stats && is_standard_stream(&args.output) {
        let help = "`-o FOLDER` writes a file for each, and `--stats` alone ranks the rules over all of them";
        let error = Diagnostic::new("the results of several inputs need a place each");
        return Err(error.with_help(help).into());
    }
    // There are no totals unless some file could be read.
    let (writes, mut totals) = (is_one || !is_standard_stream(&args.output), None);
    let status = cx.take_turns(&sides, &cx.llc(&args.input, false)?, io, |turn, io| {
        legalize(&turn, args, cx, writes, totals.get_or_insert_default(), io)
    })?;
    let Some(Totals { statistics, times }) = totals else { return Ok(status) };
    if args.stats {
        print_statistics(&statistics, io)?;
    }
    for (name, time) in ["parse", "legalize", "print"].iter().zip(times).filter(|_| args.time_passes) {
        writeln!(io.stderr, "{name} {:.6}", time.as_secs_f64())?;
    }
    Ok(status)
}

/// Legalizes one file, and adds to the `totals`.
fn legalize(
    turn: &Turn,
    args: &Args,
    cx: &Context,
    writes: bool,
    totals: &mut Totals,
    io: &mut Io,
) -> Result<Status> {
    let (Input { name, module, simulator, .. }, first_failure) = (&turn.input, FirstFailure::default());
    let results = simulator.map_each_function(module, |job| {
        let mut warnings = llc_objections(job.function, job.subtarget.simulator().target().semantics());
        let overruled = overruled_processor(&job, &simulator.choice().cpu).filter(|_| !cx.as_llc);
        warnings.extend(overruled.map(|warning| format!("{name}: {warning}")));
        let mut outcome = process(job, args, &first_failure);
        outcome.warnings.splice(..0, warnings);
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

    if turn.input.names().next().is_none() {
        writeln!(io.stderr, "warning: {name} holds no function")?;
    }
    let mut status = report(&outcomes, args, io)?;
    for function in turn.input.untranslated() {
        let error = Diagnostic::new(format!("{name}: `{}` fails: {}", function.name, function.cause));
        match args.global_isel_abort {
            1 => status = io.report_unread(error.into_unsupported()),
            _ => io.warn(error),
        }
    }
    let loops = outcomes.iter().any(|it| it.loops);
    if writes && status == Status::Fine && (!loops || is_standard_stream(&args.output)) {
        let mut parts = vec![module.ir().text()];
        parts.extend(outcomes.iter().map(|it| &*it.text));
        parts.extend(turn.input.left_out.iter().filter_map(|it| it.failed_mir.as_deref()));
        cx.files.write(Some(turn.path), &parts, io)?;
    }
    if args.stats {
        let simulator = simulator.reading(module);
        for (outcome, document) in outcomes.iter().zip(module.documents()) {
            totals.statistics.add(&outcome.steps, &simulator.subtarget_for(module, document)?);
        }
    }
    for (stage, time) in outcomes.iter().flat_map(|it| it.times.into_iter().enumerate()) {
        totals.times[stage] += time;
    }
    Ok(status.max(io.fail_if(loops && status == Status::Fine, "your rules loop")))
}

/// Says so if the function's own processor has beaten the `chosen` one. llc gives a generation's name as its first processor.
fn overruled_processor(job: &Job, chosen: &str) -> Option<String> {
    let (own, table) = (job.subtarget.processor(), job.subtarget.table());
    let is_generation = || {
        table.processors().iter().any(|it| it.names.first() == Some(&own) && it.names.last() == Some(&chosen))
    };
    let is_overruled = !chosen.is_empty() && !own.eq_ignore_ascii_case(chosen) && !is_generation();
    let advice = "add --ignore-attributes to get";
    is_overruled.then(|| format!("as in llc, the target-cpu {own} beats --mcpu {chosen}; {advice} {chosen}"))
}

fn print_statistics(statistics: &Statistics, io: &mut Io) -> Result<()> {
    let row = |(steps, place, text): (usize, String, &str)| {
        vec![if steps == 0 { "never".to_owned() } else { steps.to_string() }, place, text.to_owned()]
    };
    let mut rows = vec![["steps", "origin", "rule"].map(str::to_owned).to_vec()];
    rows.extend(statistics.ranking().into_iter().map(row));
    print::table(io.stderr, &rows, 0..1)?;
    writeln!(io.stderr, "{}", print::simulated_line(statistics.subtargets()).unwrap_or_default())?;
    let unmet = statistics.unmet_opcodes();
    Ok(writeln!(io.stderr, "{} never came up: {}", counted(unmet.len(), "opcode"), unmet.join(" "))?)
}

fn process(mut job: Job, args: &Args, first_failure: &FirstFailure) -> Outcome {
    // After a failure that ends the run, only the statistics would show a function.
    if args.global_isel_abort == 1 && !args.stats && first_failure.precedes(&job) {
        return Outcome::default();
    }
    let (start, reading, mut steps) = (Instant::now(), time_reading_rules(), StepCounts::default());
    let result = if args.stats { job.observe(&mut steps) } else { job.legalize() };
    // A rule is parsed when it is first used.
    let reading = time_reading_rules() - reading;
    let legalize_time = start.elapsed().saturating_sub(reading);
    let failure = result.err().map(|failure| job.describe(&failure));
    if failure.is_some() {
        first_failure.note(&job);
    }
    let is_broken = |it: &&Unlegalized| {
        args.global_isel_abort != 1 && is_broken_by_users_rules(&job.input(), job.subtarget, it.kind)
    };
    let broken = failure.as_ref().filter(is_broken);
    let loops = broken.is_some_and(|it| it.kind == FailureKind::Cycle);
    let verifies = args.llc.verify_machineinstrs == Some(true) && failure.is_none();
    let fault = verifies.then(|| gisel_mir::verify(job.function, job.subtarget.dialect()).err()).flatten();
    let fault = fault.map(|fault| format!("{fault} (in function: {})", job.function.name));
    let place = |rule| format!("{}: ", print::place(job.subtarget.table().rule(rule)));
    let warning = |step: &BeyondLlc| format!("{}{step}", step.answer.rule.map(place).unwrap_or_default());
    let mut warnings: Vec<String> = job.beyond_llc().iter().map(warning).collect();
    let lost = broken.filter(|it| !Unlegalized::is_fault_of_rules(it.kind));
    warnings.extend(lost.map(|it| format!("your rules make a function fail that worked: {}", it.summary)));

    let start = Instant::now();
    let mut text = job.function.print(if args.simplify_mir { Style::Simplified } else { Style::Full });
    text.shrink_to_fit();
    let times = [job.parse_time + reading, legalize_time, start.elapsed()];
    Outcome { text, failure, fault, loops, warnings, times, steps }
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
        if Unlegalized::is_fault_of_rules(failure.kind) {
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
