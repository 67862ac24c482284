//! Checks one probe of a sweep, and tells the user's faults from those that were there before.

use gisel_interp::Stop;
use gisel_legalizer::FailureKind;
use gisel_mir::{Function, Opcode, Symbol};
use gisel_rules::{Branch, BranchKind};
use gisel_simulator::{Subtarget, Unlegalized};

use super::{Blame, Checked, NotLegalized, Report, Unchecked, Verdict, Verifier};
use crate::changed::{is_broken_by_users_rules, runs_users_rules};
use crate::{Plan, PlannedProbe, Probe};

/// What came of one probe.
pub(super) enum Fate {
    Checked(Opcode, Box<Checked>),
    Unsupported,
    /// Its fault is there without the rules of the sweep too.
    WrongBefore {
        /// Whether those rules were still seen to do no harm.
        is_harmless: bool,
    },
}

pub(super) struct Sweeper<'a> {
    pub verifier: &'a Verifier<'a>,
    pub plan: &'a Plan<'a>,
    /// Whether even a standard probe's fault counts only if it is new.
    pub only_changed: bool,
}

impl Fate {
    pub fn is_fault(&self) -> bool {
        matches!(self, Fate::Checked(_, checked) if !checked.passes())
    }

    /// Whether `branch`, which the probe has taken, counts as checked.
    pub fn covers(&self, branch: Branch) -> bool {
        match self {
            Fate::Checked(_, checked) => !checked.outcome.as_ref().is_ok_and(|it| is_vacuous(&it.verdict)),
            Fate::Unsupported => branch.kind != BranchKind::Clause,
            Fate::WrongBefore { is_harmless } => *is_harmless,
        }
    }
}

impl Sweeper<'_> {
    /// `None` if the probe cannot be built, is a wrong guess, or always has undefined behaviour.
    pub fn check(&self, planned: &PlannedProbe) -> Option<Fate> {
        let subtarget = self.plan.subtarget;
        let probe = planned.build(subtarget)?;
        let function = &probe.function;
        let mut outcome = self.verifier.verify(function, subtarget);
        match outcome {
            Err(Unlegalized { kind, .. }) if planned.is_guess() && kind != FailureKind::Cycle => return None,
            Err(Unlegalized { kind, .. })
                if !Unlegalized::is_fault_of_rules(kind)
                    && !is_broken_by_users_rules(function, subtarget, kind) =>
            {
                return Some(Fate::Unsupported);
            }
            // No rule can be wrong about a division by what is always zero.
            Ok(Report {
                verdict: Verdict::Unchecked(Unchecked::AlwaysStops(Stop::Undefined(..))), ..
            }) => return None,
            _ => {}
        }
        let is_judged = self.only_changed || !planned.is_standard;
        if let Some(before) =
            self.plan.before.filter(|_| is_judged && !outcome.as_ref().is_ok_and(|it| it.verdict.passes()))
        {
            match (&outcome, self.verifier.verify(function, before)) {
                (Err(new), Err(old)) if new.kind == old.kind => {
                    return Some(Fate::WrongBefore { is_harmless: false });
                }
                (Ok(new), Ok(old)) if is_as_bad(&old.verdict, &new.verdict) => {
                    match self.excuse(planned, &probe, before, new, &old) {
                        Ok(is_harmless) => return Some(Fate::WrongBefore { is_harmless }),
                        Err(report) => outcome = Ok(*report),
                    }
                }
                _ => {}
            }
        }
        let is_refuted = outcome.as_ref().is_ok_and(|it| it.verdict.refutation().is_some());
        let source = is_refuted.then(|| format!("{}{function}", function.header.module().text()));
        let outcome = outcome.map_err(NotLegalized::Failed);
        let checked = Checked::new(&planned.to_string(), outcome, || runs_users_rules(function, subtarget));
        Some(Fate::Checked(function.opcode(probe.inst), Box::new(Checked { source, ..checked })))
    }

    /// For a probe that goes wrong on both sides: whether the edit is seen to do no harm, or else its own fault.
    fn excuse(
        &self,
        planned: &PlannedProbe,
        probe: &Probe,
        before: &Subtarget,
        new: &Report,
        old: &Report,
    ) -> Result<bool, Box<Report>> {
        let (subtarget, edit) = (self.plan.subtarget, &self.plan.edit);
        let is_equivalent = || self.are_equivalent(&probe.function, [before, subtarget]);
        let is_edits_step = |blame: &Blame| {
            let (table, place) = (subtarget.table(), blame.rule.as_ref().map(|(place, _)| place));
            let own = table.rules(blame.opcode).iter().filter(|&&rule| edit.has_rule(rule));
            let mut places =
                own.map(|&rule| format!("{}:{}", table.rule(rule).file(), table.rule(rule).line()));
            blame.expansion.is_some_and(|name| edit.changes_template(name))
                || places.any(|own| Some(&own) == place)
                    && old.blame.as_ref().map(kind_of) != Some(kind_of(blame))
        };
        if new.blame.as_ref().is_some_and(is_edits_step) {
            return if is_equivalent() { Ok(true) } else { Err(Box::new(new.clone())) };
        }
        let Some(query) = planned.variant().map(|variant| variant.query).filter(|query| edit.touches(query))
        else {
            return Ok(false);
        };
        // The old fault may hide a new one, so the edit's own step is checked alone.
        let mut stepped = probe.function.clone();
        subtarget.legalizer().step(&mut stepped, probe.inst, &mut |_: &Function, _| {});
        let verdict = self.verifier.compare_on(&probe.function, &stepped, subtarget);
        let template = subtarget.table().expansion_for(query.opcode, subtarget.table().answer(&query));
        match verdict {
            Verdict::Refuted(_) if !template.is_some_and(|name| edit.changes_template(name)) => Ok(false),
            Verdict::Refuted(_) if is_equivalent() => Ok(true),
            Verdict::Refuted(_) => Err(Box::new(verdict.into())),
            verdict => Ok(verdict.passes() && !is_vacuous(&verdict)),
        }
    }

    /// Whether the code of each side refines that of the other.
    fn are_equivalent(&self, function: &Function, sides: [&Subtarget; 2]) -> bool {
        let [old, new] = sides.map(|side| {
            let mut function = function.clone();
            _ = side.legalize(&mut function);
            function
        });
        let refines = |original, candidate| self.verifier.compare_on(original, candidate, sides[1]).passes();
        refines(&old, &new) && refines(&new, &old)
    }
}

/// What a step does, whichever types it does that on.
fn kind_of(blame: &Blame) -> (Opcode, Option<&str>, Option<Symbol>) {
    (blame.opcode, blame.action.split(' ').next(), blame.expansion)
}

fn is_vacuous(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Tested(evidence) if evidence.is_vacuous)
}

fn is_as_bad(old: &Verdict, new: &Verdict) -> bool {
    old.name() == new.name() || matches!((old, new), (Verdict::Refuted(_), Verdict::Overpromised(_)))
}
