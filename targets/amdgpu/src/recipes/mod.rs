//! The Rust code that AMDGPU's rules name, one module for each family of opcodes.

mod float;
mod integer;
mod machine;
mod memory;

use gisel_legalizer::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    float::register(hooks);
    integer::register(hooks);
    machine::register(hooks);
    memory::register(hooks);
}
