//! Faults that show when a probe is legalized.

use gisel_legalizer::{Event, Failure, FailureKind, Legalizer, Observer, Task, TaskResult};
use gisel_mir::{Dialect, Function, Inst, VerifyError, verify, verify_inst};
use gisel_rules::{Lint, Query, RuleId, Table};
use gisel_simulator::Subtarget;

use super::Finding;
use crate::{Probe, ProbeOutcome};

/// How good an example is, best first: one that asks the faulty query itself, then a short one.
pub(super) type Rank = (bool, usize);

/// The first fault that the probe of `query` meets.
pub(super) fn find(
    subtarget: &Subtarget,
    legalizer: &mut Legalizer,
    query: &Query,
) -> Option<(Finding, Rank)> {
    let (table, dialect) = (subtarget.table(), subtarget.dialect());
    let mut watch = TypeWatch { dialect, task: None, touched: Vec::new(), fault: None };
    let outcome = Probe::new(subtarget, query).ok()?.observe(legalizer, &mut watch);
    let length = outcome.inputs + outcome.trace.steps().len();
    let at_end = || Some((verify(&outcome.function, dialect).err()?, None));
    let (finding, culprit) = match (watch.fault, &outcome.failure) {
        (None, Some(failure)) => (of_failure(table, &outcome, failure, *query)?, failure.query()),
        (fault, _) => {
            let Some((fault, task)) = fault.or_else(at_end) else {
                let step = legalizer.beyond_llc().first()?;
                let finding = Finding::new(Lint::LlcCannot, step.answer.rule?, *query, step.to_string());
                return Some((finding, (step.query != *query, length)));
            };
            let culprit = if let Some(Task::Legalize(asked, _)) = task { asked } else { *query };
            let message = format!("{culprit} expands to bad code: {}", fault.message);
            let finding = Finding::new(Lint::IllTyped, table.answer(&culprit).rule?, *query, message);
            (Finding { notes: vec![format!("it makes {}", fault.text)], ..finding }, culprit)
        }
    };
    Some((finding, (culprit != *query, length)))
}

fn of_failure(table: &Table, outcome: &ProbeOutcome, failure: &Failure, example: Query) -> Option<Finding> {
    let (query, answer) = (failure.query(), failure.answer());
    // Of the rules in a cycle, the one that was laid on last has closed it.
    let in_cycle = failure.cycle().iter().filter_map(|&(_, rule)| rule);
    let rule = (in_cycle.max_by_key(|&rule| (table.rule(rule).layer(), rule)).or(answer.rule))
        .or_else(|| table.rules(query.opcode).last().copied())
        .or_else(|| maker(outcome, failure.inst()))?;
    let broken = answer.rule.and_then(|rule| table.try_rule(rule, &query).outcome.err());
    let (lint, message) = match (failure.kind(), broken) {
        (_, Some(error)) => {
            (Lint::Invalid, format!("this rule cannot be evaluated for {query}: {}", error.message()))
        }
        (FailureKind::Cycle, _) => {
            let link = |&(query, rule): &(Query, Option<RuleId>)| {
                Some(format!("{query} meets {:?}", table.rule(rule?)))
            };
            let notes = failure.cycle().iter().filter_map(link).collect();
            return Some(Finding {
                notes,
                ..Finding::new(Lint::Cycle, rule, example, format!("the rules loop on {example}"))
            });
        }
        (kind, _) => (lint_of(kind), format!("{query}: {}", failure.reason())),
    };
    Some(Finding::new(lint, rule, example, message))
}

fn lint_of(kind: FailureKind) -> Lint {
    match kind {
        FailureKind::NoProgress => Lint::NoProgress,
        FailureKind::NoRecipe => Lint::NoRecipe,
        FailureKind::BadTemplate => Lint::IllTyped,
        _ => Lint::Unsupported,
    }
}

/// The rule whose action made `inst`.
fn maker(outcome: &ProbeOutcome, inst: Inst) -> Option<RuleId> {
    outcome.trace.steps().iter().find(|step| step.made.contains(&inst))?.asked()?.1.rule
}

/// Verifies what each step leaves, as later steps may hide a fault again.
struct TypeWatch<'d> {
    dialect: &'d Dialect,
    task: Option<Task>,
    touched: Vec<Inst>,
    fault: Option<(VerifyError, Option<Task>)>,
}

impl Observer for TypeWatch<'_> {
    fn event(&mut self, function: &Function, event: Event) {
        match event {
            Event::Start(_, task) => {
                self.task = Some(task);
                self.touched.clear();
            }
            Event::Created(inst) | Event::Changed(inst) => self.touched.push(inst),
            Event::Finish(_, result) if result != TaskResult::Failed && self.fault.is_none() => {
                let mut standing = self.touched.iter().filter(|&&inst| function.block_of(inst).is_some());
                let fault = standing.find_map(|&inst| verify_inst(function, self.dialect, inst).err());
                self.fault = fault.map(|fault| (fault, self.task));
            }
            _ => {}
        }
    }
}
