//! `gisel verify`.

mod output;
mod sweep;

use std::path::PathBuf;

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::{Simulator, Unlegalized};
use gisel_workbench::verification::{Report, TestOptions, Verdict, Verifier};
use output::{Reproducer, Tally};
use rayon::prelude::*;

use crate::Z3;
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};

#[derive(clap::Args)]
#[command(
    after_help = "Each function is proved, tested, refuted or unchecked. Exit status 1 if any is refuted."
)]
pub struct Args {
    /// The MIR file, or - for standard input
    #[arg(required_unless_present = "sweep")]
    file: Option<PathBuf>,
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
    /// Fail on an unchecked function too
    #[arg(long)]
    strict: bool,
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
    let simulator = args.subtarget.simulator()?;
    let solver = args.prove.then(|| Z3::new(&args.z3, args.timeout)).transpose()?;
    let mut verifier = Verifier::new(simulator.target());
    verifier.solver = solver.as_ref().map(|solver| solver as _);
    verifier.options = args.options();
    let tally = match &args.file {
        Some(file) => verify_file(file, &args, &simulator, &verifier, io)?,
        None => sweep::run(
            args.sweep.as_deref().unwrap_or_default(),
            &args,
            &*simulator.subtarget()?,
            &verifier,
            io,
        )?,
    };
    Ok(if tally.passes(args.strict) { Status::Fine } else { Status::Found })
}

impl Args {
    fn options(&self) -> TestOptions {
        let mut options = TestOptions::default();
        if self.sweep.is_some() {
            (options.samples, options.work) = (sweep::SAMPLES, sweep::WORK);
            options.exhaustive_work = sweep::WORK;
        }
        options.seed = self.seed;
        if let Some(samples) = self.samples {
            (options.samples, options.work) = (samples as u64, u64::MAX);
        }
        options
    }
}

fn verify_file(
    file: &std::path::Path,
    args: &Args,
    simulator: &Simulator,
    verifier: &Verifier,
    io: &mut Io,
) -> Result<Tally> {
    let module = io.read_module(file)?;
    let against = args.against.as_deref().map(|path| io.read_module(path)).transpose()?;
    let documents = match (args.function.as_deref(), module.documents()) {
        (None, all @ [_, ..]) => all,
        (name, _) => std::slice::from_ref(super::run::choose(&module, name)?),
    };
    let simulator = &against.iter().fold(simulator.reading(&module), |it, against| it.reading(against));
    let mut verifier = *verifier;
    verifier.semantics = simulator.target().semantics();
    let verifier = &verifier;
    simulator.check_choice(&module)?;
    let check = |document| check(document, &module, against.as_ref(), simulator, verifier);
    let outcomes: Vec<_> = args.jobs.install(|| documents.par_iter().map(check).collect())?;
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
    let after = after.parse(subtarget.dialect())?;
    Ok(match after.header.flag("failedISel") {
        Some(true) => Err("the other tool marked it failedISel".to_owned()),
        _ => {
            let [before, after] = [&function, &after]
                .map(|it| gisel_workbench::verification::with_target_conditions(it, &subtarget));
            Ok(verifier.compare(&before, &after).into())
        }
    })
}
