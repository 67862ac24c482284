//! Tells the faults that overlays cause from those that the tables have without them.

use gisel_legalizer::Legalizer;
use gisel_rules::{Lint, RuleId, Table};
use gisel_simulator::Subtarget;

use super::faults::{self, Fault};
use super::subjects::{Subject, Trial};

/// The subtarget without the overlays.
pub(super) struct Baseline<'s> {
    subtarget: &'s Subtarget,
    pub legalizer: Legalizer<'s>,
}

impl<'s> Baseline<'s> {
    pub fn new(subtarget: &'s Subtarget) -> Baseline<'s> {
        Baseline { subtarget, legalizer: subtarget.legalizer() }
    }

    /// Marks `fault`, which `trial` meets under `table`, if the overlays have caused it.
    pub fn judge(&mut self, trial: &Trial, fault: &mut Fault, table: &Table) {
        if fault.lint == Lint::LlcCannot {
            return;
        }
        fault.is_new = match self.fault_of(trial) {
            None => true,
            Some(earlier) if earlier == fault.lint || fault.lint == Lint::Unsupported => false,
            // The overlays lead further than before, perhaps to something that never worked.
            Some(_) => {
                let culprit = Subject::Query(fault.culprit).trials(self.subtarget);
                culprit.first().is_some_and(|culprit| self.fault_of(culprit) != Some(fault.lint))
            }
        };
        if fault.is_new && fault.lint == Lint::Unsupported {
            fault.lint = Lint::Regression;
            fault.notes.push(format!("without the overlays, {} can be legalized", trial.title));
            let own = |&rule: &RuleId| !table.rule(rule).is_built_in();
            fault.rule = fault
                .rule
                .filter(own)
                .or(fault.overlay_rule)
                .or(fault.rule)
                .or_else(|| self.lost_rule(fault, table));
        }
    }

    fn fault_of(&mut self, trial: &Trial) -> Option<Lint> {
        faults::find(self.subtarget, &mut self.legalizer, trial)
            .map(|it| it.lint)
            .filter(|&it| it != Lint::LlcCannot)
    }

    /// The rule that took the culprit before an overlay left its opcode with none.
    fn lost_rule(&self, fault: &Fault, table: &Table) -> Option<RuleId> {
        let old = self.subtarget.table();
        let lost =
            old.rule(old.answer(&fault.culprit).rule.or(old.rules(fault.culprit.opcode).last().copied())?);
        table
            .all_rules()
            .find(|&id| (table.rule(id).file(), table.rule(id).line()) == (lost.file(), lost.line()))
    }
}
