//! `G_BRCOND` and `G_PHI`. The sources of a PHI are converted at the end of their blocks, and its
//! result below all PHIs.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, Operand, Position, Reg};
use gisel_rules::Action;

use super::TypeChange;
use crate::{Outcome, Regs, Rewriter, Unable, condition_extension};

pub(super) fn apply(
    rw: &mut Rewriter<'_>,
    TypeChange { inst, opcode, action, from, to, .. }: TypeChange,
) -> Option<Outcome> {
    if (opcode, action) == (G_BRCOND, Action::WidenScalar) {
        rw.edit(inst, |rw| rw.cast_source(inst, 0, to, condition_extension(rw.table(), to)));
        return Some(Ok(()));
    }
    if opcode != G_PHI {
        return None;
    }
    Some(match action {
        Action::WidenScalar => convert(
            rw,
            inst,
            to,
            |rw, x| rw.op(G_ANYEXT, to, &[x]),
            |rw, old, new| rw.op(G_TRUNC, old, &[new]),
        ),
        Action::MoreElements => {
            convert(rw, inst, to, |rw, x| rw.pad_lanes(to, x), |rw, old, new| rw.drop_lanes(old, new))
        }
        Action::FewerElements if from.is_vector() => split(rw, inst, |rw, x| rw.split_lanes(x, to.lanes())),
        Action::NarrowScalar if from.bits().is_multiple_of(to.bits()) => {
            split(rw, inst, |rw, x| rw.split_evenly(x, to))
        }
        Action::NarrowScalar => Err(Unable::because("the narrow type does not divide the value")),
        Action::FewerElements => Err(Unable::because("the value is not a vector")),
        _ => Err(Unable::NO_RECIPE),
    })
}

/// The operand index of each incoming value, and the place where it leaves its block.
fn incoming(rw: &Rewriter<'_>, phi: Inst) -> Vec<(usize, Position)> {
    let blocks =
        rw.operands(phi).iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_block()?)));
    blocks.map(|(index, block)| (index - 1, rw.before_terminators(block))).collect()
}

/// A PHI near the end of the run that was last looked at. Without it, each PHI would walk past all others.
#[derive(Default)]
struct LastPhi(Option<Inst>);

fn stand_after_phis(rw: &mut Rewriter<'_>, phi: Inst) {
    let (block, known) = (rw.block_at(Position::Before(phi)), rw.scratch::<LastPhi>().0);
    let is_phi = |inst: &Inst| matches!(rw.opcode(*inst), G_PHI | PHI);
    let start = known.filter(|inst| rw.block_of(*inst) == Some(block) && is_phi(inst)).unwrap_or(phi);
    let last =
        std::iter::successors(Some(start), |&inst| rw.next_inst(inst).filter(is_phi)).last().unwrap_or(phi);
    // The PHI at hand may be about to be erased.
    rw.scratch::<LastPhi>().0 = if last == phi { rw.prev_inst(phi) } else { Some(last) };
    rw.set_position(rw.after(last));
}

fn convert(
    rw: &mut Rewriter<'_>,
    phi: Inst,
    ty: gisel_mir::Type,
    convert_source: impl Fn(&mut Rewriter<'_>, Reg) -> Reg,
    restore_result: impl Fn(&mut Rewriter<'_>, Reg, Reg) -> Reg,
) -> Outcome {
    rw.edit(phi, |rw| {
        for (index, position) in incoming(rw, phi) {
            rw.set_position(position);
            let converted = convert_source(rw, rw.reg(phi, index));
            rw.set_operand(phi, index, converted);
        }
        let (old, new) = rw.retype_result(phi, 0, ty);
        stand_after_phis(rw, phi);
        restore_result(rw, old, new);
    });
    Ok(())
}

fn split(rw: &mut Rewriter<'_>, phi: Inst, split_source: impl Fn(&mut Rewriter<'_>, Reg) -> Regs) -> Outcome {
    let mut pieces = Vec::new();
    for (index, position) in incoming(rw, phi) {
        rw.set_position(position);
        pieces.push((split_source(rw, rw.reg(phi, index)), rw.operands(phi)[index + 1]));
    }
    let (first_pieces, _) = pieces.first().ok_or(Unable::because("the PHI has no incoming value"))?;
    rw.stand_before(phi);
    let mut results = Regs::new();
    for (index, &first) in first_pieces.iter().enumerate() {
        let sources: Vec<Operand> =
            pieces.iter().flat_map(|(values, block)| [values[index].into(), *block]).collect();
        results.push(rw.value(G_PHI, rw.ty(first), &sources, Flags::empty()));
    }
    stand_after_phis(rw, phi);
    rw.join(rw.reg(phi, 0), &results);
    rw.erase(phi);
    Ok(())
}
