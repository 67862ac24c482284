//! The checkout that the tasks work in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gisel_tools::process::{self, Ending, Exit};
use walkdir::WalkDir;

use crate::Result;

const MEMORY_KIB: u64 = 4_000_000;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// The folder for what a task leaves behind.
pub fn output_folder(task: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(task);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The given files, and the `.mir` files under the given folders in the order of their names.
pub fn mir_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name()) {
        let entry = entry?;
        let is_wanted = entry.depth() == 0 || entry.path().extension() == Some("mir".as_ref());
        files.extend((is_wanted && entry.file_type().is_file()).then(|| entry.into_path()));
    }
    Ok(files)
}

/// Runs a program on `input`, for as long as any of the tasks' programs may take.
pub fn run(words: &[impl AsRef<OsStr>], input: &str) -> Result<Ending> {
    let ending = process::run(words, input.as_bytes(), Duration::from_secs(600));
    Ok(ending.map_err(|cause| format!("cannot run {}: {cause}", words[0].as_ref().display()))?)
}

/// Runs a program that may crash or hang, with limited memory and `seconds` of processor time. Unlike a
/// limit by the clock, that gives the same result on a busy machine.
pub fn run_limited(words: &[String], input: &str, seconds: u32) -> Result<Ending> {
    // At the soft limit llc prints the function that it is working on; the hard one is a backstop.
    let time = format!("ulimit -t {}; ulimit -S -t {seconds}", seconds + 2);
    let script = format!("ulimit -c 0; ulimit -v {MEMORY_KIB}; {time}; exec \"$@\"");
    run(&[&["sh", "-c", &script, "sh"].map(String::from), words].concat(), input)
}

/// The output of a program that must succeed.
pub fn output(words: &[impl AsRef<OsStr>], input: &str) -> Result<String> {
    match run(words, input)? {
        Ending { exit: Exit::Status(0), stdout, .. } => Ok(stdout),
        Ending { stdout, stderr, .. } => {
            Err(format!("{} failed:\n{stdout}{stderr}", words[0].as_ref().display()).into())
        }
    }
}

/// Which gisel a task runs.
#[derive(clap::Args)]
pub struct Gisel {
    /// Build gisel with optimizations
    #[arg(long)]
    pub release: bool,
    /// Run this gisel instead of building one
    #[arg(long, conflicts_with = "release")]
    pub gisel: Option<PathBuf>,
}

impl Gisel {
    /// Brings the binary up to date, and returns its path.
    pub fn build(&self) -> Result<PathBuf> {
        if let Some(path) = &self.gisel {
            return Ok(path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?);
        }
        let manifest = format!("--manifest-path={}/crates/gisel/Cargo.toml", root().display());
        let profile = if self.release { "--profile=release" } else { "--profile=test" };
        let format = "--message-format=json-render-diagnostics";
        let output = output(&[env!("CARGO"), "build", &manifest, "--bins", profile, format], "")?;
        let mut messages = output.lines().flat_map(serde_json::from_str::<serde_json::Value>);
        Ok(messages
            .find_map(|it| it["executable"].as_str().map(PathBuf::from))
            .ok_or("cannot build gisel")?)
    }
}
