//! Development tasks: `cargo xtask --help`.

mod bench_llc;
mod browser;
mod check_legalizer;
mod check_playground;
mod check_report;
mod diff_export;
mod diff_filecheck;
mod diff_llc;
mod diff_lli;
mod mutate;
mod mutate_meaning;
mod mutate_rules;
mod playground;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the RUN lines of tests: `gisel check`, on testdata by default
    CheckLegalizer(check_legalizer::Args),
    /// Use the HTML report in headless Chromium
    CheckReport(browser::Args),
    /// Build the playground into target/playground (needs npm and Rust's wasm32 target)
    Playground(playground::Args),
    /// Use the built playground in headless Chromium, and compare it with the command
    CheckPlayground(browser::Args),
    /// Compare gisel with an installed llc, on files or on random programs
    DiffLlc(diff_llc::Args),
    /// Compare gisel with llc on random expressions and templates, which llc gets as an exported plugin
    DiffExport(diff_export::Args),
    /// Time gisel against an installed llc, and show how its cost grows
    BenchLlc(bench_llc::Args),
    /// Compare our FileCheck with an installed one, on mutated checks and outputs
    DiffFilecheck(diff_filecheck::Args),
    /// Compare the interpreter with an installed lli, on equivalent IR
    DiffLli(diff_lli::Args),
    /// Plant faults in legalized code, and count those that testing finds (needs z3); or in rules, for the sweeps
    Mutate(mutate::Args),
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::CheckLegalizer(args) => check_legalizer::run(&args),
        Task::CheckReport(args) => check_report::run(&args).map(|()| true),
        Task::Playground(args) => playground::run(&args).map(|()| true),
        Task::CheckPlayground(args) => check_playground::run(&args).map(|()| true),
        Task::DiffLlc(args) => diff_llc::run(&args),
        Task::DiffExport(args) => diff_export::run(&args),
        Task::BenchLlc(args) => bench_llc::run(&args).map(|()| true),
        Task::DiffLli(args) => diff_lli::run(&args),
        Task::Mutate(args) => mutate::run(&args),
        Task::DiffFilecheck(args) => diff_filecheck::run(&args),
    };
    passed.inspect_err(|error| eprintln!("error: {error}")).map_or(2, |passed| u8::from(!passed)).into()
}
