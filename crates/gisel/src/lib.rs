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

#[cfg(feature = "cli")]
pub use gisel_cli as cli;
pub use gisel_interp as interp;
pub use gisel_legalizer::{self as legalizer, Event, Failure, Hooks, LegalizerOptions, Observer, Rewriter};
pub use gisel_mir::{self as mir, Builder, Diagnostic, Function, Module, Type, op};
pub use gisel_rules::{self as rules, Action, Condition, Mutation, Query, Rules};
pub use gisel_simulator::{Error, Job, Simulator, Subtarget, Target, Unlegalized};
pub use gisel_workbench as workbench;

/// Checks that legalization keeps a function's meaning. Start from [`Verifier`](verification::Verifier).
pub mod verification {
    #[cfg(feature = "cli")]
    pub use gisel_cli::Z3;
    pub use gisel_workbench::verification::*;
}

/// The programs of the library's guide are doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Guide;
