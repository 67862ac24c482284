//! Checks that one machine function refines another, by running both or by asking a solver.
//!
//! The check sees the two functions and nothing of how the second was made. The *original* runs with
//! its choices left open, which tells what it promises: each output bit is fixed, or free because it
//! is undefined or poison, or part of a float that must lie within a bound. The *candidate* runs with
//! its choices made, and must keep those promises. Inputs on which the original has undefined
//! behaviour promise nothing. Effects, such as a fence or a volatile load, must be the same and in order.
//!
//! Where it is unsure, the original's run takes a bit to be free. So a refutation is always real, and
//! a pass covers the bits that are certainly fixed.

mod bulk;
mod compare;
mod effects;
mod example;
mod flags;
mod inputs;
mod prove;
mod shrink;
mod testing;
mod verdict;
mod witness;

pub use bulk::Progress;
pub use compare::{Mismatch, Site};
pub use prove::{Proof, Solver};
pub use testing::{Case, Checker, TestOptions};
pub use verdict::{Evidence, Refutation, Verdict};
