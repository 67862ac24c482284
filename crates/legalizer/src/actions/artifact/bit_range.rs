//! `G_EXTRACT` and `G_INSERT`.

use std::ops::Range;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, Reg, Type};
use gisel_rules::Action::*;

use super::{TypeChange, as_scalar, require_integral, require_opcode, shift_in, shift_out};
use crate::rewriter::shapes::common_piece;
use crate::{Outcome, Regs, Rewriter, Unable, changes, quirks, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, index, from, to } = change;
    match (opcode, action, index) {
        (G_EXTRACT, WidenScalar, 0) => extract_by_shift(rw, inst, to)?,
        (G_EXTRACT, WidenScalar, 1) if from.is_scalar() => rw.cast_sources(inst, &[1], to, G_ANYEXT),
        (G_EXTRACT, WidenScalar, 1) => extract_wider_lane(rw, inst, to)?,
        (G_EXTRACT, NarrowScalar, 1) => extract_from_parts(rw, inst, to)?,
        (G_INSERT, NarrowScalar, 0) => insert_into_parts(rw, inst, to)?,
        (G_EXTRACT, MoreElements, 1) => rw.edit(inst, |rw| rw.pad_source(inst, 1, to)),
        (G_INSERT, WidenScalar, 0) if !to.is_vector() => rw.compute_in(inst, to, &[1], G_ANYEXT),
        (G_INSERT, MoreElements, 0) => rw.edit(inst, |rw| {
            rw.pad_source(inst, 1, to);
            rw.pad_result(inst, 0, to);
        }),
        _ => return Err(Unable::NO_RECIPE),
    }
    Ok(())
}

/// Works in `wide`, or in the source's type if a shift needs that.
fn extract_by_shift(rw: &mut Rewriter<'_>, inst: Inst, wide: Type) -> Outcome {
    let (result, source, offset) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2) as u32);
    require(rw.ty(result).is_scalar(), "the result is not a scalar")?;
    require(!rw.ty(source).is_vector(), "the source is a vector")?;
    let mut bits = as_scalar(rw, source)?;
    if offset == 0 || wide.bits() > rw.ty(bits).bits() {
        bits = rw.resize(G_ANYEXT, wide, bits);
    }
    shift_out(rw, result, bits, offset);
    rw.erase(inst);
    Ok(())
}

/// Takes the same lane from the vector with wider lanes.
fn extract_wider_lane(rw: &mut Rewriter<'_>, inst: Inst, wide: Type) -> Outcome {
    let (lane, vector, offset) = (rw.operand_type(inst, 0), rw.operand_type(inst, 1), rw.imm(inst, 2) as u32);
    require(!vector.has_pointers(), "a pointer cannot be extended")?;
    require(wide.lanes() == vector.lanes(), "the new type has another number of lanes")?;
    require(lane == vector.element() && offset.is_multiple_of(lane.bits()), "the result is not one lane")?;
    let offset = if rw.is_switched_on(quirks::SCALES_EXTRACT_OFFSETS) {
        offset / lane.bits() * wide.element_bits()
    } else {
        offset * (wide.element_bits() / lane.bits())
    };
    rw.edit(inst, |rw| {
        rw.cast_source(inst, 1, wide, G_ANYEXT);
        rw.set_operand(inst, 2, i64::from(offset));
        rw.cast_result(inst, 0, wide.element(), G_TRUNC);
    });
    Ok(())
}

/// Which bits of `field` lie in part number `index`, both counted in the whole.
fn overlap(field: &Range<u32>, part: Type, index: u32) -> Range<u32> {
    field.start.max(index * part.bits())..field.end.min((index + 1) * part.bits())
}

/// `bits` bits of `source` from `offset` up, which may be all of it.
fn segment(rw: &mut Rewriter<'_>, source: Reg, offset: u32, bits: u32) -> Reg {
    if rw.ty(source).bits() == bits { source } else { rw.extract(Type::scalar(bits), source, offset) }
}

fn extract_from_parts(rw: &mut Rewriter<'_>, inst: Inst, part: Type) -> Outcome {
    let (result, source, offset) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2) as u32);
    let ty = rw.ty(result);
    require(part.is_scalar(), "the narrow type is a vector")?;
    require(rw.ty(source).bits().is_multiple_of(part.bits()), "the narrow type does not divide the source")?;
    let mut segments = Regs::new();
    for (part_reg, index) in rw.split_evenly(source, part).into_iter().zip(0..) {
        let covered = overlap(&(offset..offset + ty.bits()), part, index);
        if !covered.is_empty() {
            segments.push(segment(rw, part_reg, covered.start % part.bits(), covered.len() as u32));
        }
    }
    // A merge takes only equal pieces.
    let piece = segments.iter().fold(ty.as_scalar(), |piece, &segment| common_piece(piece, rw.ty(segment)));
    let are_equal = segments.iter().all(|&segment| rw.ty(segment).matches(piece));
    if piece.matches(ty) {
        rw.copy(result, segments[0]);
    } else if are_equal && segments.len() > 1 && (!ty.is_vector() || piece.matches(ty.element())) {
        rw.merge(result, &segments);
    } else {
        rw.llc_cannot("LLVM joins the pieces as they are, which is ill-typed here");
        let pieces: Regs = segments.iter().flat_map(|&segment| rw.pieces(segment, piece)).collect();
        let bits = if let [only] = pieces[..] { only } else { rw.merge(ty.as_scalar(), &pieces) };
        rw.cast(result, bits);
    }
    rw.erase(inst);
    Ok(())
}

fn insert_into_parts(rw: &mut Rewriter<'_>, inst: Inst, part: Type) -> Outcome {
    let ([result, container, value], offset) =
        ([0, 1, 2].map(|index| rw.reg(inst, index)), rw.imm(inst, 3) as u32);
    let (ty, field) = (rw.ty(result), offset..offset + rw.ty(value).bits());
    require(part.is_scalar(), "the narrow type is a vector")?;
    require(!ty.is_vector() || ty.element().matches(part), "the narrow type is not the vector's element")?;
    let is_even = ty.bits().is_multiple_of(part.bits());
    require(is_even || ty.is_scalar(), "the narrow type does not divide the pointer")?;
    let mut parts = Regs::new();
    for (mut old, index) in rw.split(container, part).into_iter().zip(0..) {
        let covered = overlap(&field, part, index);
        if covered == field && rw.ty(value).matches(part) {
            parts.push(value);
            continue;
        }
        if !rw.ty(old).matches(part) {
            old = rw.op(G_ANYEXT, part, &[old]);
        }
        if !covered.is_empty() {
            let segment = segment(rw, value, covered.start - offset, covered.len() as u32);
            let sources = [old.into(), segment.into(), i64::from(covered.start % part.bits()).into()];
            let is_whole = rw.ty(segment).bits() == part.bits();
            old = if is_whole {
                rw.cast(part, segment)
            } else {
                rw.value(G_INSERT, part, &sources, Flags::empty())
            };
        }
        parts.push(old);
    }
    if is_even {
        rw.merge(result, &parts);
    } else {
        let padded = rw.merge(Type::scalar(ty.bits().next_multiple_of(part.bits())), &parts);
        rw.op(G_TRUNC, result, &[padded]);
    }
    rw.erase(inst);
    Ok(())
}

const NO_FIELD: &str = "the bits are neither whole lanes nor a field that a shift can move";

/// The lanes of `vector` that a `field` at `offset` covers, if it covers only whole ones.
fn whole_lanes(rw: &mut Rewriter<'_>, vector: Type, field: Type, offset: u32) -> Option<Range<usize>> {
    let merges_scalars = field.is_scalar() && !vector.has_pointers();
    if !field.element().matches(vector.element())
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
    require_opcode(rw, inst, G_EXTRACT)?;
    let (result, source, offset) = (rw.reg(inst, 0), rw.reg(inst, 1), rw.imm(inst, 2) as u32);
    let (field, whole) = (rw.ty(result), rw.ty(source));
    if let Some(range) = whole_lanes(rw, whole, field, offset) {
        match rw.unmerge(whole.element(), source)[range] {
            [lane] => rw.copy(result, lane),
            ref lanes => rw.merge(result, lanes),
        };
    } else {
        let casts_pointers = rw.is_switched_on(changes::CASTS_POINTER_FIELDS);
        let is_one_value = |ty: Type| ty.is_scalar() || ty.is_pointer() && casts_pointers;
        require(is_one_value(field) && (is_one_value(whole) || whole.element().matches(field)), NO_FIELD)?;
        require_integral(rw, field)?;
        let bits = as_scalar(rw, source)?;
        if field.is_pointer() {
            let address = rw.new_reg(field.as_scalar());
            shift_out(rw, address, bits, offset);
            rw.op(G_INTTOPTR, result, &[address]);
        } else {
            shift_out(rw, result, bits, offset);
        }
    }
    Ok(())
}

/// Replaces whole lanes of a vector, or masks the bits into a scalar.
pub(super) fn lower_insert(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    require_opcode(rw, inst, G_INSERT)?;
    let [result, container, value] = [0, 1, 2].map(|index| rw.reg(inst, index));
    let (whole, field, offset) = (rw.ty(result), rw.ty(value), rw.imm(inst, 3) as u32);
    let casts_pointers = rw.is_switched_on(changes::CASTS_POINTER_FIELDS);
    if let Some(range) =
        whole_lanes(rw, whole, field, offset).filter(|_| !field.is_pointer() || casts_pointers)
    {
        let mut lanes = rw.unmerge(whole.element(), container);
        match &mut lanes[range] {
            [lane] if casts_pointers && field.is_pointer() != whole.has_pointers() => {
                *lane = rw.cast(whole.element(), value);
            }
            [lane] => *lane = value,
            several => several.copy_from_slice(&rw.unmerge(whole.element(), value)),
        }
        rw.merge(result, &lanes);
    } else {
        require(!field.is_vector() && (!whole.is_vector() || whole.element().matches(field)), NO_FIELD)?;
        require_integral(rw, whole).and(require_integral(rw, field))?;
        let ty = if whole.is_scalar() { whole } else { whole.as_scalar() };
        let container = if whole.is_scalar() { container } else { rw.cast(ty, container) };
        let value = as_scalar(rw, value)?;
        let shifted = shift_in(rw, ty, value, offset);
        let mask = rw.constant_of(ty, &!&ApInt::low_ones(ty.bits(), field.bits()).shl(offset));
        let cleared = rw.op(G_AND, ty, &[container, mask]);
        let combined = rw.op(G_OR, ty, &[cleared, shifted]);
        rw.cast(result, combined);
    }
    Ok(())
}
