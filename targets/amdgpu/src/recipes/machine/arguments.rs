//! The values that a function is started with: ids, and pointers to its arguments and its queue.

use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{
    Dst, Flags, Function, Inst, MemBase, MemFlags, MemOperand, OperandAttrs, OperandFlags, Reg, Type,
};

use super::{new_in_class, only_result, physical};
use crate::abi::{self, Convention, space};
use crate::parameters::Feature;

pub(super) const CONSTANT_POINTER: Type = Type::pointer(space::CONSTANT, 64);

/// A value that arrives in a register.
struct Preloaded {
    intrinsic: &'static str,
    /// Its key under `machineFunctionInfo.argumentInfo`.
    key: &'static str,
    ty: Type,
    class: &'static str,
    /// Its register and mask in an ordinary function.
    fixed: Option<(&'static str, u32)>,
}

const WHOLE: u32 = u32::MAX;

const fn preloaded(
    intrinsic: &'static str,
    key: &'static str,
    ty: Type,
    class: &'static str,
    fixed: Option<(&'static str, u32)>,
) -> Preloaded {
    Preloaded { intrinsic, key, ty, class, fixed }
}

#[rustfmt::skip]
static PRELOADED: &[Preloaded] = &[
    preloaded("dispatch.ptr",        "dispatchPtr",       CONSTANT_POINTER, "sgpr_64", Some(("sgpr4_sgpr5", WHOLE))),
    preloaded("queue.ptr",           "queuePtr",          CONSTANT_POINTER, "sgpr_64", Some(("sgpr6_sgpr7", WHOLE))),
    preloaded("implicitarg.ptr",     "implicitArgPtr",    CONSTANT_POINTER, "sgpr_64", Some(("sgpr8_sgpr9", WHOLE))),
    preloaded("kernarg.segment.ptr", "kernargSegmentPtr", CONSTANT_POINTER, "sgpr_64", None),
    preloaded("implicit.buffer.ptr", "implicitBufferPtr", CONSTANT_POINTER, "sgpr_64", None),
    preloaded("dispatch.id",         "dispatchID",        Type::S64, "sgpr_64", Some(("sgpr10_sgpr11", WHOLE))),
    preloaded("workgroup.id.x",      "workGroupIDX",      Type::S32, "sgpr_32", Some(("sgpr12", WHOLE))),
    preloaded("workgroup.id.y",      "workGroupIDY",      Type::S32, "sgpr_32", Some(("sgpr13", WHOLE))),
    preloaded("workgroup.id.z",      "workGroupIDZ",      Type::S32, "sgpr_32", Some(("sgpr14", WHOLE))),
    preloaded("lds.kernel.id",       "LDSKernelId",       Type::S32, "sgpr_32", Some(("sgpr15", WHOLE))),
    preloaded("workitem.id.x",       "workItemIDX",       Type::S32, "vgpr_32", Some(("vgpr31", 0x3ff))),
    preloaded("workitem.id.y",       "workItemIDY",       Type::S32, "vgpr_32", Some(("vgpr31", 0x3ff << 10))),
    preloaded("workitem.id.z",       "workItemIDZ",       Type::S32, "vgpr_32", Some(("vgpr31", 0x3ff << 20))),
];

/// Where a preloaded value is in one function.
pub(crate) struct Location {
    pub register: String,
    /// The bits of the register that hold it.
    pub mask: u32,
    ty: Type,
    class: &'static str,
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("preloaded_value", |rw, inst| replace(rw, inst, read))
        .recipe("work_item_id", |rw, inst| replace(rw, inst, work_item_id))
        .recipe("kernel_arguments", |rw, inst| replace(rw, inst, kernel_arguments))
        .recipe("implicit_arguments", |rw, inst| replace(rw, inst, implicit_arguments))
        .recipe("launch_size", |rw, inst| replace(rw, inst, launch_size));
}

/// Replaces an intrinsic call by what `define` builds from its result and its short name.
pub(super) fn replace(
    rw: &mut Rewriter<'_>,
    inst: Inst,
    define: fn(&mut Rewriter<'_>, Reg, &str) -> Outcome,
) -> Outcome {
    let name = rw.intrinsic(inst).ok_or(Unable::NO_RECIPE)?.as_str();
    define(rw, only_result(rw, inst)?, name.trim_start_matches("llvm.amdgcn."))?;
    rw.erase(inst);
    Ok(())
}

fn work_item_id(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    let max =
        abi::max_work_item_id(rw, abi::wave_size(rw.table()), abi::axis(name).ok_or(Unable::NO_RECIPE)?);
    if max == 0 {
        rw.constant(dst, 0);
    } else if locate(rw, name)?.is_some_and(|location| location.mask == WHOLE) {
        let id = rw.new_reg(Type::I32);
        read(rw, id, name)?;
        rw.value(G_ASSERT_ZEXT, dst, &[id.into(), i64::from(max.ilog2() + 1).into()], Flags::empty());
    } else {
        read(rw, dst, name)?;
    }
    Ok(())
}

fn kernel_arguments(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    if Convention::of(rw) == Convention::Kernel {
        return read(rw, dst, name);
    }
    rw.constant(dst, 0);
    Ok(())
}

fn implicit_arguments(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    if rw.header.get("machineFunctionInfo.isEntryFunction") != Some("true") {
        return read(rw, dst, name);
    }
    let offset = abi::implicit_arguments_offset(rw, rw.table());
    offset_from(rw, dst, "kernarg.segment.ptr", offset).map(drop)
}

/// The argument segment starts with the group counts, the grid sizes and the group sizes.
fn launch_size(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    let first = if name.contains("ngroups") { 0 } else { 24 };
    let offset = first + 4 * abi::axis(name).ok_or(Unable::NO_RECIPE)? as i64;
    let address = offset_from(rw, CONSTANT_POINTER, "kernarg.segment.ptr", offset)?;
    load_constant(rw, dst, address, MemBase::Pseudo("constant-pool".into()), offset, 4);
    Ok(())
}

/// Loads the implicit kernel argument that lies `offset` bytes after the first.
pub(super) fn load_implicit_argument(rw: &mut Rewriter<'_>, ty: Type, offset: i64) -> Outcome<Reg> {
    let offset = abi::implicit_arguments_offset(rw, rw.table()) + offset;
    let address = rw.new_reg(CONSTANT_POINTER);
    offset_from(rw, address, "kernarg.segment.ptr", offset)?;
    Ok(load_constant(rw, ty, address, MemBase::Pseudo("constant-pool".into()), offset, align_at(offset)))
}

/// Loads the field of the queue descriptor at `offset`.
pub(super) fn load_queue_field(rw: &mut Rewriter<'_>, ty: Type, offset: i64) -> Outcome<Reg> {
    let address = rw.new_reg(CONSTANT_POINTER);
    offset_from(rw, address, "queue.ptr", offset)?;
    Ok(load_constant(rw, ty, address, MemBase::Unknown, 0, align_at(offset)))
}

fn align_at(offset: i64) -> u64 {
    1 << (abi::SEGMENT_ALIGN | offset as u64).trailing_zeros()
}

/// A load from memory that never changes.
pub(super) fn load_constant(
    rw: &mut Rewriter<'_>,
    result: impl Into<Dst>,
    address: Reg,
    base: MemBase,
    offset: i64,
    align: u64,
) -> Reg {
    let result = result.into();
    let flags = MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
    let mut access = MemOperand::new(flags, result.ty(rw), align, space::CONSTANT);
    (access.base, access.offset) = (base, offset);
    rw.load(G_LOAD, result, address, access)
}

fn offset_from(rw: &mut Rewriter<'_>, result: impl Into<Dst>, pointer: &str, offset: i64) -> Outcome<Reg> {
    let result = result.into();
    Unable::unless(result.ty(rw) == CONSTANT_POINTER)?;
    let base = rw.new_reg(CONSTANT_POINTER);
    read(rw, base, pointer)?;
    let offset = rw.constant(Type::I64, offset);
    Ok(rw.op_with(G_PTR_ADD, result, &[base, offset], Flags::NUW | Flags::INBOUNDS))
}

/// Defines `dst` as the value that the intrinsic `llvm.amdgcn.NAME` stands for.
pub(super) fn read(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    let Some(location) = locate(rw, name)? else {
        // A kernel without arguments has no segment, but may still compute offsets into it.
        _ = if name == "kernarg.segment.ptr" { rw.constant(dst, 0) } else { rw.undef(dst) };
        return Ok(());
    };
    read_at(rw, dst, &location)
}

/// Defines `dst` as the bits `mask` of a trap register that the hardware fills.
pub(super) fn read_trap_register(rw: &mut Rewriter<'_>, dst: Reg, register: &str, mask: u32) -> Outcome {
    read_at(rw, dst, &Location { register: register.to_owned(), mask, ty: Type::I32, class: "sreg_32" })
}

fn read_at(rw: &mut Rewriter<'_>, dst: Reg, location: &Location) -> Outcome {
    Unable::unless(rw.ty(dst).bits() == location.ty.bits())?;
    let mut value = live_in(rw, location);
    restore_type(rw, value, location);
    if location.mask == WHOLE {
        rw.copy(dst, value);
        return Ok(());
    }
    Unable::unless(rw.ty(dst).matches(Type::S32) && location.mask != 0)?;
    let shift = location.mask.trailing_zeros();
    if shift > 0 {
        value = rw.op_imm(G_LSHR, Type::I32, value, shift);
    }
    let mask = rw.constant(Type::I32, location.mask >> shift);
    rw.op(G_AND, dst, &[value, mask]);
    Ok(())
}

/// `None` if the function does not receive the value.
fn locate(rw: &Rewriter<'_>, name: &str) -> Outcome<Option<Location>> {
    locate_preloaded(rw, Feature::ArchitectedSgprs.is_on(rw.table()), name)
}

/// The same, on a processor that `has_architected_sgprs` or not.
pub(crate) fn locate_preloaded(
    function: &Function,
    has_architected_sgprs: bool,
    name: &str,
) -> Outcome<Option<Location>> {
    let value = PRELOADED.iter().find(|value| value.intrinsic == name).ok_or(Unable::NO_RECIPE)?;
    let at = |class, (register, mask): (&str, u32)| Location {
        register: register.to_owned(),
        mask,
        ty: value.ty,
        class,
    };
    if let Some(place) = architected_place(function, name).filter(|_| has_architected_sgprs) {
        return Ok(Some(Location { ty: Type::I32, ..at("sreg_32", place) }));
    }
    let field =
        |field: &str| function.header.get(&format!("machineFunctionInfo.argumentInfo.{}.{field}", value.key));
    require(field("offset").is_none(), format_args!("{} is passed on the stack", value.key))?;
    let mask = field("mask").and_then(abi::parse_number).unwrap_or(WHOLE);
    let listed = field("reg").map(|register| (register.trim_start_matches('$'), mask));
    let fixed = value.fixed.filter(|_| Convention::of(function) == Convention::Callable);
    Ok(listed.or(fixed).map(|place| at(value.class, place)))
}

/// Whether the hardware itself leaves the function's work-group ids in trap registers.
pub(super) fn has_architected_ids(rw: &Rewriter<'_>) -> bool {
    Feature::ArchitectedSgprs.is_on(rw.table()) && can_have_architected_ids(rw)
}

fn can_have_architected_ids(function: &Function) -> bool {
    !matches!(Convention::of(function), Convention::GraphicsShader | Convention::Chain)
}

fn architected_place(function: &Function, name: &str) -> Option<(&'static str, u32)> {
    if !can_have_architected_ids(function) {
        return None;
    }
    let upper_half_is_zero = || {
        let lacks = |attribute| abi::attribute(function, attribute).is_some();
        matches!(Convention::of(function), Convention::Kernel | Convention::ComputeShader)
            && lacks("amdgpu-no-workgroup-id-z")
            && lacks("amdgpu-no-cluster-id-z")
    };
    match name {
        "workgroup.id.x" => Some(("ttmp9", WHOLE)),
        "workgroup.id.y" => Some(("ttmp7", if upper_half_is_zero() { WHOLE } else { 0xffff })),
        "workgroup.id.z" => Some(("ttmp7", 0xffff << 16)),
        _ => None,
    }
}

/// The virtual register that holds a live-in one. Its copy goes at the very top of the function.
fn live_in(rw: &mut Rewriter<'_>, location: &Location) -> Reg {
    let register = physical(rw, &location.register);
    let value = match rw.live_ins.iter().find_map(|&(listed, value)| value.filter(|_| listed == register)) {
        Some(value) if rw.def(value).is_some() => return value,
        // Its copy was unused, and has been removed.
        Some(value) => value,
        None => {
            let value = new_in_class(rw, location.ty, location.class);
            rw.function_mut().live_ins.push((register, Some(value)));
            value
        }
    };
    let (entry, here) = (rw.blocks()[0], rw.position());
    rw.set_position(rw.start_of(entry));
    rw.copy(value, register);
    rw.set_position(here);
    let live_ins = &mut rw.function_mut().block_mut(entry).live_ins;
    if live_ins.iter().all(|&(listed, _)| listed != register) {
        live_ins.push((register, None));
    }
    value
}

/// MIR has no place for the type of a live-in register that nothing uses yet. So `llc -run-pass` leaves
/// its copy without the type that it has inside llc, and cannot read that output back.
fn restore_type(rw: &mut Rewriter<'_>, value: Reg, location: &Location) {
    let has_class = rw.reg_class(value).is_some();
    let had_type = !has_class || location.class == "vgpr_32" || location.mask != WHOLE;
    if rw.ty(value).is_valid() || !had_type {
        return;
    }
    if !rw.options().settings.contains_key("run-pass") {
        rw.function_mut().set_type(value, location.ty);
    } else if let Some(copy) = rw.def(value).filter(|_| !has_class) {
        // Stay as near to llc's text as can be read back: only the definition shows the type.
        let suffix = format!("({})", location.ty).as_str().into();
        rw.function_mut().set_operand_attrs(copy, 0, OperandAttrs::new(OperandFlags::empty(), Some(suffix)));
    }
}
