//! Buffer accesses, as unknown functions and effects that an intrinsic shares with its instruction.
//!
//! What lies in a buffer is not modelled. But both must name the same descriptor, index, offset, cache
//! policy and data, in the same order. Forms with a status result or with formatted halves have no model.

use gisel_interp::{Bits, Execution, Operation, Stop, Value};
use gisel_mir::{MemFlags, Type, op};

/// Where the descriptor and what follows it stand.
#[derive(Clone, Copy)]
enum Layout {
    Raw,
    Structured,
    Instruction,
}

pub(super) fn operation(name: &str) -> Option<Operation> {
    let (layout, action) = match name.strip_prefix("G_AMDGPU_BUFFER_") {
        Some(action) => (Layout::Instruction, action.to_lowercase().replace('_', ".")),
        None => {
            let (kind, action) = name.strip_prefix("llvm.amdgcn.")?.split_once(".buffer.")?;
            match kind.trim_end_matches(".atomic").trim_end_matches(".ptr") {
                "raw" => (Layout::Raw, action.to_owned()),
                "struct" => (Layout::Structured, action.to_owned()),
                _ => return None,
            }
        }
    };
    let (action, bits) = match action.as_str() {
        "load.ubyte" => ("load", Some(8)),
        "load.ushort" => ("load", Some(16)),
        "store.byte" => ("store", Some(8)),
        "store.short" => ("store", Some(16)),
        action @ ("load" | "store" | "load.format" | "store.format") => (action, None),
        action if action.starts_with("atomic.") => (action, None),
        _ => return None,
    };
    let name = format!("buffer.{action}");
    Some(Operation::lane(move |step| access(step, &name, layout, bits)))
}

fn access(step: &mut Execution, name: &str, layout: Layout, bits: Option<u32>) -> Result<(), Stop> {
    let (is_load, memory) = (name.starts_with("buffer.load"), step.access(0)?);
    let ty = if is_load { step.result_type(0) } else { step.arg_type(0) };
    let is_short = matches!(layout, Layout::Raw | Layout::Structured) && memory.ty.bits() < 32;
    let bits = bits.unwrap_or(if is_short { memory.ty.bits() } else { ty.bits() });
    let is_formatted_half = name.ends_with(".format") && ty.element_bits() == 16;
    if step.num_results() > 1 || is_formatted_half || !(matches!(bits, 8 | 16) || bits.is_multiple_of(32)) {
        return Err(step.unsupported("in this form"));
    }
    let data = usize::from(!is_load) + usize::from(name.ends_with("cmpswap"));
    let mut operands =
        (0..data).map(|index| Ok(step.arg(index)?.zext(bits))).collect::<Result<Vec<_>, Stop>>()?;
    operands.extend(address(step, layout, data)?);
    let name = format!("{name} of {bits} bits");
    let result = match is_load && !memory.flags.contains(MemFlags::VOLATILE) {
        true => step.unknown_function(&name, &operands, true, bits),
        false => step.effect(&name, operands, bits),
    };
    if step.num_results() == 0 { Ok(()) } else { step.set(0, result.zext(step.result_type(0).bits())) }
}

/// The descriptor, the index, the offset, the scalar offset, the cache policy, and whether it is structured.
fn address(step: &Execution, layout: Layout, first: usize) -> Result<[Value; 6], Stop> {
    let word = |index: usize| Ok(step.arg(first + index)?.zext(32));
    let (resource, flag) = (step.arg(first)?.zext(128), |holds: bool| Bits::from(holds).into());
    Ok(match layout {
        Layout::Raw => [resource, Bits::zero(32).into(), word(1)?, word(2)?, word(3)?, flag(false)],
        Layout::Structured => [resource, word(1)?, word(2)?, word(3)?, word(4)?, flag(true)],
        Layout::Instruction => {
            let offset = step.apply(op::G_ADD, Type::S32, &[&word(2)?, &word(4)?])?;
            [resource, word(1)?, offset, word(3)?, word(5)?, flag(step.number(first + 6)? != 0)]
        }
    })
}
