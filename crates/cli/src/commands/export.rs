//! `gisel export`.

use std::path::PathBuf;

use gisel_workbench::{ExportForm, export};

use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::SubtargetArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Write a whole plugin, whose pass `gisel-legalizer` stands in for llc's `legalizer`
    #[arg(long)]
    plugin: bool,
    /// Where to write the C++
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let form = if args.plugin { ExportForm::Plugin } else { ExportForm::Patch };
    let code = export(&cx.one_simulator(&args.subtarget)?, form)?;
    cx.files.write(None, &[&code], io).map(|()| Status::Fine)
}
