//! Floating-point pseudo-instructions and intrinsics.

use std::f64::consts::TAU;

use gisel_interp::{Bits, Element, Encoding, Meaning, Operation};
use gisel_mir::{FloatFormat, Function, Inst, op};

use super::hardware::Hardware;

/// How many units in the last place an approximate instruction of 64 bits may be off.
const DOUBLE_ERROR_ULPS: f64 = (1 << 29) as f64;
/// Up to VI, sine and cosine take this many turns at most.
const REDUCED_RANGE: f64 = 256.0;

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    Some(match name {
        // For a significand of all ones, Newton's iteration cannot correct the last bit of the reciprocal.
        // So there the hardware is taken to give the nearest float.
        "llvm.amdgcn.rcp" | "G_AMDGPU_RCP_IFLAG" => Operation::estimate(|x, format, bias| {
            let is_all_ones = format.encode(x).trailing_ones() >= format.fraction_bits();
            approximate(f64::recip, x, format, if is_all_ones { 0.0 } else { bias })
        }),
        "llvm.amdgcn.rsq" => approximation(reciprocal_root),
        "llvm.amdgcn.sqrt" => approximation(f64::sqrt),
        "llvm.amdgcn.log" => approximation(libm::log2),
        "llvm.amdgcn.exp2" => approximation(libm::exp2),
        "llvm.amdgcn.rcp.legacy" => approximation(|x| if x == 0.0 { x } else { x.recip() }),
        "llvm.amdgcn.rsq.legacy" => approximation(|x| if x == 0.0 { x } else { reciprocal_root(x) }),
        "llvm.amdgcn.log.clamp" => approximation(|x| libm::log2(x).clamp(f32::MIN.into(), f32::MAX.into())),
        "llvm.amdgcn.rsq.clamp" => Operation::float(|e| {
            let ([x], format) = (e.floats(), e.format());
            let root = approximate(reciprocal_root, x, format, e.bias());
            let largest = format.decode(format.encode(f64::INFINITY) - 1);
            e.unspecified_if(root.is_nan());
            e.round(root.clamp(-largest, largest))
        })
        .hardware_dependent(),
        "llvm.amdgcn.fdiv.fast" => Operation::float(|e| {
            let [x, y] = e.floats();
            let quotient = e.round(x / y);
            e.unspecified_if([x, y, x / y].iter().any(|&value| FloatFormat::Single.is_denormal(value)));
            e.allow(|tolerance| tolerance.ulps = 2.5);
            quotient
        }),
        // The argument counts whole turns.
        "llvm.amdgcn.sin" => periodic(hardware, |x| sine_of_turns(x % 1.0)),
        "llvm.amdgcn.cos" => periodic(hardware, |x| sine_of_turns(0.25 - (x % 1.0).abs())),

        "llvm.amdgcn.fract" => Operation::float(|e| {
            let ([x], format) = (e.floats(), e.format());
            e.round((x - x.floor()).clamp(0.0, format.decode(format.encode(1.0) - 1)))
        }),
        "llvm.amdgcn.frexp.mant" => of_finite(hardware, |e, x| e.round(libm::frexp(x).0)),
        "llvm.amdgcn.frexp.exp" => of_finite(hardware, |e, x| {
            Bits::new(e.width(), if x.is_finite() { libm::frexp(x).1 as u64 } else { 0 })
        }),
        "llvm.amdgcn.ldexp" => Operation::generic(op::G_FLDEXP)?,
        "llvm.amdgcn.class" => Operation::generic(op::G_IS_FPCLASS)?,
        "llvm.amdgcn.fmul.legacy" => {
            Operation::rounded(|[a, b], _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        "llvm.amdgcn.fma.legacy" => {
            Operation::rounded(
                |[a, b, c], format| if a == 0.0 || b == 0.0 { 0.0 + c } else { format.fused(a, b, c) },
            )
        }
        "llvm.amdgcn.fmad.ftz" => Operation::rounded(|operands, format| {
            let [a, b, c] = operands.map(|it| format.flush(it));
            format.flush(format.round(format.flush(format.round(a * b)) + c))
        }),
        "G_AMDGPU_FMIN_LEGACY" => choose(|a, b| a < b),
        "G_AMDGPU_FMAX_LEGACY" => choose(|a, b| a >= b),
        "G_AMDGPU_CLAMP" => Operation::rounded(|[x], _| if x > 0.0 { x.min(1.0) } else { 0.0 }),
        "llvm.amdgcn.fmed3" | "G_AMDGPU_FMED3" => Operation::float(|e| {
            let mut values = e.floats::<3>();
            values.sort_by(f64::total_cmp);
            let least = values.into_iter().fold(f64::NAN, f64::min);
            e.round(if values.iter().any(|value| value.is_nan()) { least } else { values[1] })
        }),
        "G_AMDGPU_CVT_F32_UBYTE0" => convert_byte(0),
        "G_AMDGPU_CVT_F32_UBYTE1" => convert_byte(1),
        "G_AMDGPU_CVT_F32_UBYTE2" => convert_byte(2),
        "G_AMDGPU_CVT_F32_UBYTE3" => convert_byte(3),
        "llvm.amdgcn.cvt.off.f32.i4" => Operation::float(|e| {
            let sixteenths = e.arg(0).zext(4).sext(8).to_u64().unwrap_or(0) as i8;
            e.round(f64::from(sixteenths) / 16.0)
        }),
        "llvm.amdgcn.cvt.pkrtz" => Operation::float(|e| {
            let ([x], format) = (e.floats(), e.format());
            let limit =
                if x.is_finite() { format.decode(format.encode(f64::INFINITY) - 1) } else { f64::INFINITY };
            e.round(((x / format.ulp(x)).trunc() * format.ulp(x)).clamp(-limit, limit))
        })
        .packed()?,
        _ => return None,
    })
}

/// Without the mode's `dx10-clamp`, a clamp lets a NaN through.
pub(super) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    let keeps_nans = || function.header.get("machineFunctionInfo.mode.dx10-clamp") == Some("false");
    (function.opcode(inst).name() == "G_AMDGPU_CLAMP" && keeps_nans()).then(|| {
        Meaning::Operation(Operation::rounded(|[x], _| if x <= 0.0 { 0.0 } else { x.clamp(0.0, 1.0) }))
    })
}

/// A select of the first operand if `prefers` it, and otherwise of the second.
fn choose(prefers: fn(f64, f64) -> bool) -> Operation {
    Operation::float(move |e| {
        let [a, b] = e.floats();
        e.pass_on(if prefers(a, b) { 0 } else { 1 })
    })
}

fn approximation(f: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static) -> Operation {
    Operation::estimate(move |x, format, bias| approximate(f, x, format, bias))
}

/// At 32 bits it is either of the floats around the exact result, and denormals are flushed in every mode.
#[inline]
fn approximate(f: impl Fn(f64) -> f64, x: f64, format: FloatFormat, bias: f64) -> f64 {
    match format {
        FloatFormat::Single => {
            let exact = f(format.flush(x));
            let nearest = exact as f32;
            let excess = f64::from(nearest).abs() - exact.abs();
            let step = i32::from(bias > 0.0 && excess < 0.0) - i32::from(bias < 0.0 && excess > 0.0);
            let step = if nearest.is_finite() { step } else { 0 };
            format.flush(f32::from_bits(nearest.to_bits().wrapping_add_signed(step)).into())
        }
        FloatFormat::Double if f(x).is_normal() => {
            let off = f(x).to_bits().wrapping_add_signed((bias * (DOUBLE_ERROR_ULPS - 1.0)) as i64);
            Some(f64::from_bits(off)).filter(|off| off.is_normal()).unwrap_or(f(x))
        }
        _ => f(x),
    }
}

/// Outside the instruction's range the result is undefined. The model then gives 2, which no sine is.
fn periodic(hardware: Hardware, f: fn(f64) -> f64) -> Operation {
    Operation::float(move |e| {
        let [x] = e.floats();
        let is_outside = hardware.has_reduced_trig_range && x.is_finite() && x.abs() > REDUCED_RANGE;
        e.unspecified_if(is_outside);
        e.round(if is_outside { 2.0 } else { f(x) })
    })
}

/// On SI the result for an infinity or a NaN is undefined.
fn of_finite(hardware: Hardware, f: fn(&mut Element, f64) -> Bits) -> Operation {
    let operation = Operation::float(move |e| {
        let [x] = e.floats();
        let is_undefined = hardware.is_si() && !x.is_finite();
        e.unspecified_if(is_undefined);
        if is_undefined && e.bias() != 0.0 { f(e, x).not() } else { f(e, x) }
    });
    if hardware.is_si() { operation.hardware_dependent() } else { operation }
}

fn reciprocal_root(x: f64) -> f64 {
    x.sqrt().recip()
}

/// For less than one turn. Folding into the first quarter keeps the zeros exact.
fn sine_of_turns(turns: f64) -> f64 {
    let within_half = turns.abs() % 0.5;
    let magnitude = libm::sin(TAU * within_half.min(0.5 - within_half));
    if (turns.abs() > 0.5) == turns.is_sign_negative() { magnitude } else { -magnitude }
}

fn convert_byte(index: usize) -> Operation {
    Operation::float(move |e| {
        let byte = e.number(0).to_le_bytes()[index];
        e.round(byte.into())
    })
}
