//! Multiplication: long multiplication by parts, and the overflow bit.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, Predicate, Reg, Type};

use super::{TypeChange, extension, mismeasured_bits, replace_by_parts, shift_by, split_source};
use crate::{Outcome, Regs, Rewriter, Unable, changes, quirks};

/// `G_MUL` takes the lower half of the long product, and `G_UMULH` the upper.
pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    Unable::unless_few_words(change.from.bits() / change.to.bits())?;
    let a = split_source(rw, change)?;
    let b = rw.split_evenly(rw.reg(change.inst, 2), change.to);
    let skipped = if change.opcode == G_UMULH { a.len() } else { 0 };
    let product = long_product(rw, &a, &b, skipped + a.len());
    replace_by_parts(rw, change.inst, &product[skipped..])
}

/// The lowest `count` digits of `a * b`.
fn long_product(rw: &mut Rewriter<'_>, a: &[Reg], b: &[Reg], count: usize) -> Regs {
    let digit = rw.ty(a[0]);
    let rows = |column: usize| (column + 1).saturating_sub(a.len())..b.len().min(column + 1);
    let low = |column| rows(column).map(move |row| (G_MUL, [a[column - row], b[row]]));
    let high = |column| rows(column).map(move |row| (G_UMULH, [a[column - row], b[row]]));
    let is_high_first = rw.is_switched_on(changes::SUMS_HIGH_PRODUCTS_FIRST);
    let mut digits = Regs::from_slice(&[rw.op(G_MUL, digit, &[a[0], b[0]])]);
    let mut carries = None;
    for column in 1..count {
        let products: Vec<_> = match is_high_first {
            true => high(column - 1).chain(low(column).rev()).collect(),
            false => low(column).chain(high(column - 1)).collect(),
        };
        let mut terms: Regs =
            products.iter().map(|(opcode, factors)| rw.op(*opcode, digit, factors)).collect();
        terms.extend(carries.take());
        let mut sum = terms[0];
        for &term in &terms[1..] {
            if column + 1 == count {
                sum = rw.op(G_ADD, digit, &[sum, term]);
                continue;
            }
            let (next, carry) = rw.op2(G_UADDO, digit, Type::I1, &[sum, term]);
            let carry = rw.op(G_ZEXT, digit, &[carry]);
            carries = Some(carries.map_or(carry, |carries| rw.op(G_ADD, digit, &[carries, carry])));
            sum = next;
        }
        digits.push(sum);
    }
    digits
}

/// `G_UMULO` and `G_SMULO` overflow if the wide product does not fit the narrow type, or itself overflows.
pub(super) fn widen_checked(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, from, to, .. }: TypeChange) {
    let (signed, bits) = (opcode == G_SMULO, from.element_bits());
    let (result, overflow) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let factors = [2, 3].map(|source| rw.op(extension(signed), to, &[rw.reg(inst, source)]));
    let (product, wide_overflow) = if to.element_bits() < 2 * bits {
        let (product, wide_overflow) = rw.op2(opcode, to, rw.ty(overflow), &factors);
        (product, Some(wide_overflow))
    } else {
        (rw.op(G_MUL, to, &factors), None)
    };
    rw.op(G_TRUNC, result, &[product]);
    let restored = if signed {
        rw.value(G_SEXT_INREG, to, &[product.into(), i64::from(bits).into()], Flags::empty())
    } else {
        let mask = rw.constant_of(to, &ApInt::low_ones(to.element_bits(), bits));
        rw.op(G_AND, to, &[product, mask])
    };
    if let Some(wide_overflow) = wide_overflow {
        let misfit = rw.compare(Predicate::Ne, rw.ty(overflow), product, restored);
        rw.op(G_OR, overflow, &[wide_overflow, misfit]);
    } else {
        rw.compare(Predicate::Ne, overflow, product, restored);
    }
    rw.erase(inst);
}

/// Turns `G_UMULO` or `G_SMULO` into `G_MUL`, and checks that the upper half only extends the lower.
pub(super) fn mulo_by_mulh(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let signed = match rw.opcode(inst) {
        G_SMULO => true,
        G_UMULO => false,
        _ => return Err(Unable::NO_RECIPE),
    };
    let [product, overflow, a, b] = [0, 1, 2, 3].map(|index| rw.reg(inst, index));
    let ty = rw.ty(product);
    // A switch may ask for the opcode, which is about to change.
    let asks_for_zero = !signed || !rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES);
    let top = mismeasured_bits(rw, ty) - 1;
    rw.edit(inst, |rw| {
        rw.function_mut().set_opcode(inst, G_MUL);
        rw.function_mut().set_operands(inst, 1, &[product.into(), a.into(), b.into()]);
    });
    let upper = rw.op(if signed { G_SMULH } else { G_UMULH }, ty, &[a, b]);
    let zero = asks_for_zero.then(|| rw.constant(ty, 0));
    rw.advance();
    let expected = zero.filter(|_| !signed).unwrap_or_else(|| shift_by(rw, G_ASHR, product, ty, top));
    rw.compare(Predicate::Ne, overflow, upper, expected);
    Ok(())
}
