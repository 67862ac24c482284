//! Instructions that touch memory.

use super::{Check, Subject};
use crate::op::*;
use crate::{MemFlags, Properties};

impl Subject<'_> {
    pub(super) fn check_memory(&self) -> Check {
        if !self.opcode.is(Properties::LOAD | Properties::STORE) || !self.opcode.is_builtin() {
            return Ok(());
        }
        match self.opcode {
            G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE => {
                self.require(self.ty(0).is_pointer() && self.ty(1).is_pointer(), "two pointers")?;
                self.require(self.ty(2).is_scalar(), "a scalar length")?;
                self.require_accesses(&[MemFlags::STORE, MemFlags::LOAD], "`:: (store ...), (load ...)`")
            }
            G_MEMSET | G_MEMSET_INLINE | G_BZERO => {
                self.require(self.ty(0).is_pointer(), "a pointer")?;
                self.require(
                    self.ty(1).is_scalar() && self.ty(self.operands.len() - 2).is_scalar(),
                    "scalars",
                )?;
                self.require_accesses(&[MemFlags::STORE], "`:: (store ...)`")
            }
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_FPEXTLOAD | G_STORE | G_FPTRUNCSTORE => {
                self.check_load_or_store()
            }
            G_INDEXED_LOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD | G_INDEXED_STORE => Ok(()),
            _ => {
                self.require(
                    self.ty(self.function.num_defs(self.inst)).is_pointer(),
                    "a pointer as its address",
                )?;
                self.require(!self.function.memory(self.inst).is_empty(), "`:: (load store ...)`")
            }
        }
    }

    fn check_load_or_store(&self) -> Check {
        self.require(self.ty(1).is_pointer(), "a pointer as its address")?;
        let [access] = self.function.memory(self.inst) else {
            return Err(self.needs("one memory operand, such as `:: (load (s32))` or `:: (store (s32))`"));
        };
        let (value, memory) = (self.ty(0), access.ty);
        self.require(memory.bits() > 0, "a memory operand of known size")?;
        match self.opcode {
            G_SEXTLOAD | G_ZEXTLOAD | G_FPEXTLOAD => {
                self.require(memory.bits() < value.bits(), "a result wider than the memory")
            }
            _ => self.require(memory.bytes() <= value.bytes(), "a value at least as large as the memory"),
        }
    }

    fn require_accesses(&self, directions: &[MemFlags], what: &str) -> Check {
        let accesses = self.function.memory(self.inst);
        let found = accesses.iter().map(|access| access.flags & MemFlags::DIRECTIONS);
        self.require(found.eq(directions.iter().copied()), what)?;
        let agrees = accesses
            .iter()
            .enumerate()
            .all(|(index, access)| access.address_space == self.ty(index).address_space());
        self.require(agrees, "memory operands in the address spaces of its pointers")
    }
}
