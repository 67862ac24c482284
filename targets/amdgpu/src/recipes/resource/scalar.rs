//! Loads and prefetches of buffers on the scalar unit. Both are edited in place.

use gisel_legalizer::{Outcome, Rewriter, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, MemFlags, MemOperand, Opcode, Type};

use super::data::{descriptor_as_words, load_as_registers};
use super::{Call, reshape};
use crate::parameters::{self, Feature};
use crate::recipes::machine::{only_result, target_opcode};

pub(super) fn load(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let ty = rw.ty(only_result(rw, inst)?);
    let bits = ty.bits();
    require(
        rw.explicit_operands(inst).len() == 5,
        "a scalar load takes a resource, an offset and a cache policy",
    )?;
    let extends = bits < 32 && parameters::of_subtarget(rw.table(), parameters::HAS_SUBWORD_SCALAR_LOADS);
    let opcode = match bits {
        8 if extends => "G_AMDGPU_S_BUFFER_LOAD_UBYTE",
        _ if extends => "G_AMDGPU_S_BUFFER_LOAD_USHORT",
        _ => "G_AMDGPU_S_BUFFER_LOAD",
    };
    let flags = MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
    let access_of = |memory| MemOperand::new(flags, memory, ty.bytes().next_power_of_two().into(), 0);
    load_as_registers(rw, inst, &access_of(ty))?;
    let loaded = rw.operand_type(inst, 0);
    let has_size = bits.is_power_of_two() || bits == 96 && Feature::ScalarDwordx3Loads.is_on(rw.table());
    require(
        loaded.is_scalar() || !extends && (has_size || loaded.is_vector()),
        format_args!("the loaded words cannot become {ty}"),
    )?;

    rw.edit(inst, |rw| {
        drop_name(rw, inst, target_opcode(rw, opcode));
        rw.function_mut().set_memory(inst, &[access_of(Type::scalar(ty.bytes() * 8))]);
        match (extends, has_size, loaded.is_vector()) {
            (true, ..) => rw.cast_result(inst, 0, Type::I32, G_TRUNC),
            (_, true, _) => {}
            (.., true) => rw.pad_result(inst, 0, loaded.with_lanes(loaded.lanes().next_power_of_two())),
            (.., false) => rw.cast_result(inst, 0, Type::scalar(bits.next_power_of_two()), G_TRUNC),
        }
    });
    Ok(())
}

pub(super) fn prefetch(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = Call::new(rw, inst)?;
    let (opcode, index, resource) =
        (call.opcode("opcode")?, call.index("resource")?, call.reg(rw, "resource")?);
    rw.edit(inst, |rw| {
        let resource = descriptor_as_words(rw, resource);
        rw.set_operand(inst, index, resource);
        drop_name(rw, inst, opcode);
    });
    Ok(())
}

/// Turns the call `inst` into `opcode`, with the same results and sources.
fn drop_name(rw: &mut Rewriter<'_>, inst: Inst, opcode: Opcode) {
    let (mut operands, results) = (rw.explicit_operands(inst).to_vec(), rw.num_defs(inst));
    operands.remove(results);
    reshape(rw, inst, opcode, results, &operands);
}
