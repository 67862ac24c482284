//! Loads and stores that are edited in place.

use gisel_legalizer::{Access, Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Inst, Reg, Type};
use gisel_rules::Query;

use crate::abi::space;
use crate::parameters;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("widen_constant_pointer", widen_constant_pointer)
        .recipe("access_resource_as_words", access_resource_as_words)
        .recipe("load_power_of_two", load_power_of_two);
}

/// No instruction takes a 32-bit pointer to constant memory.
fn widen_constant_pointer(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let address = rw.access(inst)?.address;
    let wide = rw.op(G_ADDRSPACE_CAST, rw.table().dialect().pointer(space::CONSTANT), &[address]);
    rw.edit(inst, |rw| rw.set_operand(inst, 1, wide));
    Ok(())
}

/// A buffer resource is too wide for a pointer register, so it moves as a vector of `s32`.
fn access_resource_as_words(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let Access { value, ty, .. } = rw.access(inst)?;
    Unable::unless(ty.has_pointers() && ty.element_bits() > 32 && ty.element_bits().is_multiple_of(32))?;
    rw.edit(inst, |rw| {
        if rw.opcode(inst) == G_STORE {
            let stored = pointers_as_words(rw, value);
            rw.set_operand(inst, 0, stored);
        } else {
            load_as_words(rw, inst);
        }
    });
    Ok(())
}

/// The bits of a wide pointer, or of a vector of them, as a vector of `s32`.
pub(super) fn pointers_as_words(rw: &mut Rewriter<'_>, value: Reg) -> Reg {
    let ty = rw.ty(value);
    let words = Type::vector(ty.bits() / 32, Type::S32);
    if ty.is_vector() {
        let integers = rw.op(G_PTRTOINT, ty.with_element_bits(ty.element_bits()), &[value]);
        rw.op(G_BITCAST, words, &[integers])
    } else {
        let parts = rw.unmerge(Type::S32, value);
        rw.merge(words, &parts)
    }
}

/// Makes `inst`, which is being edited, define a vector of `s32` in place of wide pointers.
pub(super) fn load_as_words(rw: &mut Rewriter<'_>, inst: Inst) {
    let ty = rw.operand_type(inst, 0);
    let words = Type::vector(ty.bits() / 32, Type::S32);
    let (value, loaded) = rw.retype_result(inst, 0, words);
    if ty.is_vector() {
        let integers = rw.op(G_BITCAST, ty.with_element_bits(ty.element_bits()), &[loaded]);
        rw.op(G_INTTOPTR, value, &[integers]);
    } else {
        let extract = |lane| {
            let index = rw.constant(Type::I32, lane);
            rw.op(G_EXTRACT_VECTOR_ELT, Type::S32, &[loaded, index])
        };
        let parts: Regs = (0..words.lanes()).map(extract).collect();
        rw.merge(value, &parts);
    }
}

/// Reads up to the next power of two, and drops the excess.
fn load_power_of_two(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let Access { value, ty, address, memory, .. } = rw.access(inst)?;
    let bits = memory.ty.bits().next_power_of_two();
    Unable::unless(rw.opcode(inst) == G_LOAD && ty.bits() <= bits)?;
    if ty.bits() == bits {
        rw.edit(inst, |rw| rw.function_mut().set_memory(inst, &[memory.part(0, Type::scalar(bits))]));
        return Ok(());
    }
    let wide = if ty.is_vector() {
        ty.with_lanes(ty.lanes().next_power_of_two())
    } else {
        ty.resized(ty.bits().next_power_of_two())
    };
    let loaded = rw.load(G_LOAD, wide, address, memory.part(0, wide));
    if !ty.is_vector() {
        rw.op(G_TRUNC, value, &[loaded]);
    } else if rw.parameter(parameters::IS_REGISTER_VALUE, &Query::new(G_LOAD, &[ty]))? {
        rw.extract(value, loaded, 0);
    } else {
        rw.drop_lanes(value, loaded);
    }
    rw.erase(inst);
    Ok(())
}
