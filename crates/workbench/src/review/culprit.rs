//! Finds the line of the user's at which a fault is shown.

use gisel_mir::{Diagnostic, Opcode, Symbol};
use gisel_rules::RuleId;
use gisel_rules::outline::Defined;
use gisel_simulator::Subtarget;

use crate::Finding;
use crate::verification::Report;

/// What is known about the cause of a fault.
pub(super) struct Culprit {
    rule: Option<RuleId>,
    opcode: Option<Opcode>,
    template: Option<Symbol>,
}

impl Culprit {
    pub fn of_finding(finding: &Finding) -> Culprit {
        Culprit { rule: Some(finding.rule), opcode: Some(finding.example.opcode), template: None }
    }

    pub fn of_probe(name: &str, report: &Report, subtarget: &Subtarget) -> Culprit {
        let table = subtarget.table();
        let blame = report.blame.as_ref();
        let rule = blame.and_then(|blame| blame.rule.as_ref()).and_then(|(place, _)| {
            table
                .all_rules()
                .find(|&id| format!("{}:{}", table.rule(id).file(), table.rule(id).line()) == *place)
        });
        let opcode = name.split(' ').find_map(|word| subtarget.dialect().opcode(word));
        Culprit { rule, opcode, template: blame.and_then(|blame| blame.expansion) }
    }

    /// `fault` at its rule. If that is not the user's, it goes to their template, or to their rule that led there.
    pub fn place(&self, fault: &Diagnostic, subtarget: &Subtarget) -> Diagnostic {
        let (table, message) = (subtarget.table(), fault.message());
        let is_users = |&rule: &RuleId| subtarget.is_users_rule(rule);
        let at = |rule| table.rule(rule).diagnostic(message);
        let at_template = || {
            let is_users = |file: String| {
                table.files().any(|(name, _, origin)| name == file && subtarget.is_users_file(name, origin))
            };
            let mut clauses = table.outline().into_iter().filter(|it| it.kind == Defined::Template);
            let clause = clauses.rfind(|it| Some(it.name) == self.template)?;
            is_users(clause.file().to_owned()).then(|| clause.diagnostic(message))
        };
        let at_opcode = || table.rules(self.opcode?).iter().copied().find(is_users).map(at);
        let built_in = self.rule.filter(|rule| !is_users(rule));
        let mut placed = match self.rule.filter(is_users).map(at).or_else(at_template).or_else(at_opcode) {
            Some(own) => built_in.into_iter().fold(own, |own, rule| {
                own.with_related(table.rule(rule).diagnostic("it goes wrong at this rule"))
            }),
            None => built_in.map_or_else(|| Diagnostic::new(message), at),
        };
        placed = fault.help().iter().fold(placed, Diagnostic::with_help);
        if fault.is_warning() { placed.into_warning() } else { placed }
    }
}
