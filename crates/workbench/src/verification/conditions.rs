//! Conditions as the target has them. The interpreter's comparisons give 0 or 1, and it tests the lowest bit.

use std::borrow::Cow;

use gisel_legalizer::{condition_extension, tests_all_condition_bits};
use gisel_mir::op::*;
use gisel_mir::{Builder, Function, Inst, Position, Predicate, Type};
use gisel_simulator::Subtarget;

/// `function`, in which each condition of several bits is made as one bit and then extended as on `subtarget`.
/// Where all bits of a condition count, it is compared with zero before it is used.
pub fn with_target_conditions<'f>(function: &'f Function, subtarget: &Subtarget) -> Cow<'f, Function> {
    let mut plain = Cow::Borrowed(function);
    for (inst, index) in function.insts().filter_map(|inst| Some((inst, condition_index(function, inst)?))) {
        let (wide, ty) = (function.reg(inst, index), function.operand_type(inst, index));
        let extension = condition_extension(subtarget.table(), ty);
        if ty.element_bits() > 1 && extension != G_ZEXT {
            let function = plain.to_mut();
            let (computed, position) = (function.new_reg(ty), function.after(inst));
            function.set_operand(inst, index, computed);
            let mut builder = Builder { function, position };
            let bit = builder.value(G_TRUNC, ty.with_element(Type::S1), &[computed]);
            builder.value(extension, wide, &[bit]);
        }
    }
    for (inst, index) in function.insts().filter_map(|inst| Some((inst, tested_index(function, inst)?))) {
        let (wide, ty) = (function.reg(inst, index), function.operand_type(inst, index));
        if ty.element_bits() > 1 && tests_all_condition_bits(subtarget.table(), ty) {
            let mut builder = Builder { function: plain.to_mut(), position: Position::Before(inst) };
            let zero = builder.constant(ty.element(), 0);
            let zero = if ty.is_vector() { builder.value(G_SPLAT_VECTOR, ty, &[zero]) } else { zero };
            let sources = [Predicate::Ne.into(), wide.into(), zero.into()];
            let test = builder.inst(G_ICMP, &[ty.with_element(Type::S1).into()], &sources);
            builder.function.set_operand(inst, index, builder.function.reg(test, 0));
        }
    }
    plain
}

/// Which source of `inst` is a condition.
fn tested_index(function: &Function, inst: Inst) -> Option<usize> {
    match function.opcode(inst) {
        G_BRCOND => Some(0),
        G_SELECT => Some(1),
        G_UADDE | G_USUBE | G_SADDE | G_SSUBE => Some(4),
        _ => None,
    }
}

/// Which result of `inst` is a condition.
fn condition_index(function: &Function, inst: Inst) -> Option<usize> {
    match function.opcode(inst) {
        G_ICMP | G_FCMP | G_IS_FPCLASS => Some(0),
        G_UADDO
        | G_USUBO
        | G_SADDO
        | G_SSUBO
        | G_UMULO
        | G_SMULO
        | G_UADDE
        | G_USUBE
        | G_SADDE
        | G_SSUBE
        | G_ATOMIC_CMPXCHG_WITH_SUCCESS => Some(1),
        _ => None,
    }
}
