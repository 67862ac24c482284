//! The targets that ship with gisel.

use std::sync::Arc;

use crate::{Convention, Target};

impl Target {
    /// The names that [`Target::built_in`] knows.
    pub const BUILT_IN: &[&str] = &["amdgpu", "amdgcn", "riscv32", "riscv64"];

    /// AMDGPU, with its built-in overlays.
    pub fn amdgpu() -> Target {
        let mut target = Target::without_files("amdgcn", "amdgpu.rules");
        target.add_built_in_files(gisel_amdgpu::RULE_FILES);
        gisel_amdgpu::register(target.hooks_mut());
        target.add_semantics(gisel_amdgpu::semantics());
        target
            .set_convention(Convention::new(32, gisel_amdgpu::vector_registers, "SI_RETURN").with_memory(1));
        for &(name, text) in gisel_amdgpu::OVERLAYS {
            target.add_overlay(name, text);
        }
        target.add_overlay("group-ops", gisel_group_ops::RULES);
        target.add_built_in_files(gisel_group_ops::INCLUDED_FILES);
        target.add_semantics(Arc::new(gisel_group_ops::GroupSemantics));
        target
    }

    /// The built-in target that `name` stands for. It may be the first part of a triple.
    pub fn built_in(name: &str) -> Option<Target> {
        match name {
            "amdgpu" | "amdgcn" => Some(Target::amdgpu()),
            "riscv32" | "riscv64" => Some(Target::riscv(name)),
            _ => None,
        }
    }

    fn riscv(architecture: &str) -> Target {
        let mut target = Target::without_files(architecture, gisel_riscv::ROOT);
        target.add_built_in_files(gisel_generic::RULE_FILES);
        target.add_built_in_files(gisel_riscv::RULE_FILES);
        target.add_semantics(Arc::new(gisel_riscv::Riscv));
        for &(name, text) in gisel_riscv::OVERLAYS {
            target.add_overlay(name, text);
        }
        target
    }
}
