//! `gisel verify`.

mod changed;
mod clauses;
mod output;
mod solver;
mod sweep;

use std::path::{Path, PathBuf};

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::{Simulator, Unlegalized};
use gisel_workbench::verification::{Invalid, Report, TestOptions, Verdict, Verifier};
pub use output::Reproducer;
use output::Tally;
use rayon::prelude::*;
use solver::WatchedSolver;
pub use sweep::verdicts;

use crate::Z3;
use crate::input::{Input, take_turns};
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::show;

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Each function is proved, tested, refuted, overpromised or unchecked. Exit status 1 if any is refuted or overpromised."
)]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(required_unless_present = "sweep")]
    file: Vec<PathBuf>,
    /// Check only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Check another tool's output, in place of legalizing
    #[arg(long, value_name = "AFTER.mir")]
    against: Option<PathBuf>,
    /// Check these opcodes, or all, on every type of the universe, in place of a file
    #[arg(long, value_name = "OPCODE", num_args = 0.., value_delimiter = ',')]
    #[arg(conflicts_with_all = ["file", "function", "against"])]
    sweep: Option<Vec<String>>,
    /// Sweep only what the last --rules changes
    #[arg(long, requires_all = ["sweep", "rules"], conflicts_with = "file")]
    changed: bool,
    /// Fail also where a check did not happen: on an unchecked function, a solver's time-out or an empty sweep
    #[arg(long)]
    strict: bool,
    /// Try every input of each function that reads up to 32 bits
    #[arg(long, conflicts_with = "samples")]
    exhaustive: bool,
    /// Pass a function whose values are right, although it hands fast-math flags on to where they free more
    #[arg(long)]
    allow_overpromises: bool,
    /// Try to prove each function that passes its tests, with z3
    #[arg(long)]
    prove: bool,
    /// The z3 program
    #[arg(long, value_name = "PATH", default_value = "z3", requires = "prove")]
    z3: PathBuf,
    /// How long z3 may take over one question
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=86_400), requires = "prove")]
    timeout: u32,
    /// Try this many inputs on each function, however large it is
    #[arg(long, value_name = "N", value_parser = 1..=1_000_000_000)]
    samples: Option<i64>,
    /// The seed of the random inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Leave out the functions that pass
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

/// A function's report, unless there is no legalized function to check.
type Outcome = std::result::Result<Report, String>;

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    if args.file.is_empty() {
        return run_on(None, &args, &args.subtarget.simulator()?, io);
    }
    take_turns(&args.file, &args.subtarget, SubtargetArgs::simulator, io, |turn, io| {
        let input = turn.reader.open(turn.path, io)?;
        turn.announce(io)?;
        let args = Args { subtarget: turn.args.clone(), ..args.clone() };
        run_on(Some((turn.path, &input)), &args, &input.simulator, io)
    })
}

/// Checks one file, or else sweeps.
fn run_on(file: Option<(&Path, &Input)>, args: &Args, simulator: &Simulator, io: &mut Io) -> Result<Status> {
    let solver = args.prove.then(|| Z3::new(&args.z3, args.timeout)).transpose()?.map(WatchedSolver::new);
    let mut verifier = Verifier::new(simulator.target());
    verifier.solver = solver.as_ref().map(|solver| solver as _);
    verifier.options = args.options();
    let tally = match file {
        Some(file) => verify_file(file, args, simulator, &verifier, io)?,
        None => sweep::run(
            args.sweep.as_deref().unwrap_or_default(),
            args,
            &*simulator.subtarget()?,
            &verifier,
            io,
        )?,
    };
    let of_solver = solver.as_ref().map_or(Ok(Status::Fine), |solver| solver.report(args.strict, io))?;
    Ok(if tally.passes(args.strict) { of_solver } else { Status::Found })
}

impl Args {
    fn options(&self) -> TestOptions {
        let mut options = TestOptions::default();
        if self.sweep.is_some() {
            (options.samples, options.work) = (sweep::SAMPLES, sweep::WORK);
            (options.exhaustive_work, options.column_work) = (sweep::WORK, sweep::COLUMN_WORK);
        }
        (options.seed, options.allows_overpromises) = (self.seed, self.allow_overpromises);
        if let Some(samples) = self.samples {
            (options.samples, options.work, options.column_work) = (samples as u64, u64::MAX, 0);
        }
        options
    }
}

fn verify_file(
    (file, input): (&Path, &Input),
    args: &Args,
    simulator: &Simulator,
    verifier: &Verifier,
    io: &mut Io,
) -> Result<Tally> {
    let module = &*input.module;
    let against = args.against.as_deref().map(|path| io.read_module(path)).transpose()?;
    let documents = match (args.function.as_deref(), module.documents()) {
        (None, all @ [_, ..]) => all,
        (name, _) => std::slice::from_ref(super::run::choose(module, name)?),
    };
    let simulator = &against.iter().fold(simulator.reading(module), |it, against| it.reading(against));
    simulator.check_choice(module)?;
    let bar = show::progress_bar(io);
    let progress = |done: u64, total: u64| bar((done >> 10) as usize, (total >> 10) as usize);
    let mut verifier = *verifier;
    verifier.semantics = simulator.target().semantics();
    verifier.exhaustive = args.exhaustive.then_some(&progress);
    let check = |document| check(document, module, against.as_ref(), simulator, &verifier);
    let outcomes: Vec<_> = args.jobs.install(|| documents.par_iter().map(check).collect())?;
    drop(bar);
    let outcomes = outcomes.into_iter().collect::<std::result::Result<Vec<Outcome>, Diagnostic>>()?;

    let mut tally = Tally::default();
    let reproducer =
        Reproducer::new(args.against.as_deref().unwrap_or(file), against.is_none(), &args.subtarget);
    for (document, outcome) in documents.iter().zip(&outcomes) {
        tally.count(outcome);
        let passes = matches!(outcome, Ok(Report { verdict: Verdict::Proved | Verdict::Tested(_), .. }));
        if !(args.quiet && passes) {
            writeln!(io.stdout, "{}: {}", document.name(), reproducer.describe(document.name(), outcome))?;
        }
    }
    for function in input.untranslated.iter().filter(|_| args.function.is_none()) {
        tally.count(&Err(function.cause.clone()));
    }
    writeln!(io.stdout, "{tally}")?;
    Ok(tally)
}

fn check(
    document: &gisel_mir::Document,
    module: &Module,
    against: Option<&Module>,
    simulator: &Simulator,
    verifier: &Verifier,
) -> std::result::Result<Outcome, Diagnostic> {
    let subtarget = simulator.subtarget_for(module, document)?;
    let function = match document.parse(subtarget.dialect()) {
        Err(error) if error.is_unsupported() => return Ok(Err(error.message().to_owned())),
        function => function?,
    };
    let Some(against) = against else {
        return Ok(verifier.verify(&function, &subtarget).map_err(|Unlegalized { summary, .. }| summary));
    };
    let Some(after) = against.documents().iter().find(|after| after.name() == document.name()) else {
        return Err(document.error("the file after --against has no function of this name"));
    };
    let after = match after.parse(subtarget.dialect()) {
        Ok(after) => after,
        Err(error) if error.is_unsupported() => return Ok(Err(error.message().to_owned())),
        Err(error) => return Ok(Ok(Verdict::invalid(Invalid::Unparsable(error)).into())),
    };
    Ok(match after.header.flag("failedISel") {
        Some(true) => Err("the other tool marked it failedISel".to_owned()),
        _ => Ok(verifier.compare_on(&function, &after, &subtarget).into()),
    })
}
