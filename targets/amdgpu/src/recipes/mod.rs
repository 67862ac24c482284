//! The Rust code that AMDGPU's rules name, one module for each family of opcodes.

mod float;
mod integer;
mod machine;
mod memory;
mod resource;
mod words;

use gisel_legalizer::Hooks;
pub(crate) use machine::{Location, locate_preloaded};

use crate::parameters;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.parameters(parameters::ALL);
    float::register(hooks);
    integer::register(hooks);
    machine::register(hooks);
    memory::register(hooks);
    resource::register(hooks);
    words::register(hooks);
}
