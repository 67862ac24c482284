//! `gisel explain`.

mod json;
mod tree;

use std::path::PathBuf;

use gisel_legalizer::Task;
use gisel_mir::Document;
use gisel_rules::{Table, unknown_name};
use gisel_simulator::Job;
use gisel_workbench::{ExplainedStep, explain};
use rayon::iter::Either;

use self::json::{ExplainJson, FunctionJson};
use crate::input::{Input, take_turns};
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::show::Paint;

#[derive(clap::Args)]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Explain only this function
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Also say why each earlier rule did not match
    #[arg(long)]
    why: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut functions, mut names) = (Vec::new(), Vec::new());
    let simulator = |it: &SubtargetArgs| Ok(args.jobs.limit(it.simulator()?));
    let status = take_turns(&args.paths, &args.subtarget, simulator, io, |turn, io| {
        let input = turn.reader.open(turn.path, io)?;
        names.extend(input.module.documents().iter().map(|document| document.name().to_owned()));
        let (reports, status) = explain_file(&input, &args, io)?;
        let mut texts = Vec::new();
        reports.into_iter().for_each(|report| report.either(|it| functions.push(it), |it| texts.push(it)));
        if !texts.is_empty() {
            turn.announce(io)?;
            write!(io.stdout, "{}", texts.join("\n"))?;
        }
        Ok(status)
    })?;
    if status == Status::BadInput && names.is_empty() {
        return Ok(status);
    }
    if let Some(wanted) = args.function.as_ref().filter(|wanted| !names.contains(wanted)) {
        return Err(unknown_name("function", wanted, names.iter().map(String::as_str)).into());
    }
    if args.json {
        crate::json::print(io, ExplainJson { functions })?;
    }
    Ok(status)
}

/// A function's explanation, as JSON or as text.
type Report = Either<FunctionJson, String>;

fn explain_file(input: &Input, args: &Args, io: &mut Io) -> Result<(Vec<Report>, Status)> {
    let Input { simulator, module, .. } = input;
    let paint = Paint::of(io);
    let is_wanted =
        |document: &Document| args.function.as_deref().is_none_or(|wanted| wanted == document.name());
    let explain_wanted = |mut job: Job| {
        let (trees, failure) = explain(&mut job);
        let failure = failure.map(|failure| job.describe(&failure));
        let (view, name) = (View { table: job.subtarget.table(), why: args.why, paint }, &job.function.name);
        let report = match args.json {
            true => Either::Left(view.function_json(name, &trees, failure.as_ref())),
            false => Either::Right(view.function_text(name, &trees, failure.as_ref())),
        };
        (report, failure.is_some())
    };
    let results =
        simulator.map_each_function(module, |job| is_wanted(job.document).then(|| explain_wanted(job)))?;
    let (mut reports, mut status) = (Vec::new(), Status::Fine);
    for (_, result) in module.documents().iter().zip(results).filter(|(document, _)| is_wanted(document)) {
        match result {
            Ok(Some((report, failed))) => {
                reports.push(report);
                status = status.max(if failed { Status::Found } else { Status::Fine });
            }
            Ok(None) => {}
            Err(error) => status = status.max(io.report_unread(error)),
        }
    }
    Ok((reports, status))
}

struct View<'a> {
    table: &'a Table,
    why: bool,
    paint: Paint,
}

impl View<'_> {
    /// With `--why`, the rules that did not match before one did.
    fn passed(&self, step: &ExplainedStep) -> Vec<(&gisel_rules::Rule, String)> {
        match step.task {
            Task::Legalize(query, _) if self.why => self.table.passed_over(&query),
            _ => Vec::new(),
        }
    }
}
