//! Buffer accesses. An intrinsic and its instruction are the same uninterpreted function or opaque effect.
//!
//! The contents of a buffer are not modelled. But both must name the same descriptor, index, offset, format,
//! cache policy and data, in the same order.

use gisel_interp::{Bits, Execution, Operation, Stop, Value};
use gisel_mir::{MemFlags, Type, op};

use super::channels::{Channels, HALF, WORD, respond};
use super::hardware::Hardware;

const DESCRIPTOR_BITS: u32 = 128;

type Extend = fn(&Value, u32) -> Value;

/// Which operands follow the descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Raw,
    Structured,
    Instruction,
}

/// What the name of an intrinsic or an opcode says.
struct Form {
    layout: Layout,
    /// Such as `load.format`, as an intrinsic spells it.
    action: String,
    /// Whether an operand gives the format.
    is_typed: bool,
    /// The width in memory of an instruction for bytes or shorts.
    short_bits: Option<u32>,
    /// How such data fills its register.
    extend: Extend,
    is_d16: bool,
    is_tfe: bool,
}

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    Some(match name {
        "llvm.amdgcn.s.buffer.load" | "G_AMDGPU_S_BUFFER_LOAD" => scalar_load(None, Value::zext),
        "G_AMDGPU_S_BUFFER_LOAD_UBYTE" => scalar_load(Some(8), Value::zext),
        "G_AMDGPU_S_BUFFER_LOAD_SBYTE" => scalar_load(Some(8), Value::sext),
        "G_AMDGPU_S_BUFFER_LOAD_USHORT" => scalar_load(Some(HALF), Value::zext),
        "G_AMDGPU_S_BUFFER_LOAD_SSHORT" => scalar_load(Some(HALF), Value::sext),
        "llvm.amdgcn.s.buffer.prefetch.data" | "G_AMDGPU_S_BUFFER_PREFETCH" => Operation::lane(|step| {
            let operands = arguments(step, [DESCRIPTOR_BITS, WORD, WORD])?;
            step.effect("s.buffer.prefetch", operands, 0);
            Ok(())
        }),
        // The fields are the address, the stride, the count and the flags.
        "llvm.amdgcn.make.buffer.rsrc" if !hardware.has_45_bit_records => {
            Operation::lane(|step| step.set(0, Value::join(&arguments(step, [48, HALF, WORD, WORD])?)))
        }
        _ => {
            let form = Form::of(name)?;
            Operation::lane(move |step| form.access(step, hardware))
        }
    })
}

/// The first arguments, at these widths.
fn arguments<const N: usize>(step: &Execution, widths: [u32; N]) -> Result<Vec<Value>, Stop> {
    (0..N).map(|index| Ok(step.arg(index)?.zext(widths[index]))).collect()
}

fn scalar_load(short_bits: Option<u32>, extend: Extend) -> Operation {
    Operation::lane(move |step| {
        let (operands, width) = (arguments(step, [DESCRIPTOR_BITS, WORD, WORD])?, step.result_type(0).bits());
        let data = invariant_data(step, [0, 1, 2].map(|at| &operands[at]), short_bits.unwrap_or(width))?;
        step.set(0, extend(&data, width))
    })
}

/// Memory that never changes. Each word is an uninterpreted function of its own offset, so a load may be widened,
/// split, or turned from a scalar one into a vector one.
fn invariant_data(
    step: &Execution,
    [resource, offset, policy]: [&Value; 3],
    bits: u32,
) -> Result<Value, Stop> {
    let word = |index: u32| {
        let offset =
            step.apply(op::G_ADD, Type::S32, &[offset, &Bits::new(WORD, (4 * index).into()).into()])?;
        Ok(step.uninterpreted("s.buffer.load", &[resource.clone(), offset, policy.clone()], false, WORD))
    };
    Ok((0..bits.div_ceil(WORD).max(1)).map(word).collect::<Result<Value, Stop>>()?.zext(bits))
}

impl Form {
    fn of(name: &str) -> Option<Form> {
        let dotted = name.to_lowercase().replace('_', ".");
        let (kind, action) = dotted.split_once("buffer.")?;
        let (kind, is_typed) = without_suffix(kind, "t");
        let layout = match kind.trim_end_matches("atomic.").trim_end_matches("ptr.") {
            "llvm.amdgcn.raw." => Layout::Raw,
            "llvm.amdgcn.struct." => Layout::Structured,
            "g.amdgpu." => Layout::Instruction,
            _ => return None,
        };
        let (action, is_tfe) = without_suffix(action, ".tfe");
        let (action, is_d16) = without_suffix(action, ".d16");
        let extend = if matches!(action, "load.sbyte" | "load.sshort") { Value::sext } else { Value::zext };
        let (action, short_bits) = match action {
            "load.ubyte" | "load.sbyte" => ("load", Some(8)),
            "load.ushort" | "load.sshort" => ("load", Some(HALF)),
            "store.byte" => ("store", Some(8)),
            "store.short" => ("store", Some(HALF)),
            "load" if is_typed => ("load.format", None),
            "store" if is_typed => ("store.format", None),
            "load" | "store" | "load.format" | "store.format" => (action, None),
            _ if action.starts_with("atomic.") => (action, None),
            _ => return None,
        };
        Some(Form { layout, action: action.to_owned(), is_typed, short_bits, extend, is_d16, is_tfe })
    }

    fn access(&self, step: &mut Execution, hardware: Hardware) -> Result<(), Stop> {
        let is_load = self.action.starts_with("load");
        let (channels, has_halves) = self.channels(step, hardware, is_load)?;
        let bits = channels.data_bits();
        let mut operands = if is_load { Vec::new() } else { vec![channels.read(step)?] };
        if self.action.ends_with("cmpswap") {
            operands.push(step.arg(1)?.zext(bits));
        }
        operands.extend(self.address(step, operands.len())?);
        let name =
            format!("buffer.{} of {bits} bits{}", self.action, if has_halves { " in halves" } else { "" });
        let (has_status, flags) = (self.is_tfe || step.num_results() > 1, step.access(0)?.flags);
        let is_invariant = flags.contains(MemFlags::INVARIANT) && !flags.contains(MemFlags::VOLATILE);
        let (data, status) = match &operands[..] {
            [resource, _, offset, scalar_offset, is_structured, policy]
                if self.action == "load" && is_invariant && !has_status && is_structured.bits().is_zero() =>
            {
                let offset = step.apply(op::G_ADD, Type::S32, &[offset, scalar_offset])?;
                (invariant_data(step, [resource, &offset, policy], bits)?, None)
            }
            _ => {
                let (data, status) = respond(step, &name, operands, is_load, bits);
                (data, has_status.then_some(status))
            }
        };
        match step.num_results() {
            0 => Ok(()),
            _ if bits < WORD && !has_halves => {
                Channels::adjacent(1, WORD).write(step, &(self.extend)(&data, WORD), status)
            }
            _ => channels.write(step, &data, status),
        }
    }

    /// How the data lies in registers, and whether it is formatted channels of 16 bits.
    fn channels(
        &self,
        step: &Execution,
        hardware: Hardware,
        is_load: bool,
    ) -> Result<(Channels, bool), Stop> {
        let (ty, stored) =
            (if is_load { step.result_type(0) } else { step.arg_type(0) }, step.access(0)?.ty.bits());
        let (is_intrinsic, is_formatted) =
            (self.layout != Layout::Instruction, self.action.ends_with(".format"));
        let has_halves = self.is_d16 || is_intrinsic && is_formatted && ty.element_bits() == HALF;
        let in_registers = ty.bits().saturating_sub(if self.is_tfe { WORD } else { 0 });
        let bits = match self.short_bits {
            Some(bits) => bits,
            None if has_halves => stored,
            // A formatted channel is a whole word, also where it comes from a byte.
            None if is_formatted => in_registers.max(WORD),
            None if is_intrinsic && stored < WORD => stored,
            None => in_registers,
        };
        match bits {
            HALF.. if self.is_d16 => Ok((Channels::halves(bits / HALF, hardware), true)),
            _ if has_halves && bits == ty.bits() => Ok((Channels::adjacent(ty.lanes(), HALF), true)),
            1.. if !has_halves && (matches!(bits, 8 | HALF) || bits.is_multiple_of(WORD)) => {
                Ok((Channels::adjacent(1, bits), false))
            }
            _ => Err(step.unsupported("in this form")),
        }
    }

    /// The descriptor, the index, the offset, the scalar offset, whether it is structured, and then the
    /// format, if any, and the cache policy.
    fn address(&self, step: &Execution, first: usize) -> Result<Vec<Value>, Stop> {
        let word = |index: usize| Ok(step.arg(first + index)?.zext(WORD));
        let (resource, flag) =
            (step.arg(first)?.zext(DESCRIPTOR_BITS), |holds: bool| Bits::from(holds).into());
        let settings = 1 + usize::from(self.is_typed);
        let (place, next) = match self.layout {
            Layout::Raw => ([resource, Bits::zero(WORD).into(), word(1)?, word(2)?, flag(false)], 3),
            Layout::Structured => ([resource, word(1)?, word(2)?, word(3)?, flag(true)], 4),
            Layout::Instruction => {
                let offset = step.apply(op::G_ADD, Type::S32, &[&word(2)?, &word(4)?])?;
                ([resource, word(1)?, offset, word(3)?, flag(step.number(first + 5 + settings)? != 0)], 5)
            }
        };
        place.into_iter().map(Ok).chain((next..next + settings).map(word)).collect()
    }
}

/// `text` without `suffix`, and whether it had it.
fn without_suffix<'t>(text: &'t str, suffix: &str) -> (&'t str, bool) {
    text.strip_suffix(suffix).map_or((text, false), |rest| (rest, true))
}
