//! Loads and stores that are misaligned, or whose size in memory is odd.
//!
//! Each step makes an access a whole number of bytes, or cuts it in two. The rules decide whether
//! the halves need cutting again.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, MemOperand, Type};
use gisel_rules::{MemDesc, Query};

use super::{Access, IN_OBJECT, access};
use crate::{Outcome, Rewriter, Unable, parameters, quirks, require};

pub(super) fn load(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let access @ Access { ty, memory, .. } = rw.access(inst)?;
    require_fault(rw, access)?;
    let is_overaligned = memory.align() > memory.ty.bytes().into();
    match (memory.ty.is_vector(), memory.ty.bits().is_multiple_of(8)) {
        (true, true) if memory.ty.matches(ty) && is_overaligned && ty.element_bits().is_power_of_two() => {
            load_more_lanes(rw, access);
        }
        (true, true) if memory.ty.matches(ty) => return access::split(rw, inst, access, ty.element()),
        (true, true) => return Err(Unable::because("the load of a vector extends its value")),
        (true, false) => return Err(Unable::because("the vector is not a whole number of bytes")),
        (false, true) => load_halves(rw, inst, access)?,
        (false, false) => load_whole_bytes(rw, inst, access),
    }
    rw.erase(inst);
    Ok(())
}

pub(super) fn store(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let access @ Access { ty, memory, .. } = rw.access(inst)?;
    if memory.ty.is_vector() && memory.ty.matches(ty) {
        return access::split(rw, inst, access, ty.element());
    } else if memory.ty.is_vector() {
        store_packed_lanes(rw, access)?;
    } else if memory.ty.bits().is_multiple_of(8) {
        require_fault(rw, access)?;
        store_halves(rw, access)?;
    } else {
        require(!ty.is_vector(), "the vector is not a whole number of bytes")?;
        store_whole_bytes(rw, access);
    }
    rw.erase(inst);
    Ok(())
}

/// llc lowers only an access that has an odd size, or is more misaligned than the hardware allows.
fn require_fault(rw: &mut Rewriter<'_>, Access { ty, address, memory, .. }: Access) -> Outcome {
    if memory.ty.bits() < 8
        || !memory.ty.bits().is_power_of_two()
        || rw.is_switched_on(quirks::LOWERS_NATURAL_ACCESSES)
    {
        return Ok(());
    }
    require(memory.align() < memory.ty.bytes().into(), "the access is a whole power of two, and aligned")?;
    let query = Query::new(G_STORE, &[ty, rw.ty(address)]).with_memory(MemDesc::from(&memory));
    if rw.abi_align(memory.ty).is_ok_and(|enough| memory.align() >= enough)
        || rw.parameter(parameters::IS_ALLOWED_ACCESS, &query).unwrap_or(false)
    {
        rw.llc_cannot("LLVM does not lower an access that the hardware allows");
    }
    Ok(())
}

/// The same address as another type. What was known about the old type's values and aliases goes.
fn retyped(mut memory: MemOperand, ty: Type) -> MemOperand {
    (memory.ty, memory.range, memory.alias_metadata) = (ty, None, None);
    memory
}

fn whole_bytes(memory: MemOperand) -> Type {
    memory.ty.resized(memory.ty.bytes() * 8)
}

/// The lower part is the largest power of two that leaves something for the upper.
fn halves(memory: MemOperand) -> Outcome<(MemOperand, MemOperand)> {
    let bytes = memory.ty.bytes();
    require(bytes > 1, "one byte cannot be cut in two")?;
    let low = bytes.next_power_of_two() / 2;
    Ok((memory.part(0, Type::scalar(low * 8)), memory.part(low.into(), Type::scalar((bytes - low) * 8))))
}

/// Stores fill the last byte with zeros, so a load may count on them.
fn load_whole_bytes(rw: &mut Rewriter<'_>, inst: Inst, Access { value, ty, address, memory }: Access) {
    let bytes = whole_bytes(memory);
    let result = if bytes.bits() > ty.bits() { rw.new_reg(bytes) } else { value };
    let extension = match rw.opcode(inst) {
        G_SEXTLOAD => Some(G_SEXT_INREG),
        opcode => (opcode == G_ZEXTLOAD || rw.ty(result).matches(bytes)).then_some(G_ASSERT_ZEXT),
    };
    if let Some(extension) = extension {
        let extends = !rw.ty(result).matches(bytes) && rw.is_switched_on(quirks::EXTENDS_PADDED_LOADS);
        let load = if extends { G_ZEXTLOAD } else { G_LOAD };
        let loaded = rw.load(load, rw.ty(result), address, retyped(memory, bytes));
        rw.value(extension, result, &[loaded.into(), i64::from(memory.ty.bits()).into()], Flags::empty());
    } else {
        rw.load(G_LOAD, result, address, retyped(memory, bytes));
    }
    if result != value {
        rw.op(G_TRUNC, value, &[result]);
    }
}

fn load_more_lanes(rw: &mut Rewriter<'_>, Access { value, ty, address, memory }: Access) {
    let longer = ty.with_lanes(ty.lanes().next_power_of_two());
    let loaded = rw.load(G_LOAD, longer, address, memory.part(0, longer));
    rw.drop_lanes(value, loaded);
}

fn load_halves(rw: &mut Rewriter<'_>, inst: Inst, Access { value, ty, address, memory }: Access) -> Outcome {
    let (lower, upper) = halves(memory)?;
    let wide = ty.resized(ty.bits().next_power_of_two());
    let low = rw.load(G_ZEXTLOAD, wide, address, lower);
    let offset = rw.constant(ty.resized(rw.ty(address).bits()), lower.ty.bytes());
    let upper_address = rw.new_reg(rw.ty(address));
    rw.op_with(G_PTR_ADD, upper_address, &[address, offset], IN_OBJECT);
    let high = rw.load(rw.opcode(inst), wide, upper_address, upper);
    let high = rw.op_imm(G_SHL, wide, high, lower.ty.bits());
    if wide.matches(ty) {
        rw.op(G_OR, value, &[high, low]);
    } else {
        let whole = rw.op(G_OR, wide, &[high, low]);
        rw.op(if wide.bits() == ty.bits() { G_INTTOPTR } else { G_TRUNC }, value, &[whole]);
    }
    Ok(())
}

fn store_whole_bytes(rw: &mut Rewriter<'_>, Access { mut value, ty, address, memory }: Access) {
    let bytes = whole_bytes(memory).as_integer();
    if bytes.bits() > ty.bits() {
        value = rw.op(G_ANYEXT, bytes, &[value]);
    }
    let ty = rw.ty(value);
    let mask = rw.constant_of(ty, &ApInt::low_ones(ty.bits(), memory.ty.bits()));
    let masked = rw.op(G_AND, ty, &[value, mask]);
    rw.store(masked, address, retyped(memory, bytes));
}

fn store_halves(rw: &mut Rewriter<'_>, Access { mut value, ty, address, memory }: Access) -> Outcome {
    let (lower, upper) = halves(memory)?;
    if ty.is_pointer() {
        value = rw.op(G_PTRTOINT, ty.as_integer(), &[value]);
    }
    let wide = Type::integer(memory.ty.bits().next_power_of_two());
    let low = rw.resize(G_ANYEXT, wide, value);
    let high = rw.op_imm(G_LSHR, wide, low, lower.ty.bits());
    let upper_address = rw.offset_address(rw.ty(address), address, lower.ty.bytes());
    rw.store(low, address, lower);
    rw.store(high, upper_address, upper);
    Ok(())
}

/// Lanes that are not whole bytes lie in memory with no gaps, so they are stored as one integer.
fn store_packed_lanes(rw: &mut Rewriter<'_>, Access { value, ty, address, memory }: Access) -> Outcome {
    require(ty.lanes() >= memory.ty.lanes(), "the memory has more lanes than the value")?;
    require(!memory.ty.element_bits().is_multiple_of(8), "the store truncates each lane to whole bytes")?;
    let (integer, field, index_type) =
        (memory.ty.as_integer(), memory.ty.element(), rw.lane_index_type()?.as_integer());
    let mut packed = rw.constant(integer, 0);
    for index in 0..memory.ty.lanes() {
        let lane_index = rw.constant(index_type, index);
        let lane = rw.op(G_EXTRACT_VECTOR_ELT, ty.element(), &[value, lane_index]);
        let lane = rw.op(G_TRUNC, field, &[lane]);
        let lane = rw.op(G_ZEXT, integer, &[lane]);
        let shifted = rw.op_imm(G_SHL, integer, lane, index * field.bits());
        packed = rw.op(G_OR, integer, &[packed, shifted]);
    }
    rw.store(packed, address, retyped(memory, integer));
    Ok(())
}
