//! Addition and subtraction: carries, overflow and saturation.

use gisel_mir::op::*;
use gisel_mir::{Dst, Opcode, Predicate, Reg, Type};

use super::{TypeChange, extension, replace_by_parts, split_pair};
use crate::{Outcome, Regs, Rewriter, condition_extension};

/// The forms of one operation.
struct Forms {
    plain: Opcode,
    carry_out: Opcode,
    carry_through: Opcode,
    signed_through: Opcode,
}

impl Forms {
    fn of(opcode: Opcode) -> Forms {
        match opcode {
            G_ADD | G_UADDO | G_SADDO | G_UADDE | G_SADDE => {
                Forms { plain: G_ADD, carry_out: G_UADDO, carry_through: G_UADDE, signed_through: G_SADDE }
            }
            _ => Forms { plain: G_SUB, carry_out: G_USUBO, carry_through: G_USUBE, signed_through: G_SSUBE },
        }
    }
}

fn is_signed(opcode: Opcode) -> bool {
    matches!(opcode, G_SADDO | G_SSUBO | G_SADDE | G_SSUBE | G_SADDSAT | G_SSUBSAT | G_SSHLSAT)
}

/// The wide operation cannot overflow. The narrow one did if the result does not fit the narrow type.
pub(super) fn widen(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, index, from, to, .. }: TypeChange) {
    let carry_in = rw.source_regs(inst).nth(2);
    if index == 1 {
        return rw.edit(inst, |rw| {
            if carry_in.is_some() {
                rw.cast_source(inst, 4, to, condition_extension(rw.table(), to));
            }
            rw.cast_result(inst, 1, to, G_TRUNC);
        });
    }
    let (forms, extension) = (Forms::of(opcode), extension(is_signed(opcode)));
    let (result, overflow) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let [a, b] = [2, 3].map(|source| rw.op(extension, to, &[rw.reg(inst, source)]));
    let wide = match carry_in {
        Some(carry) => rw.op2(forms.carry_through, to, rw.ty(overflow), &[a, b, carry]).0,
        None => rw.op(forms.plain, to, &[a, b]),
    };
    let truncated = rw.op(G_TRUNC, from, &[wide]);
    let restored = rw.op(extension, to, &[truncated]);
    rw.compare(Predicate::Ne, overflow, wide, restored);
    rw.op(G_TRUNC, result, &[wide]);
    rw.erase(inst);
}

/// Moves the operands to the top of the wide type, where they saturate at the same point.
pub(super) fn widen_saturating(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, to, .. }: TypeChange) {
    // Asked to widen the amount of a shift, llc widens the value too.
    let from = rw.operand_type(inst, 0);
    if to.element_bits() <= from.element_bits() {
        rw.llc_cannot("it would also extend the value to the amount's type, which is no wider");
        return rw.cast_sources(inst, &[2], to, G_ZEXT);
    }
    let is_shift = matches!(opcode, G_USHLSAT | G_SSHLSAT);
    let a = rw.op(G_ANYEXT, to, &[rw.reg(inst, 1)]);
    let b = rw.op(if is_shift { G_ZEXT } else { G_ANYEXT }, to, &[rw.reg(inst, 2)]);
    let spare = rw.constant(to, to.element_bits() - from.element_bits());
    let a = rw.op(G_SHL, to, &[a, spare]);
    let b = if is_shift { b } else { rw.op(G_SHL, to, &[b, spare]) };
    let wide = rw.op_with(opcode, to, &[a, b], rw.flags(inst));
    let lowered = rw.op(if is_signed(opcode) { G_ASHR } else { G_LSHR }, to, &[wide, spare]);
    rw.op(G_TRUNC, rw.reg(inst, 0), &[lowered]);
    rw.erase(inst);
}

/// A chain of carries from the lowest part up. Only the top part has a sign.
pub(super) fn narrow(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, to, .. }: TypeChange) -> Outcome {
    let forms = Forms::of(opcode);
    let overflow = rw.defs(inst).nth(1);
    let mut carry: Option<Reg> = rw.source_regs(inst).nth(2);
    let pairs = split_pair(rw, inst, rw.num_defs(inst), to);
    let mut parts = Regs::new();
    for (index, &(a, b)) in pairs.iter().enumerate() {
        let is_top = index + 1 == pairs.len();
        let carry_out = overflow.filter(|_| is_top).map_or(Dst::Type(Type::I1), Dst::Reg);
        let through = if is_top && is_signed(opcode) { forms.signed_through } else { forms.carry_through };
        let (part, carry_out) = match carry {
            None => rw.op2(forms.carry_out, rw.ty(a), carry_out, &[a, b]),
            Some(carry) => rw.op2(through, rw.ty(a), carry_out, &[a, b, carry]),
        };
        parts.push(part);
        carry = Some(carry_out);
    }
    replace_by_parts(rw, inst, &parts)
}
