//! A target-independent simulation of GlobalISel's legalizer.
//!
//! A [`Legalizer`] asks a rule table what to do with each instruction, carries the action out
//! through a [`Rewriter`], and combines away the casts that the actions leave behind. A target
//! adds what its rules name, but text cannot say, through [`Hooks`]. Tools watch through an
//! [`Observer`].

mod actions;
mod analysis;
mod combine;
mod driver;
mod expansion;
mod hooks;
mod options;
mod rewriter;
mod trace;

pub use actions::Access;
pub use analysis::{Analysis, KnownBits, TargetAnalysis};
pub use combine::Combine;
pub use driver::{Failure, FailureKind, Legalizer};
pub use hooks::{Hooks, Outcome, Unable};
pub use options::Options;
pub use rewriter::{Regs, Rewriter, Split};
pub use trace::{Event, Observer, Task, TaskResult};
