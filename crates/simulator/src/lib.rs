//! From a user's choices to a loaded legalizer.
//!
//! A [`Simulator`] holds a [`Target`], a processor, overlays and options. From them it loads a
//! [`Subtarget`], and hands out the functions of a file as [`Job`]s. What comes before and after
//! the legalizer is left to a [`Compiler`]. This crate does not know which targets exist.

mod compiler;
mod convention;
mod error;
mod info;
mod input;
pub mod ir_text;
mod job;
mod passes;
pub mod read;
mod simulator;
mod subtarget;
mod target;
pub mod threads;

pub use compiler::{Assembly, Compiled, Compiler, Cost, Fault, Figure, Legalized, MachineCode, Stage, Unit};
pub use convention::Convention;
pub use error::{Error, Unlegalized};
pub use info::{BackEnd, CostColumn, FunctionMode, LlcOption, TargetInfo};
pub use input::{Input, LeftOut};
pub use job::Job;
pub use passes::{Breakdown, BreakdownKind, Build, Pipeline, Step, Subject};
pub use simulator::{Choice, Simulator};
pub use subtarget::Subtarget;
pub use target::{BuiltInTarget, Target};
