//! Address spaces, casts between them, and the addresses of globals.

use gisel_interp::{AddressSpace, Bits, Execution, Meaning, Operation, Stop, Value};
use gisel_mir::{Function, Inst, Operand, Type, op};

use super::hardware::Hardware;
use super::preloaded;
use crate::abi::space::*;
use crate::abi::{self, STACK_POINTER};

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    Some(match name {
        "G_ADDRSPACE_CAST" => Operation::lane(move |step| cast_all(hardware, step, true)),
        "llvm.amdgcn.addrspacecast.nonnull" => Operation::lane(move |step| cast_all(hardware, step, false)),
        "G_GLOBAL_VALUE" | "SI_PC_ADD_REL_OFFSET" | "SI_PC_ADD_REL_OFFSET64" => {
            Operation::lane(|step| step.set(0, symbol(step)?.zext(step.result_type(0).bits())))
        }
        // The stack pointer counts the bytes of all lanes.
        "G_STACKSAVE" | "G_AMDGPU_WAVE_ADDRESS" => Operation::lane(move |step| {
            let pointer = if step.num_args() > 0 {
                step.arg(0)?.zext(32)
            } else {
                step.entry_value(STACK_POINTER)?.into()
            };
            let shift = hardware.wave_lanes.ilog2();
            step.set(0, pointer.extract(shift, 32 - shift).zext(32))
        }),
        "S_MOV_B32" => Operation::lane(|step| move_scalar(step, 32)),
        "S_MOV_B64" => Operation::lane(|step| move_scalar(step, 64)),
        "G_AMDGPU_ATOMIC_CMPXCHG" => {
            Operation::lane(|step| match &step.arg(1)?.elements(step.arg_type(1))[..] {
                [new, expected] => step.compare_exchange(expected, new),
                _ => Err(step.malformed()),
            })
        }
        _ => return None,
    })
}

/// The legalizer assigns the address of a variable in LDS or GDS, unless the module has done so for a kernel.
pub(super) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    let (op::G_GLOBAL_VALUE, &[Operand::Reg(result), Operand::Global(name, offset)]) =
        (function.opcode(inst), function.operands(inst))
    else {
        return None;
    };
    let ty = Some(function.ty(result)).filter(|ty| matches!(ty.address_space(), LOCAL | REGION))?;
    let global = function.header.module().global(name.as_str());
    let is_fixed = ty.address_space() == LOCAL && abi::Convention::of(function) == abi::Convention::Kernel;
    let address = global.and_then(abi::absolute_address_of).filter(|_| is_fixed);
    Some(address.map_or(Meaning::Unknown, |address| {
        let address = Bits::new(ty.bits(), address.wrapping_add_signed(offset));
        Meaning::Operation(Operation::lane(move |step| step.set(0, address.clone())))
    }))
}

/// Flat, global and constant pointers share one memory. Flat ones reach the segments through apertures.
pub(super) fn alias(function: &Function, space: u32, address: &Bits) -> Option<(u32, Bits)> {
    match space {
        FLAT | CONSTANT => Some((GLOBAL, address.clone())),
        CONSTANT_32 => Some((GLOBAL, address.concat(&high_bits(function)))),
        _ => None,
    }
}

/// A flat pointer may point into private memory, where one access covers at most a word.
pub(super) fn describe(space: u32) -> AddressSpace {
    let mut description = AddressSpace::default();
    description.is_private = space == PRIVATE;
    description.is_constant = matches!(space, CONSTANT | CONSTANT_32);
    description.widest_access = match space {
        GLOBAL | CONSTANT => 16,
        LOCAL => 8,
        _ => 4,
    };
    description
}

fn high_bits(function: &Function) -> Bits {
    Bits::new(32, abi::info_number(function, "highBitsOf32BitAddress").into())
}

fn cast_all(hardware: Hardware, step: &mut Execution, may_be_null: bool) -> Result<(), Stop> {
    let (from, to) = (step.arg_type(0), step.result_type(0));
    let pointers = step.arg(0)?.elements(from);
    let enters_flat = to.address_space() == FLAT;
    let aperture =
        if enters_flat { preloaded::aperture(hardware, step, from.address_space())? } else { None };
    let types = [from.element(), to.element()];
    let cast =
        Value::from_iter(pointers.iter().map(|it| cast(step, it, types, aperture.as_ref(), may_be_null)));
    step.set(0, cast)
}

fn cast(
    step: &mut Execution,
    pointer: &Value,
    [from, to]: [Type; 2],
    aperture: Option<&Value>,
    may_be_null: bool,
) -> Value {
    let is_segment = |ty: Type| matches!(ty.address_space(), LOCAL | PRIVATE);
    let is_wide = |ty: Type| ty.bits() == 64;
    let null = |ty: Type| if is_segment(ty) { Bits::ones(ty.bits()) } else { Bits::zero(ty.bits()) };
    let moved = match (from.address_space(), to.address_space()) {
        _ if is_wide(from) && is_wide(to) => return pointer.clone(),
        (_, CONSTANT_32) if is_wide(from) => return pointer.zext(32),
        (CONSTANT_32, _) if is_wide(to) => return pointer.concat(&high_bits(step.source().0).into()),
        (FLAT, _) if is_segment(to) => pointer.zext(to.bits()),
        (_, FLAT) if is_segment(from) => step.resize(
            &aperture.map_or_else(|| pointer.clone(), |aperture| pointer.concat(aperture)),
            to.bits(),
        ),
        _ => return Value::poison(to.bits()),
    };
    let is_null = pointer.test(|bits| bits.equals(&null(from)));
    is_null.select(&if may_be_null { null(to).into() } else { Value::poison(to.bits()) }, &moved)
}

fn symbol(step: &Execution) -> Result<Bits, Stop> {
    let (function, inst) = step.source();
    match function.sources(inst).first() {
        Some(&global @ Operand::Global(..)) => step.address_of(global, 64),
        _ => Err(step.malformed()),
    }
}

fn move_scalar(step: &mut Execution, width: u32) -> Result<(), Stop> {
    if step.num_args() > 0 {
        return step.set(0, step.arg(0)?.zext(width));
    }
    let (address, (function, inst)) = (symbol(step)?, step.source());
    let is_high = function.operand_attrs(inst, 1).text.is_some_and(|flags| flags.as_str().ends_with("-hi"));
    step.set(0, if is_high { address.extract(32, 32).zext(width) } else { address.zext(width) })
}
