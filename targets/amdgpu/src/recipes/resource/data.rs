//! The register types in which data and descriptors reach the hardware.

use gisel_legalizer::{Outcome, Regs, Rewriter, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, MemOperand, Reg, ScalarKind, Type};
use gisel_rules::Query;

use crate::abi::space;
use crate::parameters::{self, Feature};
use crate::recipes::memory::{load_as_words, pointers_as_words};

pub(super) const HALVES: Type = Type::vector(2, Type::I16);

/// `count` words: a vector, or one `s32`.
pub(super) fn words(count: u32) -> Type {
    Type::I32.with_lanes(count)
}

/// `ty`, with integers in the place of floats.
pub(super) fn without_floats(ty: Type) -> Type {
    if ty.has_float_kind() { ty.with_kind(ScalarKind::Integer) } else { ty }
}

/// `value` as integers if it has a float's kind, and else as it is.
pub(super) fn float_as_bits(rw: &mut Rewriter<'_>, value: Reg) -> Reg {
    let ty = rw.ty(value);
    if ty.has_float_kind() { rw.op(G_BITCAST, without_floats(ty), &[value]) } else { value }
}

/// Lets `define` give the bits of `result`: in a register of integers first, if `result` has a float's kind.
pub(super) fn define_by_bits(
    rw: &mut Rewriter<'_>,
    result: Reg,
    define: impl FnOnce(&mut Rewriter<'_>, Reg),
) {
    let ty = rw.ty(result);
    if !ty.has_float_kind() {
        return define(rw, result);
    }
    let bits = rw.new_reg(without_floats(ty));
    define(rw, bits);
    rw.op(G_BITCAST, result, &[bits]);
}

fn holds_descriptors(ty: Type) -> bool {
    ty.has_pointers() && ty.address_space() == space::BUFFER_RESOURCE && ty.element_bits() == 128
}

/// `value` as a vector of words if it holds `p8` descriptors, and else as it is.
pub(super) fn descriptor_as_words(rw: &mut Rewriter<'_>, value: Reg) -> Reg {
    if holds_descriptors(rw.ty(value)) { pointers_as_words(rw, value) } else { value }
}

/// The type that a plain load or store would bitcast `ty` to, if any.
fn register_type(rw: &Rewriter<'_>, ty: Type, memory: &MemOperand) -> Outcome<Option<Type>> {
    let mut query = Query::new(G_LOAD, &[ty, rw.table().dialect().pointer(space::BUFFER_RESOURCE)]);
    query.memory = Some(memory.into());
    let registers = if ty.bits() <= 32 { ty.as_scalar() } else { Type::vector(ty.bits() / 32, Type::S32) };
    Ok((rw.parameter(parameters::NEEDS_BITCAST, &query)? && !registers.matches(ty)).then_some(registers))
}

/// Makes `inst` define its first result in a type that registers have. The rewriter stays before it.
pub(super) fn load_as_registers(rw: &mut Rewriter<'_>, inst: Inst, memory: &MemOperand) -> Outcome {
    let ty = rw.operand_type(inst, 0);
    if holds_descriptors(ty) {
        rw.edit(inst, |rw| load_as_words(rw, inst));
    } else if let Some(registers) = register_type(rw, ty, memory)? {
        rw.edit(inst, |rw| rw.cast_result(inst, 0, registers, G_BITCAST));
    }
    rw.stand_before(inst);
    Ok(())
}

/// `data` in a type that registers have.
pub(super) fn store_as_registers(rw: &mut Rewriter<'_>, data: Reg, memory: &MemOperand) -> Outcome<Reg> {
    let mut data = descriptor_as_words(rw, data);
    if let Some(registers) = register_type(rw, rw.ty(data), memory)? {
        data = rw.op(G_BITCAST, registers, &[data]);
    }
    let is_short = matches!(rw.ty(data).without_kind(), Type::S8 | Type::S16);
    let is_extended = is_short && rw.ty(data).kind() != ScalarKind::BFloat;
    Ok(if is_extended { rw.op(G_ANYEXT, Type::I32, &[data]) } else { data })
}

/// The vector `data` of 16-bit lanes, as a formatted store takes it.
pub(super) fn store_halves(rw: &mut Rewriter<'_>, data: Reg) -> Outcome<Reg> {
    let ty = rw.ty(data);
    require(ty.element().matches(Type::S16), format_args!("16-bit data cannot have the type {ty}"))?;
    Ok(if Feature::UnpackedD16.is_on(rw.table()) {
        let data = float_as_bits(rw, data);
        let lanes = rw.unmerge(Type::I16, data);
        let lanes: Regs = lanes.iter().map(|&lane| rw.op(G_ANYEXT, Type::I32, &[lane])).collect();
        rw.merge(words(ty.lanes()), &lanes)
    } else if ty.lanes() == 3 {
        rw.pad_lanes(ty.with_lanes(4), data)
    } else {
        data
    })
}
