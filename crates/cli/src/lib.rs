//! The `gisel` command line. It parses options, finds files and prints; the workbench does the rest.

mod bug_report;
mod commands;
mod context;
mod files;
mod io;
mod options;
mod print;
mod sides;
mod targets;
mod verdict;
mod watch;

use std::ffi::OsString;
use std::io::{BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use gisel_simulator::{BuiltInTarget, Target};
use gisel_workbench::Footprints;

use crate::commands::Command;
use crate::context::Context;
use crate::files::Files;
use crate::io::{Error, Io, Result, Status, UntilClosed};
use crate::targets::Targets;

/// A simulator of LLVM GlobalISel's legalizer for AMDGPU.
#[derive(clap::Parser)]
#[command(name = "gisel", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 fine; 1 a function failed, a check found something, or nothing was checked; 2 bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Run again whenever an input or a rule file is saved
    #[arg(long, global = true)]
    watch: bool,
}

/// Every command of `gisel`, on some targets.
#[derive(Clone)]
pub struct CommandLine(Targets);

impl CommandLine {
    /// The commands on the `built_in` targets. Without `--target` they take the `own` one if there is one, and
    /// otherwise the one that the triple names, or else the first.
    pub fn new(built_in: &'static [BuiltInTarget], own: Option<Target>) -> CommandLine {
        CommandLine(Targets { built_in, own })
    }

    /// Runs a command in this process, and gives its exit status. `args` has no program name.
    pub fn run(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        stdin: &[u8],
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> u8 {
        let args = args.into_iter().map(Into::into).collect();
        dispatch(&self.0, args, Io::in_memory(&mut &*stdin, stdout, stderr), false)
    }

    /// Runs the command that this process was started with.
    pub fn main(&self) -> ExitCode {
        gisel_tools::cleanup::on_signals();
        let (stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
        let (stdout_is_terminal, stderr_is_terminal) = (stdout.is_terminal(), stderr.is_terminal());
        let mut stdout =
            BufWriter::with_capacity(if stdout_is_terminal { 0 } else { files::BUFFER_BYTES }, stdout);
        let (stdin, stdout, stderr) = (&mut std::io::stdin(), &mut stdout, &mut stderr);
        let io = Io { stdin, stdout, stderr, stdout_is_terminal, stderr_is_terminal, is_own_process: true };
        dispatch(&self.0, std::env::args_os().skip(1).collect(), io, false).into()
    }

    /// The commands and their options.
    pub fn definition(&self) -> clap::Command {
        definition(&self.0)
    }
}

fn definition(targets: &Targets) -> clap::Command {
    Cli::command().mut_subcommands(|command| match command.get_name() {
        "check" | "completions" => command,
        _ => command.args(targets.llc_options().map(options::of_target)),
    })
}

/// With `as_llc`, a RUN line has called the command by the name of llc.
fn dispatch(targets: &Targets, args: Vec<OsString>, io: Io, as_llc: bool) -> u8 {
    let (stdout, stderr) = (&mut UntilClosed(io.stdout), &mut UntilClosed(io.stderr));
    let mut io = Io { stdin: &mut *io.stdin, stdout, stderr, ..io };
    let words = ["gisel".into()].into_iter().chain(options::with_long_dashes(args));
    let outcome = match definition(targets).try_get_matches_from(words) {
        Ok(matches) => execute(targets, &matches, &mut io, as_llc),
        Err(usage) if usage.use_stderr() => Err(Error::Usage(usage)),
        Err(help) => write!(io.stdout, "{help}").map(|()| Status::Fine).map_err(Error::from),
    };
    let flushed = io.stdout.flush().map_err(Error::from);
    match outcome.and_then(|status| flushed.map(|()| status)) {
        Ok(status) => status as u8,
        Err(error) => io.report(error) as u8,
    }
}

fn execute(targets: &Targets, matches: &clap::ArgMatches, io: &mut Io, as_llc: bool) -> Result<Status> {
    let Cli { command, watch } = Cli::from_arg_matches(matches)?;
    let (_, matches) = matches.subcommand().expect("a command is required");
    let find = || Files::find(matches, command.layout(), || targets.tools());
    let footprints = watch.then(Footprints::default);
    let footprints = footprints.as_ref();
    let run = |files: &Files, io: &mut Io| {
        files.open(io)?;
        command.run(&Context { targets, matches, files, footprints, as_llc, definition, dispatch }, io)
    };
    match watch {
        true if io.is_own_process => watch::run(find, run, io),
        // It never returns.
        true => io::refuse("--watch works only on the command line"),
        false => run(&find()?, io),
    }
}
