//! Finds the faults of a rule set by trying it on the whole universe.

mod baseline;
mod coverage;
mod faults;
mod subjects;

use baseline::Baseline;
use gisel_mir::{Diagnostic, Opcode, Symbol};
use gisel_rules::{Lint, Query, RuleId};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use subjects::Subject;

use crate::changed::is_changed;
use crate::parallel::sweep;
use crate::{Probe, Progress, Scope, Universe};

/// How good an example is, best first: one that asks the faulty query itself, a plain one, a short one.
type Rank = (bool, bool, usize);

/// What [`lint`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LintReport {
    /// By kind, then by the place of the rule.
    pub findings: Vec<Finding>,
    /// How many probes were legalized.
    pub probes: usize,
    /// An error for each intrinsic that an overlay names, and that does not exist.
    pub unknown_intrinsics: Vec<Diagnostic>,
    /// A warning for each definition of an overlay that nothing uses.
    pub unused_definitions: Vec<Diagnostic>,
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
    /// Whether the overlays have caused it. Only their own marks can allow it then.
    pub is_new: bool,
    /// The probe's text, where the example alone does not give it.
    source: Option<String>,
}

/// Finds the faults of the rules in `scope`, and what the user's overlays break.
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
pub fn lint<'a>(subtarget: &Subtarget, scope: impl Into<Scope<'a>>, progress: Progress) -> LintReport {
    let Scope { opcodes, only_changed } = scope.into();
    // Where the rules do not load without the last overlay, it has changed everything.
    let Some(before) = only_changed.then(|| subtarget.before_last_overlay()).flatten() else {
        return lint_among(subtarget, subtarget.without_users_overlays(), opcodes, Probing::All, progress);
    };
    let key = |side: &Subtarget, finding: &Finding| {
        let rule = side.table().rule(finding.rule);
        (finding.lint, rule.file().to_owned(), rule.line(), finding.message.clone())
    };
    let old = lint_among(&before, None, opcodes, Probing::None, &|_, _| {}).findings;
    let old: IndexSet<_> = old.iter().map(|finding| key(&before, finding)).collect();
    let mut report = lint_among(subtarget, Some(&before), opcodes, Probing::Changed, progress);
    report.findings.retain(|finding| !old.contains(&key(subtarget, finding)));
    report
}

/// Which probes are legalized. The table itself is always looked at.
#[derive(Clone, Copy, PartialEq)]
enum Probing {
    All,
    /// Those that the base legalizes differently.
    Changed,
    None,
}

fn lint_among(
    subtarget: &Subtarget,
    base: Option<&Subtarget>,
    opcodes: &[Opcode],
    probing: Probing,
    progress: Progress,
) -> LintReport {
    let (table, universe) = (subtarget.table(), Universe::broad(subtarget));
    let (is_whole, old_universe) = (opcodes.is_empty(), base.map(Universe::broad));
    let universes = || [&universe].into_iter().chain(&old_universe);
    let opcodes: IndexSet<Opcode> = if is_whole {
        universes().flat_map(Universe::opcodes).collect()
    } else {
        opcodes.iter().copied().collect()
    };
    let opcodes = Vec::from_iter(opcodes);
    let queries_of = |&opcode: &Opcode| {
        let candidates: IndexSet<Query> =
            universes().flat_map(|universe| universe.candidates(opcode)).collect();
        candidates.into_iter().filter(|query| Probe::new(subtarget, query).is_ok()).collect()
    };
    let by_opcode: Vec<Vec<Query>> = opcodes.par_iter().map(queries_of).collect();
    let mut queries = by_opcode.concat();
    let (mut findings, witnesses) = coverage::hidden_rules(subtarget, &opcodes, &queries);
    findings.extend(by_opcode.iter().flat_map(|queries| coverage::unchecked_indices(table, queries)));
    queries.extend(witnesses.into_iter().filter(|query| universe.is_meaningful(query)));

    let intrinsics = if is_whole { Subject::intrinsics(subtarget) } else { Vec::new() };
    let subjects: Vec<Subject> = queries.into_iter().map(Subject::Query).chain(intrinsics).collect();
    let subjects = if probing == Probing::None { &[][..] } else { &subjects };
    let (probed, probes) = probe(subtarget, base, subjects, probing, progress);
    findings.extend(probed);
    for finding in &mut findings {
        let rule = table.rule(finding.rule);
        let mark = rule.allows().iter().find(|allow| allow.lint == finding.lint);
        finding.allowed =
            mark.filter(|_| !(finding.is_new && rule.is_built_in())).map(|allow| allow.reason.clone());
    }
    findings.sort_by_key(|finding| {
        (finding.lint, table.rule(finding.rule).file(), table.rule(finding.rule).line())
    });
    let hooks = subtarget.hooks();
    let parameters = hooks.declared_parameters().map(|(name, _)| Symbol::new(name));
    let in_rust: Vec<Symbol> = parameters.chain(hooks.recipe_names()).chain(hooks.step_names()).collect();
    LintReport {
        findings,
        probes,
        unknown_intrinsics: table.unknown_intrinsics(),
        unused_definitions: table.unused_definitions(&in_rust),
    }
}

/// One finding for each kind of fault of each rule, and the number of probes.
fn probe(
    subtarget: &Subtarget,
    base: Option<&Subtarget>,
    subjects: &[Subject],
    probing: Probing,
    progress: Progress,
) -> (Vec<Finding>, usize) {
    let try_one = |(legalizer, baseline): &mut (_, Option<Baseline>), subject: &Subject| {
        let mut trials = subject.trials(subtarget);
        if let (Some(baseline), Probing::Changed) = (baseline.as_mut(), probing) {
            trials.retain(|trial| is_changed(&mut baseline.legalizer, legalizer, &trial.probe.function));
        }
        let find = |trial: &subjects::Trial| {
            let mut fault = faults::find(subtarget, legalizer, trial)?;
            baseline.iter_mut().for_each(|baseline| baseline.judge(trial, &mut fault, subtarget.table()));
            let rank: Rank = (fault.culprit != trial.query, !trial.is_plain, fault.length);
            let source = (!trial.is_plain).then(|| trial.probe.mir());
            let finding = Finding::new(fault.lint, fault.rule?, trial.query, fault.message);
            Some((Finding { notes: fault.notes, is_new: fault.is_new, source, ..finding }, rank))
        };
        let mut found: Vec<(Finding, Rank)> = trials.iter().filter_map(find).collect();
        if trials.iter().any(|trial| trial.is_guess) {
            // A wrong guess is no fault, but a line of one's own must work for some guess.
            let never_works = found.len() == trials.len();
            let is_own = |finding: &Finding| !subtarget.table().rule(finding.rule).is_built_in();
            found.retain(|(it, _)| it.lint == Lint::Cycle || never_works && (is_own(it) || it.is_new));
        }
        Some((found, trials.len()))
    };
    let results = sweep(subjects, progress, || (subtarget.legalizer(), base.map(Baseline::new)), try_one);
    let (probes, mut grouped) = (results.iter().map(|(_, count)| count).sum(), IndexMap::new());
    for (finding, rank) in results.into_iter().flat_map(|(found, _)| found) {
        let key = (
            finding.lint,
            finding.rule,
            finding.is_new && subtarget.table().rule(finding.rule).is_built_in(),
        );
        let (best, best_rank) =
            grouped.entry(key).or_insert_with(|| (Finding { count: 0, ..finding.clone() }, rank));
        best.count += 1;
        if rank < *best_rank {
            (*best, *best_rank) = (Finding { count: best.count, ..finding }, rank);
        }
    }
    (grouped.into_values().map(|(finding, _)| finding).collect(), probes)
}

impl Finding {
    fn new(lint: Lint, rule: RuleId, example: Query, message: String) -> Finding {
        Finding {
            lint,
            rule,
            message,
            notes: Vec::new(),
            example,
            count: 1,
            allowed: None,
            is_new: false,
            source: None,
        }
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
        let plain = || Probe::new(subtarget, &self.example).ok().map(|probe| probe.mir());
        self.source.clone().or_else(plain).unwrap_or_default()
    }
}
