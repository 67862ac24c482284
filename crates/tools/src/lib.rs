//! Runs llc and z3, and reads their replies.
//!
//! Every child process goes through [`process::run`], so each has a time limit, and [`cleanup`] can end it.

pub mod cleanup;
mod isolate;
mod llc;
pub mod process;
mod z3;

pub use isolate::{Isolated, isolate};
pub use llc::{Llc, Reply, Version};
pub use z3::Z3;
