//! `G_BRCOND` and `G_PHI`. The sources of a PHI are converted at the end of their blocks, and its
//! result below all PHIs.

use gisel_mir::op::*;
use gisel_mir::{Flags, Inst, Operand, Position, Reg, Type};
use gisel_rules::Action::*;

use super::TypeChange;
use crate::{Outcome, Regs, Rewriter, Unable, condition_extension, require};

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, from, to, .. } = change;
    match (opcode, action) {
        (G_BRCOND, WidenScalar) => rw.cast_sources(inst, &[0], to, condition_extension(rw.table(), to)),
        (G_PHI, WidenScalar | MoreElements) => grow(rw, inst, to, action == MoreElements),
        (G_PHI, FewerElements) => {
            require(from.is_vector(), "the value is not a vector")?;
            split(rw, inst, |rw, x| rw.split_lanes(x, to.lanes()))?
        }
        (G_PHI, NarrowScalar) => {
            require(from.bits().is_multiple_of(to.bits()), "the narrow type does not divide the value")?;
            split(rw, inst, |rw, x| rw.split_evenly(x, to))?
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    Ok(())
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

fn grow(rw: &mut Rewriter<'_>, phi: Inst, ty: Type, adds_lanes: bool) {
    rw.edit(phi, |rw| {
        for (index, position) in incoming(rw, phi) {
            rw.set_position(position);
            if adds_lanes { rw.pad_source(phi, index, ty) } else { rw.cast_source(phi, index, ty, G_ANYEXT) }
        }
        let (old, new) = rw.retype_result(phi, 0, ty);
        stand_after_phis(rw, phi);
        if adds_lanes { rw.drop_lanes(old, new) } else { rw.op(G_TRUNC, old, &[new]) }
    });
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
