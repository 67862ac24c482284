//! Tools for studying rules. They all watch the one engine through its trace.
//!
//! A [`Universe`] lists the queries worth asking about an opcode, a [`Probe`] turns one into a
//! function, and running it gives a [`ProbeOutcome`]: the chain of actions and the final code. A
//! [`Plan`] adds the probes that a user's rules call for, and [`lint`] and [`diff_universe`] sweep them; [`explain`] and [`diff_module`] work on a user's functions.
//! Results are plain data. llc and the solver come in through interfaces, so nothing here starts a process.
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

mod accesses;
mod alignment;
mod assist;
pub mod audit;
mod bless;
mod branch;
mod changed;
mod diff;
mod explanation;
mod export;
mod footprints;
mod glue;
mod lint;
pub mod lit;
mod machine_code;
mod objections;
mod outcome;
mod parallel;
mod plan;
mod probe;
mod query_text;
mod reduce;
mod report;
mod review;
mod scope;
mod shapes;
mod shrink;
mod source;
mod statistics;
pub mod suggest;
mod trace;
mod universe;
mod variant;
pub mod verification;

pub use alignment::{MACHINE_REGISTER, VIRTUAL_REGISTER, align_code};
pub use assist::{Assistant, Paragraph, Signature, Term, TermKind};
pub use branch::{Branch, Tone};
pub use changed::is_broken_by_users_rules;
pub use diff::{Comparison, FunctionChange, QueryChange, diff_module, diff_probes, diff_universe};
pub use explanation::{ExplainedStep, Explanation, explain};
pub use export::{Export, ExportForm, export};
pub use footprints::Footprints;
pub use glue::Frame;
pub use lint::{Finding, LintReport, lint};
pub use machine_code::{CodeChange, assemble, diff_machine_code, diff_machine_code_of_probes};
pub use objections::llc_objections;
pub use outcome::{Link, ProbeOutcome, instruction_count};
pub use parallel::{Progress, in_parallel};
pub use plan::{Coverage, Plan, PlannedProbe};
pub use probe::Probe;
pub use query_text::{QueryOnSide, QueryText, generic_opcode};
pub use reduce::{Reduction, Symptom, reduce};
pub use report::{Page, report};
pub use review::{Check, Depth, Remark, Review};
pub use scope::Scope;
pub use shrink::{Shrinker, without_ir};
pub use statistics::{Statistics, StepCounts};
pub use trace::{Trace, TraceStep};
pub use universe::Universe;
pub use variant::Variant;
