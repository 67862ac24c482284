//! Why a run ends before the function does.

#![expect(missing_docs, reason = "the message of a variant describes it")]

use gisel_mir::{Inst, Opcode};
use thiserror::Error;

/// Why a run ended before the function did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Stop {
    #[error("undefined behaviour: {1}")]
    Undefined(Inst, UndefinedBehaviour),
    #[error("a trap")]
    Trap,
    #[error("no end within the limit of {0} steps")]
    StepLimit(u64),
    #[error("a loop that never ends")]
    Endless,
    #[error("no model of {0}")]
    Unsupported(Unsupported),
    #[error("{0}, which the subtarget lacks")]
    Unavailable(Unavailable),
}

/// The kinds of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum UndefinedBehaviour {
    #[error("a branch on poison or an undefined value")]
    UnknownCondition,
    #[error("an access through poison or an undefined pointer")]
    UnknownPointer,
    #[error("a division by zero, poison or undef")]
    ZeroDivisor,
    #[error("a division that overflows")]
    DivisionOverflow,
    #[error("a load of invariant memory that has been changed")]
    InvariantChanged,
    #[error("a misaligned access")]
    Misaligned,
    #[error("an access past the end of the address space")]
    PastAddressSpace,
    #[error("an access past the end of a stack object")]
    PastStack,
    #[error("two lanes store different things to one place")]
    Race,
    #[error("a copy that overlaps")]
    OverlappingCopy,
    /// A kind that only one target has, in its own words.
    #[error("{0}")]
    Target(&'static str),
}

/// What the interpreter does not model. The first field is the name of an opcode or an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Unsupported {
    #[error("{0}")]
    Instruction(&'static str),
    #[error("{0} with these operands")]
    Operands(&'static str),
    #[error("{0} with an operand that is not a known number")]
    UnknownOperand(&'static str),
    #[error("{0} in terms of {1}, which does not work element by element")]
    NotElementwise(&'static str, Opcode),
    #[error("{0} of more than {1} bytes")]
    TooLong(&'static str, u64),
    #[error("{0} after so many branches that depend on the inputs")]
    TooManyBranches(&'static str),
    /// A form that a target's model leaves out, in that target's own words.
    #[error("{0} {1}")]
    Form(&'static str, &'static str),
}

/// What a function needs and the subtarget lacks. The first field is the name of an opcode or an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Unavailable {
    #[error("{0}")]
    Instruction(&'static str),
    /// One form of the instruction, in the target's own words.
    #[error("{0} {1}")]
    Form(&'static str, &'static str),
}
