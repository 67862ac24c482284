//! `gisel export`.

use std::path::PathBuf;

use gisel_workbench::{Export, ExportForm};

use crate::context::Context;
use crate::io::{Io, Result, Status, refuse};
use crate::options::SubtargetArgs;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    /// Write a whole plugin, which takes the place of llc's legalizer
    #[arg(long)]
    plugin: bool,
    /// Where to write the C++
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Where to write the class of `--target FILE` [default: at the top of the C++]
    #[arg(long, value_name = "FILE", conflicts_with = "plugin")]
    header: Option<PathBuf>,
    /// Where to write the lit test of the overlays
    #[arg(long, value_name = "FILE.mir")]
    test: Option<PathBuf>,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let simulator = cx.one_simulator(&args.subtarget)?;
    let form = match args.subtarget.target.as_deref() {
        _ if args.plugin => ExportForm::Plugin,
        Some(target) if !cx.targets.is_built_in(target) => ExportForm::Class,
        _ => ExportForm::Patch,
    };
    let export = Export::new(&simulator, form)?;
    let test = args.test.is_some().then(|| export.test(&print::progress_bar(io))).transpose()?;
    let mut code = export.to_string();
    if let Some(path) = &args.header {
        let Some([header, source]) =
            export.with_header(&path.file_name().unwrap_or_default().to_string_lossy())
        else {
            return refuse("--header has no effect without `--target FILE`");
        };
        cx.files.write_to(path, &[&header], io)?;
        code = source;
    }
    export.omissions().iter().for_each(|omission| io.warn(omission.clone()));
    cx.files.write(None, &[&code], io)?;
    args.test.as_ref().zip(test).map_or(Ok(()), |(path, test)| cx.files.write_to(path, &[&test], io))?;
    Ok(Status::Fine)
}
