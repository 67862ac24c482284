//! A target-independent simulation of GlobalISel's legalizer.
//!
//! A [`Legalizer`] asks a rule table what to do with each instruction, carries the action out
//! through a [`Rewriter`], and combines away the casts that the actions leave behind. A target
//! adds what its rules name, but text cannot say, through [`Hooks`]. Tools watch through an
//! [`Observer`].
//!
//! # Layers
//!
//! A module imports only from the rows below its own.
//!
//! | Modules | Job |
//! |---|---|
//! | `driver` | The loop, and the report of a failure |
//! | `actions`, `combine` | What is done to one instruction |
//! | `rewriter` | Every change to the function, and running the templates and hooks that make changes |
//! | `analysis`, `lineage` | What is known about a value, and where an instruction came from |
//! | `quirks` | llc's oddities, each with the switch that turns it off |
//! | `changes`, `choices` | What later releases do otherwise, and what LLVM leaves to a target |
//! | `options`, `outcome`, `parameters`, `query`, `trace` | Plain data |

mod actions;
mod analysis;
mod changes;
mod choices;
mod combine;
mod driver;
mod lineage;
mod options;
mod outcome;
mod parameters;
mod query;
mod quirks;
mod rewriter;
mod trace;

pub use actions::Access;
pub use analysis::{Analysis, KnownBits, TargetAnalysis};
pub use choices::{argument_extension, condition_extension, passes_by_pointer, tests_all_condition_bits};
pub use driver::{Failure, Legalizer};
pub use gisel_rules::{Parameter, ParameterKind};
pub use options::LegalizerOptions;
pub use outcome::{FailureKind, Outcome, Unable, require};
pub use rewriter::{Hooks, Regs, Rewriter};
pub use trace::{BeyondLlc, Combine, Event, Footprint, Observer, Task, TaskResult};
