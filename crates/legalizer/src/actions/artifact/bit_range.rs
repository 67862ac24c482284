//! `G_EXTRACT` and `G_INSERT`.

use std::ops::Range;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Reg, Type};
use gisel_rules::Action::*;

use super::{TypeChange, as_scalar, replacing, require_integral, shift_in, shift_out};
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Regs, Rewriter, Unable, quirks};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, index, from, to }: TypeChange,
) -> Option<Outcome> {
    match (opcode, action, index) {
        (G_EXTRACT, WidenScalar, 0) => return Some(replacing(rw, inst, |rw| extract_by_shift(rw, inst, to))),
        (G_EXTRACT, WidenScalar, 1) if from.is_scalar() => {
            rw.edit(inst, |rw| rw.cast_source(inst, 1, to, G_ANYEXT))
        }
        (G_EXTRACT, NarrowScalar, 1) => {
            return Some(replacing(rw, inst, |rw| extract_from_parts(rw, inst, to)));
        }
        (G_INSERT, NarrowScalar, 0) => {
            return Some(replacing(rw, inst, |rw| insert_into_parts(rw, inst, to)));
        }
        (G_EXTRACT, MoreElements, 1) => rw.edit(inst, |rw| rw.pad_source(inst, 1, to)),
        (G_INSERT, WidenScalar, 0) if !to.is_vector() => rw.widen_in_place(inst, to, &[1], G_ANYEXT),
        (G_INSERT, MoreElements, 0) => rw.edit(inst, |rw| {
            rw.pad_source(inst, 1, to);
            rw.pad_result(inst, 0, to);
        }),
        _ => return None,
    }
    Some(Ok(()))
}

/// Works in `wide`, or in the source's type if a shift needs that.
fn extract_by_shift(rw: &mut Rewriter<'_>, inst: Inst, wide: Type) -> Outcome {
    let (result, source, offset) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2) as u32);
    Unable::unless(rw.ty(result).is_scalar() && !rw.ty(source).is_vector())?;
    let mut bits = as_scalar(rw, source)?;
    if offset == 0 || wide.bits() > rw.ty(bits).bits() {
        bits = rw.resize(G_ANYEXT, wide, bits);
    }
    shift_out(rw, result, bits, offset);
    Ok(())
}

/// The scalar `whole` as `part`s, each with the bits of it that `range` covers, counted in `whole`.
fn covered_parts(
    rw: &mut Rewriter<'_>,
    whole: Reg,
    part: Type,
    range: &Range<u32>,
) -> Outcome<Vec<(Reg, Range<u32>)>> {
    Unable::unless(
        rw.ty(whole).is_scalar() && part.is_scalar() && rw.ty(whole).bits().is_multiple_of(part.bits()),
    )?;
    let covered = |start: u32| start.max(range.start)..(start + part.bits()).min(range.end);
    Ok(rw
        .split_evenly(whole, part)
        .into_iter()
        .zip((0..).step_by(part.bits() as usize).map(covered))
        .collect())
}

/// `bits` bits of `source` from `offset` up, which may be all of it.
fn segment(rw: &mut Rewriter<'_>, source: Reg, offset: u32, bits: u32) -> Reg {
    if rw.ty(source) == Type::scalar(bits) { source } else { rw.extract(Type::scalar(bits), source, offset) }
}

fn extract_from_parts(rw: &mut Rewriter<'_>, inst: Inst, part: Type) -> Outcome {
    let (result, offset) = (rw.reg(inst, 0), rw.imm(inst, 2) as u32);
    let field = rw.ty(result).as_scalar();
    let mut segments = Regs::new();
    for (part_reg, covered) in covered_parts(rw, rw.reg(inst, 1), part, &(offset..offset + field.bits()))? {
        if !covered.is_empty() {
            segments.push(segment(rw, part_reg, covered.start % part.bits(), covered.len() as u32));
        }
    }
    // A merge takes only equal pieces.
    let piece = segments.iter().fold(field, |piece, &segment| common_piece(piece, rw.ty(segment)));
    let pieces: Regs = segments.iter().flat_map(|&segment| rw.pieces(segment, piece)).collect();
    let bits = if let [only] = pieces[..] { only } else { rw.merge(field, &pieces) };
    rw.cast(result, bits);
    Ok(())
}

fn insert_into_parts(rw: &mut Rewriter<'_>, inst: Inst, part: Type) -> Outcome {
    let (value, offset) = (rw.reg(inst, 2), rw.imm(inst, 3) as u32);
    let mut parts = Regs::new();
    for (old, covered) in covered_parts(rw, rw.reg(inst, 1), part, &(offset..offset + rw.ty(value).bits()))? {
        parts.push(if covered.is_empty() {
            old
        } else {
            let segment = segment(rw, value, covered.start - offset, covered.len() as u32);
            rw.insert_bits(part, old, segment, covered.start % part.bits())
        });
    }
    rw.merge(rw.reg(inst, 0), &parts);
    Ok(())
}

/// The lanes of `vector` that a `field` at `offset` covers, if it covers only whole ones.
fn whole_lanes(rw: &mut Rewriter<'_>, vector: Type, field: Type, offset: u32) -> Option<Range<usize>> {
    let merges_scalars = field.is_scalar() && !vector.has_pointers();
    if field.element() != vector.element()
        && !merges_scalars
        && rw.is_switched_on(quirks::REFUSES_MIXED_LANES)
    {
        return None;
    }
    let (lane, end) = (vector.element_bits(), offset + field.bits());
    let is_aligned = vector.is_vector() && offset.is_multiple_of(lane) && end.is_multiple_of(lane);
    (is_aligned && end <= vector.bits()).then_some((offset / lane) as usize..(end / lane) as usize)
}

/// Takes whole lanes from a vector, or shifts the bits out of a scalar.
pub(super) fn lower_extract(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    Unable::unless(rw.opcode(inst) == G_EXTRACT)?;
    let (result, source, offset) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2) as u32);
    let (field, whole) = (rw.ty(result), rw.ty(source));
    if let Some(range) = whole_lanes(rw, whole, field, offset) {
        match rw.unmerge(whole.element(), source)[range] {
            [lane] => rw.copy(result, lane),
            ref lanes => rw.merge(result, lanes),
        };
    } else {
        Unable::unless(field.is_scalar() && (whole.is_scalar() || whole.element() == field))?;
        let bits = as_scalar(rw, source)?;
        shift_out(rw, result, bits, offset);
    }
    rw.erase(inst);
    Ok(())
}

/// Replaces whole lanes of a vector, or masks the bits into a scalar.
pub(super) fn lower_insert(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    Unable::unless(rw.opcode(inst) == G_INSERT)?;
    let [result, container, value] = [0, 1, 2].map(|index| rw.reg(inst, index));
    let (whole, field, offset) = (rw.ty(result), rw.ty(value), rw.imm(inst, 3) as u32);
    if let Some(range) = whole_lanes(rw, whole, field, offset).filter(|_| !field.is_pointer()) {
        let mut lanes = rw.unmerge(whole.element(), container);
        match &mut lanes[range] {
            [lane] => *lane = value,
            several => several.copy_from_slice(&rw.unmerge(whole.element(), value)),
        }
        rw.merge(result, &lanes);
    } else {
        Unable::unless(!field.is_vector() && (!whole.is_vector() || whole.element() == field))?;
        require_integral(rw, whole).and(require_integral(rw, field))?;
        let ty = whole.as_scalar();
        let container = if whole.is_scalar() { container } else { rw.cast(ty, container) };
        let value = as_scalar(rw, value)?;
        let shifted = shift_in(rw, ty, value, offset);
        let mask = rw.constant_of(ty, &!&ApInt::low_ones(ty.bits(), field.bits()).shl(offset));
        let cleared = rw.op(G_AND, ty, &[container, mask]);
        let combined = rw.op(G_OR, ty, &[cleared, shifted]);
        rw.cast(result, combined);
    }
    rw.erase(inst);
    Ok(())
}
