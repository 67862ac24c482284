//! From a user's choices to a loaded legalizer.
//!
//! A [`Simulator`] holds a [`Target`], a processor, overlays and options. From them it loads a
//! [`Subtarget`], and hands out the functions of a file as [`Job`]s. The `gisel` crate re-exports
//! those; the two modules serve gisel's own crates.

mod built_in;
mod convention;
mod error;
pub mod input;
mod job;
mod simulator;
mod subtarget;
mod target;
pub mod threads;

pub use convention::Convention;
pub use error::{Error, Unlegalized};
pub use job::Job;
pub use simulator::Simulator;
pub use subtarget::Subtarget;
pub use target::Target;
