//! `gisel lint`.

use std::sync::Arc;

use console::Color;
use gisel_rules::Rule;
use gisel_simulator::Subtarget;
use gisel_workbench::{Finding, lint, lint_changed};
use indexmap::IndexMap;
use serde::Serialize;

use crate::io::{Io, Result, Status};
use crate::json::{self, QueryJson, RuleJson};
use crate::options::{Jobs, SubtargetArgs};
use crate::show::{self, Paint, counted};

#[derive(clap::Args)]
#[command(
    after_help = "--mcpu takes a list, and is si,vi,gfx9 by default. Only errors make the exit status 1."
)]
pub struct Args {
    /// Sweep only these opcodes
    #[arg(value_name = "OPCODE")]
    opcodes: Vec<String>,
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
}

/// A finding, and all the processors that have it. The first of them shows it.
struct Entry {
    finding: Finding,
    subtarget: Arc<Subtarget>,
    processors: Vec<String>,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut entries, mut probes) = (IndexMap::new(), 0);
    let baselines = args.subtarget.before_last_rules().simulators(show::GENERATIONS)?;
    for ((name, simulator), (_, baseline)) in
        args.subtarget.simulators(show::GENERATIONS)?.into_iter().zip(baselines)
    {
        let (subtarget, progress) = (simulator.subtarget()?, show::progress_bar(io));
        let opcodes = show::opcodes(subtarget.dialect(), &args.opcodes)?;
        let report = match args.changed.then(|| baseline.subtarget()).transpose()? {
            Some(before) => args.jobs.install(|| lint_changed([&before, &subtarget], &opcodes, &progress))?,
            None => args.jobs.install(|| lint(&subtarget, &opcodes, &progress))?,
        };
        probes += report.probes;
        for finding in report.findings {
            let rule = subtarget.table().rule(finding.rule);
            let detail = if finding.lint == gisel_rules::Lint::Unchecked {
                finding.message.clone()
            } else {
                String::new()
            };
            let key = (finding.lint, rule.file().to_owned(), rule.line(), detail);
            let new = || Entry { finding, subtarget: subtarget.clone(), processors: Vec::new() };
            entries.entry(key).or_insert_with(new).processors.push(name.clone());
        }
    }
    entries.sort_keys();
    let entries: Vec<Entry> = entries.into_values().collect();
    if args.json {
        json::print(io, LintJson { probes, findings: entries.iter().map(Entry::json).collect() })?;
    } else {
        print(&entries, probes, &args, io)?;
    }
    Ok(if entries.iter().any(|entry| entry.finding.is_error()) { Status::Found } else { Status::Fine })
}

/// Errors come last, where a terminal leaves them in sight.
fn print(entries: &[Entry], probes: usize, args: &Args, io: &mut Io) -> Result<()> {
    let of = |severity| entries.iter().filter(|entry| entry.severity() == severity).collect::<Vec<_>>();
    let (paint, [allowed, warnings, errors]) = (Paint::of(io), ["allowed", "warning", "error"].map(of));
    let mut unlisted = 0;
    for entry in if args.verbose { [&allowed[..], &warnings].concat() } else { warnings.clone() } {
        if args.verbose {
            entry.print_in_full(paint, io)?;
        } else if args.subtarget.rules.is_empty() || args.changed || entry.concerns_overlay() {
            let Finding { lint, message, .. } = &entry.finding;
            let (label, place) = (paint.colour(Color::Yellow, "warning:"), show::place(entry.rule()));
            writeln!(
                io.stdout,
                "{label} {place}: {message} [{}] on {}",
                lint.name(),
                entry.processors.join(", ")
            )?;
        } else {
            unlisted += 1;
        }
    }
    errors.iter().try_for_each(|entry| entry.print_in_full(paint, io))?;
    let (errors, listed) = (counted(errors.len(), "error"), counted(warnings.len() - unlisted, "warning"));
    write!(io.stdout, "{} in {}", paint.bold(format!("{errors} and {listed}")), counted(probes, "probe"))?;
    if !args.verbose && unlisted + allowed.len() > 0 {
        write!(
            io.stdout,
            "; --verbose adds {} that built-in rules have or marks allow",
            unlisted + allowed.len()
        )?;
    }
    Ok(writeln!(io.stdout)?)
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

    fn json(&self) -> FindingJson<'_> {
        let finding = &self.finding;
        FindingJson {
            kind: finding.lint.name(),
            severity: self.severity(),
            allowed: finding.allowed.as_deref(),
            message: &finding.message,
            notes: &finding.notes,
            rule: self.rule().into(),
            processors: &self.processors,
            example: finding.example.into(),
            count: finding.count,
            mir: finding.mir(&self.subtarget),
        }
    }
}

#[derive(Serialize)]
struct LintJson<'a> {
    probes: usize,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    kind: &'static str,
    severity: &'static str,
    allowed: Option<&'a str>,
    message: &'a str,
    notes: &'a [String],
    rule: RuleJson,
    processors: &'a [String],
    example: QueryJson,
    count: usize,
    mir: String,
}
