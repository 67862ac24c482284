//! `gisel completions`.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use crate::Cli;
use crate::io::{Io, Result, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut command, mut script) = (Cli::command().bin_name("gisel"), Vec::new());
    command.build();
    args.shell.try_generate(&command, &mut script)?;
    io.stdout.write_all(&script)?;
    Ok(Status::Fine)
}
