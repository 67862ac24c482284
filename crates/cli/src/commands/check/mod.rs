//! `gisel check`.

mod host;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gisel_filecheck::{ErrorKind, RunLine, Script, Source};
use gisel_mir::Diagnostic;
use gisel_simulator::read;
use gisel_tools::cleanup::{Leftover, guarded};
use gisel_workbench::bless;
use rayon::prelude::*;

use self::host::Host;
use crate::context::Context;
use crate::io::{Io, Result, Status, refuse};
use crate::options::{Jobs, items};
use crate::print::counted;

#[derive(clap::Args)]
pub struct Args {
    /// Tests, or folders to search for .mir files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Run only the RUN lines that check one of these prefixes
    #[arg(long)]
    prefix: Vec<String>,
    /// A rule file or a built-in overlay to add to every RUN line; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    rules: Vec<PathBuf>,
    /// A rule file that describes the target of every RUN line, or a built-in target
    #[arg(long, value_name = "FILE|NAME")]
    target: Option<PathBuf>,
    /// First rewrite the generated directives that do not describe the present output
    #[arg(long)]
    bless: bool,
    /// Run this program for `llc` instead of gisel. RUN lines that call `gisel` are skipped
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["rules", "target"])]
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

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (tests, tools) = (cx.files.inputs()?, cx.targets.tools());
    let (scratch, _guard) = guarded(tempfile::tempdir, |folder| Leftover::Path(folder.path().to_owned()))?;
    let options =
        args.rules.iter().map(|it| ("--rules", it)).chain(args.target.iter().map(|it| ("--target", it)));
    let options = options.flat_map(|(option, path)| [OsString::from(option), path.into()]).collect();
    let host = Host { cx, llc: args.llc.as_deref(), options };
    let tools = Vec::from_iter(tools.iter().map(String::as_str));
    let outcomes: Vec<Outcome> = args.jobs.install(|| {
        let outcomes = tests.par_iter().enumerate().map(|(index, path)| {
            let temporary = scratch.path().join(format!("{index}.tmp")).display().to_string();
            let test =
                Test { args, host: &host, tools: &tools, path, name: path.display().to_string(), temporary };
            test.run().unwrap_or_else(|problem| Outcome { problems: vec![problem], ..Outcome::default() })
        });
        outcomes.collect()
    })?;
    scratch.close()?;
    report(args, tests, &outcomes, io)
}

struct Test<'a> {
    args: &'a Args,
    host: &'a Host<'a>,
    tools: &'a [&'a str],
    path: &'a Path,
    name: String,
    temporary: String,
}

impl Test<'_> {
    fn run(&self) -> Result<Outcome, Problem> {
        let (files, mut outcome) = (self.host.cx.files, Outcome::default());
        let mut text = files.read(self.path).and_then(|(name, bytes)| read::text(&name, bytes))?;
        if self.args.bless {
            match self.blessed(&text)? {
                None => {
                    let cause = format!(
                        "{} is left alone: new generated directives would not make it pass",
                        self.name
                    );
                    let help = "a directive that was written by hand is never rewritten; correct it, or delete it and bless again";
                    outcome.warnings.push(Diagnostic::new(cause).with_help(help));
                }
                Some(blessed) if blessed == text => {}
                Some(blessed) => {
                    files.rewrite(self.path, &blessed).map_err(|cause| Diagnostic::new(cause.to_string()))?;
                    (outcome.is_rewritten, text) = (true, blessed);
                }
            }
        }
        let script = self.script(&text)?;
        outcome.warnings.extend(
            script.warnings().into_iter().map(|(at, cause)| Diagnostic::at(&self.name, &text, at, cause)),
        );
        let lines = self.select(&script, items(&self.args.prefix).into_iter().collect());
        let (in_order, independent): (Vec<&RunLine>, Vec<_>) =
            lines.iter().partition(|line| line.uses_temporary());
        let mut results: Vec<_> = independent.par_iter().map(|line| line.run(self.host)).collect();
        results.extend(in_order.iter().map(|line| line.run(self.host)));
        outcome.problems = results.into_iter().filter_map(|result| result.err().map(Problem::from)).collect();
        outcome.passed = lines.len() - outcome.problems.len();
        outcome.skipped = script.lines().len() - lines.len();
        Ok(outcome)
    }

    /// The new text, unless a line that prints MIR would still fail with it, or another that passes would not.
    fn blessed(&self, text: &str) -> Result<Option<String>, Problem> {
        let script = self.script(text)?;
        // Directives that serve several lines can only be rewritten for all of them.
        let mut wanted: BTreeSet<&str> = items(&self.args.prefix).into_iter().collect();
        for _ in script.lines().iter().filter(|_| !self.args.prefix.is_empty()) {
            wanted.extend(self.select(&script, wanted.clone()).into_iter().flat_map(RunLine::prefixes));
        }
        let (mut runs, mut must_pass, mut assembly) = (Vec::new(), Vec::new(), None);
        for line in self.select(&script, wanted.clone()) {
            let output = line.checked_text(self.host)?.and_then(|it| bless::Run::read_output(&it));
            let passes = line.run(self.host).is_ok();
            must_pass.push(passes || output.is_some());
            assembly = assembly.or(Some(line).filter(|line| output.is_some() && asks_for_assembly(line)));
            runs.extend(output.map(|output| bless::Run {
                prefixes: line.prefixes(),
                matches_full_lines: line.matches_full_lines(),
                output,
                passes,
            }));
        }
        let all_pass = runs.iter().all(|run| run.passes);
        let blessed = if assembly.is_some() || runs.is_empty() {
            text.to_owned()
        } else {
            bless::rewrite(&self.name, text, &runs)?
        };
        if let Some(line) = assembly.filter(|_| !all_pass) {
            let cause = format!(
                "cannot bless {}: this RUN line asks llc for assembly, and gisel gives MIR: {}",
                self.name,
                line.text()
            );
            return Err(Diagnostic::new(cause).with_help("for MIR, give llc `-run-pass=legalizer`").into());
        }
        if blessed == text {
            return Ok(all_pass.then_some(blessed));
        }
        let script = self.script(&blessed)?;
        let mut lines = self.select(&script, wanted).into_iter().zip(must_pass);
        let holds = lines.all(|(line, must)| line.run(self.host).is_ok() || !must);
        Ok(holds.then(|| blessed.clone()))
    }

    fn script<'a>(&'a self, text: &'a str) -> Result<Script<'a>, gisel_filecheck::Error> {
        Script::parse(Source::new(&self.name, text), self.tools, &self.temporary)
    }

    /// The lines that check one of `prefixes`, and those that may prepare their files. With no
    /// prefixes, all.
    fn select<'a>(&self, script: &'a Script<'a>, prefixes: BTreeSet<&str>) -> Vec<&'a RunLine<'a>> {
        let is_wanted =
            |line: &RunLine| prefixes.is_empty() || line.prefixes().iter().any(|p| prefixes.contains(p));
        let can_run =
            |line: &RunLine| self.args.llc.is_none() || line.tools().all(|(name, _)| name != "gisel");
        let in_order = || script.lines().iter().filter(|line| line.uses_temporary());
        let runs_in_order = in_order().any(is_wanted) && in_order().all(can_run);
        let is_selected = |line: &&RunLine| {
            if line.uses_temporary() { runs_in_order } else { is_wanted(line) && can_run(line) }
        };
        script.lines().iter().filter(is_selected).collect()
    }
}

fn asks_for_assembly(line: &RunLine) -> bool {
    let stops = |arg: &String| {
        ["run-pass", "stop-"].iter().any(|option| arg.trim_start_matches('-').starts_with(option))
    };
    line.tools().any(|(name, args)| name != "gisel" && !args.iter().any(stops))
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
        return match &items(&args.prefix)[..] {
            [] => refuse("there is no RUN line to run"),
            prefixes => refuse(format!("no RUN line checks the prefix {}", prefixes.join(" or "))),
        };
    }
    let skipped = if skipped == 0 { String::new() } else { format!(", {skipped} skipped") };
    let files = counted(tests.len(), "file");
    writeln!(io.stdout, "RUN lines: {passed} passed, {failed} failed{skipped}, in {files}")?;
    Ok(match failed {
        0 => Status::Fine,
        _ if is_malformed => Status::BadInput,
        _ => Status::Found,
    })
}
