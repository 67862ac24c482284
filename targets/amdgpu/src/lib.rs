//! AMDGPU for gisel: rule tables, the recipes that they name, and what its instructions compute.

mod abi;
mod known_bits;
mod recipes;
pub mod semantics;

use gisel_legalizer::Hooks;

/// Every built-in rule file, as its name and its text. `amdgpu.rules` is the root.
pub static RULE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// The built-in overlays, as the name that `--rules` takes and the text.
pub static OVERLAYS: &[(&str, &str)] =
    &[("native-sqrt", include_str!("../rules/overlays/native-sqrt.rules"))];

/// Adds the recipes, steps and facts that the rule files name, and the target's known bits.
pub fn register(hooks: &mut Hooks) {
    recipes::register(hooks);
    hooks.analysis(known_bits::AmdgpuAnalysis);
}
