//! `gisel lint`.

use std::path::PathBuf;
use std::sync::Arc;

use console::Color;
use gisel_mir::{Diagnostic, counted};
use gisel_rules::{Lint, Rule};
use gisel_simulator::Subtarget;
use gisel_workbench::{Coverage, Finding, LintReport, Scope, lint};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::{InputArgs, Jobs, SubtargetArgs, query};
use crate::print::{self, Paint, json};
use crate::sides::Side;

#[derive(clap::Args)]
#[command(
    after_help = "--mcpu takes a list, by default the target's usual processors. The exit status is 1 for an error, for a branch of your rules that no probe reaches, or if there is no probe."
)]
pub struct Args {
    /// Sweep only these opcodes; try the functions of these files too
    #[arg(value_name = "OPCODE|PATH")]
    paths: Vec<PathBuf>,
    /// Show all warnings and allowed findings in full, each with its .mir
    #[arg(short, long)]
    verbose: bool,
    /// Check only what the last --rules changes
    #[arg(long, requires = "rules")]
    changed: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

/// A finding, and all the processors that have it. The first of them shows it.
struct Entry {
    finding: Finding,
    subtarget: Arc<Subtarget>,
    processors: Vec<String>,
}

/// What is wrong with the names in the overlays.
#[derive(Default)]
struct Names {
    unknown: Vec<Diagnostic>,
    /// Those that no processor uses; `None` before the first.
    unused: Option<Vec<Diagnostic>>,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    cx.refuse_options(&["ignore_attributes"], "in a sweep, whose subtarget counts for every function")?;
    let (llc, sides) = (cx.llc(&args.input, false)?, cx.sides_for_probes(&args.subtarget)?);
    let (opcodes, files) =
        (query::opcodes_and_files(&args.paths).0, query::opcodes_and_files(cx.files.inputs()?).1);
    let mut reports = Vec::new();
    for Side { simulator, .. } in &sides {
        let subtarget = simulator.subtarget()?;
        let opcodes = query::opcodes(subtarget.dialect(), &opcodes)?;
        let functions = cx.functions(files.iter().copied(), &subtarget, &llc, io)?;
        let (mut scope, progress) = (Scope::from(&opcodes), print::progress_bar(io));
        (scope.only_changed, scope.functions, scope.footprints) = (args.changed, &functions, cx.footprints);
        reports.push((args.jobs.install(|| lint(&subtarget, scope, &progress))?, subtarget));
    }
    LintReport::reconcile(&mut reports);

    let (mut entries, mut names, mut coverage) = (IndexMap::new(), Names::default(), Coverage::default());
    let (mut subtargets, mut probes) = (Vec::new(), 0);
    for ((report, subtarget), Side { name, .. }) in reports.into_iter().zip(&sides) {
        subtargets.push(subtarget.clone());
        coverage += report.coverage;
        let unused = names.unused.get_or_insert_with(|| report.unused_definitions.clone());
        unused.retain(|old| report.unused_definitions.iter().any(|new| new.location() == old.location()));
        let is_repeated =
            |old: &Diagnostic| report.unknown_intrinsics.iter().any(|it| it.location() == old.location());
        names.unknown.retain(|old| !is_repeated(old));
        names.unknown.extend(report.unknown_intrinsics);
        probes += report.probes;
        for finding in report.findings {
            let rule = subtarget.table().rule(finding.rule);
            let detail = (finding.lint == Lint::Unchecked).then(|| finding.message.clone());
            let key = (finding.lint, rule.file().to_owned(), rule.line(), detail, finding.is_new);
            let new = || Entry { finding, subtarget: subtarget.clone(), processors: Vec::new() };
            entries.entry(key).or_insert_with(new).processors.push(name.clone());
        }
    }
    entries.sort_keys();
    let entries: Vec<Entry> = entries.into_values().collect();
    if args.json {
        let (findings, subtargets) = (json::list(&entries, Entry::json), json::subtargets(&subtargets));
        let severity = |miss| if coverage.errors().any(|it| it == miss) { "error" } else { "warning" };
        let missed =
            Value::from_iter(coverage.missed().filter_map(|it| json_of(it, "not-checked", severity(it))));
        let (names, coverage) = (names.json(), json!({ "branches": coverage.total(), "missed": missed }));
        json::print(
            json!({ "probes": probes, "findings": findings, "names": names, "coverage": coverage, "subtargets": subtargets }),
            io,
        )?;
    } else {
        print(&entries, &names, &coverage, probes, &subtargets, args, io)?;
    }
    let has_errors = !names.unknown.is_empty()
        || !coverage.passes(false)
        || entries.iter().any(|entry| entry.finding.is_error());
    let is_empty = probes == 0 && !has_errors;
    Ok(Status::found_if(has_errors)
        .max(io.fail_if(is_empty, "nothing was checked: there is no probe to try")))
}

/// Errors come last, where a terminal leaves them in sight.
fn print(
    entries: &[Entry],
    names: &Names,
    coverage: &Coverage,
    probes: usize,
    subtargets: &[Arc<Subtarget>],
    args: &Args,
    io: &mut Io,
) -> Result<()> {
    let of = |severity| entries.iter().filter(|entry| entry.severity() == severity).collect::<Vec<_>>();
    let (paint, [allowed, warnings, errors]) = (Paint::of(io), ["allowed", "warning", "error"].map(of));
    let mut unlisted = 0;
    for entry in if args.verbose { [&allowed[..], &warnings].concat() } else { warnings.clone() } {
        if args.verbose {
            entry.print_in_full(paint, io)?;
        } else if args.subtarget.rules.is_empty() || args.changed || entry.concerns_overlay() {
            let Finding { lint, message, .. } = &entry.finding;
            let (label, place) = (paint.colour(Color::Yellow, "warning:"), print::place(entry.rule()));
            let (lint, processors) = (lint.name(), entry.processors.join(", "));
            writeln!(io.stdout, "{label} {place}: {message} [{lint}] on {processors}")?;
        } else {
            unlisted += 1;
        }
    }
    let unused = names.unused.as_deref().unwrap_or_default();
    let mut others = unused.iter().chain(&names.unknown).chain(coverage.missed());
    others.try_for_each(|it| writeln!(io.stdout, "{}\n", it.render(paint.0)))?;
    errors.iter().try_for_each(|entry| entry.print_in_full(paint, io))?;
    print::simulated(subtargets, io)?;
    let missed = coverage.errors().count();
    let errors = counted(errors.len() + names.unknown.len() + missed, "error");
    let listed =
        counted(warnings.len() - unlisted + unused.len() + coverage.missed().count() - missed, "warning");
    write!(io.stdout, "{} in {}", paint.bold(format!("{errors} and {listed}")), counted(probes, "probe"))?;
    if coverage.total() > 0 {
        write!(io.stdout, "; {coverage}")?;
    }
    let more = unlisted + allowed.len();
    if !args.verbose && more > 0 {
        write!(io.stdout, "; --verbose adds {more} that built-in rules have or marks allow")?;
    }
    Ok(writeln!(io.stdout)?)
}

impl Names {
    fn json(&self) -> Value {
        let unknown = self.unknown.iter().map(|it| (it, "unknown-intrinsic", "error"));
        let all = unknown.chain(self.unused.iter().flatten().map(|it| (it, "unused", "warning")));
        all.filter_map(|(it, kind, severity)| json_of(it, kind, severity)).collect()
    }
}

fn json_of(fault: &Diagnostic, kind: &str, severity: &str) -> Option<Value> {
    let place = fault.location()?;
    Some(
        json!({ "kind": kind, "severity": severity, "message": fault.message(), "file": place.file, "line": place.line }),
    )
}

impl Entry {
    fn rule(&self) -> &Rule {
        self.subtarget.table().rule(self.finding.rule)
    }

    fn severity(&self) -> &'static str {
        match self.finding.allowed {
            Some(_) => "allowed",
            None if self.finding.is_error() => "error",
            None => "warning",
        }
    }

    /// Whether an overlay has a say in the rule at fault, or in the opcode of the example.
    fn concerns_overlay(&self) -> bool {
        let table = self.subtarget.table();
        let own = table.rules(self.finding.example.opcode).iter().map(|&rule| table.rule(rule));
        own.chain([self.rule()]).any(|rule| !rule.is_built_in())
    }

    fn print_in_full(&self, paint: Paint, io: &mut Io) -> Result<()> {
        writeln!(io.stdout, "{}", self.finding.diagnostic(&self.subtarget).render(paint.0))?;
        writeln!(io.stdout, "This shows it on {}:", self.processors.join(", "))?;
        Ok(writeln!(io.stdout, "{}", self.finding.mir(&self.subtarget))?)
    }

    fn json(&self) -> Value {
        let finding = &self.finding;
        json!({
            "kind": finding.lint.name(),
            "severity": self.severity(),
            "allowed": finding.allowed,
            "message": finding.message,
            "notes": finding.notes,
            "rule": json::rule(self.rule()),
            "processors": self.processors,
            "example": json::query(finding.example),
            "count": finding.count,
            "mir": finding.mir(&self.subtarget),
        })
    }
}
