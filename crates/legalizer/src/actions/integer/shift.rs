//! Narrowing a shift into shifts of its two halves, and padding a funnel shift.

use gisel_mir::op::*;
use gisel_mir::{Opcode, Predicate, Reg, Type};

use super::{TypeChange, replace_by_parts, shift_by, sign_fill, word_shift};
use crate::{Outcome, Rewriter, quirks, require};

/// From this many words on, halving again and again costs more than choosing each word directly.
const MANY_WORDS: u32 = 8;

pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, index, from, to, .. } = change;
    if index == 1 {
        rw.cast_sources(inst, &[2], to, G_TRUNC);
        return Ok(());
    }
    require(from.bits().is_multiple_of(2), "a value of an odd size has no halves")?;
    let (value, amount) = (rw.reg(inst, 1), rw.reg(inst, 2));
    let constant = rw.traced_constant(amount).map(|constant| constant.at_most(u32::MAX));
    let parts = if from.bits().is_multiple_of(to.bits()) && from.bits() / to.bits() >= MANY_WORDS {
        let words = rw.split_evenly(value, to);
        match constant {
            Some(constant) => word_shift::by_constant(rw, opcode, &words, rw.ty(amount), constant),
            None => word_shift::by_variable(rw, opcode, &words, amount)?,
        }
    } else {
        let shift = Shift { opcode, half: from.resized(from.bits() / 2), amount_type: rw.ty(amount) };
        let halves = match constant {
            Some(constant) => shift.by_constant(rw, value, constant),
            None => shift.by_variable(rw, value, amount),
        };
        halves.into_iter().collect()
    };
    replace_by_parts(rw, inst, &parts)
}

/// Padding the amount to the type of the values is ill-typed if its lanes have another size.
pub(super) fn pad_funnel(rw: &mut Rewriter<'_>, TypeChange { inst, to, .. }: TypeChange) -> Outcome {
    let ty = rw.operand_type(inst, 0);
    require(
        ty.is_vector() && ty.lanes() == rw.operand_type(inst, 3).lanes(),
        "the values and the amount are not vectors of one length",
    )?;
    let padded = ty.with_lanes(to.lanes());
    let amount =
        if rw.is_switched_on(quirks::KEEPS_FUNNEL_AMOUNT_TYPE) { rw.operand_type(inst, 3) } else { ty };
    rw.edit(inst, |rw| {
        (1..=2).for_each(|source| rw.pad_source(inst, source, padded));
        rw.pad_source(inst, 3, amount.with_lanes(to.lanes()));
        rw.pad_result(inst, 0, padded);
    });
    Ok(())
}

#[derive(Clone, Copy)]
struct Shift {
    opcode: Opcode,
    half: Type,
    amount_type: Type,
}

impl Shift {
    fn halves(self, rw: &mut Rewriter<'_>, value: Reg) -> [Reg; 2] {
        let halves = rw.split_evenly(value, self.half);
        [halves[0], halves[1]]
    }

    /// What is shifted in.
    fn fill(self, rw: &mut Rewriter<'_>, high: Reg) -> Reg {
        if self.opcode == G_ASHR { sign_fill(rw, high, self.amount_type) } else { rw.constant(self.half, 0) }
    }

    fn by_constant(self, rw: &mut Rewriter<'_>, value: Reg, amount: u32) -> [Reg; 2] {
        let [low, high] = self.halves(rw, value);
        let (opcode, bits) = (self.opcode, self.half.bits());
        let shift = |rw: &mut Rewriter<'_>, opcode, half, amount| match amount {
            0 => half,
            _ => shift_by(rw, opcode, half, self.amount_type, amount),
        };
        match opcode {
            _ if amount == 0 => [low, high],
            _ if amount > 2 * bits => [self.fill(rw, high); 2],
            G_SHL if amount >= bits => [self.fill(rw, high), shift(rw, G_SHL, low, amount - bits)],
            _ if amount >= bits => [shift(rw, opcode, high, amount - bits), self.fill(rw, high)],
            G_SHL => {
                let new_low = shift(rw, G_SHL, low, amount);
                let pieces = [shift(rw, G_SHL, high, amount), shift(rw, G_LSHR, low, bits - amount)];
                [new_low, rw.op(G_OR, self.half, &pieces)]
            }
            _ => {
                let by = rw.constant(self.amount_type, amount);
                let pieces = [rw.op(G_LSHR, self.half, &[low, by]), shift(rw, G_SHL, high, bits - amount)];
                [rw.op(G_OR, self.half, &pieces), rw.op(opcode, self.half, &[high, by])]
            }
        }
    }

    /// Computes the results for a short amount and for a long one, and selects. An amount of zero is
    /// a third case, because the bits that cross over would be shifted by a whole half.
    fn by_variable(self, rw: &mut Rewriter<'_>, value: Reg, amount: Reg) -> [Reg; 2] {
        let Shift { opcode, half, amount_type } = self;
        let bits = rw.constant(amount_type, half.bits());
        let [low, high] = self.halves(rw, value);
        let excess = rw.op(G_SUB, amount_type, &[amount, bits]);
        let lack = rw.op(G_SUB, amount_type, &[bits, amount]);
        let zero = rw.constant(amount_type, 0);
        let is_short = rw.compare(Predicate::Ult, Type::I1, amount, bits);
        let is_zero = rw.compare(Predicate::Eq, Type::I1, amount, zero);

        // The bits that are shifted out of one half, the `giver`, enter the other, the `taker`.
        let is_left = opcode == G_SHL;
        let (giver, taker) = if is_left { (low, high) } else { (high, low) };
        let short_giver = rw.op(opcode, half, &[giver, amount]);
        let (down, up) = if is_left { (lack, amount) } else { (amount, lack) };
        let pieces = [rw.op(G_LSHR, half, &[low, down]), rw.op(G_SHL, half, &[high, up])];
        let short_taker = rw.op(G_OR, half, &pieces);
        let long_giver = self.fill(rw, high);
        let long_taker = rw.op(opcode, half, &[giver, excess]);

        let new_giver = |rw: &mut Rewriter<'_>| rw.op(G_SELECT, half, &[is_short, short_giver, long_giver]);
        let new_taker = |rw: &mut Rewriter<'_>| {
            let shifted = rw.op(G_SELECT, half, &[is_short, short_taker, long_taker]);
            rw.op(G_SELECT, half, &[is_zero, taker, shifted])
        };
        if is_left { [new_giver(rw), new_taker(rw)] } else { [new_taker(rw), new_giver(rw)] }
    }
}
