//! The ways to trap that take more than one instruction.

use gisel_legalizer::{Hooks, Outcome, Rewriter};
use gisel_mir::op::*;
use gisel_mir::{Block, Function, Inst, Operand, Position, Reg, Type};

use super::Implicit::{Def, Use};
use super::arguments::{self, CONSTANT_POINTER};
use super::{EXEC, M0, SCC, SGPR0_SGPR1, emit_machine, new_in_class, physical};
use crate::abi;

/// The trap number that means `llvm.trap` to the handler.
const TRAP_ID: Operand = Operand::Imm(2);
const QUEUE_ARGUMENT_OFFSET: i64 = 200;

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("trap_by_ending_program", trap_by_ending_program)
        .recipe("trap_with_queue", trap_with_queue)
        .recipe("trap_by_message", trap_by_message);
}

fn trap_by_ending_program(rw: &mut Rewriter<'_>, trap: Inst) -> Outcome {
    enter_last_block(rw, trap);
    emit_machine(rw, "S_ENDPGM", None, &[Operand::Imm(0)], &[]);
    Ok(())
}

/// The handler expects the queue's address in the first two scalar registers.
fn trap_with_queue(rw: &mut Rewriter<'_>, trap: Inst) -> Outcome {
    let queue = if abi::has_queue_in_arguments(rw, rw.options()) {
        arguments::load_implicit_argument(rw, Type::I64, QUEUE_ARGUMENT_OFFSET)?
    } else {
        let queue = rw.new_reg(CONSTANT_POINTER);
        arguments::read(rw, queue, "queue.ptr")?;
        queue
    };
    let argument = physical(rw, "sgpr0_sgpr1");
    rw.copy(argument, queue);
    emit_machine(rw, "S_TRAP", None, &[TRAP_ID], &[Use(&SGPR0_SGPR1)]);
    rw.erase(trap);
    Ok(())
}

/// In case the trap instruction does nothing, interrupts the host and halts for good.
fn trap_by_message(rw: &mut Rewriter<'_>, trap: Inst) -> Outcome {
    const GET_DOORBELL: i64 = 128;
    const DOORBELL_MASK: i64 = 0x3ff;
    const ABORT_WAVE: i64 = 0x400;
    const INTERRUPT: i64 = 1;
    const FATAL_HALT: i64 = 5;

    let block = enter_last_block(rw, trap);
    let [doorbell, id, message]: [Reg; 3] = std::array::from_fn(|_| new_in_class(rw, Type::NONE, "sreg_32"));
    let (m0, saved_m0) = (physical(rw, "m0"), physical(rw, "ttmp2"));
    emit_machine(rw, "S_TRAP", None, &[TRAP_ID], &[]);
    emit_machine(rw, "S_SENDMSG_RTN_B32", Some(doorbell), &[GET_DOORBELL.into()], &[]);
    emit_machine(rw, "S_MOV_B32", Some(saved_m0), &[m0.into()], &[]);
    emit_machine(rw, "S_AND_B32", Some(id), &[doorbell.into(), DOORBELL_MASK.into()], &[Def(&SCC)]);
    emit_machine(rw, "S_OR_B32", Some(message), &[id.into(), ABORT_WAVE.into()], &[Def(&SCC)]);
    emit_machine(rw, "S_MOV_B32", Some(m0), &[message.into()], &[]);
    emit_machine(rw, "S_SENDMSG", None, &[INTERRUPT.into()], &[Use(&EXEC), Use(&M0)]);
    emit_machine(rw, "S_MOV_B32", Some(m0), &[saved_m0.into()], &[]);

    let halt = add_successor(rw.function_mut(), block);
    emit_machine(rw, "S_BRANCH", None, &[halt.into()], &[]);
    rw.set_position(Position::End(halt));
    emit_machine(rw, "S_SETHALT", None, &[FATAL_HALT.into()], &[]);
    emit_machine(rw, "S_BRANCH", None, &[halt.into()], &[]);
    rw.function_mut().block_mut(halt).successors.push((halt, None));
    Ok(())
}

/// Erases `trap` and moves to the end of a block that nothing follows. Unless the trap ended the
/// program anyway, that is a new block, entered if any lane is active.
fn enter_last_block(rw: &mut Rewriter<'_>, trap: Inst) -> Block {
    let mut block = rw.block_at(Position::Before(trap));
    if rw.next_inst(trap).is_some() {
        split_after(rw, block, trap);
    }
    if !rw.block(block).successors.is_empty() {
        block = add_successor(rw.function_mut(), block);
        emit_machine(rw, "S_CBRANCH_EXECNZ", None, &[block.into()], &[Use(&EXEC)]);
    }
    rw.erase(trap);
    rw.set_position(Position::End(block));
    block
}

/// A new block at the end of the function.
fn add_successor(function: &mut Function, block: Block) -> Block {
    let successor = function.add_block();
    function.block_mut(block).successors.push((successor, None));
    successor
}

/// Moves what follows `last` to a new block, into which `block` falls.
fn split_after(rw: &mut Rewriter<'_>, block: Block, last: Inst) {
    let rest = rw.function_mut().add_block_after(block);
    while let Some(inst) = rw.next_inst(last) {
        rw.move_to_end(inst, rest);
    }
    let function = rw.function_mut();
    function.block_mut(rest).label = function.block(block).label.as_deref().and_then(ir_block_of);
    let successors = std::mem::replace(&mut function.block_mut(block).successors, vec![(rest, None)]);
    for &(successor, _) in &successors {
        let is_phi = |&inst: &Inst| matches!(function.opcode(inst), G_PHI | PHI);
        let phis: Vec<Inst> = function.block_insts(successor).take_while(is_phi).collect();
        for phi in phis {
            while let Some(index) = function.operands(phi).iter().position(|&operand| operand == block.into())
            {
                function.set_operand(phi, index, rest);
            }
        }
    }
    function.block_mut(rest).successors = successors;
}

/// The part of a block's label that names its block in the IR, without alignment and the like.
fn ir_block_of(label: &str) -> Option<Box<str>> {
    let (name, attributes) = label.split_once(" (").unwrap_or((label, ""));
    if !name.is_empty() {
        return Some(name.into());
    }
    let unnamed = attributes.trim_end_matches(')').split(", ").find(|text| text.starts_with("%ir-block."))?;
    Some(format!(" ({unnamed})").into())
}
