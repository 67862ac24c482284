//! Big-endian machines. The interpreter is little-endian, so their functions get explicit swaps.

use gisel_mir::op::*;
use gisel_mir::{Builder, Function, Inst, MemBase, Operand, Position, Properties, Reg, Type};

/// What `original` means on a big-endian machine, in little-endian terms. The error says why that cannot be said.
pub(super) fn with_swaps(original: &Function) -> Result<Function, String> {
    let mut function = original.clone();
    for inst in original.insts() {
        let (opcode, access) = (original.opcode(inst), original.memory(inst).first());
        let stored = access.map(|it| it.ty).filter(|ty| ty.is_valid() && ty.element_bits().is_multiple_of(8));
        let is_routine =
            |it: &Operand| matches!(it, Operand::Verbatim(name) if name.as_str().starts_with('&'));
        let mut builder = Builder { function: &mut function, position: Position::Before(inst) };
        match (opcode, stored) {
            (G_BITCAST, _) => cast(&mut builder, inst),
            (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE | G_BZERO, _) => {}
            // The pool and the global offset table hold values, not bytes.
            _ if access.is_some_and(|it| matches!(it.base, MemBase::Pseudo(name) if matches!(name.as_str(), "constant-pool" | "got"))) => {}
            (G_LOAD | G_ZEXTLOAD | G_SEXTLOAD, Some(stored)) if access.is_some_and(|it| it.range.is_none()) => load(&mut builder, inst, stored),
            (G_STORE, Some(stored)) => {
                let value = resized(&mut builder, G_ANYEXT, original.reg(inst, 0), stored);
                let swapped = swapped(&mut builder, value);
                function.set_operand(inst, 0, swapped);
            }
            _ if opcode.is(Properties::LOAD | Properties::STORE) => return Err(format!("no big-endian model of this {opcode}")),
            _ if original.operands(inst).iter().any(is_routine) => return Err("no big-endian model of library calls".to_owned()),
            _ => {}
        }
    }
    Ok(function)
}

/// A bitcast is a store and a load, so the first lane holds the highest bits.
fn cast(builder: &mut Builder, inst: Inst) {
    let [result, source] = [0, 1].map(|index| builder.function.reg(inst, index));
    let source = reversed(builder, source);
    let cast = builder.value(G_BITCAST, builder.function.ty(result), &[source]);
    let value = reversed(builder, cast);
    builder.function.set_opcode(inst, COPY);
    builder.function.set_operand(inst, 1, value);
}

fn load(builder: &mut Builder, inst: Inst, stored: Type) {
    let (result, bytes) = (builder.function.reg(inst, 0), builder.function.new_reg(stored));
    let extension = match builder.function.opcode(inst) {
        G_ZEXTLOAD => G_ZEXT,
        G_SEXTLOAD => G_SEXT,
        _ => G_ANYEXT,
    };
    builder.function.set_operand(inst, 0, bytes);
    builder.position = builder.function.after(inst);
    let value = swapped(builder, bytes);
    let value = resized(builder, extension, value, builder.function.ty(result));
    builder.value(COPY, result, &[value]);
}

fn resized(builder: &mut Builder, extension: gisel_mir::Opcode, value: Reg, ty: Type) -> Reg {
    match builder.function.ty(value).bits().cmp(&ty.bits()) {
        std::cmp::Ordering::Less => builder.value(extension, ty, &[value]),
        std::cmp::Ordering::Equal => builder.value(COPY, ty, &[value]),
        std::cmp::Ordering::Greater => builder.value(G_TRUNC, ty, &[value]),
    }
}

fn swapped(builder: &mut Builder, value: Reg) -> Reg {
    builder.value(G_BSWAP, builder.function.ty(value), &[value])
}

fn reversed(builder: &mut Builder, value: Reg) -> Reg {
    let ty = builder.function.ty(value);
    if !ty.is_vector() {
        return value;
    }
    let mask = builder.function.make_shuffle_mask(&Vec::from_iter((0..ty.lanes()).rev().map(Some)));
    let shuffle = builder.inst(G_SHUFFLE_VECTOR, &[ty.into()], &[value.into(), value.into(), mask]);
    builder.function.reg(shuffle, 0)
}
