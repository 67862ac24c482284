//! `memcpy`, `memmove` and `memset` of a constant length, as plain loads and stores.

use std::cmp::Ordering;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, MemFlags, MemOperand, Opcode, Operand, Reg, StackSlot, Type};
use gisel_rules::{MemDesc, Query};

use super::IN_OBJECT;
use crate::{Outcome, Rewriter, Unable, parameters, quirks, require};

/// The longest block, in bytes, that is expanded.
const MAX_LENGTH: u32 = 1 << 16;

pub(super) fn memcpy(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, from) = (Side::of(rw, inst, 0)?, Side::of(rw, inst, 1)?);
    for chunk in plan(rw, inst, to)? {
        let offset = from.offset(rw, chunk, Type::integer);
        let value = from.load(rw, chunk, offset);
        to.store(rw, chunk, offset, value);
    }
    Ok(())
}

/// The blocks may overlap, so all is read before anything is written.
pub(super) fn memmove(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, from) = (Side::of(rw, inst, 0)?, Side::of(rw, inst, 1)?);
    let chunks = plan(rw, inst, to)?;
    let mut values = Vec::with_capacity(chunks.len());
    for &chunk in &chunks {
        let offset = from.offset(rw, chunk, Type::scalar);
        values.push(from.load(rw, chunk, offset));
    }
    for (chunk, value) in chunks.into_iter().zip(values) {
        let offset = to.offset(rw, chunk, Type::scalar);
        to.store(rw, chunk, offset, value);
    }
    Ok(())
}

pub(super) fn memset(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, byte) = (Side::of(rw, inst, 0)?, rw.reg(inst, 1));
    let mut widest = None;
    for chunk in plan(rw, inst, to)? {
        let widest = *widest.get_or_insert_with(|| repeat_byte(rw, byte, chunk.ty));
        let value = if chunk.ty.matches(rw.ty(widest)) {
            widest
        } else if rw
            .parameter(parameters::IS_FREE_TRUNCATION, &Query::new(G_TRUNC, &[chunk.ty, rw.ty(widest)]))?
        {
            fresh(rw, G_TRUNC, chunk.ty, &[widest.into()], Flags::empty())
        } else {
            repeat_byte(rw, byte, chunk.ty)
        };
        let offset = to.offset(rw, chunk, Type::scalar);
        to.store(rw, chunk, offset, value);
    }
    Ok(())
}

/// What one load or store covers.
#[derive(Clone, Copy)]
struct Chunk {
    offset: u32,
    ty: Type,
    /// The type in its memory operand.
    stored: Type,
}

/// Cuts the block into chunks, widest first. Only the destination's alignment rules count.
fn plan(rw: &mut Rewriter<'_>, inst: Inst, to: Side) -> Outcome<Vec<Chunk>> {
    let length =
        rw.traced_constant(rw.reg(inst, 2)).ok_or(Unable::because("the length is not a constant"))?;
    let length = length.at_most(MAX_LENGTH + 1);
    require(length <= MAX_LENGTH, format_args!("the length is past the limit of {MAX_LENGTH} bytes"))?;
    // A stack object can be given whatever alignment the chunks need.
    let slot = stack_slot(rw, to.address);
    let least_align = rw.memory(inst).iter().map(|memory| memory.base_align).min();
    let align = least_align.filter(|_| slot.is_none()).unwrap_or(1);
    let pointer = rw.table().dialect().pointer(to.memory.address_space);
    let holds = |rw: &Rewriter<'_>, condition, ty| {
        let access = MemOperand::new(MemFlags::STORE, ty, align, to.memory.address_space);
        let query = Query::new(G_STORE, &[ty, pointer]).with_memory(MemDesc::from(&access));
        rw.parameter(condition, &query)
    };
    let is_volatile = |side: &MemOperand| side.flags.contains(MemFlags::VOLATILE);
    let deciding = if rw.opcode(inst) == G_MEMCPY { Side::of(rw, inst, 1)? } else { to };
    let is_volatile = is_volatile(&deciding.memory)
        || rw.memory(inst).iter().any(is_volatile) && rw.is_switched_on(quirks::HEEDS_BOTH_VOLATILE_SIDES);
    let may_overlap = !is_volatile && rw.opcode(inst) != G_MEMMOVE;

    let is_fill = !rw.operand_type(inst, 1).is_pointer();
    let is_wide = slot.is_some() || align >= 8 || holds(rw, parameters::IS_ALLOWED_ACCESS, Type::S64)?;
    let mut ty = if is_wide { Type::I64 } else { Type::integer(8) };
    let (mut chunks, mut offset) = (Vec::new(), 0);
    while offset < length {
        let left = length - offset;
        if ty.bytes() > left {
            // One access that reaches back into the previous chunk beats several small ones.
            let may_reach_back = may_overlap && offset > 0 && ty.bytes() / 2 < left;
            if !(may_reach_back && holds(rw, parameters::IS_FAST_ACCESS, ty)?) {
                ty = Type::integer(ty.bits() / 2);
                continue;
            }
            offset = length - ty.bytes();
        }
        chunks.push(Chunk { offset, ty, stored: if is_fill { ty } else { ty.without_kind() } });
        offset += ty.bytes();
    }

    if let (Some(slot), Some(first)) = (slot, chunks.first()) {
        let stack_align = rw.parameter(parameters::STACK_ALIGN, &Query::new(G_FRAME_INDEX, &[pointer]))? / 8;
        let wanted = if is_fill { first.ty.bytes() } else { first.ty.bytes().min(stack_align) };
        if Some(u64::from(wanted)) > least_align {
            let object = &mut rw.function_mut().stack[slot];
            object.align = object.align.max(wanted.into());
        }
    }
    Ok(chunks)
}

fn stack_slot(rw: &Rewriter<'_>, address: Reg) -> Option<StackSlot> {
    let (def, _) = rw.origin(address)?;
    match (rw.opcode(def), rw.sources(def)) {
        (G_FRAME_INDEX, &[Operand::Stack(slot)]) => Some(slot),
        _ => None,
    }
}

/// The destination or the source.
#[derive(Clone, Copy)]
struct Side {
    address: Reg,
    memory: MemOperand,
}

impl Side {
    fn of(rw: &Rewriter<'_>, inst: Inst, index: usize) -> Outcome<Side> {
        let memory = *rw.memory(inst).get(index).ok_or(Unable::because("a memory operand is missing"))?;
        Ok(Side { address: rw.reg(inst, index), memory })
    }

    /// `of_size` makes the offset's type, whose kind differs between the operations.
    fn offset(self, rw: &mut Rewriter<'_>, chunk: Chunk, of_size: fn(u32) -> Type) -> Option<Reg> {
        let ty = of_size(rw.ty(self.address).bits());
        (chunk.offset != 0).then(|| fresh_constant(rw, ty, chunk.offset.into()))
    }

    fn load(self, rw: &mut Rewriter<'_>, chunk: Chunk, offset: Option<Reg>) -> Reg {
        let address = self.address_at(rw, offset);
        rw.load(G_LOAD, chunk.ty, address, self.memory.part(chunk.offset.into(), chunk.stored))
    }

    fn store(self, rw: &mut Rewriter<'_>, chunk: Chunk, offset: Option<Reg>, value: Reg) {
        let address = self.address_at(rw, offset);
        rw.store(value, address, self.memory.part(chunk.offset.into(), chunk.stored));
    }

    fn address_at(self, rw: &mut Rewriter<'_>, offset: Option<Reg>) -> Reg {
        let Some(offset) = offset else { return self.address };
        fresh(rw, G_PTR_ADD, rw.ty(self.address), &[self.address.into(), offset.into()], IN_OBJECT)
    }
}

/// A value of type `ty` with `byte` in each of its bytes.
fn repeat_byte(rw: &mut Rewriter<'_>, byte: Reg, ty: Type) -> Reg {
    let repeated = |byte: u8| u128::from_le_bytes([byte; 16]);
    if let Some(known) = rw.traced_constant(byte) {
        return fresh_constant(rw, ty, repeated(known.low_u64() as u8));
    }
    if ty.matches(Type::S8) && rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES) {
        return byte;
    }
    let resize = match ty.bits().cmp(&rw.ty(byte).bits()) {
        Ordering::Greater => G_ZEXT,
        Ordering::Less => G_TRUNC,
        Ordering::Equal => COPY,
    };
    let low = fresh(rw, resize, ty, &[byte.into()], Flags::empty());
    if ty.matches(Type::S8) {
        return byte;
    }
    let ones = fresh_constant(rw, ty, repeated(1));
    fresh(rw, G_MUL, ty, &[low.into(), ones.into()], Flags::empty())
}

fn fresh(rw: &mut Rewriter<'_>, opcode: Opcode, ty: Type, sources: &[Operand], flags: Flags) -> Reg {
    if rw.is_switched_on(quirks::SHARES_IN_BLOCK_OPERATIONS) {
        return rw.value(opcode, ty, sources, flags);
    }
    let inst = rw.emit_fresh(opcode, &[ty.into()], sources, flags);
    rw.reg(inst, 0)
}

fn fresh_constant(rw: &mut Rewriter<'_>, ty: Type, value: u128) -> Reg {
    let operand = rw.function_mut().make_int(&ApInt::new(ty.bits(), value));
    fresh(rw, G_CONSTANT, ty, &[operand], Flags::empty())
}
