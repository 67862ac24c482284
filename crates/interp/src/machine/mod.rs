//! The state of a run, and what one instruction can see of it and do to it.

mod access;
mod choices;
mod effects;
mod elements;
mod environment;
mod execution;
mod fast_math;
mod hooks;
mod instruction;
mod interference;
mod memory;
mod outcome;
mod rearrangement;
mod stop;
mod symbols;

pub use choices::Choice;
pub use environment::{Environment, HiddenInput, Inputs, Unit};
pub use execution::{Execution, Wave};
use gisel_mir::{Block, Function, Opcode};
pub use hooks::Hooks;
pub(crate) use instruction::{Instruction, Slot};
pub(crate) use interference::Interference;
pub use memory::{AddressSpace, Aperture, Memory};
pub use outcome::{Access, Effect, EffectKind, Outcome, Output, Place, Transfer};
pub use stop::{Stop, Unavailable, UndefinedBehaviour, Unsupported};
pub(crate) use symbols::Frame;

use crate::element::Elementwise;
use crate::{Bits, Nondeterminism, Settings, Value};

pub(crate) struct Machine<'a> {
    pub function: &'a Function,
    pub definitions: &'a dyn Definitions,
    pub environment: &'a dyn Environment,
    pub settings: Settings,
    pub hooks: Hooks<'a>,
    pub frame: &'a Frame,
    pub apertures: &'a [Aperture],
    pub lanes: usize,
    /// Whether a scalar may hold several lanes of a vector.
    pub packs_lanes: bool,
    /// By slot, then by lane. One that is not set yet has no bits.
    pub slots: Vec<Value>,
    pub flow: Flow,
    /// How many undefined values have been made, and how many opaque effects there have been.
    pub undefs_taken: usize,
    pub opaque_effects: u64,
    pub expressions: rearrangement::Expressions,
    pub interference: Interference,
    pub outcome: Outcome,
}

/// What an instruction may look up while it runs. The answers come from [`Semantics`](crate::Semantics)
/// and the generic opcodes, which are themselves written in terms of this module.
pub(crate) trait Definitions {
    fn register(&self, name: &str) -> Option<Vec<Unit>>;
    fn alias(&self, space: u32, address: &Bits) -> Option<(u32, Bits)>;
    fn address_space(&self, space: u32) -> AddressSpace;
    fn elementwise(&self, opcode: Opcode) -> Option<Elementwise>;
}

/// Where control goes after the current instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Jump(Block),
    Return,
}

impl Machine<'_> {
    #[inline]
    pub fn slot(&self, slot: Slot, lane: usize) -> &Value {
        &self.slots[slot.index as usize * self.lanes + lane]
    }

    #[inline]
    pub fn slot_mut(&mut self, slot: Slot, lane: usize) -> &mut Value {
        &mut self.slots[slot.index as usize * self.lanes + lane]
    }

    /// Whether nondeterminism is [tracked](Nondeterminism::Tracked).
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.settings.nondeterminism == Nondeterminism::Tracked
    }
}
