//! `G_READ_REGISTER` and `G_WRITE_REGISTER`, as copies.

use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Reg, Symbol};

use crate::{Outcome, Rewriter, Unable};

pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (to, from) = match (rw.opcode(inst), rw.operands(inst)) {
        (G_READ_REGISTER, &[Operand::Reg(value), Operand::Verbatim(node)]) => (value, register(rw, node)?),
        (G_WRITE_REGISTER, &[Operand::Verbatim(node), Operand::Reg(value)]) => (register(rw, node)?, value),
        _ => return Err(Unable::because("the recipe is for G_READ_REGISTER and G_WRITE_REGISTER")),
    };
    rw.copy(to, from);
    Ok(())
}

/// The register that the metadata `node` names, by its own name or by an alias of the `convention`.
fn register(rw: &mut Rewriter<'_>, node: Symbol) -> Outcome<Reg> {
    let is_name = |name: &&str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let name = rw.header.module().metadata_string(node).filter(is_name).map(Symbol::new);
    let name = name.ok_or_else(|| Unable::because("the metadata is not the name of a register"))?;
    let alias = rw.table().convention().aliases.iter().find(|&&(alias, _)| alias == name);
    Ok(rw.function_mut().physical_reg(alias.map_or(name, |&(_, register)| register)))
}
