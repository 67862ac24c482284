//! Why a check has no result, or needs no input to fail.

#![expect(missing_docs, reason = "the message of a variant describes it")]

use gisel_interp::Stop;
use gisel_mir::{Diagnostic, Flags, VerifyError};
use thiserror::Error;

/// Why a candidate is wrong whatever its input. The instructions at fault are in print.
#[derive(Clone, Debug, Error)]
pub enum Invalid {
    #[error("the code is ill-formed: {0}")]
    IllFormed(VerifyError),
    #[error("the code is ill-formed: {}{}", place(.0), .0.message())]
    IllFormedInFile(Diagnostic),
    #[error("`{}`, which the original lacks, lets this be rearranged with its neighbours\n  {inst}", keyword(*.flags))]
    AddedRearrangement { flags: Flags, inst: String },
    #[error(
        "this has no convergence token, although each convergent operation of the original has one\n  {0}"
    )]
    LostToken(String),
}

fn place(error: &Diagnostic) -> String {
    error.location().map(|location| format!("{location}: ")).unwrap_or_default()
}

fn keyword(flags: Flags) -> &'static str {
    flags.keywords().next().unwrap_or_default()
}

/// Why testing showed nothing.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum Unchecked {
    /// One of the two functions cannot be run.
    #[error("{0}")]
    Stopped(Stop),
    #[error("on every input tried, the original meets {0}")]
    AlwaysStops(Stop),
    #[error("the original passes the step limit on {over_limit} inputs, and ends on only {ended}")]
    TooFewEnd { ended: u64, over_limit: u64 },
    #[error("it is right on {ended} inputs, but on {over_limit} more the original passes the step limit")]
    NotAllEnd { ended: u64, over_limit: u64 },
    #[error("the original uses an approximate result as an operand, and too many inputs were inconclusive")]
    UsesApproximation,
    #[error("no output of the original is defined, though that may be a limit of the model of floats")]
    NoDefinedOutput,
    #[error("a floating-point instruction has operands that its model does not take")]
    MalformedFloat,
    #[error("a library routine need not keep an access volatile")]
    VolatileLibraryCall,
    /// The `meaning` template of an opcode could not be expanded, for this reason.
    #[error("{0}")]
    BadMeaning(String),
}

/// Why not every input was tried.
#[derive(Clone, Copy, Debug, Error)]
pub enum NotExhaustive {
    #[error("it reads {read} bits, and the limit is {limit}")]
    TooManyBits { read: usize, limit: usize },
    #[error("it accesses memory, works across lanes, or has an instruction with no model")]
    NotOnlyRegisters,
}

/// Why an attempt at a proof gave no answer.
#[derive(Clone, Debug, Error)]
pub enum Unproved {
    #[error("a function that works across lanes is only tested")]
    CrossLane,
    #[error("{0}")]
    Invalid(Invalid),
    /// One of the two functions cannot be run on terms.
    #[error("{0}")]
    Stopped(Stop),
    #[error("more than {0} paths")]
    TooManyPaths(usize),
    /// The solver's counterexample is none when it is run. Floats are uninterpreted, which may be why.
    #[error("it depends on floating-point arithmetic")]
    DependsOnFloats,
    /// The same, in functions that have no floats.
    #[error("it depends on an instruction with no model")]
    DependsOnOpaque,
    #[error("it depends on what the original can make of undef")]
    DependsOnChoices,
    #[error("it needs more than the default budget")]
    OverBudget,
    #[error("the solver gave no model")]
    NoModel,
    #[error("the solver ran out of time")]
    OutOfTime,
    #[error("the solver ran out of memory")]
    OutOfMemory,
    /// The solver [broke down](crate::Reply::BrokeDown), for this cause.
    #[error("{0}")]
    BrokeDown(String),
}
