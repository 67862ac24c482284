//! `gisel check`.

mod bless;
mod expectation;
mod host;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gisel_filecheck::{ErrorKind, RunLine, Script, Source};
use gisel_mir::{Diagnostic, Module};
use rayon::prelude::*;

use self::host::Host;
use crate::files;
use crate::io::{Io, Result, Status};
use crate::options::Jobs;

#[derive(clap::Args)]
pub struct Args {
    /// Tests, or folders to search for .mir files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Run only the RUN lines that check one of these prefixes
    #[arg(long, value_delimiter = ',')]
    prefix: Vec<String>,
    /// A rule file or a built-in overlay to add to every RUN line; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    rules: Vec<PathBuf>,
    /// A rule file that describes the target of every RUN line, or a built-in target
    #[arg(long, value_name = "FILE|NAME")]
    target: Option<crate::target::TargetArg>,
    /// First rewrite the directives that do not describe the present output
    #[arg(long)]
    bless: bool,
    /// Run this program for `llc` instead of gisel. RUN lines that call `gisel` are skipped
    #[arg(long, value_name = "PROGRAM", conflicts_with = "rules")]
    llc: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

/// What became of one file.
#[derive(Default)]
struct Outcome {
    passed: usize,
    skipped: usize,
    is_rewritten: bool,
    problems: Vec<Problem>,
    warnings: Vec<Diagnostic>,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    Test(#[from] gisel_filecheck::Error),
    #[error(transparent)]
    File(#[from] Diagnostic),
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let tests = files::with_extensions(&args.paths, &["mir"])?;
    let scratch = tempfile::tempdir()?;
    let outcomes: Vec<Outcome> = args.jobs.install(|| {
        let outcomes = tests.par_iter().enumerate().map(|(index, path)| {
            let temporary = scratch.path().join(format!("{index}.tmp")).display().to_string();
            let test = Test { args: &args, path, name: path.display().to_string(), temporary };
            test.run().unwrap_or_else(|problem| Outcome { problems: vec![problem], ..Outcome::default() })
        });
        outcomes.collect()
    })?;
    report(&args, &tests, &outcomes, io)
}

struct Test<'a> {
    args: &'a Args,
    path: &'a Path,
    name: String,
    temporary: String,
}

impl Test<'_> {
    fn run(&self) -> std::result::Result<Outcome, Problem> {
        let mut text = gisel_simulator::input::read_file(self.path, Module::MAX_BYTES)?;
        let mut outcome = Outcome::default();
        if self.args.bless {
            let blessed = self.blessed(&text)?;
            outcome.is_rewritten = blessed != text;
            if outcome.is_rewritten {
                let written = files::write_file(self.path, |file| file.write_all(blessed.as_bytes()));
                written.map_err(|cause| Diagnostic::new(cause.to_string()))?;
            }
            text = blessed;
        }
        let script = self.script(&text)?;
        outcome.warnings = script
            .warnings()
            .into_iter()
            .map(|(at, cause)| Diagnostic::at(&self.name, &text, at, cause))
            .collect();
        let lines = self.select(&script, self.args.prefix.iter().map(String::as_str).collect());
        let (in_order, independent): (Vec<&RunLine>, Vec<_>) =
            lines.iter().partition(|line| line.uses_temporary());
        let mut results: Vec<_> = independent.par_iter().map(|line| line.run(&self.host())).collect();
        results.extend(in_order.iter().map(|line| line.run(&self.host())));
        outcome.problems = results.into_iter().filter_map(|result| result.err().map(Problem::from)).collect();
        outcome.passed = lines.len() - outcome.problems.len();
        outcome.skipped = script.lines().len() - lines.len();
        Ok(outcome)
    }

    fn blessed(&self, text: &str) -> std::result::Result<String, Problem> {
        let script = self.script(text)?;
        // Directives that serve several lines can only be rewritten for all of them.
        let mut wanted: BTreeSet<&str> = self.args.prefix.iter().map(String::as_str).collect();
        for _ in script.lines() {
            wanted.extend(self.select(&script, wanted.clone()).into_iter().flat_map(RunLine::prefixes));
        }
        let mut runs = Vec::new();
        for line in self.select(&script, wanted) {
            let (output, passes) = (line.checked_text(&self.host())?, line.run(&self.host()).is_ok());
            runs.extend(output.map(|output| bless::Run { prefixes: line.prefixes(), output, passes }));
        }
        Ok(bless::rewrite(text, &runs).map_err(|cause| Diagnostic::new(format!("{}: {cause}", self.name)))?)
    }

    fn script<'a>(&'a self, text: &'a str) -> std::result::Result<Script<'a>, gisel_filecheck::Error> {
        Script::parse(
            Source::new(&self.name, text),
            &host::tools().iter().map(String::as_str).collect::<Vec<_>>(),
            &self.temporary,
        )
    }

    /// The lines that check one of `prefixes`, and those that may prepare their files. With no
    /// prefixes, all.
    fn select<'a>(&self, script: &'a Script<'a>, prefixes: BTreeSet<&str>) -> Vec<&'a RunLine<'a>> {
        let is_wanted =
            |line: &RunLine| prefixes.is_empty() || line.prefixes().iter().any(|p| prefixes.contains(p));
        let can_run = |line: &RunLine| self.args.llc.is_none() || !line.calls("gisel");
        let in_order = || script.lines().iter().filter(|line| line.uses_temporary());
        let runs_in_order = in_order().any(is_wanted) && in_order().all(can_run);
        let is_selected = |line: &&RunLine| {
            if line.uses_temporary() { runs_in_order } else { is_wanted(line) && can_run(line) }
        };
        script.lines().iter().filter(is_selected).collect()
    }

    fn host(&self) -> Host<'_> {
        Host { llc: self.args.llc.as_deref(), target: self.args.target.as_ref(), rules: &self.args.rules }
    }
}

fn report(args: &Args, tests: &[PathBuf], outcomes: &[Outcome], io: &mut Io) -> Result<Status> {
    let colour = Io::colour(io.stdout_is_terminal);
    outcomes.iter().flat_map(|outcome| &outcome.warnings).for_each(|warning| io.warn(warning.clone()));
    let mut is_malformed = false;
    for problem in outcomes.iter().flat_map(|outcome| &outcome.problems) {
        let (text, is_bad_input) = match problem {
            Problem::Test(error) => (error.render(colour), error.kind() != ErrorKind::Failed),
            Problem::File(diagnostic) => (diagnostic.render(colour), true),
        };
        is_malformed |= is_bad_input;
        writeln!(io.stdout, "{text}\n")?;
    }
    for (test, outcome) in tests.iter().zip(outcomes) {
        if outcome.is_rewritten {
            writeln!(io.stdout, "rewrote {}", test.display())?;
        }
        if !outcome.problems.is_empty() {
            writeln!(io.stdout, "FAILED {}", test.display())?;
        }
    }
    let sum = |count: fn(&Outcome) -> usize| outcomes.iter().map(count).sum::<usize>();
    let (passed, failed, skipped) = (sum(|o| o.passed), sum(|o| o.problems.len()), sum(|o| o.skipped));
    if passed + failed == 0 {
        let cause = match args.prefix.as_slice() {
            [] => "there is no RUN line to run".to_owned(),
            prefixes => format!("no RUN line checks the prefix {}", prefixes.join(" or ")),
        };
        return Err(Diagnostic::new(cause).into());
    }
    let skipped = if skipped == 0 { String::new() } else { format!(", {skipped} skipped") };
    let files = if tests.len() == 1 { "file" } else { "files" };
    writeln!(io.stdout, "RUN lines: {passed} passed, {failed} failed{skipped}, in {} {files}", tests.len())?;
    Ok(match failed {
        0 => Status::Fine,
        _ if is_malformed => Status::BadInput,
        _ => Status::Found,
    })
}
