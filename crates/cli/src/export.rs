//! `gisel export`.

use std::path::PathBuf;

use gisel_workbench::{ExportForm, export};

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

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let form = if args.plugin { ExportForm::Plugin } else { ExportForm::Patch };
    let code = export(&args.subtarget.simulator()?, form)?;
    io.write(&args.output, |file| file.write_all(code.as_bytes())).map(|()| Status::Fine)
}
