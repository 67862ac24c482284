//! Loads, stores, atomics, pointers and the stack.

use gisel_mir::Type;

use super::{peers, suitable};
use crate::builder::{Builder, Value};
use crate::types::{Domain, S1};

const WRITABLE_SPACES: &[u32] = &[0, 0, 1, 1, 1, 2, 3, 3, 5, 5];

/// A memory operand with a random alignment. `kind` is `load` or `store`.
fn access(b: &mut Builder, kind: &str, ty: Type, address: Value) -> String {
    let natural = ty.bytes().next_power_of_two();
    let align = b.one_of(&[1, 2, 4, 4, 8, 16, natural, natural]);
    let can_be_atomic = !ty.is_vector() && align >= natural && matches!(ty.bits(), 8 | 16 | 32 | 64);
    let (before, after) = match b.rng.u32(..12) {
        0 => ("volatile ", ""),
        1 if kind == "load" => ("dereferenceable invariant ", ""),
        2 | 3 if can_be_atomic => ("", " monotonic"),
        _ => ("", ""),
    };
    format!("({before}{kind}{after} ({ty}), align {align}, addrspace {})", address.ty.address_space())
}

/// A scalar that is narrower than `ty`, for an extending load or a truncating store.
fn narrower(b: &mut Builder, ty: Type) -> Option<Type> {
    let sizes = [1, 8, 8, 16, 16, 24, 32, 48]
        .into_iter()
        .filter(|&bits| ty.is_scalar() && !ty.has_float_kind() && bits + 8 <= ty.bits());
    b.rng.choice(sizes.collect::<Vec<_>>()).map(Type::scalar)
}

pub(crate) fn load(b: &mut Builder, opcode: &str, address: Value) -> Option<Value> {
    let extends = opcode != "G_LOAD";
    let ty = if extends {
        Type::scalar(b.one_of(&[16, 24, 32, 32, 32, 64, 64, 128]))
    } else {
        b.pick(Domain::Any)
    };
    let in_memory = narrower(b, ty).filter(|_| extends || b.one_in(4)).unwrap_or(ty);
    let access = access(b, "load", in_memory, address);
    b.operation(&[ty], opcode, format_args!("{address} :: {access}"))
}

fn writable_address(b: &mut Builder, spaces: &[u32]) -> Value {
    let space = b.one_of(spaces);
    b.operand(b.pointer(space))
}

pub(crate) fn store(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let address = writable_address(b, WRITABLE_SPACES);
    let in_memory = narrower(b, x.ty).filter(|_| b.one_in(4)).unwrap_or(x.ty);
    let access = access(b, "store", in_memory, address);
    b.effect(format_args!("{opcode} {x}, {address} :: {access}"));
    None
}

pub(crate) fn atomic(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let is_packed = opcode == "G_ATOMICRMW_FADD" && b.one_in(4);
    let x = if is_packed { b.operand(Type::scalar(16).with_lanes(2)) } else { x };
    let address = writable_address(b, &[0, 1, 1, 2, 3, 3]);
    let (count, orderings) =
        if opcode.contains("CMPXCHG") { (2, "seq_cst monotonic") } else { (1, "seq_cst") };
    let types = if opcode.ends_with("SUCCESS") { &[x.ty, S1][..] } else { &[x.ty] };
    let (operands, space) = (peers(b, x, count), address.ty.address_space());
    let access = format!("(load store {orderings} ({}), addrspace {space})", x.ty);
    b.operation(types, opcode, format_args!("{address}, {operands} :: {access}"))
}

pub(crate) fn bulk(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let target = suitable(b, x, Domain::Pointer, |ty| WRITABLE_SPACES.contains(&ty.address_space()));
    let bytes = b.rng.u32(..=64);
    let length = b.integer(target.ty.as_scalar(), bytes.into());
    let side = |b: &mut Builder, kind: &str, address: Value| {
        let align = b.one_of(&[1, 2, 4, 8, 16]);
        format!("({kind} (s8), align {align}, addrspace {})", address.ty.address_space())
    };
    let mut accesses = side(b, "store", target);
    let source = if opcode == "G_MEMSET" { b.amount(Type::scalar(8), 128) } else { b.any(Domain::Pointer) };
    if source.ty.is_pointer() {
        accesses += &format!(", {}", side(b, "load", source));
    }
    let is_tail_call = if opcode == "G_MEMCPY_INLINE" { "" } else { ", 0" };
    b.effect(format_args!("{opcode} {target}, {source}, {length}{is_tail_call} :: {accesses}"));
    Some(target)
}

pub(crate) fn prefetch(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let space = x.ty.address_space();
    b.effect(format_args!("{opcode} {x}, 0, 0, 1 :: (load unknown-size, align 1, addrspace {space})"));
    Some(x)
}

pub(crate) fn offset(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    // llc hangs on a mask of a vector.
    let x = suitable(b, x, Domain::Pointers, |ty| opcode != "G_PTRMASK" || ty.is_pointer());
    let bits =
        if opcode == "G_PTRMASK" && b.one_in(3) { b.one_of(&[16, 32, 64]) } else { x.ty.element_bits() };
    let offset = b.amount(Type::scalar(bits).with_lanes(x.ty.lanes()), 4096);
    b.operation(&[x.ty], opcode, format_args!("{x}, {offset}"))
}

pub(crate) fn stack(b: &mut Builder, opcode: &str, x: Value) -> Option<Value> {
    let operands = match opcode {
        "G_FRAME_INDEX" => {
            b.has_stack = true;
            "%stack.0".to_owned()
        }
        "G_DYN_STACKALLOC" => {
            let wanted = b.pointer(5).as_scalar();
            format!("{}, {}", suitable(b, x, Domain::Word, |ty| ty == wanted), b.one_of(&[1, 16, 64]))
        }
        "G_STACKRESTORE" => {
            let saved = b.operand(b.pointer(5));
            b.effect(format_args!("{opcode} {saved}"));
            return Some(x);
        }
        _ => String::new(),
    };
    b.operation(&[b.pointer(5)], opcode, operands)
}
