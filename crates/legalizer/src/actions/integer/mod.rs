//! Widening and narrowing of integer operations, and their lowerings that templates cannot express.

mod bytes;
mod carry;
mod compare;
mod count;
mod multiply;
mod shift;
mod word_shift;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Function, Inst, Opcode, Operand, Reg, Type};
use gisel_rules::{Action, Query};

use super::TypeChange;
use crate::{Hooks, Outcome, Regs, Rewriter, Unable, choices, condition_extension, quirks, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match change.action {
        Action::WidenScalar if change.from.lanes() == change.to.lanes() => widen(rw, change),
        Action::NarrowScalar if !change.from.is_vector() && change.to.is_scalar() => narrow(rw, change),
        Action::NarrowScalar if change.from.lanes() == change.to.lanes() => narrow_lanes(rw, change),
        Action::MoreElements if matches!(change.opcode, G_FSHL | G_FSHR) => shift::pad_funnel(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .replacement("bswap_by_shifts", bytes::bswap_by_shifts)
        .replacement("bswap_with_32_bit_masks", bytes::bswap_with_32_bit_masks)
        .recipe("define_count_of_zero_in_place", count::define_count_of_zero_in_place)
        .recipe("refuse_ctpop_size", count::refuse_ctpop_size)
        .fact("mayBeFolded", may_be_folded)
        .recipe("mulo_by_mulh", multiply::mulo_by_mulh)
        .fact("neverMultipleOf", never_multiple_of);
}

/// What gisel can widen, and llc cannot.
const NOT_WIDENED_BY_LLC: [Opcode; 8] =
    [G_SAVGFLOOR, G_SAVGCEIL, G_UAVGFLOOR, G_UAVGCEIL, G_SCMP, G_UCMP, G_FSHL, G_FSHR];

fn widen(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, index, from, to, .. } = change;
    match (opcode, index) {
        (G_ICMP | G_SELECT, _) if from.has_pointers() => {
            return Err(Unable::because("a pointer cannot be extended"));
        }
        (G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR, _) => rw.compute_in(inst, to, &[1, 2], G_ANYEXT),
        (G_SDIV | G_SREM | G_SMIN | G_SMAX | G_ABDS | G_SAVGFLOOR | G_SAVGCEIL, _) => {
            rw.compute_in(inst, to, &[1, 2], G_SEXT);
        }
        (G_UMIN | G_UMAX, _) if prefers_sign(rw, change) => rw.compute_in(inst, to, &[1, 2], G_SEXT),
        (G_UDIV | G_UREM | G_UMIN | G_UMAX | G_ABDU | G_UAVGFLOOR | G_UAVGCEIL, _) => {
            rw.compute_in(inst, to, &[1, 2], G_ZEXT);
        }
        (G_SDIVREM | G_UDIVREM, _) => rw.edit(inst, |rw| {
            for source in [2, 3] {
                rw.cast_source(inst, source, to, extension(opcode == G_SDIVREM));
            }
            rw.cast_result(inst, 0, to, G_TRUNC);
            let (old, new) = (rw.reg(inst, 1), rw.new_reg(to));
            rw.set_operand(inst, 1, new);
            rw.op(G_TRUNC, old, &[new]);
        }),
        (G_SHL | G_SBFX | G_UBFX | G_SEXT_INREG, 0) => rw.compute_in(inst, to, &[1], G_ANYEXT),
        (G_ASHR | G_ABS, 0) => rw.compute_in(inst, to, &[1], G_SEXT),
        (G_LSHR, 0) => rw.compute_in(inst, to, &[1], G_ZEXT),
        (G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR, 1) => rw.cast_sources(inst, &[2], to, G_ZEXT),
        (G_FSHL | G_FSHR, 1) => rw.cast_sources(inst, &[3], to, G_ZEXT),
        (G_SBFX | G_UBFX, 1) => rw.cast_sources(inst, &[2, 3], to, G_ZEXT),
        (G_SELECT, 0) => rw.compute_in(inst, to, &[2, 3], G_ANYEXT),
        (G_SELECT, 1) => rw.cast_sources(inst, &[1], to, condition_extension(rw.table(), to)),
        (G_ICMP | G_SCMP | G_UCMP, 0) => rw.compute_in(inst, to, &[], G_ANYEXT),
        (G_ICMP, 1) => {
            let signed = rw.predicate(inst).ok_or(Unable::NO_RECIPE)?.is_signed() || prefers_sign(rw, change);
            rw.cast_sources(inst, &[2, 3], to, extension(signed));
        }

        (G_SCMP | G_UCMP, 1) => rw.cast_sources(inst, &[1, 2], to, extension(opcode == G_SCMP)),
        (G_UADDO | G_USUBO | G_SADDO | G_SSUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE, _) => {
            carry::widen(rw, change)
        }
        (G_UADDSAT | G_USUBSAT | G_SADDSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT, _) => {
            carry::widen_saturating(rw, change)
        }
        (G_UMULO | G_SMULO, 0) => multiply::widen_checked(rw, change),
        (G_UMULO | G_SMULO, 1) => rw.edit(inst, |rw| rw.cast_result(inst, 1, to, G_TRUNC)),
        (G_BSWAP | G_BITREVERSE, _) => bytes::widen(rw, change),
        _ if count::is_count(opcode) => count::widen(rw, change),
        _ => return Err(Unable::NO_RECIPE),
    }
    if NOT_WIDENED_BY_LLC.contains(&opcode) {
        rw.llc_cannot("it does not widen this opcode");
    }
    Ok(())
}

fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match (change.opcode, change.index) {
        (G_AND | G_OR | G_XOR | G_SELECT, 0) => narrow_bitwise(rw, change),
        (G_ADD | G_UADDO | G_SADDO | G_UADDE | G_SADDE, 0) => carry::narrow(rw, change),
        (G_SUB | G_USUBO | G_SSUBO | G_USUBE | G_SSUBE, 0) => carry::narrow(rw, change),
        (G_MUL | G_UMULH, _) => multiply::narrow(rw, change),
        (G_SHL | G_LSHR | G_ASHR, _) => shift::narrow(rw, change),
        (G_SEXT_INREG, _) => narrow_sign_extension(rw, change),
        (G_ICMP, _) => compare::narrow(rw, change),
        (G_BSWAP | G_BITREVERSE, _) => bytes::narrow(rw, change),
        (opcode, _) if count::is_count(opcode) => count::narrow(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

/// The lanes of a vector can only be truncated or extended, never split.
fn narrow_lanes(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match (change.opcode, change.index) {
        (G_SHL | G_LSHR | G_ASHR, 1) | (G_SEXT_INREG, 0) => narrow(rw, change),
        (opcode, 0) if count::is_count(opcode) => narrow(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

/// Narrows an operation in which no bit of the last two operands affects another.
fn narrow_bitwise(rw: &mut Rewriter<'_>, TypeChange { inst, opcode, to, .. }: TypeChange) -> Outcome {
    let mut sources: Regs = rw.source_regs(inst).collect();
    let first = sources.len() - 2;
    let mut parts = Regs::new();
    for (a, b) in split_pair(rw, inst, 1 + first, to) {
        sources[first..].copy_from_slice(&[a, b]);
        parts.push(rw.op(opcode, rw.ty(a), &sources));
    }
    replace_by_parts(rw, inst, &parts)
}

fn narrow_sign_extension(rw: &mut Rewriter<'_>, change @ TypeChange { inst, to, .. }: TypeChange) -> Outcome {
    let kept = u32::try_from(rw.imm(inst, 2)).map_err(|_| Unable::because("the width is out of range"))?;
    if kept < to.element_bits() {
        rw.edit(inst, |rw| {
            rw.cast_source(inst, 1, to, G_TRUNC);
            rw.cast_result(inst, 0, to, G_SEXT);
        });
        return Ok(());
    }
    require(to.is_scalar(), "the extended field is no narrower than the narrow lanes")?;
    let mut parts = split_source(rw, change)?;
    let (signed, rest) = (((kept - 1) / to.bits()) as usize, kept % to.bits());
    let needs_fill = signed + 1 < parts.len();
    let top = (needs_fill || !rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES))
        .then(|| rw.constant(to, to.bits() - 1));
    require(signed < parts.len(), "the extended field is wider than the value")?;
    if rest > 0 {
        parts[signed] =
            rw.value(G_SEXT_INREG, to, &[parts[signed].into(), i64::from(rest).into()], Flags::empty());
    }
    if let Some(top) = top.filter(|_| needs_fill) {
        let fill = rw.op(G_ASHR, to, &[parts[signed], top]);
        parts[signed + 1..].fill(fill);
    }
    replace_by_parts(rw, inst, &parts)
}

/// Whether the first argument is a constant, and no lane of it is a multiple of the second.
/// An undefined value may be taken to be such a constant.
fn never_multiple_of(rw: &mut Rewriter<'_>, arguments: &[Operand]) -> Option<i128> {
    let &[Operand::Reg(value), Operand::Imm(modulus)] = arguments else { return None };
    let modulus = u32::try_from(modulus).ok().filter(|&modulus| modulus > 0)?;
    let lane_qualifies = |lane: Reg| {
        rw.origin(lane).is_some_and(|(def, lane)| match Function::constant(rw, lane) {
            Some(constant) => {
                let constant = constant.zext(constant.width().max(32));
                let modulus = ApInt::new(constant.width(), modulus.into());
                constant.udivrem(&modulus).is_some_and(|(_, remainder)| !remainder.is_zero())
            }
            None => rw.opcode(def) == G_IMPLICIT_DEF,
        })
    };
    Some(i128::from(match rw.origin(value) {
        Some((def, _)) if rw.opcode(def) == G_BUILD_VECTOR => rw.source_regs(def).all(lane_qualifies),
        _ => lane_qualifies(value),
    }))
}

/// Whether the builder might fold an operation on the argument.
fn may_be_folded(rw: &mut Rewriter<'_>, arguments: &[Operand]) -> Option<i128> {
    let &[Operand::Reg(value)] = arguments else { return None };
    let (def, _) = rw.origin(value)?;
    Some(matches!(rw.opcode(def), G_CONSTANT | G_FCONSTANT | G_BUILD_VECTOR).into())
}

/// The size of a lane of `ty`, in the places where llc takes that of the whole vector.
fn mismeasured_bits(rw: &mut Rewriter<'_>, ty: Type) -> u32 {
    if ty.is_vector() && rw.is_switched_on(quirks::MEASURES_ONE_LANE) { ty.element_bits() } else { ty.bits() }
}

/// Sign extension keeps unsigned order too, so the target may choose it.
fn prefers_sign(rw: &mut Rewriter<'_>, TypeChange { from, to, .. }: TypeChange) -> bool {
    rw.is_chosen(choices::PREFERS_SIGN_EXTENSION, &Query::new(G_SEXT, &[to, from]))
}

fn extension(signed: bool) -> Opcode {
    if signed { G_SEXT } else { G_ZEXT }
}

/// Splits operand `first` and the next one alike, and pairs their parts from the low end up.
fn split_pair(rw: &mut Rewriter<'_>, inst: Inst, first: usize, part: Type) -> Vec<(Reg, Reg)> {
    let [a, b] = [first, first + 1].map(|index| rw.split(rw.reg(inst, index), part));
    a.into_iter().zip(b).collect()
}

/// Splits operand 1, which must be a whole number of the change's new type.
fn split_source(rw: &mut Rewriter<'_>, TypeChange { inst, from, to, .. }: TypeChange) -> Outcome<Regs> {
    require(from.bits().is_multiple_of(to.bits()), "the size is no multiple of the narrow type")?;
    Ok(rw.split_evenly(rw.reg(inst, 1), to))
}

/// Defines the first result of `inst` from `parts`, and erases it.
fn replace_by_parts(rw: &mut Rewriter<'_>, inst: Inst, parts: &[Reg]) -> Outcome {
    rw.join(rw.reg(inst, 0), parts);
    rw.erase(inst);
    Ok(())
}

/// Shifts `value` by a constant of type `amount_type`.
fn shift_by(rw: &mut Rewriter<'_>, opcode: Opcode, value: Reg, amount_type: Type, amount: u32) -> Reg {
    let amount = rw.constant(amount_type, amount);
    rw.op(opcode, rw.ty(value), &[value, amount])
}

/// The sign bit of `value`, in all its bits.
fn sign_fill(rw: &mut Rewriter<'_>, value: Reg, amount_type: Type) -> Reg {
    shift_by(rw, G_ASHR, value, amount_type, rw.ty(value).bits() - 1)
}
