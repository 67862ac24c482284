//! Scalar RISC-V for gisel. The legalizer is all in the rule files, so a copy of that folder works as
//! `--target riscv.rules`. Rust only says what the target's own opcodes compute.

mod back_end;
mod semantics;

use std::sync::Arc;

use gisel_simulator::Target;

/// The target `riscv32` or `riscv64`, with its overlay `sound`.
pub fn target(architecture: &str) -> Target {
    let mut target = Target::without_files(architecture, "riscv.rules");
    target.info.back_end = Some(back_end::RISCV);
    target.add_built_in_files(gisel_generic::RULE_FILES);
    target.add_built_in_files(include!(concat!(env!("OUT_DIR"), "/rule_files.rs")));
    target.add_semantics(Arc::new(semantics::Riscv));
    target.add_overlay("sound", include_str!("../rules/overlays/sound.rules"));
    target
}
