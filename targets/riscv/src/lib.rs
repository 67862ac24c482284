//! Scalar RISC-V for gisel. The legalizer is all in the rule files, so a copy of that folder works as
//! `--target riscv.rules`. Rust only says what the target's own opcodes compute.

mod semantics;

pub use semantics::Riscv;

/// The file that includes all others.
pub const ROOT: &str = "riscv.rules";

/// Every rule file, as its name and its text.
pub static RULE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// The built-in overlays, as the name that `--rules` takes and the text.
pub static OVERLAYS: &[(&str, &str)] = &[("sound", include_str!("../rules/overlays/sound.rules"))];
