//! What generic MIR means: values, poison, memory and execution.
//!
//! A [`Program`] is a function made ready to run. It takes its inputs from an [`Environment`] and
//! leaves an [`Outcome`]. This crate knows no target, and never calls the legalizer: what a target's
//! opcodes, intrinsics and registers mean arrives through [`Semantics`].
//!
//! Every operation is defined once, on [`Bits`], which are numbers or the terms of a [`Formula`]. So
//! the same definitions serve testing, proof, and a [`Tape`] that runs many inputs at once.

mod columns;
mod float;
mod generic;
mod machine;
mod program;
mod routines;
mod semantics;
mod value;

pub use columns::{Columns, Tape};
pub use float::{Approximation, Encoding, FloatMode, Flushing};
pub use machine::{
    Access, Effect, EffectKind, Element, Environment, Execution, FAST_MATH, Inputs, Memory, Nondeterminism,
    Outcome, Output, Place, Settings, Stop, Tap, WAVE_LANES, Wave,
};
pub use program::Program;
pub use routines::without_calls;
pub use semantics::{AddressSpace, Generic, HiddenInput, Operation, Semantics, Spread, Unit};
pub use value::{Allowed, Bits, Formula, Tolerance, Value};
