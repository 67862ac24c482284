//! AMDGPU for gisel: rule tables, the recipes that they name, and what its instructions compute.

mod abi;
mod known_bits;
mod parameters;
mod recipes;
mod semantics;

use gisel_legalizer::Hooks;
pub use semantics::semantics;

/// Every built-in rule file, the prelude's too, as its name and its text. `amdgpu.rules` is the root.
pub static RULE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// The built-in overlays, as the name that `--rules` takes and the text.
pub static OVERLAYS: &[(&str, &str)] = &[
    ("lean", include_str!("../rules/overlays/lean.rules")),
    ("native-sqrt", include_str!("../rules/overlays/native-sqrt.rules")),
    ("sound", include_str!("../rules/overlays/sound.rules")),
];

/// Adds the recipes, steps and facts that the rule files name, and the target's known bits.
pub fn register(hooks: &mut Hooks) {
    recipes::register(hooks);
    hooks.analysis(known_bits::AmdgpuAnalysis);
}

/// The name of the tuple of vector registers that holds a whole `ty` from word `first` on, if there
/// is one. Lanes of other sizes than 16 bits or whole words are not passed packed.
pub fn vector_registers(first: u32, ty: gisel_mir::Type) -> Option<String> {
    const REGISTERS: u32 = 256;
    let (words, lane) = (ty.bits() / 32, ty.element_bits());
    let fits = ty.bits().is_multiple_of(32)
        && matches!(words, 1..=12 | 16 | 32)
        && (lane == 16 || lane.is_multiple_of(32));
    fits.then(|| {
        let first = if first % REGISTERS + words > REGISTERS { 0 } else { first % REGISTERS };
        (first..first + words).map(|index| format!("vgpr{index}")).collect::<Vec<_>>().join("_")
    })
}
