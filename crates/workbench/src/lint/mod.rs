//! Finds the faults of a rule set by trying it on the probes of a [`Plan`].

mod baseline;
mod fates;
mod faults;

use baseline::Baseline;
use faults::Subject;
use gisel_legalizer::Legalizer;
use gisel_mir::{Diagnostic, Opcode, Properties, Symbol};
use gisel_rules::{Branch, Lint, Query, RuleId};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use crate::parallel::sweep;
use crate::{Coverage, Plan, PlannedProbe, Probe, Progress, Scope, Universe};

/// How good an example is, best first: a standard one, one that asks the faulty query itself, a plain one, a short one.
type Rank = (bool, bool, bool, usize);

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
    /// Which of the user's branches the probes have reached.
    pub coverage: Coverage,
    /// The file and the line of each rule that decides some query.
    deciding: IndexSet<(String, usize)>,
}

impl LintReport {
    /// Takes back each finding that a rule is hidden, if one of the other subtargets needs that rule.
    pub fn reconcile(reports: &mut [(LintReport, impl AsRef<Subtarget>)]) {
        let deciding = IndexSet::<_>::from_iter(reports.iter().flat_map(|it| it.0.deciding.iter().cloned()));
        for (report, subtarget) in reports {
            let is_needed = |rule| deciding.contains(&place(subtarget.as_ref(), rule));
            report.findings.retain(|finding| finding.lint != Lint::Hidden || !is_needed(finding.rule));
        }
    }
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
    let (scope, table) = (scope.into(), subtarget.table());
    let mut plan = Plan::new(subtarget, scope, progress);
    let before = plan.before.filter(|_| scope.only_changed);
    let opcodes =
        plan.opcodes.iter().copied().filter(|&opcode| before.is_none() || plan.edit.may_touch(opcode));
    let opcodes = Vec::from_iter(opcodes);
    let (mut findings, fates) = of_table(subtarget, &opcodes, &plan);
    if let Some(before) = before {
        let key = |side: &Subtarget, it: &Finding| (it.lint, place(side, it.rule), it.message.clone());
        let old =
            IndexSet::<_>::from_iter(of_table(before, &opcodes, &plan).0.iter().map(|it| key(before, it)));
        findings.retain(|finding| !old.contains(&key(subtarget, finding)));
    } else {
        fates.witnesses.into_iter().filter(Universe::is_meaningful).for_each(|query| plan.add(query));
    }
    let (probed, checked) = probe(&plan, before.is_some(), progress);
    findings.extend(probed);
    let mut coverage = plan.coverage(checked);
    for (file, line) in
        findings.iter().filter(|it| it.lint == Lint::Hidden).map(|it| place(subtarget, it.rule))
    {
        coverage.excuse(&file, line);
    }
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
        probes: plan.probes().count(),
        unknown_intrinsics: table.unknown_intrinsics(),
        unused_definitions: table.unused_definitions(&in_rust),
        coverage,
        deciding: fates.deciding.into_iter().map(|rule| place(subtarget, rule)).collect(),
    }
}

/// What tells a rule in several tables.
fn place(subtarget: &Subtarget, rule: RuleId) -> (String, usize) {
    let rule = subtarget.table().rule(rule);
    (rule.file().to_owned(), rule.line())
}

/// The faults that the answers of one side show, without any legalization.
fn of_table(side: &Subtarget, opcodes: &[Opcode], plan: &Plan) -> (Vec<Finding>, fates::Fates) {
    let universe = Universe::new(side);
    let by_opcode: Vec<Vec<Query>> = opcodes.par_iter().map(|&opcode| universe.queries(opcode)).collect();
    let asked = Vec::from_iter(by_opcode.iter().flatten().chain(plan.derived.keys()).copied());
    let mut fates = fates::fates(side, opcodes, &asked);
    let mut findings = std::mem::take(&mut fates.hidden);
    findings.extend(by_opcode.iter().flat_map(|queries| fates::unchecked_indices(side.table(), queries)));
    (findings, fates)
}

/// The finding of one probe, if it has one. It is an error if that finding is not to be laid at the rules of the sweep.
fn try_one(
    plan: &Plan,
    planned: &PlannedProbe,
    only_changed: bool,
    (legalizer, baseline): &mut (Legalizer, Option<Baseline>),
) -> Result<Option<(Finding, Rank)>, Lint> {
    let Some(probe) = planned.build(plan.subtarget) else { return Ok(None) };
    let query =
        planned.variant().map_or_else(|| Legalizer::query(&probe.function, probe.inst), |it| it.query);
    let subject = Subject { probe, query, title: planned };
    let Some(mut fault) = faults::find(plan.subtarget, legalizer, &subject) else { return Ok(None) };
    baseline.iter_mut().for_each(|baseline| baseline.judge(&subject, &mut fault, plan.subtarget.table()));
    let rule = fault.rule.ok_or(fault.lint)?;
    let is_own = fault.is_new || plan.edit.has_rule(rule);
    // The code around the instruction may be what the rules lack, and most artifacts count on being combined.
    let is_in_context = !planned.is_standard && !planned.is_plain() && !planned.is_guess();
    let is_artifact = fault.culprit.opcode.is(Properties::ARTIFACT);
    let is_noise = is_in_context
        && (fault.lint == Lint::Unsupported || fault.lint == Lint::NoRecipe && is_artifact && !fault.is_new);
    if is_noise {
        return Err(Lint::Unsupported);
    }
    if !is_own && (only_changed || !planned.is_standard) {
        return Err(fault.lint);
    }
    let rank: Rank = (!planned.is_standard, fault.culprit != query, !planned.is_plain(), fault.length);
    let source = (!planned.is_plain()).then(|| subject.probe.mir());
    let example = if planned.variant().is_some() { query } else { fault.culprit };
    let finding = Finding::new(fault.lint, rule, example, fault.message);
    Ok(Some((Finding { notes: fault.notes, is_new: fault.is_new, source, ..finding }, rank)))
}

/// One finding for each kind of fault of each rule, and the branches that were checked.
fn probe(plan: &Plan, only_changed: bool, progress: Progress) -> (Vec<Finding>, Vec<Branch>) {
    let subtarget = plan.subtarget;
    let try_family = |state: &mut _, family: &Vec<PlannedProbe>| {
        let (mut found, mut checked, mut works) = (Vec::new(), Vec::<Branch>::new(), false);
        for planned in family {
            let outcome = try_one(plan, planned, only_changed, state);
            works |= matches!(outcome, Ok(None));
            checked
                .extend(planned.branches.iter().filter(|_| !outcome.as_ref().is_err_and(|it| it.is_error())));
            found.extend(outcome.ok().flatten());
        }
        if family[0].is_guess() {
            // A wrong guess is no fault, but a line of one's own must work for some guess.
            let is_own = |finding: &Finding| !subtarget.table().rule(finding.rule).is_built_in();
            found.retain(|(it, _)| it.lint == Lint::Cycle || !works && (is_own(it) || it.is_new));
        }
        Some((found, checked))
    };
    let state = || (subtarget.legalizer(), plan.before.map(Baseline::new));
    let (found, checked): (Vec<_>, Vec<_>) =
        sweep(&plan.families, progress, state, try_family).into_iter().unzip();
    let mut grouped = IndexMap::new();
    for (finding, rank) in found.into_iter().flatten() {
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
    (grouped.into_values().map(|(finding, _)| finding).collect(), checked.concat())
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
