//! The `gisel` command line.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use crate::Target;
use crate::built_in::TARGETS;

/// Runs a command in this process, and gives its exit status. `args` has no program name.
///
/// ```
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let status = gisel::cli::run(["legalize", "-mcpu=fiji", "-"], b"name: f", &mut output, &mut errors);
/// assert!(status == 0 && output.starts_with(b"---\nname:"));
/// ```
pub fn run(
    args: impl IntoIterator<Item = impl Into<OsString>>,
    stdin: &[u8],
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> u8 {
    gisel_cli::CommandLine::new(TARGETS, None).run(args, stdin, stdout, stderr)
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    gisel_cli::CommandLine::new(TARGETS, None).main()
}

/// Every command of `gisel`, on a target that may have Rust hooks. `--target` still chooses another.
#[derive(Clone)]
pub struct CommandLine(gisel_cli::CommandLine);

impl CommandLine {
    /// The commands on `target`.
    pub fn new(target: Target) -> CommandLine {
        CommandLine(gisel_cli::CommandLine::new(TARGETS, Some(target.into())))
    }

    /// Like [`run`].
    pub fn run(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        stdin: &[u8],
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> u8 {
        self.0.run(args, stdin, stdout, stderr)
    }

    /// Like [`main`].
    pub fn main(&self) -> ExitCode {
        self.0.main()
    }
}
