//! `gisel audit`.

mod json;
mod text;

use std::path::PathBuf;
use std::time::Duration;

use gisel_simulator::Subtarget;
use gisel_tools::Llc;
use gisel_workbench::audit::{Audit, Auditor, Source};
use gisel_workbench::verification::Verifier;

use crate::bug_report::BugReport;
use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::proof::{ProofArgs, Prover};
use crate::options::{InputArgs, Jobs, SubtargetArgs, items, query};
use crate::print;

#[derive(clap::Args)]
#[command(
    after_help = "Each function is checked after each pass, against what that pass got. Exit status 1 if there is a finding, \
    or if nothing was checked."
)]
#[command(mut_arg("llc", |llc| llc.help("The llc to check, of any release [default: llc-22, then llc]")))]
#[command(mut_arg("llc_timeout", |timeout| timeout.default_value("10")))]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "sweep")]
    paths: Vec<PathBuf>,
    /// Check only these passes, as -stop-after spells them
    #[arg(long, value_name = "NAME,...")]
    pass: Vec<String>,
    /// Check only this function
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Put these opcodes, or all, through the legalizer on every type of the universe, in place of a file
    #[arg(long, value_name = "OPCODE", num_args = 0.., conflicts_with_all = ["paths", "function", "mutate", "ignore_attributes"])]
    sweep: Option<Vec<String>>,
    /// The build before a change: report only what is new, and list the code that differs
    #[arg(long, value_name = "PROGRAM")]
    base_llc: Option<PathBuf>,
    /// Show that code side by side
    #[arg(long, requires = "base_llc", conflicts_with = "json")]
    code: bool,
    /// Also try so many variants of the inputs
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    mutate: u32,
    /// The seed of the variants and of the random inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many smaller functions to try for each reduction
    #[arg(long, value_name = "N", default_value_t = 600)]
    tries: usize,
    #[command(flatten)]
    proof: ProofArgs,
    /// A folder for the reproducers
    #[arg(short, long, value_name = "DIR")]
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
    let prover = args.proof.prover()?;
    let audit = audit(args, &prover, cx, io)?;
    let mut status =
        audit.errors.iter().map(|error| io.report_unread(error.clone())).max().unwrap_or(Status::Fine);
    let is_empty = audit.tally().is_empty() && audit.findings.is_empty() && audit.inherited == 0;
    if is_empty && status != Status::Fine {
        return Ok(status);
    }
    let report =
        |(place, finding)| BugReport::numbered(finding, place + 1, args.output.as_deref(), &args.subtarget);
    let reports = Vec::from_iter(audit.findings.iter().enumerate().map(report));
    if args.output.is_some() {
        reports.iter().try_for_each(|report| cx.files.write_in_folder(&report.path, &report.file))?;
    }
    match args.json {
        true => print::json::print(json::document(&audit, &reports, args), io)?,
        false => text::print(&audit, &reports, args, &prover, io)?,
    }
    status = status.max(io.fail_if(is_empty, "nothing was checked"));
    Ok(status.max(Status::found_if(!audit.findings.is_empty())))
}

fn audit(args: &Args, prover: &Prover, cx: &Context, io: &Io) -> Result<Audit> {
    let (llc, sides) = (cx.llc(&args.input, true)?, cx.open_sides(&args.subtarget, &args.input)?);
    let base = args
        .base_llc
        .clone()
        .map(|it| Llc::new(Some(it), Duration::from_secs(args.input.llc_timeout.into())));
    let mut verifier = Verifier::for_sweep(sides[0].simulator.target());
    (verifier.solver, verifier.options.seed) = (prover.solver().map(|z3| z3 as _), args.seed);

    let (passes, progress, mut auditor) =
        (items(&args.pass), print::progress_bar(io), Auditor::new(&llc, verifier));
    (auditor.base, auditor.passes, auditor.function) =
        (base.as_ref().map(|it| it as _), &passes, args.function.as_deref());
    (auditor.mutants, auditor.tries, auditor.progress) = (args.mutate as usize, args.tries, &progress);
    if let Some(opcodes) = &args.sweep {
        let (mut audit, choose) = (Audit::default(), |it: &Subtarget| query::opcodes(it.dialect(), opcodes));
        for side in &sides {
            audit.absorb(args.jobs.install(|| auditor.sweep(&side.simulator, choose))??);
        }
        return Ok(audit);
    }
    let (paths, mut sources, mut unread) = (cx.files.inputs()?, Vec::new(), Audit::default());
    for (side, path) in sides.iter().flat_map(|side| paths.iter().map(move |path| (side, path))) {
        match cx.files.read(path) {
            Ok((name, bytes)) => sources.push(Source { name, bytes, simulator: side.simulator.clone() }),
            Err(error) => unread.errors.push(error),
        }
    }
    let mut audit = args.jobs.install(|| auditor.files(&sources))?;
    audit.absorb(unread);
    Ok(audit)
}
