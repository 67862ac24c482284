//! `G_FCONSTANT` as an integer, and any constant as a load.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Inst, MemBase, MemFlags, MemOperand, Operand, Type};
use gisel_rules::Query;

use crate::{Outcome, Rewriter, Unable, parameters, require};

fn bits_of(rw: &Rewriter<'_>, inst: Inst) -> Outcome<ApInt> {
    let bits = rw.sources(inst).first().and_then(|&value| rw.float_bits(value));
    bits.ok_or_else(|| Unable::because("the instruction is not a float constant"))
}

/// The bits stay the same, so the constant becomes an integer.
pub(super) fn widen(rw: &mut Rewriter<'_>, inst: Inst, to: Type) -> Outcome {
    let bits = bits_of(rw, inst)?;
    require(to.is_scalar(), "a constant cannot be widened to a vector")?;
    let wide = rw.constant_of(to, &bits.zext(to.bits()));
    rw.op(G_TRUNC, rw.reg(inst, 0), &[wide]);
    rw.erase(inst);
    Ok(())
}

/// For a target that keeps floats in its integer registers.
pub(super) fn integer_with_same_bits(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    rw.constant_of(rw.reg(inst, 0), &bits_of(rw, inst)?);
    Ok(())
}

pub(super) fn load_from_constant_pool(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let id =
        if let [constant] = *rw.sources(inst) { rw.function_mut().pool_constant(constant) } else { None };
    let id = id.ok_or(Unable::because("the constant is neither a float nor an integer of 2 to 128 bits"))?;
    let result = rw.reg(inst, 0);
    let (ty, query) = (rw.ty(result), Query::new(G_CONSTANT_POOL, &[]));
    let pointer =
        rw.table().dialect().pointer(rw.parameter(parameters::CONSTANT_POOL_POINTER_SPACE, &query)?);
    let space = rw.parameter(parameters::CONSTANT_POOL_MEMORY_SPACE, &query)?;
    let mut memory = MemOperand::new(MemFlags::LOAD, ty, ty.bytes().next_power_of_two().into(), space);
    memory.base = MemBase::Pseudo("constant-pool".into());

    let entry = Operand::Verbatim(format!("%const.{id}").as_str().into());
    let address = rw.value(G_CONSTANT_POOL, pointer, &[entry], Flags::empty());
    rw.load(G_LOAD, result, address, memory);
    Ok(())
}
