//! Narrowing `G_ICMP`.

use gisel_mir::op::*;
use gisel_mir::{Predicate, Reg, Type};

use super::{TypeChange, split_pair};
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Regs, Rewriter, Unable, require};

/// Like llc, this splits the operands whichever type index the rule names.
pub(super) fn narrow(rw: &mut Rewriter<'_>, TypeChange { inst, to, .. }: TypeChange) -> Outcome {
    let predicate = rw.predicate(inst).ok_or_else(|| Unable::because("the comparison has no predicate"))?;
    let compared = rw.operand_type(inst, 2);
    require(compared.bits() > to.bits(), "the operands are no wider than the narrow type")?;
    let (result, pairs) = (rw.reg(inst, 0), split_pair(rw, inst, 2, to));
    if predicate.is_equality() {
        equality(rw, predicate, result, &pairs, to);
    } else {
        order(rw, predicate, result, &pairs);
    }
    rw.erase(inst);
    Ok(())
}

/// Gathers the bits that differ.
fn equality(rw: &mut Rewriter<'_>, predicate: Predicate, result: Reg, pairs: &[(Reg, Reg)], part: Type) {
    let zero = rw.constant(part, 0);
    let mut differences = Regs::new();
    for &(a, b) in pairs {
        let ty = rw.ty(a);
        let difference = rw.op(G_XOR, ty, &[a, b]);
        let pieces = rw.pieces(difference, common_piece(ty, part));
        differences.extend(rw.regroup_padded(&pieces, ty, part, G_ZEXT));
    }
    let any = differences[1..].iter().fold(differences[0], |any, &next| rw.op(G_OR, part, &[any, next]));
    rw.compare(predicate, result, any, zero);
}

/// Each part decides unless it is a tie. Only the top part has a sign.
fn order(rw: &mut Rewriter<'_>, predicate: Predicate, result: Reg, pairs: &[(Reg, Reg)]) {
    let truth = rw.ty(result);
    let mut verdict = rw.new_reg(truth);
    rw.compare(predicate.unsigned(), verdict, pairs[0].0, pairs[0].1);
    for (index, &(a, b)) in pairs.iter().enumerate().skip(1) {
        let (predicate, next) = if index + 1 == pairs.len() {
            (predicate, result)
        } else {
            (predicate.unsigned(), rw.new_reg(truth))
        };
        let holds = rw.compare(predicate, truth, a, b);
        let is_tie = rw.compare(Predicate::Eq, truth, a, b);
        verdict = rw.op(G_SELECT, next, &[is_tie, verdict, holds]);
    }
}
