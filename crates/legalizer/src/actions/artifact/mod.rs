//! Operations that only make or move bits: constants, casts, merges, extracts and inserts.

mod bit_range;
mod cast;
mod merge;
mod unmerge;
mod value;

use gisel_mir::op::*;
use gisel_mir::{Reg, Type};

use super::{TypeChange, replacing, require_opcode};
use crate::{Hooks, Outcome, Rewriter, Unable};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Option<Outcome> {
    match change.opcode {
        G_CONSTANT | G_VSCALE | G_IMPLICIT_DEF | G_FREEZE | G_CONSTANT_FOLD_BARRIER => {
            value::apply(rw, change)
        }
        G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC | G_BITCAST => cast::apply(rw, change),
        G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => merge::apply(rw, change),
        G_UNMERGE_VALUES => unmerge::apply(rw, change),
        G_EXTRACT | G_INSERT => bit_range::apply(rw, change),
        _ => None,
    }
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("bitcast_by_parts", cast::bitcast_by_parts)
        .recipe("merge_by_shifts", merge::lower)
        .recipe("unmerge_by_shifts", unmerge::lower)
        .recipe("extract_by_parts", bit_range::lower_extract)
        .recipe("insert_by_parts", bit_range::lower_insert);
}

/// Fails for a pointer that must not be treated as an integer.
fn require_integral(rw: &Rewriter<'_>, ty: Type) -> Outcome {
    let is_integral = !ty.is_pointer() || rw.table().dialect().is_integral(ty.address_space());
    Unable::require(is_integral, "a pointer of this address space cannot be treated as an integer")
}

/// The bits of `value` as one scalar.
fn as_scalar(rw: &mut Rewriter<'_>, value: Reg) -> Outcome<Reg> {
    let ty = rw.ty(value);
    require_integral(rw, ty)?;
    let integers = ty.with_element_bits(ty.element_bits());
    let value = if ty.has_pointers() { rw.op(G_PTRTOINT, integers, &[value]) } else { value };
    Ok(if ty.is_vector() { rw.op(G_BITCAST, ty.as_scalar(), &[value]) } else { value })
}

/// Defines `result` as the bits of the scalar `value` from `offset` up.
fn shift_out(rw: &mut Rewriter<'_>, result: Reg, mut value: Reg, offset: u32) {
    if offset > 0 {
        let amount = rw.constant(rw.ty(value), offset);
        value = rw.op(G_LSHR, rw.ty(value), &[value, amount]);
    }
    rw.op(G_TRUNC, result, &[value]);
}

/// The scalar `value`, zero-extended to `ty` and moved up by `offset`.
fn shift_in(rw: &mut Rewriter<'_>, ty: Type, value: Reg, offset: u32) -> Reg {
    let extended = rw.op(G_ZEXT, ty, &[value]);
    if offset == 0 {
        return extended;
    }
    let amount = rw.constant(ty, offset);
    rw.op(G_SHL, ty, &[extended, amount])
}
