//! The question that an instruction puts to the rules.

use gisel_mir::op::G_UNMERGE_VALUES;
use gisel_mir::{Function, Inst, Type};
use gisel_rules::{MemDesc, Query};

/// The opcode, the type at each type index, and the first memory access of the generic instruction `inst`.
#[inline(always)]
pub(crate) fn query_of(function: &Function, inst: Inst) -> Query {
    let (opcode, operands) = (function.opcode(inst), function.operands(inst));
    let signature = opcode.signature();
    let register = |index| operands.get(signature.first_operand(index)?)?.as_reg();
    let ty = |index| register(index).map_or(Type::NONE, |reg| function.ty(reg));
    let mut query = Query { opcode, types: [ty(0), ty(1), ty(2)], memory: None };
    if opcode == G_UNMERGE_VALUES {
        query.types[1] = function.operand_type(inst, operands.len() - 1);
    }
    query.memory = function.memory(inst).first().map(MemDesc::from);
    query
}
