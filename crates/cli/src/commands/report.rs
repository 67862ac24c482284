//! `gisel report`.

use std::path::PathBuf;

use gisel_workbench::{Frame, report};

use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs, query};
use crate::print;

#[derive(clap::Args)]
#[command(
    after_help = "--mcpu takes a list, by default the target's usual processors. With --rules, each is shown without and with them."
)]
pub struct Args {
    /// Cover only these opcodes
    opcodes: Vec<String>,
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Where a probe's values come from and go
    #[arg(long, value_parser = query::frame(), default_value = "registers")]
    frame: Frame,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let overlays: String =
        args.subtarget.rules.iter().map(|rules| format!(" + {}", rules.display())).collect();
    let mut subtargets = Vec::new();
    for side in cx.sides_for_probes(&args.subtarget)? {
        subtargets.push((side.name.clone(), side.simulator.without_overlays().subtarget()?));
        if !overlays.is_empty() {
            subtargets.push((side.name + &overlays, side.simulator.subtarget()?));
        }
    }
    // The last subtarget has the overlays, and with them the opcodes that they declare.
    let opcodes = query::opcodes(subtargets[subtargets.len() - 1].1.dialect(), &args.opcodes)?;
    let (is_paired, progress) = (!overlays.is_empty(), print::progress_bar(io));
    let page = args.jobs.install(move || report(&subtargets, is_paired, &opcodes, args.frame, &progress))?;
    if page.is_empty {
        return Ok(io.fail_if(true, "there is nothing to report: no probe can be built for these opcodes"));
    }
    cx.files.write(None, &[&page.html], io)?;
    Ok(io.fail_if_broken(page.broken, "probe"))
}
