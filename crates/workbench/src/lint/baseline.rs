//! Tells the faults that overlays cause from those that the tables have without them.

use gisel_legalizer::Legalizer;
use gisel_rules::{Lint, RuleId, Table};
use gisel_simulator::Subtarget;

use super::faults::{self, Fault, Subject};
use crate::Probe;

/// The subtarget without the overlays.
pub(super) struct Baseline<'s> {
    subtarget: &'s Subtarget,
    legalizer: Legalizer<'s>,
}

impl<'s> Baseline<'s> {
    pub fn new(subtarget: &'s Subtarget) -> Baseline<'s> {
        Baseline { subtarget, legalizer: subtarget.legalizer() }
    }

    /// Marks `fault`, which `subject` meets under `table`, if the overlays have caused it.
    pub fn judge(&mut self, subject: &Subject, fault: &mut Fault, table: &Table) {
        if fault.lint == Lint::LlcCannot {
            let earlier = faults::find(self.subtarget, &mut self.legalizer, subject);
            fault.is_new = earlier.is_none_or(|it| (it.lint, it.culprit) != (fault.lint, fault.culprit));
            return;
        }
        fault.is_new = match self.fault_of(subject) {
            None => true,
            Some(earlier) if earlier == fault.lint || fault.lint == Lint::Unsupported => false,
            // The overlays lead further than before, perhaps to something that never worked.
            Some(_) => {
                let (query, title) = (fault.culprit, subject.title);
                let probe = Probe::new(self.subtarget, &query);
                probe.is_ok_and(|probe| self.fault_of(&Subject { probe, query, title }) != Some(fault.lint))
            }
        };
        if fault.is_new && fault.lint == Lint::Unsupported {
            fault.lint = Lint::Regression;
            fault.notes.push(format!("without the overlays, {} can be legalized", subject.title));
            let own = |&rule: &RuleId| !table.rule(rule).is_built_in();
            fault.rule = fault
                .rule
                .filter(own)
                .or(fault.overlay_rule)
                .or(fault.rule)
                .or_else(|| self.lost_rule(fault, table));
        }
    }

    fn fault_of(&mut self, subject: &Subject) -> Option<Lint> {
        faults::find(self.subtarget, &mut self.legalizer, subject)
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
