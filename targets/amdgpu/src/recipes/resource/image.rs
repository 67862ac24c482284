//! Every sample, load, store and atomic of an image. The call is edited in place, and keeps its name.

use gisel_legalizer::{Outcome, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Reg, Type};

use super::data::{float_as_bits, store_halves, words};
use super::image_address::Address;
use super::image_result::Loaded;
use super::{Call, reshape};
use crate::parameters::Feature;

pub(super) fn access(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = Call::new(rw, inst)?;
    let result = call.has("texel").then(|| call.result(rw, "texel")).transpose()?;
    let data = call.has("data").then(|| call.reg(rw, "data")).transpose()?;
    let has_halves = result.or(data).is_some_and(|value| rw.ty(value).element().matches(Type::S16));
    let d16_opcode = call.optional_opcode("d16")?.filter(|_| has_halves);
    let opcode = d16_opcode.map_or_else(|| call.opcode("opcode"), Ok)?;

    let is_load = call.has("dmask") && data.is_none();
    let wants_nothing = is_load && dmask(rw, &call)? == 0;
    if wants_nothing && !call.has("status") {
        result.into_iter().for_each(|result| _ = rw.undef(result));
        rw.erase(inst);
        return Ok(());
    }
    let loaded = if is_load && result.is_some() {
        // A status needs one channel to come with.
        let fixed = if wants_nothing { Some(1) } else { call.optional_number("channels")? };
        Loaded::new(rw, &call, fixed.unwrap_or(dmask(rw, &call)?.count_ones()))?
    } else {
        None
    };
    let address = Address::new(rw, &call)?;

    rw.edit(inst, |rw| {
        if wants_nothing {
            rw.set_operand(inst, call.index("dmask")?, Operand::Imm(1));
        }
        if let (Some(data), true) = (data, call.has("compare")) {
            join_compared_value(rw, &call, data)?;
        }
        address.pack(rw, inst);
        if let Some(data) = data.filter(|&data| d16_opcode.is_some() && rw.ty(data).is_vector()) {
            let stored = store_texel_halves(rw, data)?;
            rw.set_operand(inst, call.index("data")?, stored);
        }
        let (mut operands, mut results) = (rw.explicit_operands(inst).to_vec(), rw.num_defs(inst));
        operands.push(address.widths());
        if let Some(loaded) = &loaded {
            operands.splice(..results, [loaded.register.into()]);
            results = 1;
        }
        reshape(rw, inst, opcode, results, &operands);
        if let Some(loaded) = loaded {
            rw.set_position(rw.after(inst));
            loaded.unpack(rw);
        }
        Ok(())
    })
}

/// The channels that are wanted, as a bit each.
fn dmask(rw: &Rewriter<'_>, call: &Call) -> Outcome<u32> {
    match *call.operands(rw, "dmask") {
        [Operand::Imm(mask)] => Ok(mask as u32),
        _ => Err(Unable::because("the recipe needs one plain number called `dmask`")),
    }
}

/// A compare-and-swap takes both its values in one vector.
fn join_compared_value(rw: &mut Rewriter<'_>, call: &Call, data: Reg) -> Outcome {
    let (ty, compared) = (rw.ty(data), call.reg(rw, "compare")?);
    require(
        !ty.is_vector() && rw.ty(compared).matches(ty),
        "compare-and-swap needs two scalars of one type",
    )?;
    let (both, none) = (rw.merge(ty.with_lanes(2), &[data, compared]), no_register(rw));
    rw.set_operand(call.inst, call.index("data")?, both);
    rw.set_operand(call.inst, call.index("compare")?, none);
    Ok(())
}

pub(super) fn no_register(rw: &mut Rewriter<'_>) -> Reg {
    rw.function_mut().physical_reg("noreg")
}

/// With the bug, a store reads a word for each lane although its data is packed.
fn store_texel_halves(rw: &mut Rewriter<'_>, data: Reg) -> Outcome<Reg> {
    if !Feature::ImageStoreD16Bug.is_on(rw.table()) || Feature::UnpackedD16.is_on(rw.table()) {
        return store_halves(rw, data);
    }
    let (data, lanes) = (float_as_bits(rw, data), rw.ty(data).lanes());
    Ok(if lanes.is_multiple_of(2) {
        let packed = rw.op(G_BITCAST, words(lanes / 2), &[data]);
        rw.pad_lanes(words(lanes), packed)
    } else {
        let mut halves = rw.unmerge(Type::I16, data);
        halves.resize(2 * lanes as usize, rw.undef(Type::I16));
        let padded = rw.merge(Type::I16.with_lanes(2 * lanes), &halves);
        rw.op(G_BITCAST, words(lanes), &[padded])
    })
}
