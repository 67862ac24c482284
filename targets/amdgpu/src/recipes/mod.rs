//! The Rust code that AMDGPU's rules name, one module for each family of opcodes.

mod machine;

use gisel_legalizer::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    machine::register(hooks);
}
