//! Tells what an overlay changes, so that a sweep can leave out the rest.

use gisel_legalizer::{Failure, Legalizer};
use gisel_mir::{Function, Operand};

/// Whether two legalizers make different code of `function`, fail differently, or differ in what llc could do.
pub fn is_changed(before: &mut Legalizer, after: &mut Legalizer, function: &Function) -> bool {
    let run = |legalizer: &mut Legalizer| {
        let mut function = function.clone();
        let fault = |failure: Failure| (failure.kind(), failure.query(), failure.answer().action);
        let fault = legalizer.run(&mut function).err().map(fault);
        (function, fault, Vec::from_iter(legalizer.beyond_llc().iter().map(|step| step.query)))
    };
    let (before, after) = (run(before), run(after));
    before.1 != after.1 || before.1.is_none() && (before.2 != after.2 || !is_code_same(&before.0, &after.0))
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
