//! Tools for studying rules. They all watch the one engine through its trace.
//!
//! A [`Universe`] lists the queries worth asking about an opcode, a [`Probe`] turns one into a
//! function, and running it gives a [`Verdict`]: the chain of actions and the final code. [`lint`] and
//! [`diff_universe`] sweep the universe; [`explain`] and [`diff_module`] work on a user's functions.
//!
//! ```
//! use gisel::workbench::Probe;
//! use gisel::{Query, Simulator, Type, op};
//!
//! let subtarget = Simulator::amdgpu("gfx900").subtarget()?;
//! let query = Query::new(op::G_ADD, &[Type::vector(4, Type::S16)]);
//! let verdict = Probe::new(&subtarget, &query)?.run(&mut subtarget.legalizer());
//! assert_eq!(verdict.chain()[0].answer.to_string(), "fewerElements type 0 to <2 x s16>");
//! # Ok::<(), gisel::Diagnostic>(())
//! ```

mod convention;
mod diff;
mod explanation;
mod lint;
mod probe;
mod shapes;
mod sweep;
mod trace;
mod universe;
mod verdict;

pub use convention::Convention;
pub use diff::{FunctionChange, QueryChange, diff_module, diff_universe};
pub use explanation::{ExplainedStep, Explanation, explain};
pub use lint::{Finding, LintReport, lint};
pub use probe::Probe;
pub use sweep::Progress;
pub use trace::{Step, Trace};
pub use universe::Universe;
pub use verdict::{Link, Verdict, instruction_count};
