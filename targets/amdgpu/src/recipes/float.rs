//! What floating-point templates ask about the function and its values, and writes to the mode register.
//!
//! There are two denormal settings, and neither affects the other: the `mode` of the machine
//! function, which is what the hardware does, and the IR attribute, which is what code may assume.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::{DenormalMode, Dst, Float, FloatFormat, Function, Operand, Reg, ScalarKind, Type, op};
use smallvec::smallvec;

use super::machine::{Implicit, MODE, emit_machine, new_in_class};
use crate::abi::Convention;

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .fact("modeHasIeeeBit", |rw, _| Some(mode_bit(rw, "machineFunctionInfo.mode.ieee")))
        .fact("hasShaderConvention", |rw, _| Some(has_shader_convention(rw).into()))
        .fact("denormalMode", denormal_mode)
        .fact("hasDynamicDenormalMode", |rw, _| Some(has_mode_from_ir(rw, DenormalMode::Dynamic).into()))
        .fact("hasPositiveZeroDenormalMode", |rw, _| {
            Some(has_mode_from_ir(rw, DenormalMode::PositiveZero).into())
        })
        .fact("denormalInputsAreZero", |rw, _| Some(denormal_inputs_are_zero(rw).into()))
        .fact("neverDenormal", |rw, arguments| {
            Some(is_never_denormal(rw, arguments.first()?.as_reg()?).into())
        })
        .step("f32_infinity", f32_infinity)
        .step("without_sign_operations", without_sign_operations)
        .step("save_mode_field", save_mode_field)
        .step("restore_mode_field", |rw, _, arguments| write_mode(rw, "S_SETREG_B32", arguments))
        .step("write_mode_field", |rw, _, arguments| write_mode(rw, "S_SETREG_IMM32_B32", arguments))
        .step("write_denormal_modes", |rw, _, arguments| write_mode(rw, "S_DENORM_MODE", arguments));
}

/// Every bit is set unless the function says otherwise.
fn mode_bit(function: &Function, path: &str) -> i128 {
    function.header.flag(path).unwrap_or(true).into()
}

/// Shaders start outside IEEE mode. The functions that they call do not.
fn has_shader_convention(function: &Function) -> bool {
    matches!(
        Convention::of(function),
        Convention::ComputeShader | Convention::GraphicsShader | Convention::Chain
    )
}

/// `denormalMode(bits)`: the mode register's field for floats of that size. f16 shares the one for f64.
fn denormal_mode(rw: &mut Rewriter<'_>, arguments: &[Operand]) -> Option<i128> {
    let (inputs, outputs) = match arguments.first()?.as_imm()? {
        32 => (
            "machineFunctionInfo.mode.fp32-input-denormals",
            "machineFunctionInfo.mode.fp32-output-denormals",
        ),
        _ => (
            "machineFunctionInfo.mode.fp64-fp16-input-denormals",
            "machineFunctionInfo.mode.fp64-fp16-output-denormals",
        ),
    };
    Some(mode_bit(rw, inputs) | mode_bit(rw, outputs) << 1)
}

/// Whether f32 has a `mode` that MIR cannot spell. llc keeps such a mode only on its way from IR.
fn has_mode_from_ir(function: &Function, mode: DenormalMode) -> bool {
    let denormals = function.header.module().is_translated().then(|| function.denormals(32));
    denormals.is_some_and(|it| it.inputs == mode || it.outputs == mode)
}

fn denormal_inputs_are_zero(function: &Function) -> bool {
    function.denormals(32).inputs == DenormalMode::PreserveSign
}

/// Whether the f32 in `reg` comes from something that cannot give a denormal.
fn is_never_denormal(function: &Function, reg: Reg) -> bool {
    let Some((def, result)) = function.def_site(reg) else { return false };
    match function.opcode(def) {
        op::G_FSQRT => true,
        op::G_FFREXP => result == 0,
        op::G_FPEXT => function.operand_type(def, 1).matches(Type::S16.with_kind(ScalarKind::Float)),
        op::G_INTRINSIC => function.intrinsic(def).is_some_and(|name| {
            let name = name.as_str().strip_prefix("llvm.amdgcn.");
            matches!(name, Some("sqrt" | "log" | "log.clamp" | "exp2" | "frexp.mant"))
        }),
        _ => false,
    }
}

/// The constant `float +inf`, even for a result of another size.
fn f32_infinity(rw: &mut Rewriter<'_>, results: &[Dst], _: &[Operand]) -> Outcome<Regs> {
    let infinity = Float::from_f64(FloatFormat::Single, f64::INFINITY);
    Ok(results.iter().map(|&result| rw.splat(op::G_FCONSTANT, result, infinity.into())).collect())
}

/// The `x` of `-x`, `|x|` or `-|x|`: the modifiers that an instruction applies to an operand for free.
fn without_sign_operations(rw: &mut Rewriter<'_>, _: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let &[Operand::Reg(mut reg)] = arguments else {
        return Err(Unable::because("without_sign_operations takes one register"));
    };
    for modifier in [op::G_FNEG, op::G_FABS] {
        if let Some((def, _)) = rw.origin(reg).filter(|&(def, _)| rw.opcode(def) == modifier) {
            reg = rw.reg(def, 1);
        }
    }
    Ok(smallvec![reg])
}

/// Reads a field of `$mode` into a scalar register, which has no type.
fn save_mode_field(rw: &mut Rewriter<'_>, _: &[Dst], field: &[Operand]) -> Outcome<Regs> {
    let saved = new_in_class(rw, Type::NONE, "sreg_32");
    emit_machine(rw, "S_GETREG_B32", Some(saved), field, &[Implicit::Use(&MODE)]);
    Ok(smallvec![saved])
}

/// Builds a machine instruction that changes part of `$mode`.
fn write_mode(rw: &mut Rewriter<'_>, name: &str, immediates: &[Operand]) -> Outcome<Regs> {
    emit_machine(rw, name, None, immediates, &[Implicit::Def(&MODE), Implicit::Use(&MODE)]);
    Ok(Regs::new())
}
