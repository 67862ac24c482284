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
//! legalizes one [`Function`] at a time.
//!
//! This file is the whole list of what is stable. The crates behind it change freely.

mod built_in;
#[cfg(feature = "cli")]
pub mod cli;

pub use built_in::{Simulator, Target};
pub use gisel_legalizer::{Event, Failure, Hooks, LegalizerOptions, Observer, Rewriter};
pub use gisel_mir::{Builder, Diagnostic, Function, Module, Type, op};
pub use gisel_rules::{Action, Condition, Mutation, Query, Rules};
pub use gisel_simulator::{Compiler, Error, Input, Job, Subtarget, Unlegalized};
#[cfg(feature = "cli")]
pub use gisel_tools::Llc;

/// Generic machine IR: its parts, its parser and its verifier.
pub mod mir {
    pub use gisel_mir::{
        ApInt, AtomicOrdering, Block, Builder, Diagnostic, Dialect, Document, Dst, Flags, Float, FloatFormat,
        Function, Header, Inst, Location, MemFlags, MemOperand, Module, Opcode, Operand, Position, Predicate,
        Reg, ScalarKind, Style, Symbol, Type, VerifyError, op, parse_functions, verify,
    };
}

/// The rules of a subtarget, and the builder that writes more.
pub mod rules {
    pub use gisel_rules::{
        Action, Answer, Condition, Lint, MemDesc, Mutation, Query, Rule, RuleFiles, RuleId, Rules, Table,
        Types,
    };
}

/// What recipes and observers work with.
pub mod legalizer {
    pub use gisel_legalizer::{
        Combine, Event, Failure, FailureKind, Hooks, Legalizer, LegalizerOptions, Observer, Outcome, Regs,
        Rewriter, Task, TaskResult, Unable,
    };
}

/// Runs MIR, and gives a meaning to the opcodes of a target.
pub mod interp {
    pub use gisel_interp::{
        Bits, Element, Encoding, Execution, Inputs, Operation, Outcome, Output, Program, Semantics, Settings,
        Spread, Stop, Value, Wave,
    };
}

/// What the commands do, with plain data for results.
pub mod workbench {
    pub use gisel_simulator::{
        Assembly, Compiled, Cost, Fault, LeftOut, Legalized, MachineCode, Stage, Unit,
    };
    pub use gisel_workbench::{
        CodeChange, Coverage, ExplainedStep, Explanation, Export, ExportForm, Finding, Footprints, Frame,
        FunctionChange, Link, LintReport, Page, Plan, PlannedProbe, Probe, ProbeOutcome, Progress,
        QueryChange, Reduction, Scope, Statistics, StepCounts, Symptom, Trace, TraceStep, Universe, Variant,
        assemble, diff_machine_code, diff_module, diff_universe, explain, export, lint, reduce, report,
    };

    /// Searches for cheaper rules. Start from [`Search`](suggest::Search).
    pub mod suggest {
        pub use gisel_workbench::suggest::{Candidate, Demand, Effect, Override, Ranking, Rejection, Search};
    }
}

/// Checks that legalization keeps a function's meaning. Start from [`Verifier`](verification::Verifier).
pub mod verification {
    #[cfg(feature = "cli")]
    pub use gisel_tools::Z3;
    pub use gisel_workbench::verification::{
        Blame, Case, Checked, Evidence, Mismatch, NotLegalized, Refutation, Reply, Report, Solver, Sweep,
        Tally, TestOptions, Unchecked, Verdict, Verifier,
    };
}

/// The programs of the library's guide are doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide/library.md")]
struct Guide;
