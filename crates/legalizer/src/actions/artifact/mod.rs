//! Operations that only make or move bits: constants, casts, merges, extracts and inserts.

mod bit_range;
mod cast;
mod merge;
mod unmerge;
mod value;

use gisel_mir::op::*;
use gisel_mir::{Reg, Type};

use super::{TypeChange, require_opcode};
use crate::{Hooks, Outcome, Rewriter, Unable, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    match change.opcode {
        G_CONSTANT | G_VSCALE | G_IMPLICIT_DEF | G_FREEZE | G_CONSTANT_FOLD_BARRIER => {
            value::apply(rw, change)
        }
        G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC | G_BITCAST => cast::apply(rw, change),
        G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => merge::apply(rw, change),
        G_UNMERGE_VALUES => unmerge::apply(rw, change),
        G_EXTRACT | G_INSERT => bit_range::apply(rw, change),
        _ => Err(Unable::NO_RECIPE),
    }
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .replacement("bitcast_by_parts", cast::bitcast_by_parts)
        .replacement("merge_by_shifts", merge::lower)
        .replacement("unmerge_by_shifts", unmerge::lower)
        .replacement("extract_by_parts", bit_range::lower_extract)
        .replacement("insert_by_parts", bit_range::lower_insert);
}

/// Fails for a pointer that must not be treated as an integer.
fn require_integral(rw: &Rewriter<'_>, ty: Type) -> Outcome {
    let is_integral = !ty.is_pointer() || rw.table().dialect().is_integral(ty.address_space());
    require(is_integral, "a pointer of this address space cannot be treated as an integer")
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
        value = rw.op_imm(G_LSHR, rw.ty(value), value, offset);
    }
    rw.op(G_TRUNC, result, &[value]);
}

/// The scalar `value`, zero-extended to `ty` and moved up by `offset`.
fn shift_in(rw: &mut Rewriter<'_>, ty: Type, value: Reg, offset: u32) -> Reg {
    let extended = rw.op(G_ZEXT, ty, &[value]);
    if offset == 0 { extended } else { rw.op_imm(G_SHL, ty, extended, offset) }
}
