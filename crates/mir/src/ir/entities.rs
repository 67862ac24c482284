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
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(u32);
entity_impl!(Slot, "slot");
