//! The checkout that the tasks work in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use gisel_tools::process::{self, Ending, Exit};
use walkdir::{DirEntry, WalkDir};

use crate::Result;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// The folder for what a task leaves behind.
pub fn output_folder(task: &str) -> PathBuf {
    root().join("target").join(task)
}

/// The given files, and the `.mir` files under the given folders in the order of their names.
pub fn mir_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name());
    let is_wanted = |it: &DirEntry| {
        it.file_type().is_file() && (it.depth() == 0 || it.path().extension() == Some("mir".as_ref()))
    };
    Ok(entries
        .collect::<walkdir::Result<Vec<_>>>()?
        .into_iter()
        .filter(is_wanted)
        .map(DirEntry::into_path)
        .collect())
}

/// Runs a program on `input`, for as long as any of the tasks' programs may take.
pub fn run(words: &[impl AsRef<OsStr>], input: &str) -> Result<Ending> {
    let ending = process::run(words, input.as_bytes(), Duration::from_secs(600));
    Ok(ending.map_err(|cause| format!("cannot run {}: {cause}", words[0].as_ref().display()))?)
}

/// The output of such a program, which must succeed.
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
        let output = Command::new(env!("CARGO"))
            .args([
                "build",
                "--quiet",
                "--package=gisel",
                "--bins",
                "--message-format=json-render-diagnostics",
            ])
            .args(["--profile", if self.release { "release" } else { "test" }])
            .current_dir(root())
            .stderr(Stdio::inherit())
            .output()?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
        let executable =
            messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
        Ok(executable.filter(|_| output.status.success()).ok_or("cannot build gisel")?)
    }
}
