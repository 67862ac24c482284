//! Floating-point formats and modes. The values of each format of up to 64 bits are held exactly in an `f64`.

use gisel_mir::{Flags, FloatFormat, Type};
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert};

/// The fast-math flags that let a single instruction give another result.
pub const FAST_MATH: Flags =
    Flags::NNAN.union(Flags::NINF).union(Flags::NSZ).union(Flags::AFN).union(Flags::ARCP);

/// The fast-math flags that only let several instructions be rewritten together.
pub const REARRANGING: Flags = Flags::CONTRACT.union(Flags::REASSOC);

/// How a function treats floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatMode {
    /// Denormals of 32 bits.
    pub single: Flushing,
    /// Denormals of the other formats.
    pub others: Flushing,
    /// Whether every 16-bit float is a `bfloat`. One of type `bf16` always is.
    pub bfloat: bool,
}

/// When a denormal is replaced by the zero of its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flushing {
    /// In operands.
    pub inputs: bool,
    /// In results.
    pub outputs: bool,
    /// Whether the program accepts flushing in operands and results, whatever the hardware does.
    pub tolerated: bool,
}

/// Which of its allowed results the hardware gives for an approximate instruction, such as a reciprocal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Approximation {
    /// The one nearest to the exact result.
    #[default]
    Nearest,
    /// The one of least magnitude.
    Low,
    /// The one of greatest magnitude.
    High,
    /// Any, chosen by this seed and the argument.
    Mixed(u64),
}

impl Approximation {
    /// Where the result for `argument`, of `width` bits, lies among the allowed ones: from -1, the lowest, to 1,
    /// the highest. The hardware works on magnitudes, so the sign makes no difference.
    #[inline]
    pub(crate) fn bias(self, argument: u64, width: u32) -> f64 {
        match self {
            Approximation::Nearest => 0.0,
            Approximation::Low => -1.0,
            Approximation::High => 1.0,
            Approximation::Mixed(seed) => {
                scramble(argument & !u64::MAX.unbounded_shl(width - 1) ^ scramble(!seed)) as i64 as f64
                    / i64::MAX as f64
            }
        }
    }
}

/// Spreads each bit of `value` over the whole result.
pub(crate) fn scramble(value: u64) -> u64 {
    (value ^ value >> 29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        .rotate_left(17)
        .wrapping_mul(0x94d0_49bb_1331_11eb)
}

impl FloatMode {
    /// The format of the elements of `ty`.
    pub fn format_of(&self, ty: Type) -> Option<FloatFormat> {
        if self.bfloat { self.format(ty.element_bits()) } else { ty.float_format() }
    }

    /// The format of a float of `width` bits.
    pub(crate) fn format(&self, width: u32) -> Option<FloatFormat> {
        if self.bfloat && width == 16 { Some(FloatFormat::BFloat) } else { FloatFormat::of_size(width) }
    }

    /// The treatment of the denormals of `format`.
    pub(crate) fn flushing(&self, format: FloatFormat) -> Flushing {
        if format == FloatFormat::Single { self.single } else { self.others }
    }
}

/// Arithmetic facts about a [`FloatFormat`].
pub trait Encoding: Copy {
    /// The number of stored bits after the binary point.
    #[doc(hidden)]
    fn fraction_bits(self) -> u32;
    /// The exponent of the least normal number.
    #[doc(hidden)]
    fn min_exponent(self) -> i32;
    /// The value of an encoding. NaNs lose their payload.
    fn decode(self, bits: u64) -> f64;
    /// The encoding nearest to `value`, ties to even. A NaN gives the positive quiet one.
    fn encode(self, value: f64) -> u64;
    /// `a * b + c`, precisely enough that rounding it to this format gives the correctly rounded result.
    #[doc(hidden)]
    fn fused(self, a: f64, b: f64, c: f64) -> f64;

    /// The least positive normal number.
    #[doc(hidden)]
    fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent())
    }

    /// The distance between neighbouring floats around `value`.
    fn ulp(self, value: f64) -> f64 {
        let exponent = exponent_of(value).clamp(self.min_exponent(), 1 - self.min_exponent());
        power_of_two(exponent) / power_of_two(self.fraction_bits() as i32)
    }

    /// Whether `value` is a denormal of this format.
    #[doc(hidden)]
    fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.min_normal()
    }

    /// `value`, or the zero of its sign if it is a denormal.
    #[doc(hidden)]
    fn flush(self, value: f64) -> f64 {
        if self.is_denormal(value) { 0f64.copysign(value) } else { value }
    }

    /// Whether `bits` encode a signalling NaN.
    #[doc(hidden)]
    fn is_signalling(self, bits: u64) -> bool {
        self.decode(bits).is_nan() && bits >> (self.fraction_bits() - 1) & 1 == 0
    }

    /// The float nearest to `value`.
    fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }
}

impl Encoding for FloatFormat {
    #[inline]
    fn fraction_bits(self) -> u32 {
        match self {
            FloatFormat::Half => 10,
            FloatFormat::BFloat => 7,
            FloatFormat::Single => 23,
            _ => 52,
        }
    }

    #[inline]
    fn min_exponent(self) -> i32 {
        2 - (1 << (self.bits() - self.fraction_bits() - 2))
    }

    #[inline]
    fn decode(self, bits: u64) -> f64 {
        match self {
            FloatFormat::Half => {
                let fraction = (bits & 0x3ff) as f64;
                let magnitude = match bits >> 10 & 31 {
                    0 => fraction * power_of_two(-24),
                    31 if fraction == 0.0 => f64::INFINITY,
                    31 => f64::NAN,
                    exponent => (fraction + 1024.0) * power_of_two(exponent as i32 - 25),
                };
                if bits >> 15 == 0 { magnitude } else { -magnitude }
            }
            FloatFormat::BFloat => f32::from_bits((bits as u32) << 16).into(),
            FloatFormat::Single => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    #[inline]
    fn encode(self, value: f64) -> u64 {
        let fraction_bits = self.fraction_bits();
        let infinity = ((1 << (self.bits() - 1)) - 1) >> fraction_bits << fraction_bits;
        match self {
            _ if value.is_nan() => infinity | 1 << (fraction_bits - 1),
            FloatFormat::Single => (value as f32).to_bits().into(),
            FloatFormat::Double => value.to_bits(),
            _ => {
                // The leading one of the rounded significand carries into the exponent field.
                let exponent = exponent_of(value).clamp(self.min_exponent(), 1 - self.min_exponent());
                // Added to 2^52, a smaller number is rounded to a whole one, which is then the low bits.
                let units =
                    (value.abs() * power_of_two(fraction_bits as i32 - exponent)).min(power_of_two(51));
                let significand = (units + power_of_two(52)).to_bits() - power_of_two(52).to_bits();
                let magnitude = significand + (((exponent - self.min_exponent()) as u64) << fraction_bits);
                magnitude.min(infinity) | u64::from(value.is_sign_negative()) << (self.bits() - 1)
            }
        }
    }

    #[inline]
    fn fused(self, a: f64, b: f64, c: f64) -> f64 {
        if self == FloatFormat::Double {
            return a.mul_add(b, c);
        }
        // The product is exact. An inexact sum is rounded to odd, which makes a second rounding harmless.
        let (product, sum) = (a * b, a * b + c);
        let error = (product - (sum - (sum - product))) + (c - (sum - product));
        let is_inexact = u64::from(error.abs() > 0.0);
        let was_rounded_outward = (error.to_bits() ^ sum.to_bits()) >> 63 & is_inexact;
        f64::from_bits((sum.to_bits() - was_rounded_outward) | is_inexact)
    }
}

/// For the exponents of normal doubles.
#[inline]
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline]
fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

/// A float of 128 bits with the same value.
pub(crate) fn quad_from(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// The nearest double.
pub(crate) fn quad_to_double(value: Quad) -> f64 {
    let nearest: Double = value.convert(&mut false).value;
    f64::from_bits(nearest.to_bits() as u64)
}
