//! What the casts between address spaces need to know. The casts are in expand/address.rules.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Dst, Function, Operand, Reg, Type};

use super::{arguments, new_in_class, physical};
use crate::abi::{self, Aperture, space};
use crate::parameters::Feature;

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .step("aperture", aperture)
        .fact("neverNull", |rw, arguments| Some(never_null(rw, arguments.first()?.as_reg()?).into()))
        .fact("highAddressBits", |rw, _| Some(abi::info_number(rw, "highBitsOf32BitAddress").into()));
}

fn aperture(rw: &mut Rewriter<'_>, results: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let is_new_word = matches!(results, [Dst::Type(ty)] if ty.matches(Type::S32));
    let aperture = match *arguments {
        [Operand::Imm(space)] if is_new_word => u32::try_from(space).ok().and_then(Aperture::of),
        _ => None,
    };
    let aperture =
        aperture.ok_or(Unable::because("`aperture` makes a new s32 from the address space 3 or 5"))?;
    let high = if Feature::ApertureRegs.is_on(rw.table()) {
        let (base, register) = (new_in_class(rw, Type::I64, "sreg_64"), physical(rw, aperture.register));
        rw.copy(base, register);
        rw.unmerge(Type::I32, base)[1]
    } else if abi::has_queue_in_arguments(rw, rw.options()) {
        arguments::load_implicit_argument(rw, Type::I32, aperture.implicit_argument)?
    } else {
        arguments::load_queue_field(rw, Type::I32, aperture.queue_field)?
    };
    Ok(Regs::from_slice(&[high]))
}

fn never_null(rw: &Rewriter<'_>, pointer: Reg) -> bool {
    match Function::constant(rw, pointer) {
        Some(value) if rw.ty(pointer).address_space() == space::FLAT => !value.is_zero(),
        Some(value) => !value.is_all_ones(),
        None => rw
            .def(pointer)
            .is_some_and(|def| matches!(rw.opcode(def), G_FRAME_INDEX | G_GLOBAL_VALUE | G_BLOCK_ADDR)),
    }
}
