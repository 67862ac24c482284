//! AMDGPU for gisel: rule tables, the recipes that they name, and what its instructions compute.

mod abi;
mod back_end;
mod known_bits;
mod modes;
mod parameters;
mod recipes;
mod semantics;

use gisel_simulator::{Convention, CostColumn, LlcOption, Target, TargetInfo};

/// Every built-in rule file, the prelude's too, as its name and its text. `amdgpu.rules` is the root.
pub static RULE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// How AMDGPU is shown, and what its llc takes and prints.
pub const INFO: TargetInfo = TargetInfo {
    default_processors: &["si", "vi", "gfx9"],
    cost_columns: &[
        CostColumn { title: "bytes", label: "; codeLenInByte =", is_optional: false },
        CostColumn { title: "VGPRs", label: "; NumVgprs:", is_optional: false },
        CostColumn { title: "AGPRs", label: "; NumAgprs:", is_optional: true },
        CostColumn { title: "SGPRs", label: "; TotalNumSgprs:", is_optional: false },
        CostColumn { title: "scratch", label: "; ScratchSize:", is_optional: false },
    ],
    llc_options: &[
        LlcOption {
            name: "amdhsa-code-object-version",
            help: "The code object version, unless the IR module has one",
            values: 4..=6,
        },
        LlcOption {
            name: "amdgpu-nsa-threshold",
            help: "From how many words on an image's address stays in separate registers",
            values: 0..=u32::MAX as i64,
        },
    ],
    intrinsic_headers: &[("amdgcn", "AMDGPU"), ("r600", "R600")],
    back_end: Some(back_end::AMDGPU),
    function_modes: modes::ALL,
};

/// The target, with its built-in overlays.
pub fn target() -> Target {
    let mut target = Target::without_files("amdgcn", "amdgpu.rules");
    target.info = INFO;
    target.add_built_in_files(RULE_FILES);
    recipes::register(target.hooks_mut());
    target.hooks_mut().analysis(known_bits::AmdgpuAnalysis);
    target.add_semantics(semantics::semantics());
    target.set_convention(Convention::new(32, vector_registers, "SI_RETURN").with_memory(1));
    target.add_overlay("lean", include_str!("../rules/overlays/lean.rules"));
    target.add_overlay("native-sqrt", include_str!("../rules/overlays/native-sqrt.rules"));
    target.add_overlay("sound", include_str!("../rules/overlays/sound.rules"));
    target
}

/// The name of the tuple of vector registers that holds a whole `ty` from word `first` on, if there
/// is one. Lanes of other sizes than 16 bits or whole words are not passed packed.
fn vector_registers(first: u32, ty: gisel_mir::Type) -> Option<String> {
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
