//! Runs llc and z3, and reads their replies.
//!
//! Every child process goes through [`process`], so each has a time limit, and [`cleanup`] can end it.

pub mod cleanup;
mod llc;
pub mod process;
mod z3;

pub use llc::{Isolated, Llc, Reply, Version, isolate};
pub use z3::Z3;
