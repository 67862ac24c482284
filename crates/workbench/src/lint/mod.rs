//! Finds the faults of a rule set by trying it on the whole universe.

mod changed;
mod coverage;
mod faults;

pub use changed::lint_changed;
use gisel_mir::{Diagnostic, Opcode};
use gisel_rules::{Lint, Query, RuleId};
use gisel_simulator::Subtarget;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::sweep::sweep;
use super::{Probe, Progress, Universe};

/// What [`lint`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LintReport {
    /// By kind, then by the place of the rule.
    pub findings: Vec<Finding>,
    /// How many probes were legalized.
    pub probes: usize,
}

/// One fault of one rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of fault.
    pub lint: Lint,
    /// The rule at fault. Where no rule matches, it is the last that was tried.
    pub rule: RuleId,
    /// What is wrong, in one line.
    pub message: String,
    /// Details, a line each.
    pub notes: Vec<String>,
    /// The query whose [`Probe`] shows the fault best.
    pub example: Query,
    /// How many probes show it.
    pub count: usize,
    /// The reason that the rule's `allow` mark gives, if it has one for this kind.
    pub allowed: Option<String>,
}

/// Sweeps `opcodes`, or with none all that have rules.
///
/// ```
/// use gisel::rules::Lint;
/// use gisel::{Simulator, op, workbench};
///
/// let late = "rules G_FNEG {\n  inherited\n  lowerFor(s32)\n}";
/// let subtarget = Simulator::amdgpu("fiji").rules("late.rules", late).subtarget()?;
/// let report = workbench::lint(&subtarget, &[op::G_FNEG], &|_, _| {});
/// assert_eq!(report.findings[0].lint, Lint::Hidden);
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
pub fn lint(subtarget: &Subtarget, opcodes: &[Opcode], progress: Progress) -> LintReport {
    lint_among(subtarget, opcodes, &|queries| queries, progress)
}

/// The same, but it probes only the queries that `select` keeps.
fn lint_among(
    subtarget: &Subtarget,
    opcodes: &[Opcode],
    select: &dyn Fn(Vec<Query>) -> Vec<Query>,
    progress: Progress,
) -> LintReport {
    let (table, universe) = (subtarget.table(), Universe::new(subtarget));
    let opcodes = if opcodes.is_empty() { universe.opcodes() } else { opcodes.to_vec() };
    let by_opcode: Vec<Vec<Query>> = opcodes.par_iter().map(|&opcode| universe.queries(opcode)).collect();
    let mut queries = by_opcode.concat();
    let (mut findings, witnesses) = coverage::hidden_rules(subtarget, &opcodes, &queries);
    findings.extend(by_opcode.iter().flat_map(|queries| coverage::unchecked_indices(table, queries)));
    queries.extend(witnesses.into_iter().filter(|query| universe.is_meaningful(query)));
    let queries = select(queries);

    let try_one = |legalizer: &mut _, query: &Query| faults::find(subtarget, legalizer, query);
    let mut grouped = IndexMap::new();
    for (finding, rank) in sweep(&queries, progress, || subtarget.legalizer(), try_one) {
        let (best, best_rank) = grouped
            .entry((finding.lint, finding.rule))
            .or_insert((Finding { count: 0, ..finding.clone() }, rank));
        best.count += 1;
        if rank < *best_rank {
            (*best, *best_rank) = (Finding { count: best.count, ..finding }, rank);
        }
    }
    findings.extend(grouped.into_values().map(|(finding, _)| finding));
    for finding in &mut findings {
        let mark = table.rule(finding.rule).allows().iter().find(|allow| allow.lint == finding.lint);
        finding.allowed = mark.map(|allow| allow.reason.clone());
    }
    findings.sort_by_key(|finding| {
        (finding.lint, table.rule(finding.rule).file(), table.rule(finding.rule).line())
    });
    LintReport { findings, probes: queries.len() }
}

impl Finding {
    fn new(lint: Lint, rule: RuleId, example: Query, message: String) -> Finding {
        Finding { lint, rule, message, notes: Vec::new(), example, count: 1, allowed: None }
    }

    /// Whether this is an error that no `allow` mark accepts.
    pub fn is_error(&self) -> bool {
        self.allowed.is_none() && self.lint.is_error()
    }

    /// The finding with a caret under its rule.
    pub fn diagnostic(&self, subtarget: &Subtarget) -> Diagnostic {
        let message = format!("{} [{}]", self.message, self.lint.name());
        let diagnostic = subtarget.table().rule(self.rule).diagnostic(message);
        let diagnostic = if self.is_error() { diagnostic } else { diagnostic.into_warning() };
        let allowed = self.allowed.iter().map(|reason| format!("allowed: {reason}"));
        self.notes.iter().cloned().chain(allowed).fold(diagnostic, Diagnostic::with_help)
    }

    /// A small `.mir` file that shows the fault.
    pub fn mir(&self, subtarget: &Subtarget) -> String {
        Probe::new(subtarget, &self.example).map(|probe| probe.mir()).unwrap_or_default()
    }
}
