//! Runs lint or a sweep on several subtargets, and gathers the faults.

use std::sync::Arc;

use gisel_mir::{Diagnostic, counted};
use gisel_rules::Lint;
use gisel_simulator::Subtarget;
use serde::Deserialize;

use super::culprit::Culprit;
use super::{Remark, Review};
use crate::plan::users_edit;
use crate::verification::{Report, Sweep, Tally, Verifier};
use crate::{Coverage, Finding, Footprints, LintReport, Progress, Scope, lint};

gisel_mir::named_enum! {
    /// A way to [review](Review) rules.
    pub enum Check {
        Lint "lint" "what `lint` finds, and no mark allows",
        Verify "verify" "what a sweep refutes by testing, or cannot check",
    }
}

/// How far a [`Check`] goes. An editor runs each at a glance first, since that finds most faults at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    /// Only the opcodes whose own rules have changed, on few inputs, up to the first subtarget that has a fault.
    /// It never passes.
    Glance,
    /// As far as the command.
    Complete,
}

/// On how many inputs a glance runs each probe, one at a time.
const SAMPLES_AT_A_GLANCE: u64 = 32;
/// The name of a verdict that says nothing.
const UNCHECKED: &str = "unchecked";

impl Check {
    /// Checks the user's rules. The `footprints` make the next check of the same tables quicker.
    pub fn run(
        self,
        depth: Depth,
        subtargets: &[Arc<Subtarget>],
        footprints: &Footprints,
        progress: Progress,
    ) -> Review {
        let run = Run { depth, subtargets, footprints, progress };
        let (mut review, coverage) = match self {
            Check::Lint => run.lint(),
            Check::Verify => run.verify(),
        };
        if depth == Depth::Glance {
            // More inputs may yet give a verdict.
            review.remarks.retain(|remark| remark.kind != UNCHECKED);
            return Review { summary: format!("at a glance, {}", review.summary), passes: false, ..review };
        }
        review.remarks.extend(coverage.missed().cloned().map(Remark::from));
        review.summary.extend((coverage.total() > 0).then(|| format!("; {coverage}")));
        Review { passes: review.passes && coverage.passes(false), is_complete: true, ..review }
    }
}

struct Run<'a> {
    depth: Depth,
    subtargets: &'a [Arc<Subtarget>],
    footprints: &'a Footprints,
    progress: Progress<'a>,
}

impl Run<'_> {
    fn lint(&self) -> (Review, Coverage) {
        let (mut review, mut unused, mut coverage) =
            (Review::default(), Review::default(), Coverage::default());
        let is_fault = |it: &Finding| it.allowed.is_none() && it.lint.is_error() && it.lint != Lint::Hidden;
        let has_fault = |report: &LintReport| report.findings.iter().any(is_fault);
        let mut reports = self.on_each(|subtarget, scope| lint(subtarget, scope, self.progress), has_fault);
        LintReport::reconcile(&mut reports);
        if self.depth == Depth::Glance && reports.iter().any(|it| has_fault(&it.0)) {
            // A subtarget that was not reached may need the rule.
            reports.iter_mut().for_each(|it| it.0.findings.retain(|finding| finding.lint != Lint::Hidden));
        }
        let probes = reports.iter().map(|(report, _)| report.probes).sum();
        for (report, subtarget) in reports {
            let processor = subtarget.processor();
            for finding in report.findings.iter().filter(|finding| finding.allowed.is_none()) {
                let diagnostic =
                    Culprit::of_finding(finding).place(&finding.diagnostic(subtarget), subtarget);
                review.add(processor, finding.lint.name(), diagnostic, Some(finding.mir(subtarget)));
            }
            report.unknown_intrinsics.into_iter().for_each(|it| review.add(processor, "unknown", it, None));
            report.unused_definitions.into_iter().for_each(|it| unused.add(processor, "unused", it, None));
            coverage += report.coverage;
        }
        let is_everywhere = |remark: &Remark| remark.processors.len() == self.subtargets.len();
        review.remarks.extend(unused.remarks.into_iter().filter(is_everywhere));
        let (warnings, errors): (Vec<_>, Vec<_>) = (review.remarks.iter().map(|it| &it.diagnostic))
            .chain(coverage.missed().filter(|_| self.depth == Depth::Complete))
            .partition(|it| it.is_warning());
        let counts = [(errors.len(), "error"), (warnings.len(), "warning"), (probes, "probe")];
        let passes = errors.is_empty() && probes > 0;
        let [errors, warnings, probes] = counts.map(|(count, noun)| counted(count, noun));
        (Review { summary: format!("{errors} and {warnings} in {probes}"), passes, ..review }, coverage)
    }

    fn verify(&self) -> (Review, Coverage) {
        let (mut review, mut tally, mut coverage) =
            (Review::default(), Tally::default(), Coverage::default());
        let has_fault = |sweep: &Sweep| {
            let mut reports = sweep.faults.iter().flatten().flat_map(|checked| &checked.outcome);
            reports.any(|report| report.verdict.refutation().is_some())
        };
        let sweeps = self.on_each(|it, scope| self.verifier(it).sweep(it, scope, self.progress), has_fault);
        for (sweep, subtarget) in sweeps {
            for (checked, alike) in sweep.faults.iter().filter_map(|group| group.split_first()) {
                // A probe that is not legalized counts here, but lint finds the rule at fault.
                let Ok(report) = &checked.outcome else { continue };
                let diagnostic = describe(&checked.name, report, alike.len());
                let diagnostic =
                    Culprit::of_probe(&checked.name, report, subtarget).place(&diagnostic, subtarget);
                review.add(subtarget.processor(), report.verdict.name(), diagnostic, checked.source.clone());
            }
            tally += sweep.tally;
            coverage += sweep.coverage;
        }
        let summary = match tally.left_out {
            0 => tally.to_string(),
            count => {
                format!("{tally}; {count} more are left out, as they do not pass without these rules either")
            }
        };
        (Review { summary, passes: tally.passes(false), ..review }, coverage)
    }

    fn verifier<'s>(&self, subtarget: &'s Subtarget) -> Verifier<'s> {
        let mut verifier = Verifier::for_sweep(subtarget.simulator().target());
        if self.depth == Depth::Glance {
            let options = &mut verifier.options;
            (options.samples, options.exhaustive_work, options.column_work) = (SAMPLES_AT_A_GLANCE, 0, 0);
            verifier.emphasis = 1;
        }
        verifier
    }

    /// What `work` gives on each subtarget that has something to check at this depth. A glance ends with the first
    /// result that `has_fault`.
    fn on_each<T>(
        &self,
        work: impl Fn(&Subtarget, Scope) -> T,
        has_fault: impl Fn(&T) -> bool,
    ) -> Vec<(T, &Arc<Subtarget>)> {
        let on_one = |subtarget: &Subtarget| {
            let only_changed = subtarget.without_users_overlays().is_some();
            let scope = Scope { only_changed, footprints: Some(self.footprints), ..Scope::default() };
            if self.depth == Depth::Complete {
                return Some(work(subtarget, scope));
            }
            let (edit, mut opcodes) = (users_edit(subtarget), subtarget.table().opcodes());
            opcodes.retain(|&opcode| edit.may_touch(opcode));
            (!opcodes.is_empty()).then(|| work(subtarget, Scope { opcodes: &opcodes, ..scope }))
        };
        let mut results = Vec::new();
        for subtarget in self.subtargets {
            results.extend(on_one(subtarget).map(|result| (result, subtarget)));
            if self.depth == Depth::Glance && results.last().is_some_and(|it| has_fault(&it.0)) {
                break;
            }
        }
        results
    }
}

/// What is wrong with the probe `name`. So many `others` share its fault.
fn describe(name: &str, report: &Report, others: usize) -> Diagnostic {
    let text = report.to_string();
    let mut lines = text.lines();
    let first = Diagnostic::new(format!("{name}: {}", lines.next().unwrap_or_default()));
    let likewise = (others > 0).then(|| format!("likewise in {}", counted(others, "more probe")));
    let diagnostic = lines.chain(likewise.as_deref()).fold(first, Diagnostic::with_help);
    if report.verdict.refutation().is_some() { diagnostic } else { diagnostic.into_warning() }
}
