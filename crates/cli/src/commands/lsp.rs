//! `gisel lsp`.

use std::path::Path;

use clap::Parser;
use gisel_mir::Diagnostic;
use gisel_simulator::{Simulator, threads};

use crate::context::Context;
use crate::io::{Error, Io, Result, Status, refuse};
use crate::options::{Jobs, SubtargetArgs, with_long_dashes};
use crate::sides;

#[derive(clap::Args)]
#[command(
    after_help = "Each open file is laid over these options, on the target's usual processors unless --mcpu lists others. \
    A line such as `# gisel: --target riscv32 --mcpu rv32im` gives a file its own options in their place."
)]
pub struct Args {
    /// Has no effect: the server always uses standard input and output
    #[arg(long, hide_short_help = true)]
    stdio: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

// The options that a rule file gives itself.
#[derive(Parser)]
#[command(name = "# gisel:", no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct OwnOptions {
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    if !io.is_own_process {
        return refuse("lsp works only on the command line");
    }
    let (here, threads) = (std::env::current_dir()?, threads::pool(threads::count(args.jobs.jobs))?);
    let choose = |options: &[String], folder: &Path| match options {
        [] => simulators(args.subtarget.clone(), &here, cx),
        _ => simulators(parse(options)?, folder, cx),
    };
    choose(&[], &here)?;
    Ok(Status::found_if(!gisel_lsp::serve(&choose, threads)?))
}

fn parse(options: &[String]) -> Result<SubtargetArgs, Diagnostic> {
    let parsed = OwnOptions::try_parse_from(with_long_dashes(options.iter().map(Into::into).collect()));
    let cause =
        |error: clap::Error| error.to_string().lines().take(1).collect::<String>().replace("error: ", "");
    parsed.map(|it| it.subtarget).map_err(|error| Diagnostic::new(cause(error)))
}

/// One for each processor of `choices`, whose paths start from `folder`.
fn simulators(mut choices: SubtargetArgs, folder: &Path, cx: &Context) -> Result<Vec<Simulator>, Diagnostic> {
    let named = choices.rules.iter_mut().chain(&mut choices.target);
    for path in named.filter(|path| path.to_string_lossy().contains(['.', '/'])) {
        *path = folder.join(&path);
        // Reading a pipe or a device might never end.
        if !path.is_file() {
            return Err(Diagnostic::new(format!("there is no file {}", path.display())));
        }
    }
    let simulator = cx.simulator(&choices).map_err(|error| match error {
        Error::Input(error) => error,
        other => Diagnostic::new(other.to_string()),
    })?;
    let sides = sides::listed(&simulator, &choices, simulator.target().info.default_processors);
    Ok(sides.into_iter().map(|side| side.simulator).collect())
}
