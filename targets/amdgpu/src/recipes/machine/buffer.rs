//! `llvm.amdgcn.s.buffer.load`: a scalar load through a buffer descriptor.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Inst, MemFlags, MemOperand, Type};

use super::{only_result, target_opcode};
use crate::abi::space;
use crate::parameters::{self, Feature};

const S32: Type = Type::scalar(32);

pub(super) fn register(hooks: &mut Hooks) {
    hooks.recipe("scalar_buffer_load", scalar_buffer_load);
}

fn scalar_buffer_load(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let ty = rw.ty(only_result(rw, inst)?);
    let bits = ty.bits();
    let extends = bits < 32 && parameters::of_subtarget(rw.table(), parameters::HAS_SUBWORD_SCALAR_LOADS);
    Unable::unless(rw.operands(inst).len() == 5 && (!extends || ty.is_scalar()))?;
    let opcode = match bits {
        8 if extends => "G_AMDGPU_S_BUFFER_LOAD_UBYTE",
        _ if extends => "G_AMDGPU_S_BUFFER_LOAD_USHORT",
        _ => "G_AMDGPU_S_BUFFER_LOAD",
    };
    let opcode = target_opcode(rw, opcode);
    let flags = MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
    let access =
        MemOperand::new(flags, Type::scalar(ty.bytes() * 8), ty.bytes().next_power_of_two().into(), 0);

    rw.edit(inst, |rw| {
        let registers = if bits <= 32 { ty.as_scalar() } else { Type::vector(bits.div_ceil(32), S32) };
        if ty.is_pointer() && ty.address_space() == space::BUFFER_RESOURCE {
            load_descriptor_as_words(rw, inst, registers);
        } else if is_loaded_as_registers(ty) {
            rw.cast_result(inst, 0, registers, G_BITCAST);
        }
        rw.stand_before(inst);

        let mut operands = rw.operands(inst).to_vec();
        operands.remove(1);
        let function = rw.function_mut();
        function.set_opcode(inst, opcode);
        function.set_operands(inst, 1, &operands);
        function.set_memory(inst, &[access]);

        let loaded = rw.operand_type(inst, 0);
        let has_size = bits.is_power_of_two() || bits == 96 && Feature::ScalarDwordx3Loads.is_on(rw.table());
        match (extends, has_size, loaded.is_vector()) {
            (true, ..) => rw.cast_result(inst, 0, S32, G_TRUNC),
            (_, true, _) => {}
            (.., true) => rw.pad_result(inst, 0, loaded.with_lanes(loaded.lanes().next_power_of_two())),
            (.., false) => rw.cast_result(inst, 0, Type::scalar(bits.next_power_of_two()), G_TRUNC),
        }
    });
    Ok(())
}

/// Whether instruction selection wants `ty` as one scalar or a vector of 32-bit words.
fn is_loaded_as_registers(ty: Type) -> bool {
    let (bits, element) = (ty.bits(), ty.element_bits());
    let fills_registers = bits.is_multiple_of(32) && bits <= 1024;
    if ty.is_vector() && element != 16 && !element.is_multiple_of(32) {
        return bits <= 32 || fills_registers;
    }
    let is_plain_vector = ty.is_vector() && !ty.has_pointers() && matches!(element, 32 | 64);
    bits > 64 && fills_registers && !is_plain_vector
}

fn load_descriptor_as_words(rw: &mut Rewriter<'_>, inst: Inst, words: Type) {
    let (descriptor, vector) = rw.retype_result(inst, 0, words);
    let words: Regs = (0..words.lanes())
        .map(|lane| {
            let lane = rw.constant(S32, lane);
            rw.op(G_EXTRACT_VECTOR_ELT, S32, &[vector, lane])
        })
        .collect();
    rw.merge(descriptor, &words);
}
