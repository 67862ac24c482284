//! Checks that a function is well formed, so that passes can index operands and trust sizes.

mod memory;
mod operands;
mod types;
mod values;

use std::fmt;

use crate::{Dialect, Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Type};

/// The first thing that is wrong with a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifyError {
    /// The instruction at fault.
    pub inst: Inst,
    /// That instruction, printed.
    pub text: String,
    /// What is wrong with it.
    pub message: String,
}

/// Checks the operands, types and memory operands of every instruction that is not a machine
/// instruction, and that values are defined once and are not copies of themselves.
pub fn verify(function: &Function, dialect: &Dialect) -> Result<(), VerifyError> {
    let fault = |inst, message| VerifyError { inst, text: function.display_inst(inst), message };
    let mut values = values::Values::new(function);
    for inst in function.insts() {
        let subject = Subject::new(function, dialect, inst);
        let checked = values.check(inst).and_then(|()| subject.check());
        checked.map_err(|message| fault(inst, message))?;
    }
    values.find_cycle().map_or(Ok(()), |inst| Err(fault(inst, "this value is made of itself".to_owned())))
}

/// The part of [`verify`] that looks at one instruction alone.
pub fn verify_inst(function: &Function, dialect: &Dialect, inst: Inst) -> Result<(), VerifyError> {
    let checked = Subject::new(function, dialect, inst).check();
    checked.map_err(|message| VerifyError { inst, text: function.display_inst(inst), message })
}

/// What is wrong, if anything.
type Check = Result<(), String>;

/// One instruction under test.
struct Subject<'f> {
    function: &'f Function,
    dialect: &'f Dialect,
    inst: Inst,
    opcode: Opcode,
    /// Without the implicit registers.
    operands: &'f [Operand],
}

impl<'f> Subject<'f> {
    #[inline]
    fn new(function: &'f Function, dialect: &'f Dialect, inst: Inst) -> Subject<'f> {
        let is_implicit = |attrs: &&OperandAttrs| attrs.flags.contains(OperandFlags::IMPLICIT);
        let operands = function.operands(inst);
        let implicit = function.decorations(inst).iter().rev().take_while(is_implicit).count();
        let operands = &operands[..operands.len() - implicit];
        Subject { function, dialect, inst, opcode: function.opcode(inst), operands }
    }

    /// Each step relies on the ones before it.
    fn check(&self) -> Check {
        self.check_operands()?;
        self.check_types()?;
        self.check_memory()
    }

    /// [`Type::NONE`] unless the operand is a register.
    #[inline]
    fn ty(&self, index: usize) -> Type {
        self.operands[index].as_reg().map_or(Type::NONE, |reg| self.function.ty(reg))
    }

    #[inline]
    fn require(&self, holds: bool, what: impl fmt::Display) -> Check {
        if holds { Ok(()) } else { Err(self.needs(what)) }
    }

    #[cold]
    fn needs(&self, what: impl fmt::Display) -> String {
        format!("{} needs {what}", self.opcode)
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.message, self.text)
    }
}

impl std::error::Error for VerifyError {}
