//! Recipes for control flow, addresses, arguments and the state of the machine.

mod address;
mod arguments;
mod branches;
mod buffer;
mod globals;
mod lanes;
mod registers;
mod traps;

use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable};
use gisel_mir::{Flags, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Reg};
use smallvec::SmallVec;

pub(crate) fn register(hooks: &mut Hooks) {
    address::register(hooks);
    arguments::register(hooks);
    branches::register(hooks);
    buffer::register(hooks);
    globals::register(hooks);
    lanes::register(hooks);
    registers::register(hooks);
    traps::register(hooks);
}

/// A physical register that a machine instruction touches without naming it as an operand.
#[derive(Clone, Copy)]
pub(super) enum Implicit {
    Use(&'static str),
    Def(&'static str),
}

/// The opcode that opcodes.rules declares as `name`.
fn target_opcode(rw: &Rewriter<'_>, name: &str) -> Opcode {
    rw.table().dialect().opcode(name).unwrap_or_else(|| Opcode::machine(name))
}

fn physical(rw: &mut Rewriter<'_>, name: &str) -> Reg {
    rw.function_mut().physical_reg(name)
}

fn set_class(rw: &mut Rewriter<'_>, reg: Reg, class: &str) {
    rw.function_mut().set_reg_class(reg, Some(class.into()));
}

pub(super) fn emit_machine(
    rw: &mut Rewriter<'_>,
    name: &str,
    result: Option<Reg>,
    sources: &[Operand],
    implicit: &[Implicit],
) -> Inst {
    let mut operands: SmallVec<[Operand; 8]> = sources.into();
    operands.extend(
        implicit.iter().map(|&(Implicit::Use(name) | Implicit::Def(name))| Operand::Reg(physical(rw, name))),
    );
    let inst =
        rw.emit_fresh(target_opcode(rw, name), result.map(Into::into).as_slice(), &operands, Flags::empty());
    for (index, access) in (rw.num_defs(inst) + sources.len()..).zip(implicit) {
        let flags = match access {
            Implicit::Use(_) => OperandFlags::IMPLICIT,
            Implicit::Def(_) => OperandFlags::IMPLICIT | OperandFlags::DEF,
        };
        rw.function_mut().set_operand_attrs(inst, index, OperandAttrs::new(flags, None));
    }
    inst
}

/// Operand `index` of an intrinsic call. The verifier does not know an intrinsic's operands.
fn typed_operand(rw: &Rewriter<'_>, inst: Inst, index: usize) -> Outcome<Reg> {
    let reg = rw.operands(inst).get(index).and_then(|operand| operand.as_reg());
    reg.filter(|&reg| rw.ty(reg).is_valid())
        .ok_or_else(|| Unable::because(format!("operand {index} must be a register with a type")))
}

/// The only result of an intrinsic call.
fn only_result(rw: &Rewriter<'_>, inst: Inst) -> Outcome<Reg> {
    if rw.num_defs(inst) != 1 {
        return Err(Unable::because("the intrinsic has one result"));
    }
    typed_operand(rw, inst, 0)
}
