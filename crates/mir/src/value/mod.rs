//! Types and constants: the small values that instructions are made of.

mod float;
mod int;
mod predicate;
mod ty;

pub use float::{Float, FloatFormat, WideFormat};
pub use int::ApInt;
pub use predicate::Predicate;
pub use ty::{ScalarKind, Type};
