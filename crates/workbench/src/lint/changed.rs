//! Lints only what an overlay changes.

use gisel_mir::Opcode;
use gisel_simulator::Subtarget;
use rustc_hash::FxHashSet;

use super::{Finding, LintReport, Probing, lint_among};
use crate::Progress;

/// Like [`lint`](super::lint) on the second side, but it checks only the probes that the first side legalizes
/// differently, and leaves out what the first side's table shows already.
pub fn lint_changed([before, after]: [&Subtarget; 2], opcodes: &[Opcode], progress: Progress) -> LintReport {
    let key = |side: &Subtarget, finding: &Finding| {
        let rule = side.table().rule(finding.rule);
        (finding.lint, rule.file().to_owned(), rule.line(), finding.message.clone())
    };
    let old = lint_among(before, None, opcodes, Probing::None, &|_, _| {}).findings;
    let old: FxHashSet<_> = old.iter().map(|finding| key(before, finding)).collect();
    let mut report = lint_among(after, Some(before), opcodes, Probing::Changed, progress);
    report.findings.retain(|finding| !old.contains(&key(after, finding)));
    report
}
