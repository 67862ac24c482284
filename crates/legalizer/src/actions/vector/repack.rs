//! Reaching a lane through a bitcast to lanes of another size.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Reg, Type};

use super::LaneAccess;
use crate::{Outcome, Regs, Rewriter, Unable};

/// Defines the result of `access` by way of its vector as the type `to`.
pub(super) fn bitcast(rw: &mut Rewriter<'_>, access: LaneAccess, to: Type) -> Outcome {
    let (old, new) = (rw.ty(access.vector).element_bits(), to.element_bits());
    if new < old && old.is_multiple_of(new) && access.inserted.is_none() {
        gather(rw, access, to, old / new);
    } else if new > old && new.is_multiple_of(old) && (new / old).is_power_of_two() {
        access_field(rw, access, to, new / old);
    } else if new <= old && access.inserted.is_some() {
        return Err(Unable::because("a lane can be inserted only into a wider one"));
    } else {
        return Err(Unable::because(
            "a new lane is neither a power of two of old lanes nor an equal part of one",
        ));
    }
    Ok(())
}

/// The wanted lane is `count` new lanes.
fn gather(rw: &mut Rewriter<'_>, access: LaneAccess, to: Type, count: u32) {
    let index_type = rw.ty(access.index);
    let vector = rw.op(G_BITCAST, to, &[access.vector]);
    let first = rw.op_imm(G_MUL, index_type, access.index, count);
    let pieces: Regs = (0..count)
        .map(|piece| {
            let index = rw.op_imm(G_ADD, index_type, first, piece);
            rw.op(G_EXTRACT_VECTOR_ELT, to.element(), &[vector, index])
        })
        .collect();
    let lane = rw.op(G_BUILD_VECTOR, to.with_lanes(count), &pieces);
    rw.op(G_BITCAST, access.result, &[lane]);
}

/// The wanted lane is one of `count` bit fields in a new lane.
fn access_field(rw: &mut Rewriter<'_>, access: LaneAccess, to: Type, count: u32) {
    let (index_type, word_type) = (rw.ty(access.index), to.element());
    let vector = rw.op(G_BITCAST, to, &[access.vector]);
    let word_index = rw.op_imm(G_LSHR, index_type, access.index, count.ilog2());
    let word =
        if to.is_vector() { rw.op(G_EXTRACT_VECTOR_ELT, word_type, &[vector, word_index]) } else { vector };

    let field_index = rw.op_imm(G_AND, index_type, access.index, count - 1);
    let offset = rw.op_imm(G_SHL, index_type, field_index, (word_type.bits() / count).ilog2());

    if let Some(inserted) = access.inserted {
        let mut changed = replace_field(rw, word, inserted, offset);
        if to.is_vector() {
            changed = rw.op(G_INSERT_VECTOR_ELT, to, &[vector, changed, word_index]);
        }
        rw.op(G_BITCAST, access.result, &[changed]);
    } else {
        let shifted = rw.op(G_LSHR, word_type, &[word, offset]);
        rw.op(G_TRUNC, access.result, &[shifted]);
    }
}

fn replace_field(rw: &mut Rewriter<'_>, word: Reg, field: Reg, offset: Reg) -> Reg {
    let ty = rw.ty(word);
    let wide = rw.op(G_ZEXT, ty, &[field]);
    let placed = rw.op(G_SHL, ty, &[wide, offset]);
    let ones = rw.constant_of(ty, &ApInt::low_ones(ty.bits(), rw.ty(field).bits()));
    let mask = rw.op(G_SHL, ty, &[ones, offset]);
    let others = rw.op_imm(G_XOR, ty, mask, -1);
    let kept = rw.op(G_AND, ty, &[word, others]);
    rw.op(G_OR, ty, &[kept, placed])
}
