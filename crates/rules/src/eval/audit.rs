//! Checks what a user's templates are about to build, since the legalizer trusts its instructions.
//!
//! Built-in templates are exempt where built-in rules run them: they are tested there, and some mirror
//! ill-typed code of llc's.

use gisel_mir::{
    Builder, Diagnostic, Dialect, Dst, Function, MemOperand, Opcode, Operand, Properties, Reg, Type,
    verify_inst,
};
use smallvec::SmallVec;

use crate::Result;

/// The registers that an expansion has yet to define: the results, and those that it reserved.
#[derive(Default)]
pub(crate) struct Audit {
    pub open: SmallVec<[Reg; 4]>,
    /// Whether the current statement stands in a user's file.
    pub is_on: bool,
    /// Whether any statement did.
    pub was_on: bool,
}

impl Audit {
    /// Notes that `results` are being defined from `sources`.
    #[inline]
    pub fn define(&mut self, results: &[Dst], sources: &[Operand]) -> Result<()> {
        if self.is_on
            && sources.iter().any(|source| source.as_reg().is_some_and(|reg| self.open.contains(&reg)))
        {
            return Err(Diagnostic::new("this uses a register before it is defined"));
        }
        for result in results {
            let Dst::Reg(reg) = result else { continue };
            match self.open.iter().position(|open| open == reg) {
                Some(place) => _ = self.open.swap_remove(place),
                None if self.is_on => {
                    return Err(Diagnostic::new("this defines a register that is a source"));
                }
                None => {}
            }
        }
        Ok(())
    }
}

/// Verifies an instruction before it is built, on a copy in a function of its own.
pub(crate) fn rehearse(
    (function, dialect): (&Function, &Dialect),
    opcode: Opcode,
    results: &[Dst],
    sources: &[Operand],
    memory: Option<MemOperand>,
) -> Result<()> {
    if opcode.is(Properties::TERMINATOR) || opcode == gisel_mir::op::G_PHI {
        return Err(Diagnostic::new(format!("a template is a straight line, so it cannot hold {opcode}")));
    }
    let mut stage = Function::new("");
    stage.set_dialect(dialect);
    let results: Vec<Dst> = results.iter().map(|result| result.ty(function).into()).collect();
    let copy = |&source: &Operand| match source {
        Operand::Reg(reg) if function.ty(reg) == Type::NONE => stage.physical_reg("physical").into(),
        Operand::Reg(reg) => stage.new_reg(function.ty(reg)).into(),
        Operand::Int(constant) => stage.make_int(&function.int(constant)),
        Operand::WideFloat(format, bits) => stage.make_wide_float(format, function.int(bits).low_u128()),
        Operand::ShuffleMask(mask) => stage.make_shuffle_mask(function.shuffle_mask(mask)),
        Operand::Block(_) | Operand::Stack(_) => Operand::Verbatim("elsewhere".into()),
        other => other,
    };
    let sources: Vec<Operand> = sources.iter().map(copy).collect();
    let inst = Builder::in_new_block(&mut stage).inst(opcode, &results, &sources);
    stage.set_memory(inst, memory.as_slice());
    verify_inst(&stage, dialect, inst).map_err(|fault| Diagnostic::new(fault.message))
}
