//! Finds the step of a legalization that first goes wrong, by running the function between steps.

use std::fmt;
use std::ops::Range;

use gisel_legalizer::{Event, Task, TaskResult};
use gisel_mir::{ApInt, Function, Inst, Opcode, Symbol};
use gisel_simulator::Subtarget;
use gisel_verify::{Checker, Mismatch, Refutation, TestOptions};

use super::Model;

/// How many steps of a range are examined in one legalization.
const PROBES: usize = 8;
/// With how many choices of the undefined bits each of them is run.
const UNDEF_VARIANTS: usize = 24;

/// How many fresh inputs the steps before a blamed combine get.
const RECHECK_SAMPLES: u64 = 500;

/// A step of the legalizer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Blame {
    /// Its number among the steps that changed the function, from 1.
    pub number: usize,
    /// The opcode that it worked on.
    pub opcode: Opcode,
    /// That instruction, as it was.
    pub instruction: String,
    /// The action or the combine.
    pub action: String,
    /// The template or recipe that it ran.
    pub expansion: Option<Symbol>,
    /// The `file:line` and the text of the rule that chose the action.
    pub rule: Option<(String, String)>,
}

pub(super) fn find(
    original: &Function,
    subtarget: &Subtarget,
    model: &Model,
    refutation: &Refutation,
) -> Option<Blame> {
    let (case, semantics, prepared) = (&refutation.case, model.semantics(), model.prepare(original).ok()?);
    if let Mismatch::Invalid(_) = refutation.mismatch {
        let is_invalid = |now: &Function| {
            let is_found = || matches!(refute(&prepared, now, model, 0), Some(Mismatch::Invalid(_)));
            now.insts().any(|inst| gisel_mir::verify_inst(now, subtarget.dialect(), inst).is_err())
                || is_found()
        };
        return search(original, subtarget, usize::MAX, &is_invalid);
    }
    if Checker::new(&prepared, &prepared, semantics).replay(case).is_some() {
        return None;
    }
    // Each step renumbers the undefined values, so the case's own undef bits may land elsewhere.
    let mut cases = vec![case.clone(); if case.runs_long() { 1 } else { UNDEF_VARIANTS }];
    for (number, case) in (0u64..).zip(&mut cases[1..]) {
        let noise = |index: u64| {
            ApInt::new(64, (3 * number + index).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes().into())
        };
        case.inputs.undef_bits =
            if number < 2 { vec![ApInt::new(1, number.into())] } else { (0..3).map(noise).collect() };
    }
    let is_wrong = |now: &Function| {
        let Ok(now) = model.prepare(now) else { return false };
        let checker = Checker::new(&prepared, &now, semantics);
        cases.iter().any(|case| checker.fails(case))
    };
    let blame = search(original, subtarget, usize::MAX, &is_wrong)?;
    if blame.rule.is_some() {
        return Some(blame);
    }
    // A combine may only bring to light what an earlier step broke, and other inputs show.
    let is_refuted = |now: &Function| refute(&prepared, now, model, RECHECK_SAMPLES).is_some();
    search(original, subtarget, blame.number - 1, &is_refuted).or(Some(blame))
}

fn refute(original: &Function, now: &Function, model: &Model, samples: u64) -> Option<Mismatch> {
    let mut options = TestOptions::default();
    (options.samples, options.work) = (samples, 100 * samples);
    (options.exhaustive_work, options.column_work) = (0, 0);
    let now = model.prepare(now).ok()?;
    Some(Checker::new(original, &now, model.semantics()).test(&options).refutation()?.mismatch.clone())
}

/// The first step, up to number `last`, after which the function `is_wrong`.
fn search(
    original: &Function,
    subtarget: &Subtarget,
    last: usize,
    is_wrong: &dyn Fn(&Function) -> bool,
) -> Option<Blame> {
    let (count, _) = first_wrong(original, subtarget, &|_| false, is_wrong);
    let mut suspects: Range<usize> = 1..count.min(last) + 1;
    loop {
        let stride = suspects.len().div_ceil(PROBES).max(1);
        let is_probed =
            |number: usize| suspects.contains(&number) && (suspects.end - 1 - number).is_multiple_of(stride);
        let blame = first_wrong(original, subtarget, &is_probed, is_wrong).1?;
        if stride == 1 {
            return Some(blame);
        }
        suspects = (blame.number + 1).saturating_sub(stride).max(suspects.start)..blame.number + 1;
    }
}

/// The number of steps, and the first of the probed ones after which the function is wrong.
fn first_wrong(
    original: &Function,
    subtarget: &Subtarget,
    is_probed: &dyn Fn(usize) -> bool,
    is_wrong: &dyn Fn(&Function) -> bool,
) -> (usize, Option<Blame>) {
    let (mut count, mut current, mut found) = (0, None, None);
    let mut observer = |function: &Function, event: Event| match event {
        Event::Start(inst, task) if found.is_none() && is_probed(count + 1) => {
            current = Some(describe(function, inst, task, count + 1, subtarget));
        }
        Event::Expanding(name) => current.iter_mut().for_each(|step| _ = step.expansion.get_or_insert(name)),
        Event::Finish(_, result @ (TaskResult::Rewritten | TaskResult::Combined(_))) => {
            count += 1;
            let Some(mut step) = current.take().filter(|_| is_wrong(function)) else { return };
            if let TaskResult::Combined(combine) = result {
                step.action = format!("combine {}", combine.name());
            }
            found = Some(step);
        }
        _ => {}
    };
    // It has been legalized once already, so it does not fail.
    _ = subtarget.observe(&mut original.clone(), &mut observer);
    (count, found)
}

fn describe(function: &Function, inst: Inst, task: Task, number: usize, subtarget: &Subtarget) -> Blame {
    let answer = if let Task::Legalize(_, answer) = task { Some(answer) } else { None };
    let rule = answer.and_then(|answer| answer.rule).map(|rule| subtarget.table().rule(rule));
    Blame {
        number,
        opcode: function.opcode(inst),
        instruction: function.display_inst(inst),
        action: answer.map_or_else(|| "remove as dead".to_owned(), |answer| answer.to_string()),
        expansion: None,
        rule: rule.map(|rule| (format!("{}:{}", rule.file(), rule.line()), rule.text().to_owned())),
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "first wrong at step {}: {}", self.number, self.action)?;
        if let Some(name) = self.expansion.filter(|name| !self.action.ends_with(name.as_str())) {
            write!(f, " with {name}")?;
        }
        write!(f, "\n  of {}", self.instruction)?;
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.rule.iter().try_for_each(|(place, text)| write!(f, "\n  by {place}: {}", one_line(text)))
    }
}
