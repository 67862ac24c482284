//! Builds terms in a normal form, in which moving bits leaves no trace.
//!
//! Shifts by constants and masks become concatenations of slices, and logic and comparisons go slice by slice. So a lane
//! that is widened, packed and unpacked is the same term again, and what two functions have in common cancels.

use super::Bits;
use crate::Formula;
use crate::term::BinaryOp::{self, *};
use crate::term::{Head, Operator};

/// Up to this width, a concatenation has one shape however it was built. Wider ones stay balanced.
const WIDEST_CHAIN: u32 = 128;
/// Through how many operations the low bits of a result are followed.
const MAX_NARROWING_DEPTH: u32 = 24;

/// The rules for each operator. Some operand is a term.
impl Formula {
    pub(super) fn binary(&self, op: BinaryOp, a: &Bits, b: &Bits) -> Bits {
        let [a, b] = if matches!(op, Add | Mul | And | Or | Xor) { Bits::in_order(a, b) } else { [a, b] };
        let simplified = match op {
            Shl | LShr | AShr => shift(op, a, b),
            Mul | UDiv | URem => by_power_of_two(op, a, b),
            Add | Sub => with_offset_outside(op, a, b),
            And | Or | Xor => logic(op, a, b),
        };
        simplified.unwrap_or_else(|| self.term(Operator::Binary(op), &[a, b]))
    }

    pub(super) fn equals(&self, a: &Bits, b: &Bits) -> Bits {
        let [a, b] = Bits::in_order(a, b);
        let all = |pieces: Vec<Bits>| pieces.iter().fold(Bits::from(true), |all, it| all.and(it));
        let is_number = b.formula().is_none();
        match () {
            _ if a.width == 1 && is_number => a.xor(&b.not()),
            _ if let Some(pieces) = piecewise(a, b, Bits::equals) => all(pieces),
            _ if is_number && let Some([condition, then, otherwise]) = choice_of_numbers(a) => {
                condition.select(&then.equals(b), &otherwise.equals(b))
            }
            _ if is_number && let Some([term, offset]) = split_constant(a, Add) => {
                term.equals(&b.sub(&offset))
            }
            _ if b.is_zero()
                && let Some([x, y]) = a.operands_of(Operator::Binary(Xor)) =>
            {
                x.equals(&y)
            }
            _ => self.term(Operator::Equal, &[a, b]),
        }
    }

    pub(super) fn select(&self, condition: &Bits, then: &Bits, otherwise: &Bits) -> Bits {
        match (then.to_u64(), otherwise.to_u64()) {
            _ if let Some([opposite, _]) = split_constant(condition, Xor) => opposite.select(otherwise, then),
            (Some(1), Some(0)) => condition.zext(then.width),
            (Some(0), Some(1)) => condition.not().zext(then.width),
            (_, Some(0)) if then.width == 1 => condition.and(then),
            (Some(0), _) if then.width == 1 => condition.not().and(otherwise),
            _ if let Some(pieces) = piecewise(then, otherwise, |a, b| condition.select(a, b)) => {
                Bits::from_iter(pieces)
            }
            _ => self.term(Operator::IfThenElse, &[condition, then, otherwise]),
        }
    }

    pub(super) fn extract(&self, whole: &Bits, offset: u32, width: u32) -> Bits {
        if let Some((start, wider)) = slice_of(whole) {
            return wider.extract(start + offset, width);
        }
        if let Some([high, low]) = whole.operands_of(Operator::Concat) {
            let below = low.width.saturating_sub(offset).min(width);
            let above = high.extract(offset.saturating_sub(low.width), width - below);
            return low.extract(offset.min(low.width), below).concat(&above);
        }
        match choice_of_numbers(whole) {
            Some([condition, then, otherwise]) => {
                condition.select(&then.extract(offset, width), &otherwise.extract(offset, width))
            }
            // Every other width would make its own copy of the operations above.
            None if offset == 0 && (width < 8 || width.is_power_of_two()) => {
                self.narrow(whole, width, MAX_NARROWING_DEPTH)
            }
            None => self.term(Operator::Extract { offset, width }, &[whole]),
        }
    }

    /// The low bits of `whole`, computed from the low bits of its operands where that can be done.
    fn narrow(&self, whole: &Bits, width: u32, depth: u32) -> Bits {
        let Some((index, (head, operands))) = whole.atom().index().zip(whole.definition()) else {
            return whole.extract(0, width);
        };
        let known = self.contents().narrowed.get(&(index, width)).cloned();
        if let Some(known) = known {
            return self.bits_of(&known);
        }
        let low = |at: usize| self.narrow(&operands[at], width, depth - 1);
        let narrowed = match head {
            Head::Operator(Operator::Concat | Operator::Extract { .. }) => whole.extract(0, width),
            Head::Operator(Operator::Binary(op @ (Add | Sub | Mul | And | Or | Xor))) if depth > 0 => {
                low(0).binary(op, &low(1))
            }
            Head::Operator(Operator::IfThenElse) if depth > 0 => operands[0].select(&low(1), &low(2)),
            _ => self.term(Operator::Extract { offset: 0, width }, &[whole]),
        };
        self.contents().narrowed.insert((index, width), narrowed.atom());
        narrowed
    }

    pub(super) fn concat(&self, low: &Bits, high: &Bits) -> Bits {
        if low.width + high.width <= WIDEST_CHAIN
            && let Some([top, middle]) = high.operands_of(Operator::Concat)
        {
            return low.concat(&middle).concat(&top);
        }
        if let Some(whole) = fused(low, high) {
            return whole;
        }
        if let Some([middle, bottom]) = low.operands_of(Operator::Concat)
            && let Some(top) = fused(&middle, high).filter(|it| it.parts().len() == 1)
        {
            return bottom.concat(&top);
        }
        self.term(Operator::Concat, &[high, low])
    }
}

fn shift(op: BinaryOp, value: &Bits, amount: &Bits) -> Option<Bits> {
    let width = value.width;
    let Some(amount) = amount.to_int().map(|it| it.at_most(width)) else {
        let sign = (op == AShr && value.formula().is_none()).then(|| value.sign().fill(width))?;
        return Some(value.xor(&sign).lshr(amount).xor(&sign));
    };
    Some(match op {
        Shl => Bits::zero(amount).concat(&value.extract(0, width - amount)),
        LShr => value.extract(amount, width - amount).zext(width),
        _ => value.extract(amount, width - amount).concat(&value.sign().fill(amount)),
    })
}

fn by_power_of_two(op: BinaryOp, value: &Bits, factor: &Bits) -> Option<Bits> {
    let bits = factor.to_int().filter(|it| it.count_ones() == 1)?.trailing_zeros();
    Some(match op {
        Mul => value.shl(&value.like(bits.into())),
        UDiv => value.lshr(&value.like(bits.into())),
        _ => value.zext(bits).zext(value.width),
    })
}

/// `(x + 1) + (y + 2)` is `(x + y) + 3`. An address is then one term and an offset.
fn with_offset_outside(op: BinaryOp, a: &Bits, b: &Bits) -> Option<Bits> {
    if b.formula().is_none() {
        let offset = b.like(0).binary(op, b);
        return match split_constant(a, Add) {
            Some([term, earlier]) => Some(term.add(&earlier.add(&offset))),
            None => (op == Sub).then(|| a.add(&offset)),
        };
    }
    let ([x, i], [y, j]) = (a.base_and_offset(), b.base_and_offset());
    (!i.is_zero() || !j.is_zero()).then(|| x.binary(op, &y).add(&i.binary(op, &j)))
}

fn logic(op: BinaryOp, a: &Bits, b: &Bits) -> Option<Bits> {
    if let Some(pieces) = piecewise(a, b, |a, b| a.binary(op, b)) {
        return Some(Bits::from_iter(pieces));
    }
    if split_constant(b, Xor).is_some_and(|[term, mask]| term == *a && mask.is_ones()) {
        return Some(if op == And { a.like(0) } else { Bits::ones(a.width) });
    }
    let mask = b.to_int()?;
    if let Some([term, earlier]) = split_constant(a, op) {
        return Some(term.binary(op, &earlier.binary(op, b)));
    }
    if let Some([condition, then, otherwise]) = choice_of_numbers(a) {
        return Some(condition.select(&then.binary(op, b), &otherwise.binary(op, b)));
    }
    // A mask that keeps or sets one field.
    let changes = (&*mask ^ &mask.shl(1)).lshr(1);
    let cut = (op != Xor && (1..=2).contains(&changes.count_ones())).then(|| changes.trailing_zeros() + 1)?;
    let piece = |offset, width| a.extract(offset, width).binary(op, &b.extract(offset, width));
    Some(piece(0, cut).concat(&piece(cut, a.width - cut)))
}

/// `f` of each piece of `a` and `b`, if they can be cut in the same places and no term is cut through.
fn piecewise(a: &Bits, b: &Bits, f: impl Fn(&Bits, &Bits) -> Bits) -> Option<Vec<Bits>> {
    let is_divisible = |it: &Bits| it.formula().is_none() || choice_of_numbers(it).is_some();
    let is_whole = |it: &Bits| !is_divisible(it) && it.operands_of::<2>(Operator::Concat).is_none();
    if is_whole(a) || is_whole(b) {
        return None;
    }
    let sides = [a.parts(), b.parts()];
    let may_cut = |parts: &Vec<(u32, Bits)>, at: u32| {
        let (start, part) = &parts[parts.partition_point(|it| it.0 <= at) - 1];
        *start == at || is_divisible(part)
    };
    let starts = sides.iter().flatten().map(|it| it.0);
    let mut cuts =
        Vec::from_iter(starts.filter(|&at| sides.iter().all(|it| may_cut(it, at))).chain([a.width]));
    cuts.sort_unstable();
    cuts.dedup();
    let piece =
        |ends: &[u32]| f(&a.extract(ends[0], ends[1] - ends[0]), &b.extract(ends[0], ends[1] - ends[0]));
    (cuts.len() > 2).then(|| cuts.windows(2).map(piece).collect())
}

/// `low` with `high` above it, if that takes no concatenation of the two.
fn fused(low: &Bits, high: &Bits) -> Option<Bits> {
    if low.formula().is_none() && high.formula().is_none() {
        return Some(low.concat(high));
    }
    if let Some([condition, then, otherwise]) = choice_of_numbers(high) {
        let bit = || [low.clone(), true.into(), false.into()];
        let [own, low_then, low_otherwise] = choice_of_numbers(low).unwrap_or_else(bit);
        return (own == condition)
            .then(|| condition.select(&low_then.concat(&then), &low_otherwise.concat(&otherwise)));
    }
    let (offset, whole) = slice_of(high)?;
    let start = offset.checked_sub(low.width)?;
    (whole.extract(start, low.width) == *low).then(|| whole.extract(start, low.width + high.width))
}

/// The offset of `part`, and the term that it is extracted from.
fn slice_of(part: &Bits) -> Option<(u32, Bits)> {
    let (Head::Operator(Operator::Extract { offset, .. }), mut operands) = part.definition()? else {
        return None;
    };
    Some((offset, operands.pop()?))
}

/// The condition and the two numbers that it chooses between.
fn choice_of_numbers(bits: &Bits) -> Option<[Bits; 3]> {
    bits.operands_of(Operator::IfThenElse).filter(|[_, a, b]| a.formula().or(b.formula()).is_none())
}

/// The term and the number that `op` combines into `bits`.
pub(super) fn split_constant(bits: &Bits, op: BinaryOp) -> Option<[Bits; 2]> {
    bits.operands_of(Operator::Binary(op)).filter(|[_, last]| last.formula().is_none())
}

#[doc(hidden)]
impl Bits {
    /// The operands of a commutative operator: the older term first, and a number last.
    pub(crate) fn in_order<'b>(a: &'b Bits, b: &'b Bits) -> [&'b Bits; 2] {
        let rank = |it: &Bits| it.formula().and_then(|_| it.atom().index()).unwrap_or(u32::MAX);
        if rank(a) <= rank(b) { [a, b] } else { [b, a] }
    }

    /// These bits, as a sum of something and a number. If that is a term, it has no number added to it.
    pub fn base_and_offset(&self) -> [Bits; 2] {
        split_constant(self, Add).unwrap_or_else(|| [self.clone(), self.like(0)])
    }
}
