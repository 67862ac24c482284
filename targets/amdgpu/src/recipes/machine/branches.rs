//! Structured control flow: an intrinsic and the branch on its result become one terminator.

use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Block, Flags, Function, Inst, Position, Reg, Symbol};

use super::Implicit::{Def, Use};
use super::{EXEC, SCC, emit_machine, typed_operand};
use crate::abi;

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("branch_if", |rw, inst| fuse(rw, inst, "SI_IF", 2))
        .recipe("branch_else", |rw, inst| fuse(rw, inst, "SI_ELSE", 2))
        .recipe("branch_loop", |rw, inst| fuse(rw, inst, "SI_LOOP", 1));
}

/// The end of a block that branches on a condition.
struct Branch {
    negation: Option<Inst>,
    conditional: Inst,
    /// `None` if the block falls through.
    jump: Option<Inst>,
    if_true: Block,
    if_false: Block,
}

/// The intrinsic has `results` results: the condition and, except for a loop, the saved mask.
fn fuse(rw: &mut Rewriter<'_>, inst: Inst, terminator: &str, results: usize) -> Outcome {
    Unable::unless(rw.num_defs(inst) == results)?;
    let mask = typed_operand(rw, inst, results + 1)?;
    let saved = rw.defs(inst).nth(1);
    let branch = find_branch(rw, inst)
        .ok_or(Unable::because("the condition's only use must be the branch that ends its block"))?;
    if let Some(negation) = branch.negation {
        rw.erase_with_dead_sources(negation);
    }

    rw.set_position(Position::Before(branch.conditional));
    let exec_and_scc = [Def(&EXEC), Def(&SCC), Use(&EXEC)];
    emit_machine(rw, terminator, saved, &[mask.into(), branch.if_false.into()], &exec_and_scc);
    match branch.jump {
        Some(jump) => rw.set_operand(jump, 0, branch.if_true),
        None => _ = rw.emit(G_BR, &[], &[branch.if_true.into()], Flags::empty()),
    }
    let class = mask_class(rw);
    for reg in saved.into_iter().chain([mask]) {
        rw.function_mut().set_reg_class(reg, Some(class));
    }
    rw.erase(inst);
    rw.erase(branch.conditional);
    Ok(())
}

/// The class of a register that has a bit for each lane.
fn mask_class(rw: &mut Rewriter<'_>) -> Symbol {
    #[derive(Default)]
    struct Known(Option<Symbol>);
    let table = rw.table();
    let name = || if abi::wave_size(table) == 32 { "sreg_32_xm0_xexec" } else { "sreg_64_xexec" };
    *rw.scratch::<Known>().0.get_or_insert_with(|| name().into())
}

fn find_branch(function: &Function, intrinsic: Inst) -> Option<Branch> {
    let user = only_user(function, function.reg(intrinsic, 0))?;
    let is_not = function.opcode(user) == G_XOR
        && function.constant(function.reg(user, 2)).is_some_and(|c| c.is_all_ones());
    let conditional = if is_not { only_user(function, function.reg(user, 0))? } else { user };
    let block = function.block_of(intrinsic)?;
    if function.opcode(conditional) != G_BRCOND || function.block_of(conditional) != Some(block) {
        return None;
    }

    let taken = function.operands(conditional)[1].as_block()?;
    let jump = function.next_inst(conditional);
    let not_taken = match jump {
        Some(jump) if function.opcode(jump) == G_BR => function.operands(jump)[0].as_block()?,
        Some(_) => return None,
        None => *function.blocks().iter().skip_while(|&&other| other != block).nth(1)?,
    };
    let (if_true, if_false) = if is_not { (not_taken, taken) } else { (taken, not_taken) };
    Some(Branch { negation: is_not.then_some(user), conditional, jump, if_true, if_false })
}

fn only_user(function: &Function, reg: Reg) -> Option<Inst> {
    let mut users = function.users(reg);
    users.next().filter(|_| users.next().is_none())
}
