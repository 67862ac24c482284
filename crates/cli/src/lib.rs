//! The `gisel` command line. Each command has a file.

mod check;
mod completions;
mod diff;
mod explain;
mod export;
mod files;
mod io;
mod json;
mod legalize;
mod lint;
mod options;
mod query;
mod report;
mod rules;
mod run;
mod show;
mod stats;
mod target;
mod verify;
mod z3;

use std::ffi::OsString;
use std::io::{BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use gisel_simulator::Target;
use io::{Error, Io, Result, Status};
pub use target::CommandLine;
pub use z3::Z3;

use crate::files::BUFFER_BYTES;

/// A simulator of LLVM GlobalISel's legalizer for AMDGPU.
#[derive(Parser)]
#[command(name = "gisel", version, args_override_self = true, defer = true)]
#[command(
    after_help = "Exit status: 0 fine; 1 a function failed, or a check found something; 2 bad input or usage."
)]
enum Command {
    /// Legalize a MIR file, as `llc -run-pass=legalizer` does
    Legalize(legalize::Args),
    /// Run the RUN lines and FileCheck directives of tests
    Check(check::Args),
    /// Write an HTML page that shows what becomes of each opcode at each type
    Report(report::Args),
    /// Show each step of legalization, with the rule that caused it
    Explain(explain::Args),
    /// Show what becomes of one instruction on several processors
    Query(query::Args),
    /// Print the flattened rules of a processor
    Rules(rules::Args),
    /// Find the faults of a rule set
    Lint(lint::Args),
    /// Compare two processors, or one without and with an overlay
    Diff(diff::Args),
    /// Execute a function on given registers and memory
    Run(run::Args),
    /// Check that legalization keeps the meaning of each function
    Verify(verify::Args),
    /// Write overlays as C++ for LLVM, or as a plugin for llc
    Export(export::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self, io: &mut Io) -> Result<Status> {
        match self {
            Command::Legalize(args) => legalize::run(args, io),
            Command::Check(args) => check::run(args, io),
            Command::Report(args) => report::run(args, io),
            Command::Explain(args) => explain::run(args, io),
            Command::Query(args) => query::run(args, io),
            Command::Rules(args) => rules::run(args, io),
            Command::Lint(args) => lint::run(args, io),
            Command::Diff(args) => diff::run(args, io),
            Command::Export(args) => export::run(args, io),
            Command::Completions(args) => completions::run(args, io),
            Command::Run(args) => run::run(args, io),
            Command::Verify(args) => verify::run(args, io),
        }
    }
}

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
    run_on(None, args, stdin, stdout, stderr)
}

fn run_on(
    own: Option<&Target>,
    args: impl IntoIterator<Item = impl Into<OsString>>,
    mut stdin: &[u8],
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> u8 {
    let io = Io { stdin: &mut stdin, stdout, stderr, stdout_is_terminal: false, stderr_is_terminal: false };
    dispatch(own, args.into_iter().map(Into::into), io)
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    main_on(None)
}

fn main_on(own: Option<&Target>) -> ExitCode {
    let (stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let (stdout_is_terminal, stderr_is_terminal) = (stdout.is_terminal(), stderr.is_terminal());
    let mut stdout = BufWriter::with_capacity(if stdout_is_terminal { 0 } else { BUFFER_BYTES }, stdout);
    let (stdin, stdout, stderr) = (&mut std::io::stdin(), &mut stdout, &mut stderr);
    let io = Io { stdin, stdout, stderr, stdout_is_terminal, stderr_is_terminal };
    dispatch(own, std::env::args_os().skip(1), io).into()
}

fn dispatch(own: Option<&Target>, args: impl Iterator<Item = OsString>, mut io: Io) -> u8 {
    let outcome =
        match target::parse::<Command>(own, ["gisel".into()].into_iter().chain(with_long_dashes(args))) {
            Ok(command) => command.run(&mut io),
            Err(usage) if usage.use_stderr() => Err(Error::Usage(usage)),
            Err(help) => write!(io.stdout, "{help}").map(|()| Status::Fine).map_err(Error::from),
        };
    let flushed = io.stdout.flush().map_err(Error::from);
    match outcome.and_then(|status| flushed.map(|()| status)) {
        Ok(status) => status as u8,
        Err(error) => io.report(error) as u8,
    }
}

/// Turns llc's `-mcpu=x` into `--mcpu=x`. What follows a bare `-mattr` is a value, such as `-dpp`.
fn with_long_dashes(args: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let (mut is_value, mut options_ended) = (false, false);
    args.map(move |arg| {
        let is_long = matches!(arg.as_encoded_bytes(), [b'-', b'a'..=b'z', b'a'..=b'z', ..]);
        let mut spelled = OsString::from(if is_long && !is_value && !options_ended { "-" } else { "" });
        spelled.push(arg);
        is_value = spelled == "--mattr";
        options_ended |= spelled == "--";
        spelled
    })
}
