//! X86 for gisel's checker. It has no tables, so its legalizer is not simulated.

use gisel_simulator::Target;

/// The machine whose triples start with `architecture`.
pub fn target(architecture: &str) -> Target {
    Target::machine(architecture, include_str!("../rules/x86.rules"))
}
