//! The checkout that the tasks work in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut entries: Vec<PathBuf> =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        entries
            .retain(|entry| entry.is_dir() || entry.extension().is_some_and(|extension| extension == "mir"));
        entries.sort();
        files.extend(mir_files(&entries)?);
    }
    Ok(files)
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
