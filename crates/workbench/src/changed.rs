//! Tells what an overlay changes, and what the user's own rules have a part in.

use gisel_legalizer::{Event, Failure, FailureKind, Legalizer, Observer, Task};
use gisel_mir::{Function, Operand};
use gisel_rules::{Action, Query};
use gisel_simulator::{Subtarget, Unlegalized};

/// Whether the user's own rules are why `function` fails on `subtarget` in this way: they loop or make bad code, or it is
/// legalized without them.
pub fn is_broken_by_users_rules(function: &Function, subtarget: &Subtarget, kind: FailureKind) -> bool {
    Unlegalized::is_fault_of_rules(kind) && runs_users_rules(function, subtarget)
        || subtarget.without_users_overlays().is_some_and(|base| base.legalize(&mut function.clone()).is_ok())
}

/// Whether a rule of the user's decides a step on `function`, or anything in the user's overlays changes the result.
pub(crate) fn runs_users_rules(function: &Function, subtarget: &Subtarget) -> bool {
    if !subtarget.has_users_rules() {
        return false;
    }
    let mut ran = false;
    _ = subtarget.observe(&mut function.clone(), &mut |_: &Function, event| {
        if let Event::Start(_, Task::Legalize(_, answer)) = event {
            ran |= answer.rule.is_some_and(|rule| subtarget.is_users_rule(rule));
        }
    });
    let result =
        |side: &Subtarget| Legalized::new(&mut side.legalizer(), function, &mut |_: &Function, _| {});
    ran || subtarget.without_users_overlays().is_some_and(|base| result(base) != result(subtarget))
}

/// What a legalizer makes of a function. Two are equal if they have the same code or fail alike, and do not differ in
/// what llc could do.
pub(crate) struct Legalized {
    function: Function,
    fault: Option<(FailureKind, Query, Action)>,
    beyond_llc: Vec<Query>,
}

impl Legalized {
    pub fn new(legalizer: &mut Legalizer, function: &Function, observer: &mut dyn Observer) -> Legalized {
        let mut function = function.clone();
        let fault = |failure: Failure| (failure.kind(), failure.query(), failure.answer().action);
        let fault = legalizer.observe(&mut function, observer).err().map(fault);
        Legalized {
            function,
            fault,
            beyond_llc: legalizer.beyond_llc().iter().map(|step| step.query).collect(),
        }
    }
}

impl PartialEq for Legalized {
    fn eq(&self, other: &Legalized) -> bool {
        let is_same = || self.beyond_llc == other.beyond_llc && is_code_same(&self.function, &other.function);
        self.fault == other.fault && (self.fault.is_some() || is_same())
    }
}

/// Whether two descendants of one function have the same instructions on the same registers.
pub(crate) fn is_code_same(a: &Function, b: &Function) -> bool {
    let is_same = |x: &Operand, y: &Operand| match (*x, *y) {
        (Operand::Reg(x), Operand::Reg(y)) => x == y && (a.ty(x), a.reg_name(x)) == (b.ty(y), b.reg_name(y)),
        (Operand::Int(x), Operand::Int(y)) => a.int(x) == b.int(y),
        (Operand::ShuffleMask(x), Operand::ShuffleMask(y)) => a.shuffle_mask(x) == b.shuffle_mask(y),
        (Operand::WideFloat(..), _) => a.float_bits(*x) == b.float_bits(*y),
        _ => x == y,
    };
    a.insts().count() == b.insts().count()
        && a.insts().zip(b.insts()).all(|(x, y)| {
            (a.opcode(x), a.flags(x), a.memory(x)) == (b.opcode(y), b.flags(y), b.memory(y))
                && a.operands(x).len() == b.operands(y).len()
                && a.operands(x).iter().zip(b.operands(y)).all(|(x, y)| is_same(x, y))
        })
}
