//! What one pass did to one function.

use std::collections::HashMap;
use std::sync::Arc;

use gisel_interp::POISON_FLAGS;
use gisel_mir::{Document, Function, Inst, named_enum};
use gisel_simulator::{Breakdown, BreakdownKind, Step, Subtarget};

use super::bench::{Bench, by_name};
use crate::verification::{Mismatch, Verdict, Verifier};

named_enum! {
    /// The kinds of finding, the gravest first.
    pub enum Harm {
        Value "wrong code" "A value, an effect or an ending is wrong",
        Poison "poison" "The result is poison, so a later pass may make it wrong",
        IllFormed "ill-formed" "The code breaks a rule of MIR, or makes a promise that the original does not",
        Overpromise "overpromise" "Fast-math flags allow a later pass more than the original's did",
        Crash "crash" "llc is ended by a signal",
        Hang "hang" "llc uses up its time",
        Error "error" "llc reports an error",
        Fallback "fallback" "GlobalISel gives up on the function",
    }
}

/// What is wrong with one pass on one function.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// Its code is refuted or overpromised.
    Miscompile(Harm, Verdict),
    /// It gives no code.
    Breakdown(Breakdown),
}

/// The result of one check.
pub(super) enum Check {
    Unchanged,
    Passes(Verdict),
    Unchecked(String),
    Fails(Symptom, Box<Sides>),
}

/// A function before and after a pass, as far as those exist.
#[derive(Default)]
pub(super) struct Sides {
    pub before: Option<(Function, Arc<Subtarget>)>,
    pub after: Option<Function>,
    /// The instructions of `after` that are right without their flags.
    pub overflagged: Vec<Inst>,
}

/// Checks the functions of one step.
pub(super) struct Judge<'s> {
    bench: &'s Bench<'s>,
    step: &'s Step,
    documents: [HashMap<&'s str, &'s Document>; 2],
}

impl Symptom {
    /// Its kind.
    pub fn harm(&self) -> Harm {
        match self {
            Symptom::Miscompile(harm, _) => *harm,
            Symptom::Breakdown(breakdown) => match breakdown.kind {
                BreakdownKind::Crash => Harm::Crash,
                BreakdownKind::Hang => Harm::Hang,
                BreakdownKind::Fallback => Harm::Fallback,
                BreakdownKind::Error => Harm::Error,
            },
        }
    }
}

impl<'s> Judge<'s> {
    pub fn new(bench: &'s Bench<'s>, step: &'s Step) -> Judge<'s> {
        Judge { bench, step, documents: [by_name(&step.before), by_name(&step.after)] }
    }

    /// Why the function `name` did not reach this pass, if it was lost since the last step.
    pub fn loss(&self, name: &str) -> Option<&'s Breakdown> {
        self.step.lost.iter().find(|it| it.0 == name).map(|it| &it.1)
    }

    /// How the pass broke down on the function `name`, if it did.
    pub fn breakdown(&self, name: &str) -> Option<&'s Breakdown> {
        self.step.breakdowns.iter().find(|it| it.0 == name).map(|it| &it.1)
    }

    /// What the pass has made of the function `name`, unless llc has given up on it.
    pub fn output(&self, name: &str) -> Option<Function> {
        let document = self.documents[1].get(name).filter(|it| !it.has_failed())?;
        Some(self.bench.read(&self.step.after, document).ok()?.0)
    }

    /// `None` if llc has left the function out, as it does with one that is unused.
    pub fn check(&self, name: &str, verifier: &Verifier) -> Option<Check> {
        if let Some(breakdown) = self.breakdown(name) {
            let input = &self.step.whole_input;
            let before = by_name(input).get(name).and_then(|document| self.bench.read(input, document).ok());
            let sides = Sides { before, ..Sides::default() };
            return Some(Check::Fails(Symptom::Breakdown(breakdown.clone()), sides.into()));
        }
        let [before, after] = [*self.documents[0].get(name)?, *self.documents[1].get(name)?];
        if before.has_failed() {
            return Some(Check::Unchecked("it is marked failedISel".to_owned()));
        }
        if before.body().map(|it| it.1) == after.body().map(|it| it.1) {
            return Some(Check::Unchanged);
        }
        Some(match [self.bench.read(&self.step.before, before), self.bench.read(&self.step.after, after)] {
            [Ok((before, subtarget)), Ok((after, _))] => compare(before, after, subtarget, verifier),
            [Err(error), _] | [_, Err(error)] => Check::Unchecked(error.message().to_owned()),
        })
    }
}

fn compare(before: Function, after: Function, subtarget: Arc<Subtarget>, verifier: &Verifier) -> Check {
    if let Err(fault) = gisel_mir::verify(&before, subtarget.dialect()) {
        return Check::Unchecked(format!("the pass gets ill-formed code: {}", fault.message));
    }
    if gisel_verify::is_same(&before, &after) && gisel_mir::verify(&after, subtarget.dialect()).is_ok() {
        return Check::Unchanged;
    }
    let verifier = Verifier { semantics: subtarget.simulator().target().semantics(), ..*verifier };
    let verdict = verifier.compare_on(&before, &after, &subtarget);
    let is_right =
        |after: &Function| !matches!(verifier.compare_on(&before, after, &subtarget), Verdict::Refuted(_));
    let mut overflagged = Vec::new();
    let harm = match &verdict {
        Verdict::Unchecked(reason) => return Check::Unchecked(reason.to_string()),
        Verdict::Overpromised(_) => Harm::Overpromise,
        Verdict::Refuted(refutation) if matches!(refutation.mismatch, Mismatch::Invalid(_)) => {
            Harm::IllFormed
        }
        Verdict::Refuted(refutation) => {
            overflagged = flags_at_fault(&after, is_right);
            let is_poison =
                matches!(&refutation.mismatch, Mismatch::Value { actual, .. } if actual.is_poison());
            if is_poison || !overflagged.is_empty() { Harm::Poison } else { Harm::Value }
        }
        _ => return Check::Passes(verdict),
    };
    let sides = Sides { before: Some((before, subtarget.clone())), after: Some(after), overflagged };
    Check::Fails(Symptom::Miscompile(harm, verdict), sides.into())
}

/// The instructions whose poison flags make `function` wrong, if it `is_right` without any.
fn flags_at_fault(function: &Function, is_right: impl Fn(&Function) -> bool) -> Vec<Inst> {
    let flagged =
        Vec::from_iter(function.insts().filter(|&inst| function.flags(inst).intersects(POISON_FLAGS)));
    let with_only = |kept: &[Inst]| {
        let mut plain = function.clone();
        let others = flagged.iter().filter(|inst| !kept.contains(inst));
        others.for_each(|&inst| plain.set_flags(inst, function.flags(inst) - POISON_FLAGS));
        plain
    };
    if flagged.is_empty() || !is_right(&with_only(&[])) {
        return Vec::new();
    }
    let (mut guilty, mut pending) = (Vec::new(), vec![&flagged[..]]);
    while let Some(part) = pending.pop() {
        match part {
            &[only] => guilty.push(only),
            _ => {
                pending.extend(part.chunks(part.len().div_ceil(2)).filter(|half| !is_right(&with_only(half))))
            }
        }
    }
    if guilty.is_empty() { flagged } else { guilty }
}
