//! What `gisel audit` prints.

use std::fmt::Display;

use gisel_mir::counted;
use gisel_workbench::audit::{Audit, Change};

use super::Args;
use crate::bug_report::BugReport;
use crate::io::{Io, Result};
use crate::options::proof::Prover;
use crate::print::{self, Columns, Paint};

/// How many of the functions that share a finding or a reason are named.
const LISTED: usize = 6;
/// How many changed functions are listed, unless their code is shown.
const CHANGES: usize = 40;

const SIDES: [&str; 2] = ["base", "new"];

pub fn print(audit: &Audit, reports: &[BugReport], args: &Args, prover: &Prover, io: &mut Io) -> Result<()> {
    for report in reports {
        let functions = &report.finding.functions;
        print::title(&report.title, io)?;
        writeln!(io.stdout, "{}: {}", counted(functions.len(), "function"), some(functions))?;
        args.output.iter().try_for_each(|_| writeln!(io.stdout, "written to {}", report.path.display()))?;
        writeln!(io.stdout, "{}", report.file)?;
    }
    if args.base_llc.is_some() {
        changes(&audit.changes, args, io)?;
    }
    let paint = Paint::of(io);
    for (reason, checks) in &audit.unchecked {
        let checks = Vec::from_iter(checks.iter().map(|(name, pass)| format!("{name} at {pass}")));
        writeln!(io.stdout, "{} unchecked: {reason}\n  {}", checks.len(), paint.dim(some(&checks)))?;
    }
    let heading = ["pass", "unchanged", "proved", "tested", "failed", "unchecked"];
    let mut rows = vec![Vec::from_iter(heading.map(|title| paint.bold(title)))];
    rows.extend(audit.passes.iter().map(|(name, pass)| {
        let (tally, unchanged) = (pass.tally, pass.unchanged);
        let counts = [
            unchanged,
            tally.proved - unchanged,
            tally.tested,
            tally.refuted + tally.overpromised,
            tally.unchecked,
        ];
        Vec::from_iter([name.clone()].into_iter().chain(counts.map(|count| count.to_string())))
    }));
    print::table(io.stdout, &rows, 1..heading.len())?;
    for (count, what) in
        [(audit.inherited, "fail in the base build too"), (audit.unsupported, "are not supported by llc")]
    {
        if count > 0 {
            writeln!(io.stdout, "not counted: {count} more {what}")?;
        }
    }
    if !reports.is_empty() {
        let known = audit.findings.iter().filter(|it| it.known.is_some()).count();
        writeln!(io.stdout, "{}, {known} known", counted(reports.len(), "finding"))?;
    }
    Ok(writeln!(io.stdout, "{}{}", prover.remark(), audit.tally())?)
}

fn changes(changes: &[Change], args: &Args, io: &mut Io) -> Result<()> {
    let (paint, noun) = (Paint::of(io), if args.sweep.is_some() { "probe" } else { "function" });
    let columns = Columns { names: SIDES, paint, width: print::width(None, io) };
    let mut rows = vec![Vec::from_iter([noun, SIDES[0], SIDES[1], ""].map(|title| paint.bold(title)))];
    for Change { name, code, .. } in changes.iter().take(if args.code { usize::MAX } else { CHANGES }) {
        if args.code {
            columns.mir(&name.to_string(), &code.clone().map(|side| side.unwrap_or_default().1), io)?;
        }
        rows.push(
            [vec![name.to_string()], paint.counts(code.each_ref().map(|side| side.as_ref().map(|it| it.0)))]
                .concat(),
        );
    }
    if !changes.is_empty() {
        print::table(io.stdout, &rows, 1..4)?;
    }
    let rest = if changes.len() < rows.len() { "" } else { "; --code and --json list all" };
    Ok(writeln!(io.stdout, "the code of {} has changed{rest}\n", counted(changes.len(), noun))?)
}

/// The first few of `items`.
fn some(items: &[impl Display]) -> String {
    let listed = Vec::from_iter(items.iter().take(LISTED).map(ToString::to_string)).join("; ");
    if items.len() > LISTED { format!("{listed}; and {} more", items.len() - LISTED) } else { listed }
}
