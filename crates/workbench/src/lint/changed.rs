//! Lints only what an overlay changes.

use gisel_mir::Opcode;
use gisel_rules::{Query, RuleId};
use gisel_simulator::Subtarget;
use rustc_hash::FxHashSet;

use super::{Finding, LintReport, lint_among};
use crate::changed::changed_queries;
use crate::{Progress, Universe};

/// Like [`lint`](super::lint) on the second side, but it probes only the queries that the first side legalizes
/// differently, and leaves out what the first side's table shows already.
pub fn lint_changed(sides: [&Subtarget; 2], opcodes: &[Opcode], progress: Progress) -> LintReport {
    let ([before, after], universe) = (sides, Universe::new(sides[1]));
    let mut opcodes = if opcodes.is_empty() { universe.opcodes() } else { opcodes.to_vec() };
    let queries: Vec<Query> = opcodes.iter().flat_map(|&opcode| universe.candidates(opcode)).collect();
    let changed: FxHashSet<Query> = changed_queries(sides, &queries, progress).into_iter().collect();
    let (compared, reached): (FxHashSet<Query>, FxHashSet<Opcode>) =
        (queries.into_iter().collect(), changed.iter().map(|query| query.opcode).collect());
    // A hidden rule changes no query, and one that the overlay repeats may be wrong in its own way.
    let list = |side: &Subtarget, opcode| {
        Vec::from_iter(side.table().rules(opcode).iter().map(|&it| place(side, it)))
    };
    opcodes.retain(|&opcode| reached.contains(&opcode) || list(before, opcode) != list(after, opcode));
    if opcodes.is_empty() {
        return LintReport { findings: Vec::new(), probes: 0 };
    }
    let select = |queries: Vec<Query>| {
        let (mut known, others): (Vec<Query>, Vec<Query>) =
            queries.into_iter().partition(|it| compared.contains(it));
        known.retain(|query| changed.contains(query));
        [known, changed_queries(sides, &others, &|_, _| {})].concat()
    };
    let key = |side: &Subtarget, finding: &Finding| {
        (finding.lint, place(side, finding.rule), finding.message.clone())
    };
    let old = lint_among(before, &opcodes, &|_| Vec::new(), &|_, _| {}).findings;
    let old: FxHashSet<_> = old.iter().map(|finding| key(before, finding)).collect();
    let mut report = lint_among(after, &opcodes, &select, &|_, _| {});
    report.findings.retain(|finding| !old.contains(&key(after, finding)));
    report
}

fn place(side: &Subtarget, rule: RuleId) -> (String, usize) {
    let rule = side.table().rule(rule);
    (rule.file().to_owned(), rule.line())
}
