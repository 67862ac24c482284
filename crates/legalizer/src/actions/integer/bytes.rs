//! Reversing the order of bytes or bits.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Dst, Inst};

use super::{TypeChange, replace_by_parts, shift_by, split_source};
use crate::{Outcome, Regs, Rewriter, quirks, require};

/// The wide reversal leaves the result at the top.
pub(super) fn widen(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, from, to, .. }: TypeChange) {
    let spare = to.element_bits() - from.element_bits();
    rw.edit(inst, |rw| {
        rw.cast_source(inst, 1, to, G_ANYEXT);
        let (result, reversed) = rw.retype_result(inst, 0, to);
        let lowered = if opcode == G_BSWAP && !rw.is_switched_on(quirks::SHARES_SWAP_AMOUNT) {
            // The register is made first, so CSE gives a COPY of an equal constant, not that constant itself.
            let amount = rw.new_reg(to);
            rw.constant(amount, spare);
            rw.op(G_LSHR, to, &[reversed, amount])
        } else {
            shift_by(rw, G_LSHR, reversed, to, spare)
        };
        rw.op(G_TRUNC, result, &[lowered]);
    });
}

pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let parts = split_source(rw, change)?;
    let reversed: Regs = parts.iter().rev().map(|&part| rw.op(change.opcode, change.to, &[part])).collect();
    replace_by_parts(rw, change.inst, &reversed)
}

pub(super) fn bswap_by_shifts(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    swap_pairs(rw, inst, |bits, byte| ApInt::new(bits, 0xff).shl(8 * byte))
}

/// llc shifts each mask in a signed 32-bit integer, so those of the fourth byte and above are wrong.
pub(super) fn bswap_with_32_bit_masks(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    swap_pairs(rw, inst, |bits, byte| {
        let mask = i64::from(0xff_i32.wrapping_shl(8 * byte)).cast_unsigned();
        ApInt::new(bits, mask.into())
    })
}

/// Swaps the outermost bytes, which need no mask, and then each pair further in.
fn swap_pairs(rw: &mut Rewriter<'_>, inst: Inst, mask_of_byte: fn(u32, u32) -> ApInt) -> Outcome {
    require(rw.opcode(inst) == G_BSWAP, "the recipe is for G_BSWAP only")?;
    let (result, value) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let ty = rw.ty(value);
    let bytes = ty.element().bytes();
    let pairs = (bytes / 2).max(1);
    let target = |pair: u32| if pair + 1 == pairs { Dst::Reg(result) } else { Dst::Type(ty) };

    let distance = rw.constant(ty, 8 * (bytes - 1));
    let [up, down] = [G_SHL, G_LSHR].map(|shift| rw.op(shift, ty, &[value, distance]));
    let mut swapped = rw.op(G_OR, target(0), &[down, up]);
    for pair in 1..pairs {
        let mask = rw.constant_of(ty, &mask_of_byte(ty.element_bits(), pair));
        let distance = rw.constant(ty, 8 * (bytes - 1 - 2 * pair));
        let low = rw.op(G_AND, ty, &[value, mask]);
        let up = rw.op(G_SHL, ty, &[low, distance]);
        swapped = rw.op(G_OR, ty, &[swapped, up]);
        let high = rw.op(G_LSHR, ty, &[value, distance]);
        let down = rw.op(G_AND, ty, &[high, mask]);
        swapped = rw.op(G_OR, target(pair), &[swapped, down]);
    }
    Ok(())
}
