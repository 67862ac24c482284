//! `gisel check`.

mod host;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gisel_filecheck::ErrorKind;
use gisel_mir::{Diagnostic, counted};
use gisel_simulator::read;
use gisel_tools::cleanup::{Leftover, guarded};
use gisel_workbench::lit::{Outcome, Problem, Test};
use rayon::prelude::*;

use self::host::Host;
use crate::context::Context;
use crate::files::{Files, Stamps};
use crate::io::{Io, Result, Status, refuse};
use crate::options::{Jobs, items};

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

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (tests, tools) = (cx.files.inputs()?, cx.targets.tools());
    let (scratch, _guard) = guarded(tempfile::tempdir, |folder| Leftover::Path(folder.path().to_owned()))?;
    let options =
        args.rules.iter().map(|it| ("--rules", it)).chain(args.target.iter().map(|it| ("--target", it)));
    let options = options.flat_map(|(option, path)| [OsString::from(option), path.into()]).collect();
    let host = Host { cx, llc: args.llc.as_deref(), options };
    let tools = Vec::from_iter(tools.iter().map(String::as_str));
    let check = |(index, path): (usize, &PathBuf)| {
        let temporary = scratch.path().join(format!("{index}.tmp"));
        let test = Test {
            name: &path.to_string_lossy(),
            temporary: &temporary.to_string_lossy(),
            tools: &tools,
            host: &host,
            prefixes: items(&args.prefix).into_iter().collect(),
            skipped_tool: args.llc.as_ref().map(|_| "gisel"),
        };
        let failed = |problem| Outcome { problems: vec![problem], ..Outcome::default() };
        check(&test, path, args.bless, cx.files).unwrap_or_else(failed)
    };
    let outcomes: Vec<Outcome> = args.jobs.install(|| tests.par_iter().enumerate().map(check).collect())?;
    scratch.close()?;
    report(args, tests, &outcomes, &cx.files.written(), io)
}

fn check(test: &Test, path: &Path, blesses: bool, files: &Files) -> Result<Outcome, Problem> {
    let text = files.read(path).and_then(|(name, bytes)| read::text(&name, bytes))?;
    let Some(blessed) = (if blesses { test.blessed(&text)? } else { Some(text.clone()) }) else {
        let cause = format!("{} is left alone: new generated directives would not make it pass", test.name);
        let help = "a directive that was written by hand is never rewritten; correct it, or delete it and bless again";
        let mut outcome = test.run(&text)?;
        outcome.warnings.push(Diagnostic::new(cause).with_help(help));
        return Ok(outcome);
    };
    if blessed != text {
        files.rewrite(path, &blessed).map_err(|cause| Diagnostic::new(cause.to_string()))?;
    }
    test.run(&blessed)
}

fn report(
    args: &Args,
    tests: &[PathBuf],
    outcomes: &[Outcome],
    written: &Stamps,
    io: &mut Io,
) -> Result<Status> {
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
        if written.contains_key(test) {
            writeln!(io.stdout, "rewrote {}", test.display())?;
        }
        if !outcome.problems.is_empty() {
            writeln!(io.stdout, "FAILED {}", test.display())?;
        }
    }
    let sum = |count: fn(&Outcome) -> usize| outcomes.iter().map(count).sum::<usize>();
    let (passed, failed, skipped) = (sum(|o| o.passed), sum(|o| o.problems.len()), sum(|o| o.skipped));
    let is_checked = |prefix: &&str| outcomes.iter().flat_map(|it| &it.prefixes).any(|it| it == prefix);
    match items(&args.prefix).into_iter().find(|prefix| !is_checked(prefix)) {
        Some(prefix) if !is_malformed => return refuse(format!("no RUN line checks the prefix {prefix}")),
        _ if passed + failed == 0 => return refuse("there is no RUN line to run"),
        _ => {}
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
