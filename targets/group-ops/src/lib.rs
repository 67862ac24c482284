//! Reductions and scans across the lanes of a wave, as an extension of gisel.
//!
//! [`RULES`] declare the opcodes and lower them for AMDGPU. [`GroupSemantics`] says what they
//! mean, without a word about how they are lowered. Both use the public API alone.

mod semantics;

pub use semantics::GroupSemantics;

/// The overlay.
pub static RULES: &str = include_str!("../rules/group-ops.rules");

/// The files that the overlay includes, as the name and the text of each.
pub static INCLUDED_FILES: &[(&str, &str)] = &[
    ("group-ops/opcodes.rules", include_str!("../rules/group-ops/opcodes.rules")),
    ("group-ops/lowering.rules", include_str!("../rules/group-ops/lowering.rules")),
    ("group-ops/lanes.rules", include_str!("../rules/group-ops/lanes.rules")),
];
