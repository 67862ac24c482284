//! A vector in a new stack object, where a variable index can reach its lanes.

use gisel_mir::op::*;
use gisel_mir::{Dst, Function, MemFlags, MemOperand, Reg, Type};

use crate::actions::memory::stack::temporary;
use crate::{Outcome, Rewriter, quirks};

pub(super) struct StackVector {
    pub base: Reg,
    /// Describes an access of the whole vector.
    pub whole: MemOperand,
    /// Describes an access of a lane that could be any of them.
    pub lane: MemOperand,
}

impl StackVector {
    pub fn new(rw: &mut Rewriter<'_>, ty: Type) -> Outcome<StackVector> {
        let (base, whole) = temporary(rw, ty)?;
        let align = ty.element().bytes().next_power_of_two().into();
        let mut lane = MemOperand::new(MemFlags::empty(), ty.element(), align, whole.address_space);
        if rw.is_switched_on(quirks::ALIGNS_LANES_BY_STRIDE) {
            lane.base_align = 1 << ty.element().bytes().trailing_zeros();
        }
        Ok(StackVector { base, whole, lane })
    }

    /// The address of a lane. An index that is out of range still gives an address inside the vector.
    pub fn lane_address(&self, rw: &mut Rewriter<'_>, mut index: Reg) -> Reg {
        let ty = self.whole.ty;
        if Function::constant(rw, index).is_none_or(|known| known.at_most(ty.lanes()) == ty.lanes()) {
            let clamp = if ty.lanes().is_power_of_two() { G_AND } else { G_UMIN };
            index = rw.op_imm(clamp, rw.ty(index), index, ty.lanes() - 1);
        }
        let integer = rw.ty(index).resized(rw.ty(self.base).bits());
        if !rw.ty(index).matches(integer) {
            index = rw.resize(G_SEXT, integer, index);
        }
        let offset = rw.op_imm(G_MUL, integer, index, ty.element_bits() / 8);
        rw.op(G_PTR_ADD, rw.ty(self.base), &[self.base, offset])
    }

    pub fn store_whole(&self, rw: &mut Rewriter<'_>, vector: Reg) {
        rw.store(vector, self.base, directed(self.whole, MemFlags::STORE));
    }

    pub fn load_whole(&self, rw: &mut Rewriter<'_>, result: Reg) {
        rw.load(G_LOAD, result, self.base, directed(self.whole, MemFlags::LOAD));
    }

    pub fn store_lane(&self, rw: &mut Rewriter<'_>, value: Reg, address: Reg) {
        rw.store(value, address, directed(self.lane, MemFlags::STORE));
    }

    pub fn load_lane(&self, rw: &mut Rewriter<'_>, result: impl Into<Dst>, address: Reg) -> Reg {
        rw.load(G_LOAD, result, address, directed(self.lane, MemFlags::LOAD))
    }
}

fn directed(mut memory: MemOperand, flags: MemFlags) -> MemOperand {
    memory.flags = flags;
    memory
}
