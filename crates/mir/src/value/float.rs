//! Floating-point constants.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float as _, FloatConvert};

crate::named_enum! {
    /// A floating-point format. Its name is that of the LLVM IR type.
    pub enum FloatFormat {
        Half "half" "IEEE binary16.",
        BFloat "bfloat" "The upper half of a binary32.",
        Single "float" "IEEE binary32.",
        Double "double" "IEEE binary64.",
    }
}

impl FloatFormat {
    /// The IEEE format that generic opcodes assume for a scalar of `bits` bits.
    pub fn of_size(bits: u32) -> Option<FloatFormat> {
        [FloatFormat::Half, FloatFormat::Single, FloatFormat::Double].into_iter().find(|f| f.bits() == bits)
    }

    /// The size in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            FloatFormat::Half | FloatFormat::BFloat => 16,
            FloatFormat::Single => 32,
            FloatFormat::Double => 64,
        }
    }
}

crate::named_enum! {
    /// A floating-point format of more than 64 bits. Its constants are kept as their encodings.
    pub enum WideFormat {
        X87 "x86_fp80" "The 80 bits of the x87.",
        Quad "fp128" "IEEE binary128.",
        DoubleDouble "ppc_fp128" "The sum of two doubles.",
    }
}

impl WideFormat {
    /// The size in bits.
    pub(crate) fn bits(self) -> u32 {
        if self == WideFormat::X87 { 80 } else { 128 }
    }

    /// The encoding of the double `value` as a [`Quad`](WideFormat::Quad).
    pub fn quad_of_f64(value: f64) -> u128 {
        FloatConvert::<Quad>::convert(Double::from_bits(value.to_bits().into()), &mut false).value.to_bits()
    }

    /// The encoding of the [`Quad`](WideFormat::Quad) nearest to the integer `value`.
    pub fn quad_of_integer(value: i128) -> u128 {
        Quad::from_i128(value).value.to_bits()
    }
}

/// A floating-point constant. Two are equal if their formats and bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    format: FloatFormat,
    // Two halves keep the alignment at 4, and so an operand at 16 bytes.
    halves: [u32; 2],
}

impl Float {
    /// The constant that is encoded as `bits`.
    pub fn from_bits(format: FloatFormat, bits: u64) -> Float {
        let bits = bits & (u64::MAX >> (64 - format.bits()));
        Float { format, halves: [bits as u32, (bits >> 32) as u32] }
    }

    /// The constant nearest to `value`.
    pub fn from_f64(format: FloatFormat, value: f64) -> Float {
        let bits = value.to_bits();
        let bits = match format {
            FloatFormat::Half => convert::<Double, Half>(bits),
            FloatFormat::BFloat => convert::<Double, BFloat>(bits),
            FloatFormat::Single => convert::<Double, Single>(bits),
            FloatFormat::Double => bits,
        };
        Float::from_bits(format, bits)
    }

    /// The format.
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The encoding.
    pub fn to_bits(self) -> u64 {
        u64::from(self.halves[0]) | u64::from(self.halves[1]) << 32
    }

    /// The exact value. A narrow signalling NaN becomes quiet.
    pub fn to_f64(self) -> f64 {
        let bits = self.to_bits();
        f64::from_bits(match self.format {
            FloatFormat::Half => convert::<Half, Double>(bits),
            FloatFormat::BFloat => convert::<BFloat, Double>(bits),
            FloatFormat::Single => convert::<Single, Double>(bits),
            FloatFormat::Double => bits,
        })
    }
}

fn convert<From: FloatConvert<To>, To: rustc_apfloat::Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}
