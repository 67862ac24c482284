//! The address of a global: a place in LDS, or a relocation.

use std::collections::HashMap;

use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{
    Flags, Inst, IrGlobal, IrType, MemBase, Operand, OperandAttrs, OperandFlags, Reg, Symbol, Type,
};

use super::Implicit::Def;
use super::arguments::{CONSTANT_POINTER, load_constant};
use super::{SCC, emit_machine, set_class};
use crate::abi::{self, Convention, absolute_address_of, space};
use crate::parameters::Feature;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.recipe("global_address", global_address);
}

fn global_address(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let &[Operand::Reg(dst), Operand::Global(name, _)] = rw.operands(inst) else {
        return Err(Unable::NO_RECIPE);
    };
    let global = (rw.header.module().global(name.as_str()).cloned())
        .ok_or_else(|| Unable::because(format!("the IR module has no global @{name}")))?;
    let ty = rw.ty(dst);
    Unable::unless(ty.is_pointer() && matches!(ty.bits(), 32 | 64))?;
    if matches!(ty.address_space(), space::LOCAL | space::REGION) {
        return shared_address(rw, inst, name, &global);
    }

    if Feature::OsPal.is_on(rw.table()) || Feature::OsMesa.is_on(rw.table()) {
        absolute_address(rw, dst, name);
    } else {
        let address = if ty.bits() == 64 { dst } else { rw.new_reg(CONSTANT_POINTER) };
        if global.is_dso_local {
            relative_address(rw, address, name, "rel");
        } else {
            let entry = rw.new_reg(CONSTANT_POINTER);
            relative_address(rw, entry, name, "gotprel");
            load_constant(rw, address, entry, MemBase::Pseudo("got".into()), 0, 8);
        }
        if address != dst {
            rw.extract(dst, address, 0);
        }
    }
    rw.erase(inst);
    Ok(())
}

fn set_relocation(rw: &mut Rewriter<'_>, inst: Inst, index: usize, relocation: &str) {
    let attrs =
        OperandAttrs::new(OperandFlags::empty(), Some(format!("amdgpu-{relocation}").as_str().into()));
    rw.function_mut().set_operand_attrs(inst, index, attrs);
}

fn relative_address(rw: &mut Rewriter<'_>, dst: Reg, name: Symbol, relocation: &str) {
    let global = Operand::Global(name, 0);
    if Feature::Literals64Bit.is_on(rw.table()) {
        let inst = emit_machine(rw, "SI_PC_ADD_REL_OFFSET64", Some(dst), &[global], &[]);
        set_relocation(rw, inst, 1, &format!("{relocation}64"));
    } else {
        let inst = emit_machine(rw, "SI_PC_ADD_REL_OFFSET", Some(dst), &[global; 2], &[Def(&SCC)]);
        set_relocation(rw, inst, 1, &format!("{relocation}32-lo"));
        set_relocation(rw, inst, 2, &format!("{relocation}32-hi"));
    }
    set_class(rw, dst, "sreg_64");
}

fn absolute_address(rw: &mut Rewriter<'_>, dst: Reg, name: Symbol) {
    let move_half = |rw: &mut Rewriter<'_>, half: Reg, relocation: &str| {
        set_class(rw, half, "sreg_32");
        let inst = emit_machine(rw, "S_MOV_B32", Some(half), &[Operand::Global(name, 0)], &[]);
        set_relocation(rw, inst, 1, relocation);
    };
    if rw.ty(dst).bits() == 64 && Feature::Literals64Bit.is_on(rw.table()) {
        set_class(rw, dst, "sreg_64");
        let inst = emit_machine(rw, "S_MOV_B64", Some(dst), &[Operand::Global(name, 0)], &[]);
        return set_relocation(rw, inst, 1, "abs64");
    }
    // The result must be in scalar registers, but a class that `dst` already has stays.
    let address = if rw.reg_class(dst).is_none() { dst } else { rw.new_reg(rw.ty(dst).as_integer()) };
    if rw.ty(dst).bits() == 32 {
        move_half(rw, address, "abs32-lo");
    } else {
        let halves = [rw.new_reg(Type::I32), rw.new_reg(Type::I32)];
        move_half(rw, halves[0], "abs32-lo");
        move_half(rw, halves[1], "abs32-hi");
        set_class(rw, address, "sreg_64");
        rw.merge(address, &halves);
    }
    if address != dst {
        rw.cast(dst, address);
    }
}

/// The address of a variable in LDS or GDS.
fn shared_address(rw: &mut Rewriter<'_>, inst: Inst, name: Symbol, global: &IrGlobal) -> Outcome {
    let dst = rw.reg(inst, 0);
    let space = rw.ty(dst).address_space();
    let is_barrier = global.ty.as_ref().is_some_and(is_named_barrier);
    if !owns_shared_memory(rw) && !is_barrier && name.as_str() != "llvm.amdgcn.module.lds" {
        rw.emit(G_TRAP, &[], &[], Flags::empty());
        rw.undef(dst);
    } else if global.is_external && !Feature::OsHsa.is_on(rw.table()) && !Feature::OsPal.is_on(rw.table()) {
        // The linker places it.
        set_relocation(rw, inst, 1, "abs32-lo");
        return Ok(());
    } else {
        let (size, align) = (global.size(rw.table().dialect()), global.align(rw.table().dialect()));
        if is_barrier {
            let missing = || Unable::because(format!("the named barrier @{name} needs !absolute_symbol"));
            rw.constant(dst, absolute_address_of(global).ok_or_else(missing)?);
        } else if space == space::LOCAL && global.is_external && size == 0 {
            place_dynamic(rw, dst, align);
        } else {
            let offset = match absolute_address_of(global).filter(|_| space == space::LOCAL) {
                Some(offset) => check_fixed(rw, name, offset, size, align)?,
                None => allocate(rw, space, name, size, align)?,
            };
            rw.constant(dst, offset);
        }
    }
    rw.erase(inst);
    Ok(())
}

/// Named barriers have addresses in LDS, but take none of it.
fn is_named_barrier(ty: &IrType) -> bool {
    match ty {
        IrType::Opaque(name) => name == "amdgcn.named.barrier",
        IrType::Array(_, element) => is_named_barrier(element),
        IrType::Struct { fields, .. } => fields.first().is_some_and(is_named_barrier),
        _ => false,
    }
}

/// Whether the function lays out LDS, as opposed to using its caller's.
fn owns_shared_memory(rw: &Rewriter<'_>) -> bool {
    !matches!(Convention::of(rw), Convention::Callable | Convention::WholeWave)
}

/// The variables that one function has placed so far.
#[derive(Default)]
struct SharedMemory {
    offsets: HashMap<Symbol, u64>,
    /// The end of the last variable in each address space.
    ends: HashMap<u32, u64>,
}

/// How many bytes of `space` are taken. Earlier passes record what they placed in an attribute.
fn bytes_taken(rw: &mut Rewriter<'_>, space: u32) -> u64 {
    let key = if space == space::LOCAL { "amdgpu-lds-size" } else { "amdgpu-gds-size" };
    let reserved = abi::attribute(rw, key).and_then(|range| abi::parse_number(range.split(',').next()?));
    rw.scratch::<SharedMemory>().ends.get(&space).copied().unwrap_or(reserved.unwrap_or(0).into())
}

fn record(rw: &mut Rewriter<'_>, key: &str, value: u64) {
    rw.function_mut().header.set(&format!("machineFunctionInfo.{key}"), &value.to_string());
}

fn dynamic_alignment(rw: &Rewriter<'_>) -> u64 {
    abi::info_number(rw, "dynLDSAlign").max(1).into()
}

fn allocate(rw: &mut Rewriter<'_>, space: u32, name: Symbol, size: u64, align: u64) -> Outcome<u64> {
    if let Some(&offset) = rw.scratch::<SharedMemory>().offsets.get(&name) {
        return Ok(offset);
    }
    let offset = bytes_taken(rw, space).next_multiple_of(align.max(1));
    let end = (offset.checked_add(size).filter(|&end| end <= u32::MAX.into()))
        .ok_or_else(|| Unable::because(format!("@{name} does not fit in a 32-bit address space")))?;
    let memory = rw.scratch::<SharedMemory>();
    memory.offsets.insert(name, offset);
    memory.ends.insert(space, end);
    match space {
        space::LOCAL => record(rw, "ldsSize", end.next_multiple_of(dynamic_alignment(rw))),
        _ => record(rw, "gdsSize", end),
    }
    Ok(offset)
}

fn check_fixed(rw: &mut Rewriter<'_>, name: Symbol, offset: u64, size: u64, align: u64) -> Outcome<u64> {
    require(offset.is_multiple_of(align), format_args!("the absolute address of @{name} is misaligned"))?;
    let fits = !owns_shared_memory(rw) || offset.saturating_add(size) <= bytes_taken(rw, space::LOCAL);
    require(fits, format_args!("the absolute address of @{name} lies beyond \"amdgpu-lds-size\""))?;
    Ok(offset)
}

/// An array whose size is chosen at launch starts after all the other variables.
fn place_dynamic(rw: &mut Rewriter<'_>, dst: Reg, align: u64) {
    if align > dynamic_alignment(rw) {
        let start = bytes_taken(rw, space::LOCAL).next_multiple_of(align);
        record(rw, "ldsSize", start);
        record(rw, "dynLDSAlign", align);
    }
    let static_size = Operand::Intrinsic("llvm.amdgcn.groupstaticsize".into());
    let start = rw.value(G_INTRINSIC, Type::I32, &[static_size], Flags::empty());
    rw.op(G_INTTOPTR, dst, &[start]);
}
