//! `gisel audit --json`.

use gisel_workbench::audit::{Audit, Change, Name};
use gisel_workbench::verification::Tally;
use serde_json::{Value, json};

use super::Args;
use crate::bug_report::BugReport;
use crate::print::json::{list, with};

pub fn document(audit: &Audit, reports: &[BugReport], args: &Args) -> Value {
    let passes = list(
        &audit.passes,
        |(name, pass)| json!({ "pass": name, "checks": checks(pass.tally), "unchanged": pass.unchanged }),
    );
    let unchecked = list(&audit.unchecked, |(reason, checks)| {
        let checks = list(checks, |(name, pass)| with(place(name), "pass", Some(&**pass)));
        json!({ "reason": reason, "checks": checks })
    });
    let document = json!({
        "checks": checks(audit.tally()),
        "findings": list(reports, |report| finding(report, args)),
        "passes": passes,
        "unchecked": unchecked,
        "unsupported": audit.unsupported,
    });
    let has_base = args.base_llc.is_some();
    let document = with(document, "inherited", has_base.then_some(audit.inherited));
    with(document, "changes", has_base.then(|| list(&audit.changes, change)))
}

fn checks(Tally { proved, tested, refuted, overpromised, unchecked, .. }: Tally) -> Value {
    json!({ "proved": proved, "tested": tested, "refuted": refuted, "overpromised": overpromised, "unchecked": unchecked })
}

fn finding(BugReport { finding, path, file, .. }: &BugReport, args: &Args) -> Value {
    json!({
        "pass": finding.pass,
        "kind": finding.reproducer.symptom.harm().name(),
        "cause": finding.cause,
        "known": finding.known,
        "functions": list(&finding.functions, |name| name.function.as_str().into()),
        "files": list(&finding.functions, |name| place(name)["file"].take()),
        "reproducer": file,
        "path": args.output.as_ref().map(|_| path.display().to_string()),
    })
}

fn change(Change { name, code, .. }: &Change) -> Value {
    with(place(name), "instructions", Some(list(code, |side| side.as_ref().map(|it| it.0).into())))
}

fn place(name: &Name) -> Value {
    json!({ "function": name.function, "file": Some(&name.file).filter(|file| !file.is_empty()) })
}
