//! Tools for studying rules. They all watch the one engine through its trace.
//!
//! A [`Universe`] lists the queries worth asking about an opcode, a [`Probe`] turns one into a
//! function, and running it gives a [`ProbeOutcome`]: the chain of actions and the final code. [`lint`] and
//! [`diff_universe`] sweep the universe; [`explain`] and [`diff_module`] work on a user's functions.
//!
//! ```
//! use gisel::workbench::Probe;
//! use gisel::{Query, Simulator, Type, op};
//!
//! let subtarget = Simulator::amdgpu("gfx900").subtarget()?;
//! let query = Query::new(op::G_ADD, &[Type::vector(4, Type::S16)]);
//! let outcome = Probe::new(&subtarget, &query)?.run(&mut subtarget.legalizer());
//! assert_eq!(outcome.chain()[0].answer.to_string(), "fewerElements type 0 to <2 x s16>");
//! # Ok::<(), gisel::Diagnostic>(())
//! ```

mod changed;
mod diff;
mod explanation;
mod export;
mod glue;
mod lint;
mod objections;
mod outcome;
mod probe;
mod shapes;
mod shrink;
pub mod suggest;
mod sweep;
mod trace;
mod universe;
mod variants;
pub mod verification;

pub use changed::is_changed;
pub use diff::{
    FunctionChange, QueryChange, diff_module, diff_modules, diff_queries, diff_universe, queries_of,
};
pub use explanation::{ExplainedStep, Explanation, explain};
pub use export::{ExportForm, export};
pub use gisel_simulator::Convention;
pub use glue::Frame;
pub use lint::{Finding, LintReport, lint, lint_changed, lint_overlays};
pub use objections::llc_objections;
pub use outcome::{Link, ProbeOutcome, instruction_count};
pub use probe::Probe;
pub use shrink::{Listing, Shrinker};
pub use sweep::Progress;
pub use trace::{Trace, TraceStep};
pub use universe::Universe;

/// Another name for [`TraceStep`].
pub type Step = TraceStep;
/// Another name for [`ProbeOutcome`].
pub type Verdict = ProbeOutcome;
