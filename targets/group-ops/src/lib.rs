//! Reductions and scans across the lanes of a wave, as an extension of gisel.
//!
//! The overlay declares the opcodes and lowers them for AMDGPU. The semantics say what they
//! mean, without a word about how they are lowered.

mod semantics;

use std::sync::Arc;

use gisel_simulator::Target;

/// Gives `target` the overlay `group-ops`, and the meaning of its opcodes.
pub fn extend(target: &mut Target) {
    target.add_overlay("group-ops", include_str!("../rules/group-ops.rules"));
    target.add_built_in_files(&[
        ("group-ops/opcodes.rules", include_str!("../rules/group-ops/opcodes.rules")),
        ("group-ops/lowering.rules", include_str!("../rules/group-ops/lowering.rules")),
        ("group-ops/lanes.rules", include_str!("../rules/group-ops/lanes.rules")),
    ]);
    target.add_semantics(Arc::new(semantics::GroupSemantics));
}
