//! Floating-point pseudo-instructions and intrinsics.

use std::f64::consts::TAU;

use gisel_interp::{Bits, Element, Encoding, Operation};
use gisel_mir::{FloatFormat, op};

/// The 64-bit approximations are good to about this many bits. With all 53, an expansion that
/// lacks a refinement step would pass.
const DOUBLE_ESTIMATE_BITS: u32 = 24;

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "llvm.amdgcn.rcp" | "G_AMDGPU_RCP_IFLAG" => approximation(f64::recip),
        "llvm.amdgcn.rsq" => approximation(reciprocal_root),
        "llvm.amdgcn.sqrt" => approximation(f64::sqrt),
        "llvm.amdgcn.log" => approximation(libm::log2),
        "llvm.amdgcn.exp2" => approximation(libm::exp2),
        "llvm.amdgcn.rsq.clamp" => Operation::float(|e| {
            let (root, format) = (estimate(e, reciprocal_root), e.format());
            let largest = format.decode(format.encode(f64::INFINITY) - 1);
            e.unspecified_if(root.is_nan());
            e.round(root.clamp(-largest, largest))
        }),
        "llvm.amdgcn.fdiv.fast" => Operation::float(|e| {
            let [x, y] = e.floats();
            let quotient = e.round(x / y);
            e.unspecified_if([x, y, x / y].iter().any(|&value| FloatFormat::Single.is_denormal(value)));
            e.allow(|leeway| leeway.ulps = 2.5);
            quotient
        }),
        // The argument counts whole turns.
        "llvm.amdgcn.sin" => Operation::unary_float(|x| sine_of_turns(x % 1.0)),
        "llvm.amdgcn.cos" => Operation::unary_float(|x| sine_of_turns(0.25 - (x % 1.0).abs())),

        "llvm.amdgcn.fract" => Operation::float(|e| {
            let ([x], format) = (e.floats(), e.format());
            e.round((x - x.floor()).clamp(0.0, format.decode(format.encode(1.0) - 1)))
        }),
        "llvm.amdgcn.frexp.mant" => Operation::unary_float(|x| libm::frexp(x).0),
        "llvm.amdgcn.frexp.exp" => Operation::float(|e| {
            let [x] = e.floats();
            Bits::new(e.width(), if x.is_finite() { libm::frexp(x).1 as u64 } else { 0 })
        }),
        "llvm.amdgcn.ldexp" => Operation::generic(op::G_FLDEXP)?,
        "llvm.amdgcn.class" => Operation::generic(op::G_IS_FPCLASS)?,
        "llvm.amdgcn.fmul.legacy" => {
            Operation::binary_float(|a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        "G_AMDGPU_FMIN_LEGACY" => Operation::binary_float(|a, b| if a < b { a } else { b }),
        "G_AMDGPU_FMAX_LEGACY" => Operation::binary_float(|a, b| if a >= b { a } else { b }),
        "G_AMDGPU_CLAMP" => Operation::unary_float(|x| if x > 0.0 { x.min(1.0) } else { 0.0 }),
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
        _ => return None,
    })
}

fn approximation(f: fn(f64) -> f64) -> Operation {
    Operation::float(move |e| {
        let value = estimate(e, f);
        e.round(value)
    })
}

/// At 32 bits these instructions flush denormals, whatever the mode.
fn estimate(e: &mut Element, f: fn(f64) -> f64) -> f64 {
    let ([x], format) = (e.floats(), e.format());
    match format {
        FloatFormat::Single => format.flush(format.round(f(format.flush(x)))),
        // Newton's iteration cannot find the last bit of this one reciprocal, unless it starts there.
        FloatFormat::Double if x.to_bits().trailing_ones() >= 52 => f(x),
        FloatFormat::Double => f64::from_bits(f(x).to_bits() & u64::MAX << (52 - DOUBLE_ESTIMATE_BITS)),
        _ => f(x),
    }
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
