//! What an audit found.

use std::fmt;

use gisel_mir::Diagnostic;
use gisel_simulator::Simulator;
use indexmap::IndexMap;

use super::Symptom;
use crate::verification::Tally;

/// The results of an audit.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Audit {
    /// The checks of each pass, one for each function.
    pub passes: IndexMap<String, PassTally>,
    /// What is wrong, once for each cause, in the order of the passes.
    pub findings: Vec<Finding>,
    /// Each reason why a check has no verdict, with the functions and the passes.
    pub unchecked: IndexMap<String, Vec<(Name, String)>>,
    /// The functions for which the base build gives other code.
    pub changes: Vec<Change>,
    /// How many checks fail in the base build too. They are counted nowhere else.
    pub inherited: usize,
    /// How many probes and mutants llc does not support. They are counted nowhere else.
    pub unsupported: usize,
    /// The files and functions that could not be read.
    pub errors: Vec<Diagnostic>,
}

/// The checks of one pass.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PassTally {
    /// Their verdicts.
    pub tally: Tally,
    /// How many of the proved functions the pass has left as they were.
    pub unchanged: usize,
}

/// A function, a probe or a mutant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Name {
    /// The file that it comes from. A probe has none.
    pub file: String,
    /// Its name, or what the probe asks.
    pub function: String,
}

/// One thing that llc does wrong.
#[derive(Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The pass at fault, as `-stop-after` spells it.
    pub pass: String,
    /// What the pass does, or the instructions that it gets wrong.
    pub cause: String,
    /// Why it is taken to be a fault that is known already, if it is.
    pub known: Option<String>,
    /// The operations in it that have no model. llc may know more of their results than the witness assumes.
    pub unmodelled: Vec<&'static str>,
    /// The functions that show it.
    pub functions: Vec<Name>,
    /// The smallest function that was found to show it.
    pub reproducer: Reproducer,
}

/// A file on which llc goes wrong.
#[derive(Clone)]
#[non_exhaustive]
pub struct Reproducer {
    /// The function that it was made from.
    pub origin: Name,
    /// The file.
    pub text: String,
    /// Whether that is LLVM IR, because no MIR shows the fault.
    pub is_ir: bool,
    /// The command line of llc, without the file.
    pub command: Vec<String>,
    /// The choices that this command line makes.
    pub simulator: Simulator,
    /// The passes that it runs, of which the last is at fault.
    pub passes: Vec<String>,
    /// The body that this pass makes, if it makes one.
    pub output: Option<String>,
    /// What is wrong.
    pub symptom: Symptom,
    /// Whether there were enough tries for every edit.
    pub is_complete: bool,
}

/// A function for which two builds give different code after the last pass that was checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The function.
    pub name: Name,
    /// The number of instructions and the body, from the base build and from the new one, if they give any.
    pub code: [Option<(usize, String)>; 2],
}

impl Audit {
    /// The checks of all passes.
    pub fn tally(&self) -> Tally {
        let mut total = Tally::default();
        self.passes.values().for_each(|pass| total += pass.tally);
        total
    }

    /// Adds the results of `other`.
    pub fn absorb(&mut self, other: Audit) {
        for (name, PassTally { tally, unchanged }) in other.passes {
            let own = self.passes.entry(name).or_default();
            own.tally += tally;
            own.unchanged += unchanged;
        }
        for (reason, checks) in other.unchecked {
            self.unchecked.entry(reason).or_default().extend(checks);
        }
        self.findings.extend(other.findings);
        self.changes.extend(other.changes);
        self.inherited += other.inherited;
        self.unsupported += other.unsupported;
        for error in other.errors {
            // A fault of llc or of an option recurs for every file.
            if !self.errors.contains(&error) {
                self.errors.push(error);
            }
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.file.is_empty() {
            f.write_str(&self.function)
        } else {
            write!(f, "{} in {}", self.function, self.file)
        }
    }
}
