//! The arguments of a call that lie on the stack.

use gisel_mir::op::*;
use gisel_mir::{Builder, Inst, Operand, Reg, StackObject, StackSlot, Type};

use super::routines::describe_accesses;

/// As much as any stack is aligned to, in bytes.
const ALIGN: u64 = 256;

/// A stack object that stands for the memory above the stack pointer, which only the callee sees.
pub(super) struct Area {
    slot: StackSlot,
    start: Reg,
}

impl Area {
    /// Makes `copy`, which reads the stack pointer, give the address of a new area.
    pub fn in_place_of(builder: &mut Builder, copy: Inst) -> Option<Area> {
        let (start, function) = (builder.function.reg(copy, 0), &mut *builder.function);
        function.ty(start).is_pointer().then_some(())?;
        let slot = function.stack.push(StackObject::new(0, ALIGN));
        function.set_opcode(copy, G_FRAME_INDEX);
        function.set_operand(copy, 1, Operand::Stack(slot));
        Some(Area { slot, start })
    }

    /// The `ty` at `offset`. The area grows to hold it.
    pub fn load(&self, builder: &mut Builder, offset: u32, ty: Type) -> Reg {
        builder.function.stack[self.slot].size = (offset + ty.bytes()).into();
        let pointer = builder.function.ty(self.start);
        let offset = builder.constant(pointer.as_scalar(), offset.into());
        let address = builder.value(G_PTR_ADD, pointer, &[self.start, offset]);
        let load = builder.inst(G_LOAD, &[ty.into()], &[address.into()]);
        describe_accesses(builder.function, load, ty, &[address]);
        builder.function.reg(load, 0)
    }
}
