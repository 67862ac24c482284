//! Operations across the lanes of a vector.

use gisel_mir::Type;

use super::{peers, suitable};
use crate::builder::{Builder, Value, list};
use crate::types::{self, Domain, S32};

pub(crate) fn build(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Any, |ty| !ty.is_vector() && ty.bits() <= 128);
    let lanes = types::lanes(&mut b.rng);
    let operands = peers(b, x, lanes);
    b.operation(&[x.ty.with_lanes(lanes)], opcode, operands)
}

pub(crate) fn build_truncated(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Word, |ty| ty == S32);
    let operands = peers(b, x, 2);
    b.operation(&[Type::scalar(16).with_lanes(2)], opcode, operands)
}

pub(crate) fn concatenate(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let count = b.one_of(&[2, 2, 2, 3, 4]);
    let x = suitable(b, x, Domain::Vector, |ty| ty.lanes() * count <= 32);
    let operands = peers(b, x, count);
    b.operation(&[x.ty.with_lanes(x.ty.lanes() * count)], opcode, operands)
}

pub(crate) fn lane(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    // llc crashes on a constant index past the end.
    let index = if b.rng.bool() { b.constant(S32, Some(x.ty.lanes())) } else { b.input(S32) };
    if opcode == "G_EXTRACT_VECTOR_ELT" {
        return b.operation(&[x.ty.element()], opcode, format_args!("{x}, {index}"));
    }
    let element = b.operand(x.ty.element());
    b.operation(&[x.ty], opcode, format_args!("{x}, {element}, {index}"))
}

pub(crate) fn shuffle(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let lanes = if b.rng.bool() { x.ty.lanes() } else { types::lanes(&mut b.rng) };
    let operands = peers(b, x, 2);
    let lane = |_| if b.one_in(6) { "undef".into() } else { b.rng.u32(..2 * x.ty.lanes()).to_string() };
    let mask = list((0..lanes).map(lane));
    b.operation(&[x.ty.with_lanes(lanes)], opcode, format_args!("{operands}, shufflemask({mask})"))
}

pub(crate) fn reduce(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    b.operation(&[x.ty.element()], opcode, x)
}
