//! One processor's rules, ready to run.

use std::sync::Arc;

use gisel_legalizer::{Failure, Hooks, Legalizer, LegalizerOptions, Observer};
use gisel_mir::{Dialect, Function};
use gisel_rules::Table;

use crate::Convention;

/// The flattened rules of one processor, with its hooks and options.
pub struct Subtarget {
    pub(crate) table: Table,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) options: LegalizerOptions,
    pub(crate) convention: Convention,
}

impl Subtarget {
    /// The rules.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What to parse MIR for this subtarget with.
    pub fn dialect(&self) -> &Dialect {
        self.table.dialect()
    }

    /// The Rust code that the rules name.
    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// The legalizer's switches.
    pub fn options(&self) -> &LegalizerOptions {
        &self.options
    }

    /// The registers that probes use.
    pub fn convention(&self) -> &Convention {
        &self.convention
    }

    /// The engine itself. It caches the table's answers, so keep one on each thread for many functions.
    pub fn legalizer(&self) -> Legalizer<'_> {
        Legalizer::new(&self.table, &self.hooks, &self.options)
    }

    /// Legalizes `function` and records the outcome in its header. A failure leaves it half legalized.
    pub fn legalize(&self, function: &mut Function) -> Result<(), Failure> {
        as_pass(function, |function| self.legalizer().run(function))
    }

    /// The same, telling `observer` of each step.
    pub fn observe(&self, function: &mut Function, observer: &mut dyn Observer) -> Result<(), Failure> {
        as_pass(function, |function| self.legalizer().observe(function, observer))
    }
}

/// Does what llc does around the engine: it leaves a function alone that an earlier pass gave up on,
/// and sets the properties that later passes look at.
pub(crate) fn as_pass(
    function: &mut Function,
    run: impl FnOnce(&mut Function) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let outcome = if function.header.flag("failedISel") == Some(true) { Ok(()) } else { run(function) };
    function.header.set("legalized", "true");
    if outcome.is_err() {
        function.header.set("failedISel", "true");
    }
    if function.header.contains("noPhis") {
        function.header.set("noPhis", "false");
    }
    outcome
}
