//! LLVM's generic machine IR: types, functions, parser, printer and verifier.
//!
//! This crate knows no target and no legalization rule. What a target adds (pointer sizes and
//! its own generic opcodes) arrives as a [`Dialect`].

mod denormals;
mod diagnostic;
mod dialect;
mod header;
mod ir;
mod ir_module;
mod names;
mod opcode;
mod routine;
mod spelling;
mod symbol;
mod text;
mod value;
mod verify;

pub use denormals::{DenormalMode, Denormals};
pub use diagnostic::{Diagnostic, Location, counted};
pub use dialect::{Dialect, IntrinsicNames};
pub use header::Header;
pub use ir::*;
pub use ir_module::{IrFunction, IrGlobal, IrModule, IrType, Tokens as IrTokens, unquote};
pub use opcode::{Opcode, OpcodeInfo, Properties, Signature, op};
pub use routine::{CType, Routine};
pub use spelling::{KeyState, Spelling};
pub use symbol::Symbol;
pub use text::{Document, Module, Style, is_mir_type_with_kind, parse_functions, parse_type};
pub use value::{ApInt, Float, FloatFormat, Predicate, ScalarKind, Type, WideFormat};
pub use verify::{VerifyError, verify, verify_inst};
