//! LLVM's test notation, in process: FileCheck directives and `RUN:` lines.
//!
//! [`Checks`] holds the directives of a file and judges a text by them. [`Script`] holds the `RUN:`
//! lines of a file and runs them with no shell. This crate knows no MIR and does no I/O: files and
//! the tool under test are reached through a [`Host`].
//!
//! ```
//! use gisel_filecheck::{Checks, CheckOptions, Source};
//!
//! let source = Source::new("sum.txt", "CHECK: [[X:[a-z]+]] = 1\nCHECK-NEXT: print [[X]]");
//! let checks = Checks::parse(source, &CheckOptions::default())?;
//! assert!(checks.verify("sum = 1\nprint sum\n").is_ok());
//! assert!(checks.verify("sum = 1\nprint other\n").is_err());
//! # Ok::<(), gisel_filecheck::Error>(())
//! ```

mod check;
mod error;
mod pattern;
mod run;

pub use check::{CheckOptions, Checks, is_directive};
pub use error::{Error, ErrorKind, Source};
pub use run::{Host, Output, RunLine, Script};
