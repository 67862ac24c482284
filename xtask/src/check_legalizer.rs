//! `cargo xtask check-legalizer`: `gisel check`, with this checkout's gisel and its testdata.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::{Result, workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Tests, or folders to search for .mir files [default: testdata]
    paths: Vec<PathBuf>,
    /// Run only the RUN lines that check one of these prefixes
    #[arg(long)]
    prefix: Vec<String>,
    /// A rule file or a built-in overlay to add to every RUN line; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    rules: Vec<String>,
    /// First rewrite the directives to describe the present output
    #[arg(long)]
    bless: bool,
    /// Run this program for `llc` instead of gisel
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<String>,
    #[command(flatten)]
    gisel: workspace::Gisel,
}

/// Becomes `gisel check`, and so returns only if that cannot be started.
pub fn run(args: &Args) -> Result<bool> {
    let cause = Command::new(args.gisel.build()?)
        .arg("check")
        .args(args.prefix.iter().flat_map(|prefix| ["--prefix", prefix]))
        .args(args.rules.iter().flat_map(|rules| ["--rules", rules]))
        .args(args.llc.iter().flat_map(|llc| ["--llc", llc]))
        .args(args.bless.then_some("--bless"))
        .arg("--")
        .args(&args.paths)
        .args(args.paths.is_empty().then(|| workspace::root().join("testdata")))
        .exec();
    Err(format!("cannot run gisel: {cause}").into())
}
