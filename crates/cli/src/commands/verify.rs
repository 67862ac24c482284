//! `gisel verify`.

use std::path::{Path, PathBuf};

use gisel_mir::{Module, counted};
use gisel_simulator::{Input, Simulator, read};
use gisel_tools::Llc;
use gisel_workbench::verification::{Checked, Sweep, Tally, Verifier};
use gisel_workbench::{Coverage, Scope};

use crate::context::{Context, Turn};
use crate::io::{Io, Result, Status};
use crate::options::proof::{ProofArgs, Prover};
use crate::options::{InputArgs, Jobs, SubtargetArgs, query};
use crate::print;
use crate::sides::{self, Side};
use crate::verdict::Reproducer;

/// How many of the probes that share a fault are listed.
const LISTED: usize = 4;

#[derive(clap::Args)]
#[command(
    after_help = "Each function is proved, tested, refuted, overpromised or unchecked. Exit status 1 if any is refuted or overpromised, \
    if one in which your rules ran is unchecked, or if all are."
)]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "sweep")]
    paths: Vec<PathBuf>,
    /// Check only this function
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Check another tool's output, in place of legalizing: a file, or a folder with one for each input
    #[arg(long, value_name = "AFTER")]
    against: Option<PathBuf>,
    /// Check the rules of these opcodes, or of all, on probes. Files add their functions to those
    #[arg(long, value_name = "OPCODE", num_args = 0.., conflicts_with_all = ["function", "against", "ignore_attributes"])]
    sweep: Option<Vec<PathBuf>>,
    /// Sweep only what the last --rules changes
    #[arg(long, requires_all = ["sweep", "rules"])]
    changed: bool,
    /// Fail wherever a check did not happen: on any unchecked function, an input that passes the step limit, a time-out of --prove, or a part that a sweep left out
    #[arg(long)]
    strict: bool,
    /// Try every input of each function that reads up to 32 bits
    #[arg(long, conflicts_with = "samples")]
    exhaustive: bool,
    /// Pass a function whose values are right, although its fast-math flags allow a later pass more than the original's did
    #[arg(long)]
    allow_overpromises: bool,
    #[command(flatten)]
    proof: ProofArgs,
    /// Try this many inputs on each function, however large it is
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    samples: Option<u64>,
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
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let llc = cx.llc(&args.input, false)?;
    if args.against.is_some() {
        cx.refuse_pass_options("with --against, since gisel legalizes nothing then")?;
    }
    let solver = args.proof.prover()?;
    let mut total = Tally::default();
    let status;
    if let Some(words) = &args.sweep {
        let mut coverage = Coverage::default();
        let sides = sides::listed(&cx.simulator(&args.subtarget)?, &args.subtarget, &[]);
        for Side { name, simulator } in &sides {
            print::title(if sides.len() > 1 { name } else { "" }, io)?;
            let sweep = sweep(cx, simulator, words, args, (&llc, &solver), io)?;
            total += sweep.tally;
            coverage += sweep.coverage;
        }
        io.stdout.flush()?;
        coverage.missed().for_each(|error| _ = io.report(error.clone().into()));
        status = Status::found_if(!coverage.passes(args.strict));
    } else {
        let read = |path: &Path| {
            let (name, bytes) = cx.files.read(path)?;
            read::module(&name, read::text(&name, bytes)?).map(|module| (path.to_owned(), module))
        };
        let folder = args.against.as_deref().filter(|path| path.is_dir());
        let common = args.against.as_deref().filter(|_| folder.is_none()).map(read).transpose()?;
        let sides = if args.against.is_some() { Context::open_sides } else { Context::sides };
        let mut sides = sides(cx, &args.subtarget, &args.input)?;
        if let Some((_, after)) = &common {
            sides.iter_mut().for_each(|side| side.simulator = side.simulator.reading(after));
        }
        status = cx.take_turns(&sides, &llc, io, |mut turn, io| {
            let own = folder.map(|folder| read(&cx.files.counterpart(folder, turn.path))).transpose()?;
            own.iter().for_each(|(_, after)| turn.input.simulator = turn.input.simulator.reading(after));
            total += verify_file(turn, args, own.as_ref().or(common.as_ref()), &solver, io)?;
            Ok(Status::Fine)
        })?;
    }
    let Tally { hiding_users_rules: hiding, solver_failures: failures, solver_timeouts: timeouts, .. } =
        total;
    let hidden = counted(hiding, if args.sweep.is_some() { "probe" } else { "function" });
    io.fail_if(hiding > 0, format!("your rules have a part in {hidden} that could not be checked"));
    io.fail_if(total.is_empty() && status == Status::Fine, "nothing was checked");
    io.fail_if(failures > 0, format!("z3 broke down on {}", counted(failures, "question")));
    io.fail_if(
        timeouts > 0 && args.strict,
        format!("z3 ran out of time on {}", counted(timeouts, "question")),
    );
    Ok(status.max(Status::found_if(!total.passes(args.strict))))
}

impl Args {
    fn configure<'a>(&self, mut verifier: Verifier<'a>, solver: &'a Prover) -> Verifier<'a> {
        verifier.solver = solver.solver().map(|z3| z3 as _);
        let options = &mut verifier.options;
        (options.seed, options.allows_overpromises) = (self.seed, self.allow_overpromises);
        options.needs_every_end = self.strict;
        if let Some(samples) = self.samples {
            (options.samples, options.work, options.column_work) = (samples, u64::MAX, 0);
            verifier.emphasis = 1;
        }
        verifier
    }
}

fn verify_file(
    mut turn: Turn,
    args: &Args,
    against: Option<&(PathBuf, Module)>,
    solver: &Prover,
    io: &mut Io,
) -> Result<Tally> {
    let input = &mut turn.input;
    Input::settle(std::slice::from_mut(input))?;
    let bar = print::progress_bar(io);
    let progress = |done: u64, total: u64| bar((done >> 10) as usize, (total >> 10) as usize);
    let mut verifier = args.configure(Verifier::new(input.simulator.target()), solver);
    verifier.exhaustive = args.exhaustive.then_some(&progress);
    let checked = args
        .jobs
        .install(|| verifier.verify_file(input, args.function.as_deref(), against.map(|it| &it.1)))??;
    drop(bar);

    let simulator = turn.side.simulator.clone().llvm(input.simulator.choice().release);
    let file = against.map_or(turn.path, |it| &it.0);
    let mut reproducer = Reproducer::new(file, against.is_none(), &args.subtarget, &simulator);
    let llc = args.input.llc.iter().filter(|_| against.is_none() && input.module.ir().is_translated());
    reproducer.words.extend(llc.map(|llc| format!("--llc={}", llc.display())));
    print::title(&turn.title, io)?;
    let (mut tally, mut subtargets) = (Tally::default(), Vec::new());
    for function in &checked {
        tally.add(function);
        subtargets.push(input.subtarget(&function.name)?);
        if !(args.quiet && function.passes()) {
            writeln!(io.stdout, "{}", describe(function, &function.name, &reproducer))?;
        }
    }
    write!(io.stdout, "{}", solver.remark())?;
    print::simulated(&subtargets, io)?;
    Ok(writeln!(io.stdout, "{tally}").map(|()| tally)?)
}

fn sweep(
    cx: &Context,
    simulator: &Simulator,
    words: &[PathBuf],
    args: &Args,
    (llc, solver): (&Llc, &Prover),
    io: &mut Io,
) -> Result<Sweep> {
    let (subtarget, (opcodes, files)) = (simulator.subtarget()?, query::opcodes_and_files(words));
    let opcodes = query::opcodes(subtarget.dialect(), &opcodes)?;
    let functions = cx.functions(files.into_iter().chain(cx.files.inputs()?), &subtarget, llc, io)?;
    let (mut scope, progress) = (Scope::from(&opcodes), print::progress_bar(io));
    (scope.only_changed, scope.functions, scope.footprints) = (args.changed, &functions, cx.footprints);
    let mut verifier = args.configure(Verifier::for_sweep(simulator.target()), solver);
    verifier.exhaustive = args.exhaustive.then_some(&|_, _| {});
    let sweep = args.jobs.install(|| verifier.sweep(&subtarget, scope, &{ progress }))?;

    let reproducer = Reproducer::new(Path::new("-"), true, &args.subtarget, simulator);
    for (first, others) in sweep.faults.iter().filter_map(|group| group.split_first()) {
        let is_given = functions.iter().any(|function| function.name == first.name);
        write!(io.stdout, "{}", describe(first, if is_given { &first.name } else { "probe" }, &reproducer))?;
        first.source.iter().try_for_each(|source| write!(io.stdout, " <<'EOF'\n{source}EOF"))?;
        let listed = Vec::from_iter(others.iter().take(LISTED).map(|it| &*it.name)).join("; ");
        match others.len() {
            0 => writeln!(io.stdout)?,
            1..=LISTED => writeln!(io.stdout, "\n  likewise: {listed}")?,
            count => writeln!(io.stdout, "\n  likewise: {listed}; and {} more", count - LISTED)?,
        }
    }
    write!(io.stdout, "{}", solver.remark())?;
    print::simulated([&subtarget], io)?;
    write!(io.stdout, "{}; {} more are not supported by the rules", sweep.tally, sweep.unsupported)?;
    match sweep.coverage.total() {
        0 => writeln!(io.stdout)?,
        _ => writeln!(io.stdout, "; {}", sweep.coverage)?,
    }
    if let count @ 1.. = sweep.wrong_before {
        write!(io.stdout, "left out: {count} more go wrong or get no verdict without your rules too")?;
        if let harmless @ 1.. = sweep.tally.harmless {
            write!(io.stdout, ", though in {harmless} your own step is right")?;
        }
        writeln!(io.stdout, "; `--rules sound` before yours corrects llc's faults")?;
    }
    Ok(sweep)
}

/// `name` is that of the function in the file that `reproducer` runs.
fn describe(checked: &Checked, name: &str, reproducer: &Reproducer) -> String {
    match &checked.outcome {
        Ok(report) => format!("{}: {}", checked.name, reproducer.describe(name, report)),
        Err(reason) => format!("{}: unchecked: {reason}", checked.name).replace('\n', "\n  "),
    }
}
