//! `G_FCONSTANT` as an integer, and any constant as a load.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, MemBase, MemFlags, MemOperand, Operand, Type};
use gisel_rules::Query;

use crate::{Outcome, Rewriter, Unable, parameters};

/// The bits stay the same, so the constant becomes an integer.
pub(super) fn widen(rw: &mut Rewriter<'_>, inst: Inst, to: Type) -> Outcome {
    let bits = rw.sources(inst).first().and_then(|&value| rw.float_bits(value));
    let bits = bits.ok_or_else(|| Unable::because("the instruction is not a float constant"))?;
    Unable::require(to.is_scalar(), "a constant cannot be widened to a vector")?;
    let wide = rw.constant_of(to, &bits.zext(to.bits()));
    rw.op(G_TRUNC, rw.reg(inst, 0), &[wide]);
    rw.erase(inst);
    Ok(())
}

/// For a target that keeps floats in its integer registers.
pub(super) fn integer_with_same_bits(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let bits = rw.sources(inst).first().and_then(|&value| rw.float_bits(value));
    let bits = bits.ok_or_else(|| Unable::because("the instruction is not a float constant"))?;
    rw.constant_of(rw.reg(inst, 0), &bits);
    rw.erase(inst);
    Ok(())
}

pub(super) fn load_from_constant_pool(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let id = match *rw.sources(inst) {
        [Operand::Float(value)] => rw.function_mut().header.pool_constant(value),
        [Operand::WideFloat(format, bits)] => {
            let bits = rw.int(bits).low_u128();
            rw.function_mut().header.pool_wide_float(format, bits)
        }
        [Operand::Int(value)] if (2..=128).contains(&value.width()) => {
            let value = rw.int(value);
            rw.function_mut().header.pool_integer(&value)
        }
        _ => return Err(Unable::because("the constant is neither a float nor an integer of 2 to 128 bits")),
    };
    let result = rw.reg(inst, 0);
    let (ty, query) = (rw.ty(result), Query::new(G_CONSTANT_POOL, &[]));
    let pointer =
        rw.table().dialect().pointer(rw.parameter(parameters::CONSTANT_POOL_POINTER_SPACE, &query)?);
    let space = rw.parameter(parameters::CONSTANT_POOL_MEMORY_SPACE, &query)?;
    let mut memory = MemOperand::new(MemFlags::LOAD, ty, ty.bytes().next_power_of_two().into(), space);
    memory.base = MemBase::Pseudo("constant-pool".into());

    let entry = format!("%const.{id}");
    let address =
        rw.value(G_CONSTANT_POOL, pointer, &[Operand::Verbatim(entry.as_str().into())], Flags::empty());
    rw.emit_access(G_LOAD, &[result.into()], &[address.into()], &[memory]);
    rw.erase(inst);
    Ok(())
}
