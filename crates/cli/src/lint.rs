//! `gisel lint`.

use std::sync::Arc;

use console::Color;
use gisel_mir::Diagnostic;
use gisel_rules::Rule;
use gisel_simulator::Subtarget;
use gisel_workbench::{Finding, lint_changed, lint_overlays};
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

/// What is wrong with the names in the overlays.
#[derive(Default)]
struct Names {
    unknown: Vec<Diagnostic>,
    /// Those that no processor uses; `None` before the first.
    unused: Option<Vec<Diagnostic>>,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut entries, mut probes) = (IndexMap::new(), 0);
    let (simulators, mut names) = (args.subtarget.simulators(show::GENERATIONS)?, Names::default());
    let mut without_files = args.subtarget.clone();
    without_files
        .rules
        .retain(|rules| simulators[0].1.target().overlay_names().any(|name| rules.as_os_str() == name));
    let has_files = without_files.rules.len() < args.subtarget.rules.len();
    let bases = if args.changed { args.subtarget.before_last_rules() } else { without_files };
    for ((name, simulator), (_, base)) in simulators.into_iter().zip(bases.simulators(show::GENERATIONS)?) {
        let (subtarget, progress) = (simulator.subtarget()?, show::progress_bar(io));
        let opcodes = show::opcodes(subtarget.dialect(), &args.opcodes)?;
        let report = if args.changed {
            let before = base.subtarget()?;
            args.jobs.install(|| lint_changed([&before, &subtarget], &opcodes, &progress))?
        } else {
            // A processor that an overlay declares has no base.
            let base = has_files.then(|| base.subtarget().ok()).flatten();
            args.jobs.install(|| lint_overlays(&subtarget, base.as_deref(), &opcodes, &progress))?
        };
        let unused = names.unused.get_or_insert_with(|| report.unused_definitions.clone());
        unused.retain(|old| report.unused_definitions.iter().any(|new| new.location() == old.location()));
        names
            .unknown
            .retain(|old| report.unknown_intrinsics.iter().all(|new| new.location() != old.location()));
        names.unknown.extend(report.unknown_intrinsics);
        probes += report.probes;
        for finding in report.findings {
            let rule = subtarget.table().rule(finding.rule);
            let detail = if finding.lint == gisel_rules::Lint::Unchecked {
                finding.message.clone()
            } else {
                String::new()
            };
            let key = (finding.lint, rule.file().to_owned(), rule.line(), detail, finding.is_new);
            let new = || Entry { finding, subtarget: subtarget.clone(), processors: Vec::new() };
            entries.entry(key).or_insert_with(new).processors.push(name.clone());
        }
    }
    entries.sort_keys();
    let entries: Vec<Entry> = entries.into_values().collect();
    if args.json {
        json::print(
            io,
            LintJson { probes, findings: entries.iter().map(Entry::json).collect(), names: names.json() },
        )?;
    } else {
        print(&entries, &names, probes, &args, io)?;
    }
    let has_errors = !names.unknown.is_empty() || entries.iter().any(|entry| entry.finding.is_error());
    Ok(if has_errors { Status::Found } else { Status::Fine })
}

/// Errors come last, where a terminal leaves them in sight.
fn print(entries: &[Entry], names: &Names, probes: usize, args: &Args, io: &mut Io) -> Result<()> {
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
    let unused = names.unused.as_deref().unwrap_or_default();
    unused.iter().chain(&names.unknown).try_for_each(|it| writeln!(io.stdout, "{}\n", it.render(paint.0)))?;
    errors.iter().try_for_each(|entry| entry.print_in_full(paint, io))?;
    let (errors, listed) = (
        counted(errors.len() + names.unknown.len(), "error"),
        counted(warnings.len() - unlisted + unused.len(), "warning"),
    );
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

impl Names {
    fn json(&self) -> Vec<NameJson<'_>> {
        let unknown = self.unknown.iter().map(|it| (it, "unknown-intrinsic", "error"));
        let all = unknown.chain(self.unused.iter().flatten().map(|it| (it, "unused", "warning")));
        all.filter_map(|(it, kind, severity)| {
            let place = it.location()?;
            Some(NameJson { kind, severity, message: it.message(), file: &place.file, line: place.line })
        })
        .collect()
    }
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
    names: Vec<NameJson<'a>>,
}

#[derive(Serialize)]
struct NameJson<'a> {
    kind: &'static str,
    severity: &'static str,
    message: &'a str,
    file: &'a str,
    line: usize,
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
