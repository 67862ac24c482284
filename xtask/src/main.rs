//! Development tasks: `cargo xtask --help`.

mod diff_filecheck;
mod diff_llc;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare gisel with an installed llc, on files or on random programs
    DiffLlc(diff_llc::Args),
    /// Compare our FileCheck with an installed one, on mutated checks and outputs
    DiffFilecheck(diff_filecheck::Args),
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::DiffLlc(args) => diff_llc::run(&args),
        Task::DiffFilecheck(args) => diff_filecheck::run(&args),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
