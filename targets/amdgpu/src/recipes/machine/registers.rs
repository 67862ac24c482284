//! Reads and writes of particular hardware registers.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::{Dst, Inst, Operand, Reg, Symbol, Type, op};

use super::{emit_machine, new_in_class, physical, typed_operand};
use crate::parameters::Feature;

/// The registers that IR may name: that name, the one in MIR, and the size.
const NAMED_REGISTERS: &[(&str, &str, u32)] = &[
    ("m0", "m0", 32),
    ("exec", "exec", 64),
    ("exec_lo", "exec_lo", 32),
    ("exec_hi", "exec_hi", 32),
    ("flat_scratch", "flat_scr", 64),
    ("flat_scratch_lo", "flat_scr_lo", 32),
    ("flat_scratch_hi", "flat_scr_hi", 32),
];

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .replacement("named_register", named_register)
        .replacement("copy_stack_pointer", copy_stack_pointer)
        .replacement("dead_values", dead_values)
        .step("move_from_register", move_from_register);
}

/// `%value:s32 = call move_from_register($name)`, for a register that only a scalar move can read.
fn move_from_register(rw: &mut Rewriter<'_>, results: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let ty = match (results, arguments) {
        (&[Dst::Type(ty)], [Operand::Reg(_)]) if ty.matches(Type::S32) || ty.matches(Type::S64) => ty,
        _ => return Err(Unable::because("`move_from_register` makes a new s32 or s64 from one register")),
    };
    let value = new_in_class(rw, ty, &format!("sreg_{}", ty.bits()));
    emit_machine(rw, &format!("S_MOV_B{}", ty.bits()), Some(value), arguments, &[]);
    Ok(Regs::from_slice(&[value]))
}

fn copy_stack_pointer(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let stack_pointer = physical(rw, crate::abi::STACK_POINTER);
    match rw.opcode(inst) {
        op::G_STACKSAVE => rw.copy(rw.reg(inst, 0), stack_pointer),
        op::G_STACKRESTORE => rw.copy(stack_pointer, rw.reg(inst, 0)),
        _ => return Err(Unable::because("the recipe is for G_STACKSAVE and G_STACKRESTORE")),
    };
    Ok(())
}

fn named_register(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, from) = match *rw.operands(inst) {
        [Operand::Reg(value), Operand::Verbatim(node)] => (value, find_register(rw, node, value)?),
        [Operand::Verbatim(node), Operand::Reg(value)] => (find_register(rw, node, value)?, value),
        _ => return Err(Unable::NO_RECIPE),
    };
    rw.copy(to, from);
    Ok(())
}

/// The register that the metadata `node` names, which must be as large as `value`.
fn find_register(rw: &mut Rewriter<'_>, node: Symbol, value: Reg) -> Outcome<Reg> {
    let name = rw.header.module().metadata_string(node).unwrap_or(node.as_str());
    let exists = !name.starts_with("flat_scratch") || Feature::FlatAddressSpace.is_on(rw.table());
    let bits = rw.ty(value).bits();
    match NAMED_REGISTERS.iter().find(|&&(known, _, size)| exists && known == name && size == bits) {
        Some(&(_, register, _)) => Ok(physical(rw, register)),
        None => Err(Unable::because(format!("this subtarget has no {bits}-bit register `{name}`"))),
    }
}

fn dead_values(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    for index in 0..rw.num_defs(inst) {
        rw.undef(typed_operand(rw, inst, index)?);
    }
    Ok(())
}
