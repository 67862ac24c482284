//! Integer and floating-point operations that work lane by lane.

use super::{peers, suitable};
use crate::builder::{Builder, Value};
use crate::types::{Domain, S1, S32};

const INT_PREDICATES: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

pub(crate) fn leaf(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let value = match opcode {
        "G_CONSTANT" => b.constant(x.ty, None),
        "G_FCONSTANT" => b.float_constant(x.ty),
        _ => return b.operation(&[x.ty], opcode, ""),
    };
    b.operation(&[x.ty], "COPY", value)
}

/// `N` operands and a result, all of one type.
pub(crate) fn uniform<const N: u32>(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let operands = peers(b, x, N);
    b.operation(&[x.ty], opcode, operands)
}

pub(crate) fn with_remainder(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let operands = peers(b, x, 2);
    b.operation(&[x.ty, x.ty], opcode, operands)
}

pub(crate) fn with_carry(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let (mut operands, carry) = (peers(b, x, 2), x.ty.with_element(S1));
    if opcode.ends_with('E') {
        operands += &format!(", {}", b.operand(carry));
    }
    b.operation(&[x.ty, carry], opcode, operands)
}

pub(crate) fn shift(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let operands = peers(b, x, if opcode.starts_with("G_FSH") { 2 } else { 1 });
    let other = b.type_with_lanes(Domain::FloatScalar, x.ty.lanes()).without_kind();
    let ty = b.one_of(&[x.ty, x.ty, x.ty, x.ty.with_element(S32), other]);
    let amount = b.amount(ty, x.ty.element_bits() + 1);
    b.operation(&[x.ty], opcode, format_args!("{operands}, {amount}"))
}

pub(crate) fn bit_field(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let ty = b.one_of(&[x.ty, S32]);
    let [offset, width] = [(); 2].map(|()| b.amount(ty, x.ty.bits() / 2 + 1));
    b.operation(&[x.ty], opcode, format_args!("{x}, {offset}, {width}"))
}

pub(crate) fn byte_swap(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Integer, |ty| ty.element_bits() % 16 == 0);
    b.operation(&[x.ty], opcode, x)
}

pub(crate) fn to_integer(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let other = b.type_with_lanes(Domain::Integer, x.ty.lanes());
    let same = gisel_mir::Type::scalar(x.ty.element_bits()).with_lanes(x.ty.lanes());
    let ty = b.one_of(&[same, same, x.ty.with_element(S32), other]);
    b.operation(&[ty], opcode, x)
}

pub(crate) fn sign_extend_in_register(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Integer, |ty| ty.element_bits() > 1);
    let bits = b.rng.u32(1..x.ty.element_bits());
    let bits = b.one_of(&[bits, bits.next_power_of_two().min(x.ty.element_bits() - 1)]);
    b.operation(&[x.ty], opcode, format_args!("{x}, {bits}"))
}

pub(crate) fn compare(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let (kind, predicates) =
        if opcode == "G_ICMP" { ("int", INT_PREDICATES) } else { ("float", FLOAT_PREDICATES) };
    let (predicate, operands) = (b.one_of(predicates), peers(b, x, 2));
    b.operation(&[x.ty.with_element(S1)], opcode, format_args!("{kind}pred({predicate}), {operands}"))
}

pub(crate) fn select(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let ty = b.one_of(&[S1, x.ty.with_element(S1)]);
    let (condition, operands) = (b.operand(ty), peers(b, x, 2));
    b.operation(&[x.ty], opcode, format_args!("{condition}, {operands}"))
}

pub(crate) fn with_exponent(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let bits = b.one_of(&[16, 32, 32, 32, 64]);
    let exponent =
        b.amount(if opcode == "G_FPOWI" { S32 } else { x.ty.without_kind().with_element_bits(bits) }, 8);
    b.operation(&[x.ty], opcode, format_args!("{x}, {exponent}"))
}

pub(crate) fn copy_sign(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let other = b.type_with_lanes(Domain::FloatScalar, x.ty.lanes());
    let ty = b.one_of(&[x.ty, other]);
    let sign = b.operand(ty);
    b.operation(&[x.ty], opcode, format_args!("{x}, {sign}"))
}

pub(crate) fn split_float(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let bits = b.one_of(&[16, 32, 32]);
    b.operation(&[x.ty, x.ty.without_kind().with_element_bits(bits)], opcode, x)
}

pub(crate) fn class_test(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let classes = b.rng.u32(..1024);
    b.operation(&[x.ty.with_element(S1)], opcode, format_args!("{x}, {classes}"))
}
