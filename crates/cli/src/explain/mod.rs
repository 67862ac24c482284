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

use self::json::ExplainJson;
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::show::Paint;

#[derive(clap::Args)]
pub struct Args {
    /// The MIR file, or - for standard input
    file: PathBuf,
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
    let (simulator, module) = (args.jobs.limit(args.subtarget.simulator()?), io.read_module(&args.file)?);
    let names = module.documents().iter().map(|document| document.name());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| !names.clone().any(|name| name == wanted))
    {
        return Err(unknown_name("function", wanted, names).into());
    }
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
        simulator.map_each_function(&module, |job| is_wanted(job.document).then(|| explain_wanted(job)))?;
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
    if args.json {
        crate::json::print(
            io,
            ExplainJson { functions: reports.into_iter().filter_map(Either::left).collect() },
        )?;
    } else {
        write!(
            io.stdout,
            "{}",
            reports.into_iter().filter_map(Either::right).collect::<Vec<_>>().join("\n")
        )?;
    }
    Ok(status)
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
