//! Loads, stores, atomics, block operations and pointer arithmetic.

mod access;
mod block;
mod lower;
pub(super) mod stack;
mod variadic;

use gisel_mir::op::*;
use gisel_mir::{Dst, Flags, Inst, MemOperand, Opcode, Operand, Reg, Type};
use gisel_rules::{Action, Query};

use super::TypeChange;
use crate::{Hooks, Outcome, Rewriter, Unable, parameters, require};

/// An offset that stays inside the object that the pointer is in.
const IN_OBJECT: Flags = Flags::NUW.union(Flags::INBOUNDS);

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("split_load", lower::load)
        .recipe("split_store", lower::store)
        .replacement("inline_memcpy", block::memcpy)
        .replacement("inline_memmove", block::memmove)
        .replacement("inline_memset", block::memset)
        .replacement("allocate_on_stack", stack::allocate)
        .replacement("copy_stack_pointer", stack::copy_pointer)
        .replacement("first_variadic_argument", variadic::start)
        .replacement("copy_variadic_list", variadic::copy)
        .replacement("next_variadic_argument", variadic::lower);
}

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, opcode, action, index, to, .. } = change;
    let resizes = matches!(action, Action::WidenScalar | Action::NarrowScalar);
    let widens = action == Action::WidenScalar;
    match (opcode, index) {
        (G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE, 0) => access::apply(rw, change)?,
        // llc widens the value even if the rule names the pointer.
        (G_LOAD | G_SEXTLOAD | G_ZEXTLOAD, _) if widens => widen_value(rw, change, &[])?,
        (G_PTR_ADD | G_PTRMASK | G_INTTOPTR, 1) if resizes => {
            let extension = if opcode == G_PTR_ADD { G_SEXT } else { G_ZEXT };
            let integer = if opcode == G_INTTOPTR { 1 } else { 2 };
            rw.cast_sources(inst, &[integer], to, if widens { extension } else { G_TRUNC });
        }
        (G_PTRTOINT, 0) if resizes => {
            rw.edit(inst, |rw| rw.cast_result(inst, 0, to, if widens { G_TRUNC } else { G_ZEXT }));
        }
        (G_ATOMIC_CMPXCHG, _) if widens => widen_value(rw, change, &[2, 3])?,
        (G_ATOMIC_CMPXCHG_WITH_SUCCESS, 0) if widens => widen_value(rw, change, &[3, 4])?,
        (G_ATOMIC_CMPXCHG_WITH_SUCCESS, _) if widens => {
            rw.edit(inst, |rw| rw.cast_result(inst, 1, to, G_TRUNC))
        }
        _ if widens && is_integer_update(opcode) => widen_value(rw, change, &[2])?,
        _ => return Err(Unable::NO_RECIPE),
    }
    Ok(())
}

/// Widens result 0 and `sources`. The access keeps its size.
fn widen_value(rw: &mut Rewriter<'_>, TypeChange { inst, to, .. }: TypeChange, sources: &[usize]) -> Outcome {
    require(to.bits() > rw.operand_type(inst, 0).bits(), "the new type is not wider than the value")?;
    rw.compute_in(inst, to, sources, G_ANYEXT);
    Ok(())
}

fn is_integer_update(opcode: Opcode) -> bool {
    matches!(opcode, G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD | G_ATOMICRMW_SUB)
        || matches!(opcode, G_ATOMICRMW_AND | G_ATOMICRMW_OR | G_ATOMICRMW_XOR)
        || matches!(opcode, G_ATOMICRMW_MIN | G_ATOMICRMW_MAX | G_ATOMICRMW_UMIN | G_ATOMICRMW_UMAX)
}

/// The operands of a load or a store.
#[derive(Clone, Copy)]
pub struct Access {
    /// What is loaded or stored.
    pub value: Reg,
    /// The type of `value`.
    pub ty: Type,
    /// The pointer.
    pub address: Reg,
    /// The memory operand.
    pub memory: MemOperand,
}

#[doc(hidden)]
impl Rewriter<'_> {
    /// The operands of the load or store `inst`, which must say how much memory it touches.
    pub fn access(&self, inst: Inst) -> Outcome<Access> {
        match (self.operands(inst), self.memory(inst)) {
            (&[Operand::Reg(value), Operand::Reg(address), ..], &[memory]) if memory.ty.is_valid() => {
                Ok(Access { value, ty: self.ty(value), address, memory })
            }
            _ => Err(Unable::because("this is not a load or store with one memory operand of known size")),
        }
    }

    /// `G_LOAD`, `G_SEXTLOAD` or `G_ZEXTLOAD`.
    pub fn load(&mut self, opcode: Opcode, result: impl Into<Dst>, address: Reg, memory: MemOperand) -> Reg {
        let inst = self.emit_access(opcode, &[result.into()], &[address.into()], &[memory]);
        self.reg(inst, 0)
    }

    /// `G_STORE`.
    pub(crate) fn store(&mut self, value: Reg, address: Reg, memory: MemOperand) {
        self.emit_access(G_STORE, &[], &[value.into(), address.into()], &[memory]);
    }

    /// The alignment in bytes that the target's data layout gives to `ty`.
    fn abi_align(&self, ty: Type) -> Outcome<u64> {
        let mut align = ty.bytes().next_power_of_two();
        if ty.is_scalar() {
            let most_bits = self.parameter(parameters::MAX_INTEGER_ALIGN, &Query::new(G_LOAD, &[ty]))?;
            align = align.min(most_bits.div_ceil(8).max(1));
        }
        Ok(align.into())
    }

    /// The address `bytes` further on in the same object.
    fn offset_address(&mut self, result: impl Into<Dst>, address: Reg, bytes: u32) -> Reg {
        let offset = self.constant(self.ty(address).as_integer(), bytes);
        self.op_with(G_PTR_ADD, result, &[address, offset], IN_OBJECT)
    }
}
