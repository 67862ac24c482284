//! Pieces of C++. They know the values of the rule language, and nothing of a table.

pub mod code;
pub mod collection;
pub mod integer;
pub mod layout;
pub mod names;
pub mod operators;
pub mod range;
pub mod syntax;
pub mod unit;
