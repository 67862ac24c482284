//! Checks that legalization keeps a function's meaning, and finds the step that does not.
//!
//! ```
//! use gisel::verification::{Verdict, Verifier};
//!
//! let simulator = gisel::Simulator::amdgpu("tahiti");
//! let subtarget = simulator.subtarget()?;
//! let mir = "name: f\nbody: |\n  bb.0:\n    %0:_(s64) = COPY $vgpr0_vgpr1\n    \
//!            %1:_(s64) = G_ADD %0, %0\n    S_NOP 0, implicit %1";
//! let functions = gisel::mir::parse_functions("f.mir", mir, subtarget.dialect())?;
//! let report = Verifier::new(simulator.target()).verify(&functions[0], &subtarget);
//! assert!(matches!(report, Ok(report) if matches!(report.verdict, Verdict::Tested(_))));
//! # Ok::<(), gisel::Diagnostic>(())
//! ```

mod blame;
mod byte_order;
mod calls;
mod conditions;
mod files;
mod meanings;
mod model;
mod overlaps;
mod sweep;
mod sweeper;
mod tally;
mod verifier;
mod witness;

pub use blame::Blame;
pub use gisel_verify::{
    Behaviour, Case, Checker, Evidence, Invalid, Mismatch, NotExhaustive, Proof, Refutation, Reply, Site,
    Solver, TestOptions, Unchecked, Unproved, Verdict,
};
pub use model::Model;
pub use overlaps::Overlaps;
pub use sweep::Sweep;
pub use tally::{Checked, NotLegalized, Tally};
pub use verifier::{Report, Verifier};
pub use witness::run_options;
