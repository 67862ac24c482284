//! What makes a candidate wrong although no run would show it.

use gisel_mir::op::{G_INTRINSIC_CONVERGENT, G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS};
use gisel_mir::{Flags, Function, Inst, Type};

use crate::{Invalid, flags};

pub(crate) fn fault(original: &Function, candidate: &Function) -> Option<Invalid> {
    flags::unjustified_flag(original, candidate).or_else(|| lost_token(original, candidate))
}

/// A function that controls its convergence with tokens needs one on each convergent operation.
fn lost_token(original: &Function, candidate: &Function) -> Option<Invalid> {
    let is_controlled = original.insts().any(|inst| has_token(original, inst));
    (is_controlled && uncontrolled(original).is_none()).then_some(())?;
    Some(Invalid::LostToken(candidate.display_inst(uncontrolled(candidate)?)))
}

fn uncontrolled(function: &Function) -> Option<Inst> {
    function.insts().find(|&inst| {
        matches!(function.opcode(inst), G_INTRINSIC_CONVERGENT | G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS)
            && !function.flags(inst).contains(Flags::NOCONVERGENT)
            && !has_token(function, inst)
    })
}

fn has_token(function: &Function, inst: Inst) -> bool {
    function.operands(inst).iter().filter_map(|it| it.as_reg()).any(|reg| function.ty(reg) == Type::TOKEN)
}
