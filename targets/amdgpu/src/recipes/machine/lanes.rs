//! Intrinsics that work across lanes. The hardware moves one register at a time.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, Operand, Reg, Type};
use smallvec::SmallVec;

use super::{only_result, typed_operand};
use crate::parameters::{self, Feature};

/// The only DPP controls that exist for 64-bit operands.
const ROW_NEW_BROADCASTS: std::ops::RangeInclusive<i64> = 0x150..=0x15f;

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("split_lane_read", |rw, inst| split(rw, inst, &[2]))
        .recipe("split_lane_update", |rw, inst| split(rw, inst, &[2, 3]))
        .recipe("split_lane_write", |rw, inst| split(rw, inst, &[2, 4]))
        .recipe("widen_float_sparsity_index", |rw, inst| widen_operand(rw, inst, 5, Type::I32))
        .recipe("widen_integer_sparsity_index", |rw, inst| widen_operand(rw, inst, 7, Type::I32))
        .recipe("widen_sparsity_index", widen_sparsity_index);
}

/// Repeats `inst` for each register of its result. The operands at `data` have the result's type.
fn split(rw: &mut Rewriter<'_>, inst: Inst, data: &[usize]) -> Outcome {
    let dst = only_result(rw, inst)?;
    let ty = rw.ty(dst);
    let bits = if ty.bits().is_multiple_of(64) && moves_register_pairs(rw, inst) { 64 } else { 32 };
    if ty.bits() == bits {
        return Ok(());
    }
    let values = data.iter().map(|&index| typed_operand(rw, inst, index)).collect::<Outcome<Regs>>()?;
    Unable::unless(values.iter().all(|&value| rw.ty(value).matches(ty)))?;
    if ty.has_float_kind() {
        let integer = Type::integer(ty.bits());
        let values: Regs = values.iter().map(|&value| rw.op(G_BITCAST, integer, &[value])).collect();
        let moved = rw.new_reg(integer);
        move_in_pieces(rw, inst, moved, data, &values, bits)?;
        rw.op(G_BITCAST, dst, &[moved]);
    } else {
        move_in_pieces(rw, inst, dst, data, &values, bits)?;
    }
    rw.erase(inst);
    Ok(())
}

/// Defines `dst` by moves of `bits` bits each. `values` take the place of the operands at `data`.
fn move_in_pieces(
    rw: &mut Rewriter<'_>,
    inst: Inst,
    dst: Reg,
    data: &[usize],
    values: &[Reg],
    bits: u32,
) -> Outcome {
    let ty = rw.ty(dst);
    if ty.bits() < bits {
        Unable::unless(ty.is_scalar())?;
        let wide: Regs = values.iter().map(|&value| rw.op(G_ANYEXT, Type::I32, &[value])).collect();
        let moved = repeat(rw, inst, Type::I32, data.iter().copied().zip(wide));
        rw.op(G_TRUNC, dst, &[moved]);
        return Ok(());
    }
    Unable::unless(ty.bits().is_multiple_of(bits))?;
    let keeps_lanes = ty.is_vector() && [16, 32, bits].contains(&ty.element_bits());
    let piece = if keeps_lanes { ty.with_lanes(bits / ty.element_bits()) } else { Type::integer(bits) };
    let pieces: SmallVec<[Regs; 2]> = values.iter().map(|&value| rw.unmerge(piece, value)).collect();
    let moved: Regs = (0..pieces[0].len())
        .map(|nth| repeat(rw, inst, piece, data.iter().zip(&pieces).map(|(&index, own)| (index, own[nth]))))
        .collect();
    if keeps_lanes || !ty.is_vector() {
        rw.merge(dst, &moved);
    } else {
        let merged = rw.merge(ty.as_integer(), &moved);
        rw.op(G_BITCAST, dst, &[merged]);
    }
    Ok(())
}

fn moves_register_pairs(rw: &Rewriter<'_>, inst: Inst) -> bool {
    Feature::Dpp64bit.is_on(rw.table())
        && rw.intrinsic(inst).is_some_and(|name| name.as_str() == "llvm.amdgcn.update.dpp")
        && matches!(rw.operands(inst).get(4), Some(Operand::Imm(control)) if ROW_NEW_BROADCASTS.contains(control))
}

/// `inst` again, with a result of type `ty` and with other registers at some operand indices.
/// As in llc, it has no flags.
fn repeat(rw: &mut Rewriter<'_>, inst: Inst, ty: Type, changes: impl Iterator<Item = (usize, Reg)>) -> Reg {
    let keeps_token = parameters::of_subtarget(rw.table(), parameters::KEEPS_CONVERGENCE_TOKENS);
    let kept = if keeps_token { rw.operands(inst) } else { rw.explicit_operands(inst) };
    let mut operands: SmallVec<[Operand; 8]> = kept.into();
    for (index, reg) in changes {
        operands[index] = reg.into();
    }
    let copy = rw.emit_fresh(rw.opcode(inst), &[ty.into()], &operands[1..], Flags::empty());
    for index in rw.explicit_operands(inst).len()..operands.len() {
        let attrs = rw.operand_attrs(inst, index);
        rw.function_mut().set_operand_attrs(copy, index, attrs);
    }
    rw.reg(copy, 0)
}

/// The setting `operand` counts the sources from 1.
fn widen_sparsity_index(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = rw.table().intrinsic_call(rw, inst).map_err(Unable::because)?;
    let number = |name| call.number(name).map_err(Unable::because);
    let (Some(operand), Some(bits @ (32 | 64))) = (number("operand")?, number("bits")?) else {
        return Err(Unable::because("the recipe needs the settings `operand`, and `bits` as 32 or 64"));
    };
    widen_operand(rw, inst, rw.num_defs(inst) + operand as usize, Type::integer(bits))
}

fn widen_operand(rw: &mut Rewriter<'_>, inst: Inst, index: usize, wide: Type) -> Outcome {
    let ty = rw.ty(typed_operand(rw, inst, index)?);
    if !ty.matches(wide) {
        Unable::unless(ty.is_scalar() && ty.bits() < wide.bits())?;
        rw.edit(inst, |rw| rw.cast_source(inst, index, wide, G_ANYEXT));
    }
    Ok(())
}
