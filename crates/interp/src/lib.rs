//! What generic MIR means: values, poison, memory and execution.
//!
//! A [`Program`] is a function made ready to run. It takes its inputs from an [`Environment`] and
//! leaves an [`Outcome`]. This crate knows no target, and never calls the legalizer: what a target's
//! opcodes, intrinsics and registers mean arrives through [`Semantics`].
//!
//! Every operation is defined once, on [`Bits`], which are numbers or the terms of a [`Formula`]. So
//! the same definitions serve testing, proof, and a [`Tape`] that runs many inputs at once.
//!
//! # Layers
//!
//! A module imports only from those that come after it here.
//!
//! | Modules | Job |
//! |---|---|
//! | `run`, `program`, `packing` | A whole function: running it, and preparing it for that |
//! | `generic`, `semantics`, `operation` | What each opcode does |
//! | `machine` | The state of a run, and one instruction's view of it |
//! | `columns`, `element` | Evaluating an operation on one vector element, for many inputs or for one |
//! | `script` | Questions for a solver |
//! | `value` | Bit vectors, with their undef and poison bits |
//! | `formula`, `term` | SMT terms, which know nothing of MIR's instructions |
//! | `settings`, `nans`, `float` | Plain data |

mod columns;
mod element;
mod float;
mod formula;
mod generic;
mod machine;
mod nans;
mod operation;
mod packing;
mod program;
mod run;
mod schedule;
mod script;
mod semantics;
mod settings;
mod term;
mod value;

pub use columns::{Columns, Tape};
pub use element::{Element, POISON_FLAGS, Spread};
pub use float::{Approximation, Encoding, FAST_MATH, FloatMode, Flushing, REARRANGING};
pub use formula::Formula;
pub use machine::{
    Access, AddressSpace, Aperture, Choice, Effect, EffectKind, Environment, Execution, HiddenInput, Hooks,
    Inputs, Memory, Outcome, Output, Place, Stop, Transfer, Unavailable, UndefinedBehaviour, Unit,
    Unsupported, Wave,
};
pub use operation::Operation;
pub use program::{Program, has_effect};
pub use script::OwnFloats;
pub use semantics::{Generic, Meaning, Semantics};
pub use settings::{FLUSHES, Nondeterminism, Settings, WAVE_LANES};
pub use value::{Allowed, Bits, Tolerance, Value};
