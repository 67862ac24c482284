//! Checks that one machine function refines another, by running both or by asking a solver.
//!
//! The check sees the two functions and nothing of how the second was made. The *original* runs with
//! its nondeterminism tracked, which tells all the results that it allows: each output bit is defined,
//! or undef or poison, or part of a float that must lie within a tolerance. The *candidate* runs with its
//! nondeterminism resolved, and must give one of those results. On an input where the original has
//! undefined behaviour, it may do anything. Side effects, such as a fence or a volatile load, must be the
//! same and in the same order.
//!
//! Where the original computes with undef, that run gives only a bound, and `choices` looks for a way in which the
//! original gives exactly the candidate's result.

mod bulk;
mod checker;
mod choices;
mod compare;
mod dominance;
mod doubts;
mod example;
mod flags;
mod inputs;
mod mismatch;
mod prove;
mod questions;
mod reasons;
mod sameness;
mod shrink;
mod slices;
mod symbols;
mod testing;
mod trial;
mod unmatched;
mod validity;
mod verdict;
mod witness;

pub use bulk::Progress;
pub use checker::{Case, Checker, TestOptions};
pub use mismatch::{AccessFault, Behaviour, Mismatch, Site};
pub use prove::Proof;
pub use questions::{Reply, Solver};
pub use reasons::{Invalid, NotExhaustive, Unchecked, Unproved};
pub use sameness::is_same;
pub use verdict::{Evidence, Refutation, Verdict};
