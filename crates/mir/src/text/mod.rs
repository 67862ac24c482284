//! MIR as text: a file of YAML documents, each with a body of instructions.

pub(crate) mod float;
mod module;
mod parse;
mod pasted;
mod print;
mod source;

pub use module::{Document, Module, parse_functions};
pub use parse::{is_mir_type_with_kind, parse_type};
pub use print::Style;
pub(crate) use source::Source;
