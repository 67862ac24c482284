//! Conversions, and the artifacts that cut and join bits.

use gisel_mir::Type;

use super::{peers, suitable};
use crate::builder::{Builder, Value};
use crate::types::Domain;

/// Chains of merges and extensions would otherwise grow without bound.
const MAX_BITS: u32 = 1024;

pub(crate) fn resize(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let widens = opcode != "G_TRUNC";
    let has_room = |ty: Type| if widens { ty.element_bits() < 128 } else { ty.element_bits() > 1 };
    let x = suitable(b, x, Domain::Integer, has_room);
    let domain = if x.ty.is_vector() { Domain::IntegerVector } else { Domain::Scalar };
    let ty = resized(b, domain, x.ty, widens);
    b.operation(&[ty], opcode, x)
}

pub(crate) fn resize_float(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let widens = opcode == "G_FPEXT";
    let x = suitable(b, x, Domain::Float, |ty| ty.element_bits() != if widens { 64 } else { 16 });
    let ty = resized(b, Domain::FloatScalar, x.ty, widens);
    let mode = if opcode.ends_with("ROUND") { format!(", {}", b.rng.u32(..4)) } else { String::new() };
    b.operation(&[ty], opcode, format_args!("{x}{mode}"))
}

fn resized(b: &mut Builder, domain: Domain, from: Type, widens: bool) -> Type {
    let wanted = if widens { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
    let mut types = std::iter::repeat_with(|| b.type_with_lanes(domain, from.lanes()));
    types.find(|ty| ty.bits().cmp(&from.bits()) == wanted).expect("the series is endless")
}

pub(crate) fn to_float(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let ty = b.type_with_lanes(Domain::FloatScalar, x.ty.lanes());
    b.operation(&[ty], opcode, x)
}

pub(crate) fn to_pointer(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let ty = b.type_with_lanes(Domain::Pointer, x.ty.lanes());
    b.operation(&[ty], opcode, x)
}

/// Every cast that AMDGPU defines has a flat, global or constant pointer on one side.
pub(crate) fn change_space(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Pointers, |ty| ty.address_space() != 2);
    let spaces: &[u32] = match x.ty.address_space() {
        0 => &[1, 3, 3, 4, 5, 5, 6],
        1 => &[0, 4, 6],
        4 => &[0, 1, 6],
        6 => &[0, 1, 4],
        _ => &[0],
    };
    let pointer = crate::types::pointer(b.one_of(spaces));
    b.operation(&[x.ty.with_element(pointer)], opcode, x)
}

pub(crate) fn bitcast(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let casts = |from: Type| -> Vec<Type> {
        let elements =
            [8, 16, 32, 64, from.bits()].into_iter().filter(|&bits| from.bits().is_multiple_of(bits));
        let types = elements.map(|bits| Type::scalar(bits).with_lanes(from.bits() / bits));
        types.filter(|&ty| ty != from && ty.lanes() <= 32).collect()
    };
    let x = suitable(b, x, Domain::Integer, |ty| !casts(ty).is_empty());
    let ty = b.one_of(&casts(x.ty));
    b.operation(&[ty], opcode, x)
}

pub(crate) fn merge(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let count = b.one_of(&[2, 2, 2, 3, 4, 4, 5, 8]);
    let x = suitable(b, x, Domain::Scalar, |ty| ty.bits() * count <= MAX_BITS);
    let operands = peers(b, x, count);
    b.operation(&[Type::scalar(x.ty.bits() * count)], opcode, operands)
}

pub(crate) fn unmerge(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let units = |ty: Type| if ty.is_vector() { ty.lanes() } else { ty.bits() };
    let counts = |ty: Type| -> Vec<u32> {
        (2..=if ty.is_vector() { 32 } else { 8 }).filter(|&count| units(ty).is_multiple_of(count)).collect()
    };
    let x = suitable(b, x, Domain::Any, |ty| !counts(ty).is_empty());
    let count = b.one_of(&counts(x.ty));
    let piece = if x.ty.is_vector() {
        x.ty.with_lanes(x.ty.lanes() / count)
    } else {
        Type::scalar(x.ty.bits() / count)
    };
    b.operation(&vec![piece; count as usize], opcode, x)
}

pub(crate) fn bit_range(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Integer, |ty| ty.bits() > 8);
    let (part, offset) = if x.ty.is_vector() {
        let lanes = if b.rng.bool() { 1 } else { b.rng.u32(1..x.ty.lanes()) };
        (x.ty.with_lanes(lanes), b.rng.u32(..=x.ty.lanes() - lanes) * x.ty.element_bits())
    } else {
        let part = resized(b, Domain::Scalar, x.ty, false);
        let offset = b.rng.u32(..=x.ty.bits() - part.bits());
        (part, b.one_of(&[offset, offset / 8 * 8, offset / 32 * 32]))
    };
    if opcode == "G_EXTRACT" {
        return b.operation(&[part], opcode, format_args!("{x}, {offset}"));
    }
    let part = b.operand(part);
    b.operation(&[x.ty], opcode, format_args!("{x}, {part}, {offset}"))
}
