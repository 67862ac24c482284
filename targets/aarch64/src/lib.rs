//! AArch64 for gisel's checker. It has no tables, so its legalizer is not simulated.

mod semantics;

use std::sync::Arc;

use gisel_simulator::Target;

/// The machine.
pub fn target() -> Target {
    let mut target = Target::machine("aarch64", include_str!("../rules/aarch64.rules"));
    target.add_semantics(Arc::new(semantics::Aarch64));
    target
}
