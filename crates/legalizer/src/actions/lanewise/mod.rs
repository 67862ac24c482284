//! Fewer and more elements, for every opcode whose lanes do not affect one another.

mod gaps;

use gisel_mir::op::*;
use gisel_mir::{Dst, Inst, Opcode, Operand, Properties, Reg};
use gisel_rules::Action;
use smallvec::SmallVec;

use super::{TypeChange, require_same_element};
use crate::{Outcome, Regs, Rewriter, Unable, quirks, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, index, from, to } = change;
    let gap = match action {
        Action::FewerElements if is_lanewise(opcode) => {
            require_same_element(from, to)?;
            let keeps_exponent = opcode == G_FPOWI && !rw.is_switched_on(quirks::SPLITS_VECTOR_EXPONENTS);
            let gap = gaps::in_splitting(rw, change);
            split(rw, inst, to.lanes(), keeps_exponent.then_some(1)).map(|()| gap)?
        }
        Action::MoreElements if is_lanewise(opcode) => {
            require(from.is_vector() || gaps::pads(opcode, index), "the operand is not a vector")?;
            let gap = gaps::in_padding(rw, change);
            pad(rw, inst, to.lanes()).map(|()| gap)?
        }
        _ => return Err(Unable::NO_RECIPE),
    };
    if let Some(gap) = gap {
        rw.llc_cannot(gap);
    }
    Ok(())
}

/// The opcodes that an extension declares count as lane-wise.
fn is_lanewise(opcode: Opcode) -> bool {
    match opcode {
        G_BITCAST | G_EXTRACT | G_INSERT | G_CONSTANT | G_FCONSTANT => false,
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR => false,
        G_SHUFFLE_VECTOR | G_SPLAT_VECTOR | G_STEP_VECTOR | G_VECTOR_COMPRESS => false,
        _ if opcode.reduction_step().is_some() => false,
        _ => !opcode.signature().is_variadic() && !opcode.is(Properties::LOAD | Properties::STORE),
    }
}

/// The lane count that the results and all vector sources of `inst` share.
fn common_lanes(rw: &Rewriter<'_>, inst: Inst) -> Outcome<u32> {
    let lanes = rw.defs(inst).next().map_or(1, |reg| rw.ty(reg).lanes());
    let vectors = rw.source_regs(inst).filter(|&reg| rw.ty(reg).is_vector());
    require(lanes > 1, "the result is not a vector")?;
    let agree = rw.defs(inst).chain(vectors).all(|reg| rw.ty(reg).lanes() == lanes);
    require(agree, "the operands differ in their number of lanes")?;
    Ok(lanes)
}

/// Replaces `inst` by one instruction for each `lanes` lanes. Other operands go to every piece, and so
/// does the source with the index `kept`.
pub(super) fn split(rw: &mut Rewriter<'_>, inst: Inst, lanes: u32, kept: Option<usize>) -> Outcome {
    let total = common_lanes(rw, inst)?;
    require(lanes < total, "the new type does not have fewer lanes")?;
    let (opcode, flags) = (rw.opcode(inst), rw.flags(inst));
    let mut sources = SmallVec::<[Operand; 4]>::from_slice(rw.sources(inst));
    let mut vectors: SmallVec<[(usize, Regs); 3]> = SmallVec::new();
    for (index, source) in sources.iter().enumerate() {
        if let Some(reg) = source.as_reg().filter(|&reg| rw.ty(reg).is_vector() && kept != Some(index)) {
            vectors.push((index, rw.split_lanes(reg, lanes)));
        }
    }
    let vectors: SmallVec<[(usize, &[Reg]); 3]> =
        vectors.iter().map(|(index, parts)| (*index, &parts[..])).collect();
    let mut results: SmallVec<[Dst; 2]> =
        rw.defs(inst).map(|reg| rw.ty(reg).with_lanes(lanes).into()).collect();
    let mut pieces = Regs::new();
    let (vectors, sources, results) = (&vectors[..], &mut sources[..], &mut results[..]);
    for place in 0..total.div_ceil(lanes) {
        for &(index, parts) in vectors {
            sources[index] = parts[place as usize].into();
        }
        if let rest = total - place * lanes
            && rest < lanes
        {
            results.iter_mut().for_each(|result| *result = result.ty(rw).with_lanes(rest).into());
        }
        let piece = rw.emit(opcode, results, sources, flags);
        for result in rw.defs(piece) {
            pieces.push(result);
        }
    }
    match results.len() {
        1 => rw.join(rw.reg(inst, 0), &pieces),
        count => {
            for index in 0..count {
                let parts: Regs = pieces[index..].iter().copied().step_by(count).collect();
                rw.join(rw.reg(inst, index), &parts);
            }
        }
    }
    rw.erase(inst);
    Ok(())
}

/// Pads every vector operand of `inst` to `lanes` lanes. If it has none, its scalars become vectors.
fn pad(rw: &mut Rewriter<'_>, inst: Inst, lanes: u32) -> Outcome {
    let is_scalar = rw.defs(inst).chain(rw.source_regs(inst)).all(|reg| !rw.ty(reg).is_vector());
    require(is_scalar || common_lanes(rw, inst)? < lanes, "the new type does not have more lanes")?;
    // One condition serves all lanes of a select.
    let first_source = rw.num_defs(inst) + usize::from(is_scalar && rw.opcode(inst) == G_SELECT);
    rw.edit(inst, |rw| {
        for index in first_source..rw.operands(inst).len() {
            let ty = rw.operands(inst)[index].as_reg().map(|reg| rw.ty(reg));
            if let Some(ty) = ty.filter(|ty| is_scalar || ty.is_vector()) {
                rw.pad_source(inst, index, ty.with_lanes(lanes));
            }
        }
        for index in 0..rw.num_defs(inst) {
            rw.stand_before(inst);
            rw.pad_result(inst, index, rw.operand_type(inst, index).with_lanes(lanes));
        }
    });
    Ok(())
}
