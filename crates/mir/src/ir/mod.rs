//! Functions, blocks, instructions and registers.

mod builder;
mod entities;
mod extras;
mod flags;
mod function;
mod layout;
mod memory;
mod mentions;
mod operand;
mod registers;
mod successors;
mod uses;

pub use builder::{Builder, Dst};
pub use entities::{Block, Inst, Reg, StackSlot};
pub use flags::{Flags, MemFlags, OperandFlags};
pub use function::{BlockData, Function, StackObject};
pub use layout::Position;
pub use memory::{AtomicOrdering, MemBase, MemOperand};
pub use operand::{IntConstant, Operand, OperandAttrs, ShuffleMask};
