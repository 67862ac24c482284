//! The `gisel` command line. Each command has a file.

mod asm;
mod check;
mod compile;
mod completions;
mod diff;
mod explain;
mod export;
mod files;
mod input;
mod io;
mod json;
mod legalize;
mod lint;
mod llc;
mod options;
mod query;
mod reduce;
mod report;
mod rules;
mod run;
mod show;
mod stats;
mod suggest;
mod target;
mod verify;
mod watch;
mod z3;

use std::ffi::OsString;
use std::io::{BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use gisel_mir::Diagnostic;
use gisel_simulator::Target;
use io::{Error, Io, Result, Status, UntilClosed};
pub use target::CommandLine;
pub use z3::Z3;

use crate::files::BUFFER_BYTES;

/// A simulator of LLVM GlobalISel's legalizer for AMDGPU.
#[derive(clap::Parser)]
#[command(name = "gisel", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 fine; 1 a function failed, or a check found something; 2 bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Run again whenever an input or a rule file is saved
    #[arg(long, global = true)]
    watch: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Legalize a file of MIR or LLVM IR, as `llc -run-pass=legalizer` does
    Legalize(legalize::Args),
    /// Legalize, and let llc finish: the assembly, or what it costs
    Asm(asm::Args),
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
    /// Shrink a function while it keeps failing, looping or being refuted
    Reduce(reduce::Args),
    /// Search for cheaper rules, and verify them
    Suggest(suggest::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self, io: &mut Io) -> Result<Status> {
        match self {
            Command::Legalize(args) => legalize::run(args, io),
            Command::Asm(args) => asm::run(args, io),
            Command::Check(args) => check::run(args, io),
            Command::Report(args) => report::run(args, io),
            Command::Explain(args) => explain::run(args, io),
            Command::Query(args) => query::run(args, io),
            Command::Rules(args) => rules::run(args, io),
            Command::Lint(args) => lint::run(args, io),
            Command::Diff(args) => diff::run(args, io),
            Command::Export(args) => export::run(args, io),
            Command::Completions(args) => completions::run(args, io),
            Command::Reduce(args) => reduce::run(args, io),
            Command::Suggest(args) => suggest::run(args, io),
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
    dispatch(own, args.into_iter().map(Into::into), io, false)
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
    dispatch(own, std::env::args_os().skip(1), io, true).into()
}

/// Only a process of its own can watch, since that never returns.
fn dispatch(own: Option<&Target>, args: impl Iterator<Item = OsString>, io: Io, can_watch: bool) -> u8 {
    let (stdout, stderr) = (&mut UntilClosed(io.stdout), &mut UntilClosed(io.stderr));
    let mut io = Io { stdin: &mut *io.stdin, stdout, stderr, ..io };
    let outcome = match target::defaulting_to(own, Cli::command())
        .try_get_matches_from(["gisel".into()].into_iter().chain(with_long_dashes(args)))
    {
        Ok(matches) => {
            let once = |io: &mut Io| Cli::from_arg_matches(&matches)?.command.run(io);
            match matches.subcommand().filter(|_| matches.get_flag("watch")) {
                Some((_, arguments)) if can_watch => watch::run(arguments, &mut io, once),
                Some(_) => Err(Diagnostic::new("--watch works only on the command line").into()),
                None => once(&mut io),
            }
        }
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
