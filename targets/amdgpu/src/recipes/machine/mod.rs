//! Recipes for control flow, addresses, arguments and the state of the machine.

mod address;
mod arguments;
mod branches;
mod clusters;
mod globals;
mod lanes;
mod registers;
mod traps;

use std::sync::LazyLock;

pub(crate) use arguments::{Location, locate_preloaded};
use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable, require};
use gisel_mir::{Inst, Opcode, Operand, OperandAttrs, OperandFlags, Reg, Symbol, Type};
use smallvec::SmallVec;

pub(crate) fn register(hooks: &mut Hooks) {
    address::register(hooks);
    arguments::register(hooks);
    branches::register(hooks);
    clusters::register(hooks);
    globals::register(hooks);
    lanes::register(hooks);
    registers::register(hooks);
    traps::register(hooks);
}

/// A physical register that a machine instruction touches without naming it as an operand.
#[derive(Clone, Copy)]
pub(super) enum Implicit {
    Use(&'static LazyLock<Symbol>),
    Def(&'static LazyLock<Symbol>),
}

static EXEC: LazyLock<Symbol> = LazyLock::new(|| "exec".into());
static SCC: LazyLock<Symbol> = LazyLock::new(|| "scc".into());
static M0: LazyLock<Symbol> = LazyLock::new(|| "m0".into());
static SGPR0_SGPR1: LazyLock<Symbol> = LazyLock::new(|| "sgpr0_sgpr1".into());
pub(super) static MODE: LazyLock<Symbol> = LazyLock::new(|| "mode".into());

/// The opcode that opcodes.rules declares as `name`.
pub(super) fn target_opcode(rw: &Rewriter<'_>, name: &str) -> Opcode {
    rw.table().dialect().opcode(name).unwrap_or_else(|| Opcode::machine(name))
}

fn physical(rw: &mut Rewriter<'_>, name: &str) -> Reg {
    rw.function_mut().physical_reg(name)
}

pub(super) fn new_in_class(rw: &mut Rewriter<'_>, ty: Type, class: &str) -> Reg {
    let reg = rw.new_reg(ty);
    set_class(rw, reg, class);
    reg
}

/// Gives `reg` the `class`, unless it has one.
fn set_class(rw: &mut Rewriter<'_>, reg: Reg, class: &str) {
    if rw.reg_class(reg).is_none() {
        rw.function_mut().set_reg_class(reg, Some(class.into()));
    }
}

pub(super) fn emit_machine(
    rw: &mut Rewriter<'_>,
    name: &str,
    result: Option<Reg>,
    sources: &[Operand],
    implicit: &[Implicit],
) -> Inst {
    let (opcode, explicit) = (target_opcode(rw, name), result.iter().len() + sources.len());
    let function = rw.function_mut();
    let mut operands: SmallVec<[Operand; 8]> = SmallVec::new();
    operands.extend(result.map(Operand::Reg));
    operands.extend_from_slice(sources);
    for &(Implicit::Use(name) | Implicit::Def(name)) in implicit {
        operands.push(function.physical_reg(**name).into());
    }
    let inst = function.create_inst(opcode, result.iter().len(), operands.iter().copied());
    for (index, access) in (explicit..).zip(implicit) {
        let flags = match access {
            Implicit::Use(_) => OperandFlags::IMPLICIT,
            Implicit::Def(_) => OperandFlags::IMPLICIT | OperandFlags::DEF,
        };
        function.set_operand_attrs(inst, index, OperandAttrs::new(flags, None));
    }
    rw.insert(inst);
    inst
}

/// Operand `index` of an intrinsic call. The verifier does not know an intrinsic's operands.
fn typed_operand(rw: &Rewriter<'_>, inst: Inst, index: usize) -> Outcome<Reg> {
    let reg = rw.operands(inst).get(index).and_then(|operand| operand.as_reg());
    reg.filter(|&reg| rw.ty(reg).is_valid())
        .ok_or_else(|| Unable::because(format!("operand {index} must be a register with a type")))
}

/// The only result of an intrinsic call.
pub(super) fn only_result(rw: &Rewriter<'_>, inst: Inst) -> Outcome<Reg> {
    require(rw.num_defs(inst) == 1, "the intrinsic has one result")?;
    typed_operand(rw, inst, 0)
}
