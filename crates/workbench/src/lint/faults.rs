//! Faults that show when a probe is legalized.

use std::fmt::Display;

use gisel_legalizer::{Event, Failure, FailureKind, Legalizer, Observer, Task, TaskResult};
use gisel_mir::{Dialect, Function, Inst, VerifyError, verify, verify_inst};
use gisel_rules::{Lint, Query, RuleId, Table};
use gisel_simulator::Subtarget;

use crate::{Probe, ProbeOutcome};

/// One function to legalize.
pub(super) struct Subject<'a> {
    pub probe: Probe,
    /// That of its instruction of interest.
    pub query: Query,
    pub title: &'a dyn Display,
}

/// What goes wrong with one probe.
pub(super) struct Fault {
    pub lint: Lint,
    /// `None` where the opcode has no rule at all.
    pub rule: Option<RuleId>,
    /// The last rule of an overlay that had a say.
    pub overlay_rule: Option<RuleId>,
    /// The query at which it goes wrong.
    pub culprit: Query,
    pub message: String,
    pub notes: Vec<String>,
    /// The size of the probe and of its trace.
    pub length: usize,
    /// Whether the overlays have caused it.
    pub is_new: bool,
}

impl Fault {
    fn new(lint: Lint, rule: Option<RuleId>, culprit: Query, message: String) -> Fault {
        let (overlay_rule, notes) = (None, Vec::new());
        Fault { lint, rule, overlay_rule, culprit, message, notes, length: 0, is_new: false }
    }
}

/// The first fault that `subject` meets.
pub(super) fn find(subtarget: &Subtarget, legalizer: &mut Legalizer, subject: &Subject) -> Option<Fault> {
    let (table, dialect) = (subtarget.table(), subtarget.dialect());
    let mut watch = TypeWatch { dialect, task: None, touched: Vec::new(), fault: None };
    let outcome = subject.probe.clone().observe(legalizer, &mut watch);
    let at_end = || Some((verify(&outcome.function, dialect).err()?, None));
    let fault = match (watch.fault, &outcome.failure) {
        (None, Some(failure)) => of_failure(table, &outcome, failure, subject),
        (fault, _) => match fault.or_else(at_end) {
            Some((fault, task)) => {
                let (culprit, answer) = match task {
                    Some(Task::Legalize(query, answer)) => (query, answer),
                    _ => (subject.query, table.answer(&subject.query)),
                };
                let message = format!("{culprit} expands to bad code: {}", fault.message);
                Fault {
                    notes: vec![format!("it makes {}", fault.text)],
                    ..Fault::new(Lint::IllTyped, answer.rule, culprit, message)
                }
            }
            None => {
                let step = legalizer.beyond_llc().first()?;
                Fault::new(Lint::LlcCannot, step.answer.rule, step.query, step.to_string())
            }
        },
    };
    let mut deciding = outcome.trace.steps().iter().rev().filter_map(|step| step.asked()?.1.rule);
    let overlay_rule = deciding.find(|&rule| !table.rule(rule).is_built_in());
    Some(Fault { overlay_rule, length: outcome.inputs + outcome.trace.steps().len(), ..fault })
}

fn of_failure(table: &Table, outcome: &ProbeOutcome, failure: &Failure, subject: &Subject) -> Fault {
    let (query, answer) = (failure.query(), failure.answer());
    // Of the rules in a cycle, the one that was laid on last has closed it.
    let in_cycle = failure.cycle().iter().filter_map(|&(_, rule)| rule);
    let age = |&rule: &RuleId| (!table.rule(rule).is_built_in(), table.rule(rule).layer(), rule);
    let rule = (in_cycle.max_by_key(age).or(answer.rule))
        .or_else(|| table.rules(query.opcode).last().copied())
        .or_else(|| maker(outcome, failure.inst()));
    let broken = answer
        .rule
        .filter(|_| !query.opcode.is_intrinsic())
        .and_then(|rule| table.try_rule(rule, &query).outcome.err());
    let (lint, message) = match (failure.kind(), broken) {
        (_, Some(error)) => {
            (Lint::Invalid, format!("this rule cannot be evaluated for {query}: {}", error.message()))
        }
        (FailureKind::Cycle, _) => {
            let link = |&(query, rule): &(Query, Option<RuleId>)| {
                Some(format!("{query} meets {:?}", table.rule(rule?)))
            };
            let notes = failure.cycle().iter().filter_map(link).collect();
            return Fault {
                notes,
                ..Fault::new(Lint::Cycle, rule, query, format!("the rules loop on {}", subject.title))
            };
        }
        (kind, _) if query == subject.query => {
            (lint_of(kind), format!("{}: {}", subject.title, failure.reason()))
        }
        (kind, _) => (lint_of(kind), format!("{query}: {}", failure.reason())),
    };
    Fault::new(lint, rule, query, message)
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
