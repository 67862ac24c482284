//! LLVM's generic machine IR: types, functions, parser, printer and verifier.
//!
//! This crate knows no target and no legalization rule. What a target adds (pointer sizes and
//! its own generic opcodes) arrives as a [`Dialect`].

mod diagnostic;
mod dialect;
mod ir;
mod opcode;
mod symbol;
mod value;

pub use diagnostic::{Diagnostic, Location};
pub use dialect::Dialect;
pub use ir::*;
pub use opcode::{Opcode, OpcodeInfo, Properties, Signature, op};
pub use symbol::Symbol;
pub use value::{ApInt, Float, FloatFormat, Predicate, Type};
