//! What the passes after the legalizer add to move values between register banks, and to merge lane masks.
//!
//! They rest on the uniformity analysis, which is taken to be right. So a lane can use its own value.

use gisel_interp::{Bits, Execution, Meaning, Operation, Stop, Value};
use gisel_mir::{Function, Inst, Opcode, Operand, Reg, Type, op};

use super::hardware::name_of;
use super::integer::whole;

/// How many moves are followed from a value to its users.
const MAX_MOVES: usize = 8;

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "G_AMDGPU_READANYLANE" | "V_READFIRSTLANE_B32" | "V_MOV_B32_e32" => Operation::generic(op::COPY)?,
        "G_AMDGPU_COPY_SCC_VCC" => whole(|e| e.arg(0).bit(0).zext(e.width())),
        // SCC is set from a register by a comparison with zero.
        "G_AMDGPU_COPY_VCC_SCC" => whole(|e| e.arg(0).any().zext(e.width())),

        "S_AND_B32" | "S_AND_B64" => logic(op::G_AND, false),
        "S_ANDN2_B32" | "S_ANDN2_B64" => logic(op::G_AND, true),
        "S_OR_B32" | "S_OR_B64" => logic(op::G_OR, false),
        "S_ORN2_B32" | "S_ORN2_B64" => logic(op::G_OR, true),
        "S_XOR_B32" | "S_XOR_B64" => logic(op::G_XOR, false),

        "S_BFE_U32" | "S_BFE_U64" => bit_field(Bits::lshr),
        "S_BFE_I32" | "S_BFE_I64" => bit_field(Bits::ashr),
        "G_AMDGPU_S_MUL_U64_U32" => multiply_low_words(Bits::zext),
        "G_AMDGPU_S_MUL_I64_I32" => multiply_low_words(Bits::sext),

        "G_AMDGPU_SMIN3" => twice(op::G_SMIN),
        "G_AMDGPU_SMAX3" => twice(op::G_SMAX),
        "G_AMDGPU_UMIN3" => twice(op::G_UMIN),
        "G_AMDGPU_UMAX3" => twice(op::G_UMAX),
        "G_AMDGPU_FMIN3" => twice(op::G_FMINNUM_IEEE),
        "G_AMDGPU_FMAX3" => twice(op::G_FMAXNUM_IEEE),
        "G_AMDGPU_FMINIMUM3" => twice(op::G_FMINIMUM),
        "G_AMDGPU_FMAXIMUM3" => twice(op::G_FMAXIMUM),

        "G_AMDGPU_LOAD_D16_LO" => load_half(0, 2, Value::zext),
        "G_AMDGPU_LOAD_D16_LO_U8" => load_half(0, 1, Value::zext),
        "G_AMDGPU_LOAD_D16_LO_I8" => load_half(0, 1, Value::sext),
        "G_AMDGPU_LOAD_D16_HI" => load_half(16, 2, Value::zext),
        "G_AMDGPU_LOAD_D16_HI_U8" => load_half(16, 1, Value::zext),
        "G_AMDGPU_LOAD_D16_HI_I8" => load_half(16, 1, Value::sext),
        _ => return None,
    })
}

/// An operand that must be uniform is read from the first lane, so a `readfirstlane` for it changes nothing.
pub(super) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    (name_of(function, inst) == "llvm.amdgcn.readfirstlane").then_some(())?;
    let (mut pending, mut is_needed) = (Vec::from_iter(function.defs(inst)), false);
    for _ in 0..MAX_MOVES {
        let Some(reg) = pending.pop() else {
            return Operation::generic(op::COPY).filter(|_| is_needed).map(Meaning::Operation);
        };
        (!function.is_physical(reg)).then_some(())?;
        for user in function.users(reg) {
            match function.opcode(user) {
                op::COPY | op::G_BITCAST | op::G_MERGE_VALUES | op::G_BUILD_VECTOR => {
                    pending.extend(function.defs(user))
                }
                _ if must_be_uniform(function, user, reg) => is_needed = true,
                _ => return None,
            }
        }
    }
    None
}

fn must_be_uniform(function: &Function, user: Inst, reg: Reg) -> bool {
    let name = name_of(function, user);
    let Some(name) = name.strip_prefix("llvm.amdgcn.") else { return name == "G_AMDGPU_S_BUFFER_PREFETCH" };
    let sources = Vec::from_iter(function.source_regs(user));
    let is_none_of = |places: &[usize]| places.iter().all(|&at| sources.get(at) != Some(&reg));
    // These take one operand through M0.
    let ends_in_m0 = ["ds.gws.", "ds.append", "ds.consume", "interp.mov", "interp.p", "lds."];
    match name {
        "readlane" => is_none_of(&[0]),
        "writelane" => is_none_of(&[2]),
        "permlane16" | "permlanex16" => is_none_of(&[0, 1]),
        "ds.ordered.add" | "ds.ordered.swap" => is_none_of(&[1]),
        _ if ends_in_m0.iter().any(|it| name.starts_with(it)) => {
            sources.split_last().is_some_and(|(_, others)| !others.contains(&reg))
        }
        _ if name.ends_with("load.lds") || name == "load.to.lds" => function.ty(reg) == Type::pointer(3, 32),
        _ => name == "inverse.ballot" || name.starts_with("s.") && !name.starts_with("s.buffer."),
    }
}

/// Whether `operand` is the execution mask.
pub(super) fn is_exec(function: &Function, operand: &Operand) -> bool {
    let name = operand.as_reg().filter(|&reg| function.is_physical(reg)).and_then(|it| function.reg_name(it));
    name.is_some_and(|name| matches!(name.as_str(), "exec" | "exec_lo"))
}

/// A result of one bit is a lane mask. A lane that runs has its own bit of the execution mask set.
fn logic(opcode: Opcode, inverts_second: bool) -> Operation {
    Operation::lane(move |step| {
        let ((function, inst), result) = (step.source(), step.result_type(0));
        let ty = if result.is_valid() { result } else { Type::scalar(step.arg(0)?.width()) };
        let is_own_bit = |index: usize| ty.bits() == 1 && is_exec(function, &function.sources(inst)[index]);
        let operand = |step: &Execution, index: usize| -> Result<Value, Stop> {
            let value = step.arg(index)?.zext(ty.bits());
            Ok(if is_own_bit(index) { Bits::from(true).into() } else { value })
        };
        let (first, mut second) = (operand(step, 0)?, operand(step, 1)?);
        if inverts_second {
            second = step.apply(op::G_XOR, ty, &[&second, &Bits::ones(ty.bits()).into()])?;
        }
        // The old contents of a mask are cleared even if they are poison.
        let is_cleared = opcode == op::G_AND && inverts_second && is_own_bit(1);
        step.set(0, if is_cleared { second } else { step.apply(opcode, ty, &[&first, &second])? })
    })
}

/// The second argument has the offset in its lowest bits, and the size in seven bits from bit 16.
fn bit_field(shift_down: fn(&Bits, &Bits) -> Bits) -> Operation {
    whole(move |e| {
        let ([value], place) = (e.sized([e.width()]), e.arg(1).zext(32));
        let all = value.like(e.width().into());
        let (offset, size) = (place.zext(e.width().ilog2()), place.extract(16, 7).zext(e.width()));
        let above = size.ult(&all).select(&all.sub(&size), &value.like(0));
        let field = shift_down(&shift_down(&value, &offset.zext(e.width())).shl(&above), &above);
        size.any().select(&field, &value.like(0))
    })
}

fn multiply_low_words(extend: fn(&Bits, u32) -> Bits) -> Operation {
    whole(move |e| {
        let [a, b] = e.args().map(|factor| extend(&factor.zext(32), e.width()));
        a.mul(&b)
    })
}

/// Applies `opcode` to the first two arguments, and again to that result and the third.
fn twice(opcode: Opcode) -> Operation {
    Operation::lane(move |step| {
        let (ty, [a, b, c]) = (step.result_type(0), [0, 1, 2].map(|index| step.arg(index).cloned()));
        let inner = step.apply(opcode, ty, &[&a?, &b?])?;
        step.set(0, step.apply(opcode, ty, &[&inner, &c?])?)
    })
}

/// Loads `size` bytes into the half of the second argument that starts at bit `offset`.
fn load_half(offset: u32, size: u32, extend: fn(&Value, u32) -> Value) -> Operation {
    Operation::lane(move |step| {
        let half = extend(&step.load(0, size, step.access(0)?.align())?, 16);
        step.set(0, step.arg(1)?.zext(32).insert(offset, &half))
    })
}
