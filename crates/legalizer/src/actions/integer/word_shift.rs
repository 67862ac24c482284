//! Narrowing a shift of many words. Each word of the result joins two neighbouring source words.

use gisel_mir::op::*;
use gisel_mir::{Opcode, Predicate, Reg, Type};

use super::sign_fill;
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

/// A shift of `words`, which run from the low end up.
struct Shift<'w> {
    opcode: Opcode,
    words: &'w [Reg],
    word: Type,
    zero: Reg,
    /// What is shifted in.
    fill: Reg,
}

impl<'w> Shift<'w> {
    fn new(rw: &mut Rewriter<'_>, opcode: Opcode, words: &'w [Reg], amount_type: Type) -> Shift<'w> {
        let top = words[words.len() - 1];
        let zero = rw.constant(rw.ty(top), 0);
        let fill = if opcode == G_ASHR { sign_fill(rw, top, amount_type) } else { zero };
        Shift { opcode, words, word: rw.ty(top), zero, fill }
    }

    /// The source word that a shift by `distance` whole words moves to `index`.
    fn source(&self, index: usize, distance: usize) -> Option<Reg> {
        let source =
            if self.opcode == G_SHL { index.checked_sub(distance) } else { index.checked_add(distance) };
        self.words.get(source?).copied()
    }

    /// The word whose bits follow that source in, unless they are zeros.
    fn neighbour(&self, index: usize, distance: usize) -> Option<Reg> {
        self.source(index, distance + 1).or((self.opcode == G_ASHR).then_some(self.fill))
    }

    /// The shifts for a source word and for its neighbour.
    fn directions(&self) -> (Opcode, Opcode) {
        if self.opcode == G_SHL { (G_SHL, G_LSHR) } else { (G_LSHR, G_SHL) }
    }
}

pub(super) fn by_constant(
    rw: &mut Rewriter<'_>,
    opcode: Opcode,
    words: &[Reg],
    amount_type: Type,
    amount: u32,
) -> Regs {
    if amount == 0 {
        return words.into();
    }
    let bits = rw.ty(words[0]).bits();
    let (distance, offset) = (amount / bits, amount % bits);
    if !rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES) {
        rw.constant(amount_type, distance);
    }
    let [by, rest] = [offset, bits - offset].map(|value| rw.constant(amount_type, value));
    let shift = Shift::new(rw, opcode, words, amount_type);
    let (along, against) = shift.directions();
    let result_word = |index| {
        let Some(source) = shift.source(index, distance as usize) else { return shift.fill };
        if offset == 0 {
            return source;
        }
        let is_last = shift.source(index, distance as usize + 1).is_none();
        let own = rw.op(if is_last { opcode } else { along }, shift.word, &[source, by]);
        let Some(neighbour) = shift.neighbour(index, distance as usize) else { return own };
        let crossing = rw.op(against, shift.word, &[neighbour, rest]);
        rw.op(G_OR, shift.word, &[own, crossing])
    };
    (0..words.len()).map(result_word).collect()
}

/// Computes each word for every distance, and selects by the amount's upper bits.
pub(super) fn by_variable(
    rw: &mut Rewriter<'_>,
    opcode: Opcode,
    words: &[Reg],
    amount: Reg,
) -> Outcome<Regs> {
    let (amount_type, bits) = (rw.ty(amount), rw.ty(words[0]).bits());
    require(
        bits.is_power_of_two(),
        "a variable shift of many words needs words whose size is a power of two",
    )?;
    Unable::unless_few_words(words.len() as u32)?;
    let equals = |rw: &mut Rewriter<'_>, value, constant: usize| {
        let constant = rw.constant(amount_type, constant as u64);
        rw.compare(Predicate::Eq, Type::S1, value, constant)
    };
    let is_zero = equals(rw, amount, 0);
    let [log, mask] = [bits.ilog2(), bits - 1].map(|value| rw.constant(amount_type, value));
    let whole_words = rw.op(G_LSHR, amount_type, &[amount, log]);
    let offset = rw.op(G_AND, amount_type, &[amount, mask]);
    let shift = Shift::new(rw, opcode, words, amount_type);
    let (along, against) = shift.directions();

    let candidate = |rw: &mut Rewriter<'_>, index, distance| {
        let Some(source) = shift.source(index, distance) else { return shift.fill };
        let own = rw.op(along, shift.word, &[source, offset]);
        let Some(neighbour) = shift.neighbour(index, distance) else { return own };
        let is_aligned = equals(rw, offset, 0);
        let size = rw.constant(amount_type, bits);
        let rest = rw.op(G_SUB, amount_type, &[size, offset]);
        let crossing = rw.op(against, shift.word, &[neighbour, rest]);
        let crossing = rw.op(G_SELECT, shift.word, &[is_aligned, shift.zero, crossing]);
        rw.op(G_OR, shift.word, &[own, crossing])
    };
    let result_word = |index: usize| {
        let shifted = (0..words.len()).fold(shift.fill, |otherwise, distance| {
            let applies = equals(rw, whole_words, distance);
            let candidate = candidate(rw, index, distance);
            rw.op(G_SELECT, shift.word, &[applies, candidate, otherwise])
        });
        rw.op(G_SELECT, shift.word, &[is_zero, words[index], shifted])
    };
    Ok((0..words.len()).map(result_word).collect())
}
