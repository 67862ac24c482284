//! `gisel suggest`.

mod corpus;
mod output;
mod ranking;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gisel_mir::Diagnostic;
use gisel_simulator::Target;
use gisel_workbench::Frame;

use self::ranking::{Judge, Ranking};
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::query::{self, Access};

#[derive(clap::Args)]
#[command(override_usage = "gisel suggest [OPTIONS] OPCODE TYPE...\n       gisel suggest [OPTIONS] PATH...")]
#[command(
    after_help = "--mcpu is gfx9 by default on AMDGPU, or for files the processor of their first function."
)]
pub struct Args {
    /// An opcode and a type for each type index; or files of MIR or LLVM IR, folders, or -
    #[arg(value_name = "OPCODE TYPE|PATH", required = true)]
    subject: Vec<String>,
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
    /// For files: how many of their dearest queries to search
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
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    if args.subtarget.mcpu.as_deref().is_some_and(|cpu| cpu.contains(',')) {
        return Err(Diagnostic::new("this command takes one processor, not a list").into());
    }
    let deadline = Instant::now() + Duration::from_secs(args.time_limit.into());
    let first = &args.subject[0];
    let names_files = first == "-" || first.contains(['.', '/']) || Path::new(first).is_dir();
    let (rankings, effect) = match names_files {
        true => corpus::search(&args, deadline, io).map(|(rankings, effect)| (rankings, Some(effect)))?,
        false => (vec![search_query(&args, deadline, io)?], None),
    };
    let overlay: String = rankings.iter().filter_map(output::overlay).collect::<Vec<_>>().join("\n");
    if let Some(path) = args.output.as_deref().filter(|_| !overlay.is_empty()) {
        io.write(path, |out| out.write_all(overlay.as_bytes()))?;
    }
    match args.json {
        true => output::print_json(&rankings, &overlay, effect, io)?,
        false => output::print_conclusion(&overlay, effect, io)?,
    }
    Ok(if effect.is_some_and(|effect| effect.broken > 0) { Status::Found } else { Status::Fine })
}

/// The processor to search on if nothing names one. Any target but AMDGPU has its own default.
fn default_processor(target: &Target) -> Option<String> {
    (target.architecture() == "amdgcn").then(|| "gfx9".to_owned())
}

fn search_query(args: &Args, deadline: Instant, io: &mut Io) -> Result<Ranking> {
    let (opcode, types) = (&args.subject[0], &args.subject[1..]);
    let mut choice = args.subtarget.clone();
    choice.mcpu = choice.mcpu.or_else(|| default_processor(args.subtarget.simulator().ok()?.target()));
    let simulator = choice.simulator()?;
    let subtarget = args.access.subtarget(&simulator, opcode, types)?;
    let query = args.access.query(subtarget.dialect(), opcode, types)?;
    let simulator = subtarget.table().release().into_iter().fold(simulator, |it, release| it.llvm(release));
    let ranking = Judge::new(args, &choice, deadline)?.rank(&simulator, query, io)?;
    output::print_ranking(&ranking, args, io)?;
    Ok(ranking)
}
