//! One processor's rules, ready to run.

use std::fmt;
use std::sync::{Arc, OnceLock};

use gisel_legalizer::{Failure, Hooks, Legalizer, LegalizerOptions, Observer};
use gisel_mir::{Diagnostic, Dialect, Function};
use gisel_rules::{Origin, RuleId, Table};

use crate::{Convention, Simulator};

/// The flattened rules of one processor, with its hooks and options. It displays as `gfx900, LLVM 22`.
pub struct Subtarget {
    table: Table,
    options: LegalizerOptions,
    convention: Convention,
    simulator: Simulator,
    stands_in: bool,
    without_users_overlays: OnceLock<Option<Arc<Subtarget>>>,
    before_last_overlay: OnceLock<Option<Arc<Subtarget>>>,
}

impl Subtarget {
    pub(crate) fn new(
        table: Table,
        options: LegalizerOptions,
        simulator: Simulator,
        stands_in: bool,
    ) -> Subtarget {
        let convention = simulator.target().convention.overridden_by(table.convention());
        let (without_users_overlays, before_last_overlay) = Default::default();
        Subtarget {
            table,
            options,
            convention,
            simulator,
            stands_in,
            without_users_overlays,
            before_last_overlay,
        }
    }

    /// A simulator with the very processor, triple, features and release of this subtarget.
    pub fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// The processor's name, or that of the architecture if the rules declare none.
    pub fn processor(&self) -> &str {
        self.table.processor().unwrap_or(self.simulator.target().architecture())
    }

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
        self.simulator.target().hooks()
    }

    /// The legalizer's switches.
    pub fn options(&self) -> &LegalizerOptions {
        &self.options
    }

    /// The engine itself. It caches the table's answers, so keep one on each thread for many functions.
    pub fn legalizer(&self) -> Legalizer<'_> {
        Legalizer::new(&self.table, self.hooks(), &self.options)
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

// What the tools of gisel need besides.
#[doc(hidden)]
impl Subtarget {
    /// Whether the rules do not know all that was asked for, and this is the [nearest](Simulator::open) that they do.
    pub fn stands_in(&self) -> bool {
        self.stands_in
    }

    /// Whether any of its rules are not gisel's own.
    pub fn has_users_rules(&self) -> bool {
        self.simulator.has_users_rules()
    }

    /// Whether `rule` is not gisel's own: neither of a built-in table, nor of a built-in overlay.
    pub fn is_users_rule(&self, rule: RuleId) -> bool {
        let rule = self.table.rule(rule);
        self.is_users_file(rule.file(), rule.origin())
    }

    /// The same for a whole file.
    pub fn is_users_file(&self, name: &str, origin: Origin) -> bool {
        origin == Origin::User && !self.simulator.is_built_in_overlay(name)
    }

    /// This subtarget with only the built-in overlays, if it has others and loads without them.
    pub fn without_users_overlays(&self) -> Option<&Subtarget> {
        self.without_users_overlays
            .get_or_init(|| self.simulator.without_users_overlays()?.subtarget().ok())
            .as_deref()
    }

    /// This subtarget without its last overlay, if it has one and loads without it.
    pub fn before_last_overlay(&self) -> Option<&Subtarget> {
        self.before_last_overlay
            .get_or_init(|| self.simulator.before_last_overlay()?.subtarget().ok())
            .as_deref()
    }

    /// The option that tells llc of the processor. A name that is not known to llc stands for the processor that
    /// leads its line, or else for the features that it adds.
    pub fn processor_flag(&self, is_known: impl Fn(&str) -> bool) -> Result<String, Diagnostic> {
        let (table, cpu) = (&self.table, self.simulator.choice().cpu.as_str());
        let Some(leader) = table.processors().iter().find(|it| it.names.contains(&cpu)).map(|it| it.names[0])
        else {
            return Ok(format!("-mcpu={cpu}"));
        };
        if let Some(name) = [cpu, leader].into_iter().find(|name| is_known(name)) {
            return Ok(format!("-mcpu={name}"));
        }
        let plain = self.simulator.clone().cpu("").subtarget()?;
        let is_added = |name: &&str| table.has_feature(name) && !plain.table().has_feature(name);
        let added = table.features().iter().map(|it| it.name).filter(is_added).map(|it| format!("+{it}"));
        Ok(format!("-mattr={}", Vec::from_iter(added).join(",")))
    }

    /// The registers that probes use.
    pub fn convention(&self) -> &Convention {
        &self.convention
    }
}

impl fmt::Display for Subtarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor())?;
        self.table.release().map_or(Ok(()), |release| write!(f, ", LLVM {release}"))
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
