//! Changing the type of the value that is loaded or stored.

use std::cmp::Ordering;

use gisel_mir::op::*;
use gisel_mir::{Inst, MemOperand, Type};
use gisel_rules::Action;

use super::Access;
use crate::actions::TypeChange;
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, to, .. }: TypeChange,
) -> Outcome {
    let access @ Access { ty, memory, .. } = rw.access(inst)?;
    match (action, opcode) {
        (Action::WidenScalar, G_STORE) if ty.is_vector() && !ty.has_pointers() => {
            let mut memory = memory;
            if !rw.is_switched_on(quirks::KEEPS_TRUNCATING_STORES) || memory.ty.bits() == ty.bits() {
                memory.ty = ty;
            }
            rw.edit(inst, |rw| {
                rw.cast_source(inst, 0, to, G_ANYEXT);
                rw.function_mut().set_memory(inst, &[memory]);
            });
        }
        (Action::WidenScalar, G_STORE) => {
            require(ty.is_scalar(), "a pointer cannot be extended")?;
            rw.cast_sources(inst, &[0], to, if ty.matches(Type::S1) { G_ZEXT } else { G_ANYEXT });
        }
        (Action::WidenScalar, _) => rw.compute_in(inst, to, &[], G_ANYEXT),
        (Action::NarrowScalar, G_SEXTLOAD | G_ZEXTLOAD) => narrow_extending_load(rw, inst, access, to)?,
        (Action::NarrowScalar, _) if ty.is_vector() => return Err(Unable::because("the value is a vector")),
        (Action::NarrowScalar, _) if !fills_its_bytes(access) => narrow_register(rw, inst, access, to),
        (Action::NarrowScalar | Action::FewerElements, G_LOAD | G_STORE) => split(rw, inst, access, to)?,
        (Action::MoreElements, G_LOAD) => rw.edit(inst, |rw| rw.pad_result(inst, 0, to)),
        (Action::MoreElements, G_STORE) => rw.edit(inst, |rw| rw.pad_source(inst, 0, to)),
        (Action::Bitcast, G_LOAD | G_STORE) => {
            require(memory.ty.bits() == to.bits(), "the access extends or truncates its value")?;
            let mut memory = memory;
            (memory.ty, memory.range) = (to, None);
            rw.edit(inst, |rw| {
                match opcode {
                    G_LOAD => rw.cast_result(inst, 0, to, G_BITCAST),
                    _ => rw.cast_source(inst, 0, to, G_BITCAST),
                }
                rw.function_mut().set_memory(inst, &[memory]);
            });
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    Ok(())
}

/// Whether the value is exactly as large as the bytes that are touched.
fn fills_its_bytes(access: Access) -> bool {
    access.ty.bits() == access.memory.ty.bytes() * 8
}

/// Makes the same access through a register of type `to`.
fn narrow_register(rw: &mut Rewriter<'_>, inst: Inst, access: Access, to: Type) {
    let Access { value, address, memory, .. } = access;
    let narrow = rw.new_reg(to);
    if rw.opcode(inst) == G_STORE {
        rw.op(G_TRUNC, narrow, &[value]);
        rw.store(narrow, address, memory);
    } else {
        rw.load(G_LOAD, narrow, address, memory);
        rw.op(G_ANYEXT, value, &[narrow]);
    }
    rw.erase(inst);
}

fn narrow_extending_load(rw: &mut Rewriter<'_>, inst: Inst, access: Access, to: Type) -> Outcome {
    let opcode = rw.opcode(inst);
    let load = match access.memory.ty.bits().cmp(&to.bits()) {
        Ordering::Less => opcode,
        Ordering::Equal => G_LOAD,
        Ordering::Greater => return Err(Unable::because("the memory is wider than the narrow type")),
    };
    let narrow = rw.load(load, to, access.address, access.memory);
    rw.op(if opcode == G_SEXTLOAD { G_SEXT } else { G_ZEXT }, access.value, &[narrow]);
    rw.erase(inst);
    Ok(())
}

/// Replaces a plain load or store by one for each `part`, and one for what is left over.
pub(super) fn split(rw: &mut Rewriter<'_>, inst: Inst, access: Access, part: Type) -> Outcome {
    let Access { value, ty, address, memory } = access;
    require(!memory.is_atomic(), "an atomic access cannot be split")?;
    require(part.bits().is_multiple_of(8), "the pieces are not whole bytes")?;
    require(part.bits() < ty.bits(), "the pieces are not smaller than the value")?;
    require(fills_its_bytes(access), "the access extends or truncates its value")?;
    let fits = if ty.is_vector() { part.element().matches(ty.element()) } else { part.is_scalar() };
    require(fits, "the pieces have another element type")?;
    let place = |rw: &mut Rewriter<'_>, index: usize, piece: Type| -> (_, MemOperand) {
        let offset = index as u32 * part.bytes();
        if offset == 0 {
            return (address, memory.part(0, piece));
        }
        let result = rw.new_reg(rw.ty(address));
        (rw.offset_address(result, address, offset), memory.part(offset.into(), piece))
    };
    if rw.opcode(inst) == G_STORE {
        for (index, piece) in rw.split(value, part).into_iter().enumerate() {
            let (address, memory) = place(rw, index, rw.ty(piece));
            rw.store(piece, address, memory);
        }
    } else {
        let mut pieces = Regs::new();
        for low in (0..ty.bits()).step_by(part.bits() as usize) {
            let bits = part.bits().min(ty.bits() - low);
            let piece = match () {
                () if ty.is_vector() => ty.with_lanes(bits / ty.element_bits()),
                () if bits == part.bits() => part,
                () => Type::integer(bits),
            };
            let (address, memory) = place(rw, pieces.len(), piece);
            pieces.push(rw.load(G_LOAD, piece, address, memory));
        }
        rw.join(value, &pieces);
    }
    rw.erase(inst);
    Ok(())
}
