//! A simulator of LLVM GlobalISel's legalizer for AMDGPU.
//!
//! ```
//! let mir = "name: f\nbody: |\n  bb.0:\n    %0:_(s16) = G_IMPLICIT_DEF\n    \
//!            %1:_(s16) = G_ADD %0, %0\n    S_NOP 0, implicit %1";
//! let legal = gisel::Simulator::amdgpu("tahiti").legalize(mir)?;
//! assert!(legal.contains("(s32) = G_ADD"));
//! # Ok::<(), gisel::Error>(())
//! ```
//!
//! A [`Simulator`] holds what llc takes from its command line: a [`Target`], a processor and
//! options, and besides those any rules of your own. From them it loads a [`Subtarget`], which
//! legalizes one [`Function`] at a time. The layers below are all here too, as [`mir`], [`rules`]
//! and [`legalizer`].

pub mod cli;
mod error;
mod files;
mod job;
mod simulator;
mod subtarget;
mod target;
mod threads;
pub mod verification;
pub mod workbench;

pub use error::{Error, Unlegalized};
pub use gisel_interp as interp;
pub use gisel_legalizer::{self as legalizer, Event, Failure, Hooks, Observer, Options, Rewriter};
pub use gisel_mir::{self as mir, Builder, Diagnostic, Function, Module, Type, op};
pub use gisel_rules::{self as rules, Action, Condition, Mutation, Query, Rules};
pub use job::Job;
pub use simulator::Simulator;
pub use subtarget::Subtarget;
pub use target::Target;

/// The programs of the library's guide are doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Guide;
