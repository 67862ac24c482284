//! What the calling convention passes implicitly: ids, pointers, and the apertures of the flat address space.

use gisel_interp::{Bits, Execution, HiddenInput, Operation, Stop, UndefinedBehaviour, Value};
use gisel_mir::{Function, Inst, op};

use super::hardware::Hardware;
use crate::abi::{self, Aperture, Convention, SEGMENT_ALIGN, space};
use crate::recipes::{Location, locate_preloaded};

const NO_QUEUE: UndefinedBehaviour =
    UndefinedBehaviour::Target("a function that needs the queue, and is not given it");
const BAD_SEGMENT: UndefinedBehaviour = UndefinedBehaviour::Target(
    "a preloaded pointer that is misaligned, on the stack or at the end of memory",
);

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    let name = name.strip_prefix("llvm.amdgcn.").filter(|_| hardware.is_known())?;
    Some(match name {
        "wavefrontsize" => {
            Operation::lane(move |step| step.set(0, Bits::new(32, hardware.wave_lanes as u64)))
        }
        "is.shared" => lies_in_aperture(hardware, space::LOCAL),
        "is.private" if !hardware.has_clusters => lies_in_aperture(hardware, space::PRIVATE),
        _ if is_preloaded(hardware, name) => {
            let name = name.to_owned();
            Operation::lane(move |step| {
                let value = preloaded(hardware, step, &name)?;
                step.set(0, value)
            })
        }
        _ => return None,
    })
}

pub(super) fn hidden_input(hardware: Hardware, function: &Function, inst: Inst) -> Option<HiddenInput> {
    let aperture = |space: u32| aperture_of(hardware, function, space).map(|it| it.input);
    match function.intrinsic(inst).and_then(|name| name.as_str().strip_prefix("llvm.amdgcn.")) {
        Some("is.shared") => aperture(space::LOCAL),
        Some("is.private") => aperture(space::PRIVATE),
        Some(name) if is_preloaded(hardware, name) => {
            input(hardware, function, base_of(hardware, function, name).0)
        }
        name if name == Some("addrspacecast.nonnull") || function.opcode(inst) == op::G_ADDRSPACE_CAST => {
            aperture(function.ty(function.source_regs(inst).next()?).address_space())
        }
        _ => (function.opcode(inst) == op::G_STACKSAVE)
            .then(|| HiddenInput { register: abi::STACK_POINTER.into(), alignment: None }),
    }
}

pub(super) fn apertures(hardware: Hardware, function: &Function) -> Vec<gisel_interp::Aperture> {
    [space::LOCAL, space::PRIVATE].into_iter().filter_map(|it| aperture_of(hardware, function, it)).collect()
}

fn aperture_of(hardware: Hardware, function: &Function, segment: u32) -> Option<gisel_interp::Aperture> {
    let (input, field) = match aperture_source(hardware, function, segment)? {
        Source::Register(name) => (HiddenInput { register: name.into(), alignment: None }, None),
        Source::Field(pointer, offset) => {
            (input(hardware, function, pointer)?, Some((space::GLOBAL, offset)))
        }
    };
    Some(gisel_interp::Aperture { flat: space::FLAT, segment, input, field })
}

/// The upper half of the flat addresses that `space` is mapped to; `None` if that is not known.
pub(super) fn aperture(hardware: Hardware, step: &mut Execution, space: u32) -> Result<Option<Value>, Stop> {
    Ok(match aperture_source(hardware, step.source().0, space) {
        None => None,
        Some(Source::Register(name)) => Some(step.entry_value(name)?.extract(32, 32).into()),
        Some(Source::Field(segment, offset)) => {
            let start = register_value(hardware, step, segment, 64)?;
            step.undefined_if(&start.unknown().any(), NO_QUEUE)?;
            Some(step.peek(space::GLOBAL, &start.bits().add(&Bits::new(64, offset)), 4))
        }
    })
}

enum Source {
    Register(&'static str),
    /// The preloaded pointer that it is read through, and the offset.
    Field(&'static str, u64),
}

fn aperture_source(hardware: Hardware, function: &Function, space: u32) -> Option<Source> {
    let is_modelled = hardware.is_known() && !(space == space::PRIVATE && hardware.has_clusters);
    let Aperture { register, implicit_argument, queue_field } =
        Aperture::of(space).filter(|_| is_modelled)?;
    Some(match () {
        _ if hardware.has_aperture_registers => Source::Register(register),
        _ if abi::has_queue_in_arguments(function, &Default::default()) => Source::Field(
            "kernarg.segment.ptr",
            implicit_arguments(hardware, function) + implicit_argument as u64,
        ),
        _ => Source::Field("queue.ptr", queue_field as u64),
    })
}

fn lies_in_aperture(hardware: Hardware, space: u32) -> Operation {
    Operation::lane(move |step| {
        let aperture = aperture(hardware, step, space)?.filter(|_| step.arg_type(0).bits() == 64);
        let both = aperture.ok_or_else(|| step.malformed())?.concat(&step.arg(0)?.extract(32, 32));
        step.set(0, both.test(|both| both.extract(0, 32).equals(&both.extract(32, 32))))
    })
}

fn is_preloaded(hardware: Hardware, name: &str) -> bool {
    let is_id =
        name.starts_with("workitem.id.") || name.starts_with("workgroup.id.") && !hardware.has_clusters;
    let others =
        ["dispatch.ptr", "queue.ptr", "implicitarg.ptr", "kernarg.segment.ptr", "implicit.buffer.ptr"];
    hardware.is_known()
        && (is_id || others.contains(&name) || matches!(name, "dispatch.id" | "lds.kernel.id"))
}

fn preloaded(hardware: Hardware, step: &mut Execution, name: &str) -> Result<Value, Stop> {
    let (function, width) = (step.source().0, step.result_type(0).bits());
    if name == "kernarg.segment.ptr" && Convention::of(function) != Convention::Kernel {
        return Ok(Bits::zero(width).into());
    }
    let (base, offset) = base_of(hardware, function, name);
    let value = register_value(hardware, step, base, width)?;
    let value = step.apply(op::G_ADD, step.result_type(0), &[&value, &Bits::new(width, offset).into()])?;
    Ok(match abi::axis(name).filter(|_| name.starts_with("workitem")) {
        Some(axis) => {
            let largest = abi::max_work_item_id(function, hardware.wave_lanes as u32, axis);
            let is_outside = value.bits().is_below(u64::from(largest) + 1).not().or(&value.unknown().any());
            let id = value.zext(u32::BITS - largest.leading_zeros()).zext(width);
            if largest == 0 { id } else { id.poison_if(&is_outside) }
        }
        None => value,
    })
}

/// The preloaded value that the intrinsic `name` is an offset from.
fn base_of<'n>(hardware: Hardware, function: &Function, name: &'n str) -> (&'n str, u64) {
    let is_entry = function.header.get("machineFunctionInfo.isEntryFunction") == Some("true");
    match name {
        "implicitarg.ptr" if is_entry => ("kernarg.segment.ptr", implicit_arguments(hardware, function)),
        _ => (name, 0),
    }
}

fn implicit_arguments(hardware: Hardware, function: &Function) -> u64 {
    abi::implicit_arguments_offset_on(function, hardware.is_hsa, hardware.has_os) as u64
}

fn input(hardware: Hardware, function: &Function, name: &str) -> Option<HiddenInput> {
    let location = locate_preloaded(function, hardware.has_architected_sgprs, name).ok()??;
    Some(HiddenInput {
        register: location.register,
        alignment: name.ends_with(".ptr").then_some(SEGMENT_ALIGN),
    })
}

fn register_value(hardware: Hardware, step: &mut Execution, name: &str, width: u32) -> Result<Value, Stop> {
    let location = locate_preloaded(step.source().0, hardware.has_architected_sgprs, name);
    let Some(Location { register, mask, .. }) =
        location.map_err(|_| step.unsupported("that is passed on the stack"))?
    else {
        // A function without arguments has no segment, but may still compute offsets into it.
        let is_null = name == "kernarg.segment.ptr";
        return Ok(if is_null { Bits::zero(width).into() } else { step.undefined(width) });
    };
    let bits = step.entry_value(&register)?.zext(width);
    if name.ends_with(".ptr") {
        let is_past_the_end = bits.not().is_below(1 << 16);
        let is_wild = bits.and(&bits.like(SEGMENT_ALIGN - 1)).any().or(&is_past_the_end);
        step.undefined_if(&is_wild.or(&gisel_interp::Memory::is_stack(&bits)), BAD_SEGMENT)?;
    }
    let field = || bits.and(&bits.like(mask.into())).lshr(&bits.like(mask.trailing_zeros().into()));
    Ok(if mask == u32::MAX { bits.clone() } else { field() }.into())
}
