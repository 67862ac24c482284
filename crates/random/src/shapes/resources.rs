//! Buffers and images.

use gisel_mir::Type;

use super::suitable;
use crate::builder::{Builder, Value, list};
use crate::types::{Domain, S32, pointer};

const CALL: &str = "G_INTRINSIC_W_SIDE_EFFECTS";

fn is_texel(ty: Type) -> bool {
    ty.lanes() <= 4 && matches!(ty.element_bits(), 16 | 32)
}

/// An offset that is often a constant, or a sum with one.
fn offset(b: &mut Builder) -> Value {
    let base = b.amount(S32, 5000);
    if b.rng.bool() {
        return base;
    }
    let addend = b.constant(S32, None);
    b.glue(S32, format_args!("G_ADD {base}, {addend}"))
}

pub(crate) fn buffer(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    let x = match name.contains(".atomic.") {
        true => suitable(b, x, Domain::Word, Type::is_scalar),
        false => suitable(b, x, Domain::Float, is_texel),
    };
    let mut address = vec![b.input(if name.contains(".ptr.") { pointer(8) } else { S32.with_lanes(4) })];
    address.extend(name.contains(".struct.").then(|| b.operand(S32)));
    address.extend([offset(b), b.operand(S32)]);
    let format = if name.contains(".tbuffer.") { "78, " } else { "" };
    let operands = format!("{}, {format}{}", list(address), b.rng.u32(..4));
    access(b, name, x, &operands)
}

pub(crate) fn image(b: &mut Builder, name: &str, x: Value) -> Option<Value> {
    let x = suitable(b, x, Domain::Float, is_texel);
    let dmask = (1 << b.rng.u32(1..=x.ty.lanes())) - 1;
    let samples = name.contains(".sample.");
    let axis = if samples { b.pick(Domain::FloatScalar) } else { S32 };
    let axis = axis.with_element_bits(b.one_of(&[16, 32, 32]));
    let axes = ["1d", "2d", "3d"].iter().position(|axes| name.ends_with(axes)).map_or(3, |index| index + 1);
    let count = axes + usize::from(name.contains(".l.") || name.contains(".mip."));
    let mut address: Vec<Value> = (0..count).map(|_| b.operand(axis)).collect();
    address.push(b.input(S32.with_lanes(8)));
    address.extend(samples.then(|| b.input(S32.with_lanes(4))));
    let operands = format!("{dmask}, {}, {}0, 0", list(address), if samples { "0, " } else { "" });
    access(b, name, x, &operands)
}

/// Calls `name`, which loads a value like `x`, stores `x`, or does both.
fn access(b: &mut Builder, name: &str, x: Value, operands: &str) -> Option<Value> {
    let memory = |kind| format!("(dereferenceable {kind} ({}), align 1, addrspace 8)", x.ty);
    let callee = format!("intrinsic(@{name})");
    if name.contains(".atomic.") {
        b.operation(&[x.ty], CALL, format_args!("{callee}, {x}, {operands} :: {}", memory("load store")))
    } else if name.contains(".store") {
        b.effect(format_args!("{CALL} {callee}, {x}, {operands} :: {}", memory("store")));
        None
    } else {
        b.operation(&[x.ty], CALL, format_args!("{callee}, {operands} :: {}", memory("load")))
    }
}
