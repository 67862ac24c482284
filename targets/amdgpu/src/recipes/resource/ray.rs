//! Tests of a ray against a node of a bounding volume hierarchy (BVH).

use gisel_legalizer::{Outcome, Regs, Rewriter, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Reg, ScalarKind, Type};

use super::Call;
use super::data::{HALVES, words};
use super::image_address::max_separate_words;
use crate::parameters;

const POINT: Type = Type::vector(3, Type::S32);
const HALF_POINT: Type = Type::vector(3, Type::S16);

pub(super) fn intersect(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = Call::new(rw, inst)?;
    let (node, extent, origin) = (call.reg(rw, "node")?, call.reg(rw, "extent")?, call.reg(rw, "origin")?);
    let directions = [call.reg(rw, "direction")?, call.reg(rw, "inverse")?];
    let (is_64_bit, is_a16) = (rw.ty(node).matches(Type::S64), rw.ty(directions[0]).matches(HALF_POINT));
    let direction = if is_a16 { HALF_POINT } else { POINT };
    let types = [node, extent, origin, directions[0], directions[1]].map(|reg| rw.ty(reg).without_kind());
    let wanted = [if is_64_bit { Type::S64 } else { Type::S32 }, Type::S32, POINT, direction, direction];
    require(types == wanted, "a ray is a node, an s32 extent, and three vectors of three lanes")?;

    // As words the address is the node, the extent, the origin and both directions.
    let count = rw.ty(node).bits() / 32 + 1 + 3 + if is_a16 { 3 } else { 6 };
    let takes_vectors = parameters::of_subtarget(rw.table(), parameters::HAS_RAY_VECTORS);
    let most = max_separate_words(rw.table(), false);
    let is_separate = !parameters::of_subtarget(rw.table(), parameters::HAS_JOINED_RAY)
        || most >= if takes_vectors { 5 - usize::from(is_a16) } else { count as usize };
    let mut number = i64::from(call.number(if is_separate { "separate" } else { "joined" })?);
    for (applies, setting) in [(is_a16, "a16_below"), (is_64_bit, "node64_below")] {
        number -= if applies { call.number(setting)?.into() } else { 0 };
    }

    let extent = as_integers(rw, extent);
    let mut address = Regs::new();
    if is_separate && takes_vectors {
        address.extend([node, extent, rebuild(rw, origin)]);
        if is_a16 {
            address.push(interleave(rw, directions));
        } else {
            address.extend(directions.map(|direction| rebuild(rw, direction)));
        }
    } else {
        address = rw.pieces(node, Type::I32);
        address.push(extent);
        address.extend(integer_lanes(rw, origin));
        let lanes = directions.map(|vector| integer_lanes(rw, vector)).concat();
        if is_a16 {
            address.extend(lanes.chunks(2).map(|pair| rw.merge(Type::I32, pair)));
        } else {
            address.extend(lanes);
        }
        if !is_separate {
            address = Regs::from_slice(&[rw.merge(words(count), &address)]);
        }
    }
    address.push(call.reg(rw, "resource")?);
    let mut operands = numbered(number, &address);
    operands.push(Operand::Imm(is_a16.into()));
    call.replace(rw, call.opcode("opcode")?, &[call.result(rw, "hit")?], &operands)
}

/// The forms that enter an instance, and so also return the ray in that instance's space.
pub(super) fn intersect_instance(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = Call::new(rw, inst)?;
    let (extent, mask) = (call.reg(rw, "extent")?, call.reg(rw, "mask")?);
    require(
        rw.ty(extent).matches(Type::S32) && rw.ty(mask).matches(Type::S8),
        "the extent is an s32, and the mask an s8",
    )?;
    let extent = as_integers(rw, extent);
    let mask = rw.op(G_ANYEXT, Type::I32, &[mask]);
    let mut address = vec![call.reg(rw, "node")?, rw.merge(words(2), &[extent, mask])];
    for name in ["origin", "direction", "children", "resource"] {
        address.push(call.reg(rw, name)?);
    }
    let results: Regs = rw.defs(inst).collect();
    call.replace(rw, call.opcode("opcode")?, &results, &numbered(call.number("separate")?.into(), &address))
}

/// The number of the machine opcode comes first.
fn numbered(number: i64, address: &[Reg]) -> Vec<Operand> {
    std::iter::once(Operand::Imm(number)).chain(address.iter().map(|&reg| reg.into())).collect()
}

/// Where scalars have kinds, llc bitcasts every operand that stands for floats.
fn as_integers(rw: &mut Rewriter<'_>, value: Reg) -> Reg {
    let integers = rw.ty(value).with_kind(ScalarKind::Integer);
    if rw.spelling().typed_scalars { rw.op(G_BITCAST, integers, &[value]) } else { value }
}

fn integer_lanes(rw: &mut Rewriter<'_>, vector: Reg) -> Regs {
    let integers = as_integers(rw, vector);
    rw.unmerge(rw.ty(integers).element(), integers)
}

fn rebuild(rw: &mut Rewriter<'_>, point: Reg) -> Reg {
    let lanes = integer_lanes(rw, point);
    rw.merge(words(3), &lanes)
}

/// Each word holds one lane of both directions.
fn interleave(rw: &mut Rewriter<'_>, directions: [Reg; 2]) -> Reg {
    let [direction, inverse] = directions.map(|vector| integer_lanes(rw, vector));
    let word = |(&direction, &inverse)| {
        let pair = rw.merge(HALVES, &[inverse, direction]);
        rw.op(G_BITCAST, Type::I32, &[pair])
    };
    let pairs: Regs = direction.iter().zip(&inverse).map(word).collect();
    rw.merge(words(3), &pairs)
}
