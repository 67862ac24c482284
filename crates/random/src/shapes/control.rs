//! Blocks, traps, machine state and AMDGPU's intrinsics.

use gisel_mir::Type;

use super::suitable;
use crate::builder::{Builder, Value};
use crate::types::{Domain, S1, S32, register_tuple};

const S64: Type = Type::scalar(64);

/// A PHI after a block that may be skipped, or at the head of a loop.
pub(crate) fn phi(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let (condition, here) = (b.operand(S1), b.block);
    let [next, after] = [here + 1, here + 2];
    if b.one_in(3) {
        let carried = b.reserve(x.ty);
        b.effect(format_args!("G_BR %bb.{next}"));
        b.start_block();
        let result = b.operation(&[x.ty], opcode, format_args!("{x}, %bb.{here}, {carried}, %bb.{next}"))?;
        b.define(&[carried], format_args!("COPY {result}"));
        conditional(b, condition, next, after);
        b.operation(&[x.ty], "COPY", carried)
    } else {
        conditional(b, condition, after, next);
        let other = if b.one_in(4) { b.constant(x.ty, None) } else { b.input(x.ty) };
        b.effect(format_args!("G_BR %bb.{after}"));
        b.start_block();
        b.operation(&[x.ty], opcode, format_args!("{x}, %bb.{here}, {other}, %bb.{next}"))
    }
}

fn conditional(b: &mut Builder, condition: Value, taken: usize, otherwise: usize) {
    b.effect(format_args!("G_BRCOND {condition}, %bb.{taken}"));
    b.effect(format_args!("G_BR %bb.{otherwise}"));
    b.start_block();
}

/// Moves the rest of the chain to a later block.
pub(crate) fn branch(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    if opcode == "G_BRCOND" {
        let condition = if x.ty == S1 { x } else { b.operand(S1) };
        conditional(b, condition, b.block + 2, b.block + 1);
    }
    b.effect(format!("G_BR %bb.{}", b.block + 1));
    b.start_block();
    Some(x)
}

pub(crate) fn structured(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    let (condition, taken, mask) = (b.operand(S1), b.reserve(S1), b.reserve(S64));
    b.define(&[taken, mask], format_args!("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@{name}), {condition}"));
    conditional(b, taken, b.block + 1, b.block + 2);
    branch(b, "G_BR", x)
}

pub(crate) fn effect(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    b.effect(if opcode == "G_FENCE" { "G_FENCE 7, 1" } else { opcode });
    Some(x)
}

pub(crate) fn machine_state(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    if !opcode.starts_with("G_SET") {
        return b.operation(&[S64], opcode, "");
    }
    let state = suitable(b, x, Domain::Word, |ty| ty == S64);
    b.effect(format_args!("{opcode} {state}"));
    Some(x)
}

pub(crate) fn lane_operation(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Float, |ty| ty.is_scalar() || register_tuple(0, ty.bits()).is_some());
    let mut operands = format!("intrinsic(@{name}), {x}");
    if name.ends_with(".readlane") || name.ends_with("writelane") {
        operands += &format!(", {}", b.amount(S32, 32));
    }
    if name.ends_with("writelane") || name.ends_with("inactive") {
        operands += &format!(", {}", b.operand(x.ty));
    }
    b.operation(&[x.ty], "G_INTRINSIC_CONVERGENT", operands)
}

pub(crate) fn math(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    b.operation(&[x.ty], "G_INTRINSIC", format_args!("intrinsic(@{name}), {x}"))
}

pub(crate) fn preloaded(b: &mut Builder, name: &str, _: Value) -> Option<Value> {
    b.operation(&[S32], "G_INTRINSIC", format_args!("intrinsic(@{name})"))
}

pub(crate) fn space_test(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    let flat = suitable(b, x, Domain::Pointer, |ty| ty.address_space() == 0);
    b.operation(&[S1], "G_INTRINSIC", format_args!("intrinsic(@{name}), {flat}"))
}
