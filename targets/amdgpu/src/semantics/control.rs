//! Structured control flow, the ends of a program, and the mode register.
//!
//! Each lane has a mask of its own, whose lowest bit says whether that lane is in the set.

use gisel_interp::{Bits, Execution, FloatMode, Operation, Stop, Value};

use super::hardware::Hardware;

/// The number of the mode register, and the place of the four denormal bits in it.
const MODE_REGISTER: u64 = 1;
const DENORMAL_BITS: u32 = 4;
/// The low 23 bits of the mode register, and the low 5 of the trap status.
const ENVIRONMENT_FIELDS: [u64; 2] = [MODE_REGISTER | 22 << 11, 3 | 4 << 11];

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    let is_else = matches!(name, "llvm.amdgcn.else" | "SI_ELSE");
    Some(match name {
        // The mask of an `if` or an `else` holds the lanes that wait while its block runs.
        "llvm.amdgcn.if" | "llvm.amdgcn.else" => Operation::lane(move |step| {
            divide_lanes(step, is_else)?;
            step.set(0, holds(step, 0)?)?;
            step.set(1, fails(step, 0)?.zext(step.result_type(1).bits()))
        }),
        "SI_IF" | "SI_ELSE" => Operation::lane(move |step| {
            divide_lanes(step, is_else)?;
            let skips = fails(step, 0)?;
            step.set(0, skips.zext(step.result_type(0).bits().max(1)))?;
            step.branch_if(&skips)
        }),
        // The mask of a loop holds the lanes that have left it.
        "llvm.amdgcn.if.break" => Operation::lane(|step| {
            let has_left = holds(step, 0)?.select(&Bits::from(true).into(), &holds(step, 1)?);
            step.set(0, has_left.zext(step.result_type(0).bits()))
        }),
        "llvm.amdgcn.loop" => Operation::lane(|step| {
            step.disable_if(&holds(step, 0)?)?;
            step.set(0, holds(step, 0)?)
        }),
        "SI_LOOP" => Operation::lane(|step| {
            step.disable_if(&holds(step, 0)?)?;
            step.branch_if(&fails(step, 0)?)
        }),
        "llvm.amdgcn.end.cf" | "SI_END_CF" => Operation::lane(|step| step.enable_if(&holds(step, 0)?)),
        "llvm.amdgcn.s.barrier" | "llvm.amdgcn.wave.barrier" => Operation::effect(),
        "S_BRANCH" | "S_CBRANCH_EXECNZ" => Operation::lane(|step| step.branch_if(&Bits::from(true).into())),

        "S_ENDPGM" if !hardware.has_trap_handler => Operation::lane(|step| {
            step.halt();
            Ok(())
        }),
        "S_ENDPGM" | "SI_RETURN" | "SI_RETURN_TO_EPILOG" | "S_SETPC_B64" | "S_SETPC_B64_return" => {
            Operation::lane(|step| {
                step.finish();
                Ok(())
            })
        }
        // Trap 3 stops for a debugger, if there is one, and then goes on.
        "G_DEBUGTRAP" => Operation::lane(move |step| debug_trap(hardware, step)),
        "S_TRAP" => Operation::lane(move |step| match step.number(0)? {
            3 => debug_trap(hardware, step),
            _ => Err(Stop::Trap),
        }),

        // The environment is two fields of hardware registers, whose accesses are modelled as opaque effects.
        "llvm.amdgcn.s.getreg" => Operation::lane(|step| {
            let value = read_field(step, step.number(0)?);
            step.set(0, value)
        }),
        "llvm.amdgcn.s.setreg" => Operation::lane(|step| {
            write_field(step, step.number(0)?, step.arg(1)?.clone());
            Ok(())
        }),
        "G_GET_FPENV" => Operation::lane(|step| {
            let fields = ENVIRONMENT_FIELDS.map(|field| read_field(step, field));
            step.set(0, Value::join(&fields))
        }),
        "G_SET_FPENV" => Operation::lane(|step| {
            let value = step.arg(0)?.zext(64);
            (0..)
                .zip(ENVIRONMENT_FIELDS)
                .for_each(|(word, field)| write_field(step, field, value.extract(32 * word, 32)));
            Ok(())
        }),

        "S_DENORM_MODE" => Operation::lane(|step| {
            let bits = step.number(0)?;
            set_denormal_bits(step.mode(), bits);
            Ok(())
        }),
        "S_SETREG_IMM32_B32" | "S_SETREG_B32" => Operation::lane(|step| {
            let (value, (offset, mask)) = (step.number(0)?, denormal_field(step, 1)?);
            let bits = denormal_bits(step.mode()) & !mask | value << offset & mask;
            set_denormal_bits(step.mode(), bits);
            Ok(())
        }),
        "S_GETREG_B32" => Operation::lane(|step| {
            let (offset, mask) = denormal_field(step, 0)?;
            let field = (denormal_bits(step.mode()) & mask) >> offset;
            step.set(0, Bits::new(32, field))
        }),
        _ => return None,
    })
}

/// A lane that skips the block waits. At an `else`, the lanes that have waited take their turn.
fn divide_lanes(step: &mut Execution, is_else: bool) -> Result<(), Stop> {
    if is_else {
        step.enable_if(&holds(step, 0)?)?;
    }
    step.disable_if(&fails(step, 0)?)
}

fn debug_trap(hardware: Hardware, step: &mut Execution) -> Result<(), Stop> {
    if hardware.has_trap_handler {
        step.effect("G_DEBUGTRAP", Vec::new(), 0);
    }
    Ok(())
}

fn read_field(step: &mut Execution, field: u64) -> Value {
    step.effect("s_getreg", vec![Bits::new(16, field).into()], 32)
}

fn write_field(step: &mut Execution, field: u64, value: Value) {
    step.effect("s_setreg", vec![Bits::new(16, field).into(), value], 0);
}

fn holds(step: &Execution, index: usize) -> Result<Value, Stop> {
    Ok(step.arg(index)?.zext(1))
}

fn fails(step: &Execution, index: usize) -> Result<Value, Stop> {
    Ok(holds(step, index)?.test(Bits::not))
}

/// The offset and the mask, among the denormal bits, of the field that argument `index` names.
fn denormal_field(step: &Execution, index: usize) -> Result<(u32, u64), Stop> {
    let name = step.number(index)?;
    let (register, offset, size) = (name & 63, (name >> 6 & 31) as u32, (name >> 11 & 31) as u32 + 1);
    match offset.checked_sub(DENORMAL_BITS) {
        Some(offset) if register == MODE_REGISTER && offset + size <= 4 => {
            Ok((offset, ((1 << size) - 1) << offset))
        }
        _ => Err(step.unsupported("on anything but the denormal mode")),
    }
}

/// A set bit keeps denormals.
fn denormal_bits(mode: &FloatMode) -> u64 {
    let flushes = [mode.single.inputs, mode.single.outputs, mode.others.inputs, mode.others.outputs];
    flushes.iter().rfold(0, |bits, &flushes| bits << 1 | u64::from(!flushes))
}

fn set_denormal_bits(mode: &mut FloatMode, bits: u64) {
    [mode.single.inputs, mode.single.outputs, mode.others.inputs, mode.others.outputs] =
        std::array::from_fn(|index| bits >> index & 1 == 0);
}
