//! Typed indices into a function's arenas.

use cranelift_entity::entity_impl;

/// A register, virtual or physical, of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "%");

/// An instruction of one function. Indices are never reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "%bb.");

/// An object on one function's stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StackSlot(u32);
entity_impl!(StackSlot, "%stack.");

/// A place in the pool of operands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Slot(u32);
entity_impl!(Slot, "slot");

impl Slot {
    /// Stands before and after every list. It is a real place that nothing reads, so that an edit
    /// writes to both neighbours without asking whether there are any.
    pub const END: Slot = Slot(0);

    #[inline]
    pub fn expand(self) -> Option<Slot> {
        (self != Slot::END).then_some(self)
    }

    /// Chooses without a branch, since no predictor can tell where a list ends.
    #[inline]
    pub fn if_end(self, then: Slot, otherwise: Slot) -> Slot {
        Slot(std::hint::select_unpredictable(self == Slot::END, then.0, otherwise.0))
    }
}
