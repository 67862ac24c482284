//! Which NaNs a floating-point operation may give.
//!
//! LLVM leaves the sign open. The rest is the preferred NaN, which is quiet and has no payload, or that of an
//! operand, made quiet or unchanged.

use gisel_mir::FloatFormat;

use crate::Encoding;

/// The quiet bit of a fraction that is aligned to the top of a word. There it means the same in every format.
const QUIET: u64 = 1 << 63;

/// A set of NaNs. It always has the preferred one, and the quiet form of each member.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Nans {
    /// The aligned fractions of the others, and then zeros.
    fractions: [u64; 4],
    /// Whether more were added than fit. Then every payload is allowed.
    is_open: bool,
    /// Whether the sign is set, if it is not open.
    pub is_negative: Option<bool>,
}

impl Nans {
    /// Adds the NaN that `bits` encode.
    pub fn add(&mut self, format: FloatFormat, bits: u64) {
        self.add_fraction(aligned(format, bits));
    }

    /// Adds the NaN whose fraction starts with the bits of `fraction`.
    pub fn add_fraction(&mut self, fraction: u64) {
        if fraction & !QUIET == 0 {
            return;
        }
        match self.fractions.iter().position(|&it| it == 0 || it == fraction) {
            Some(free) => self.fractions[free] = fraction,
            None => {
                self.is_open = true;
                // One of them has to show that a signalling NaN was among the rest.
                self.fractions[0] &= fraction | !QUIET;
            }
        }
    }

    /// Adds the members of `other`, with either sign.
    pub fn add_all(&mut self, other: &Nans) {
        other.fractions.iter().for_each(|&fraction| self.add_fraction(fraction));
        self.is_open |= other.is_open;
    }

    /// The members that are left of these in `format`, which may have fewer bits.
    pub fn in_format(self, format: FloatFormat) -> Nans {
        self.map(|fraction| fraction & !(u64::MAX >> format.fraction_bits()))
    }

    /// Only the quiet members.
    pub fn quiet(self) -> Nans {
        self.map(|fraction| fraction | QUIET)
    }

    /// Whether the NaN that `bits` encode is a member.
    pub fn contains(&self, format: FloatFormat, bits: u64) -> bool {
        let fraction = aligned(format, bits);
        let is_listed = self.fractions.iter().any(|&it| [it, it | QUIET].contains(&fraction));
        let is_unlisted = self.is_open && (fraction & QUIET != 0 || self.signalling(format).is_some());
        let has_sign = self.is_negative.is_none_or(|it| it == (bits >> (format.bits() - 1) == 1));
        has_sign && (fraction == QUIET || is_listed || is_unlisted)
    }

    /// A signalling member, but for its sign.
    pub fn signalling(&self, format: FloatFormat) -> Option<u64> {
        let fraction = self.fractions.iter().find(|&&it| it != 0 && it & QUIET == 0)?;
        Some(format.encode(f64::INFINITY) | fraction >> (64 - format.fraction_bits()))
    }

    /// The bits of an aligned fraction in which members differ.
    pub fn varying_fraction(&self) -> u64 {
        let listed = self.fractions.iter().filter(|&&it| it != 0).fold(0, |all, it| all | it ^ QUIET);
        if self.is_open { listed | !QUIET } else { listed }
    }

    /// The bits in which members differ.
    pub fn varying_bits(&self, format: FloatFormat) -> u64 {
        let sign = if self.is_negative.is_none() { format.encode(-0.0) } else { 0 };
        sign | self.varying_fraction() >> (64 - format.fraction_bits())
    }

    /// The quiet member that `noise` chooses. Hardware gives no other, and LLVM's own code relies on that.
    pub fn choose(&self, format: FloatFormat, noise: u64) -> u64 {
        let fraction = self.fractions[(noise >> 62) as usize % 2] >> (64 - format.fraction_bits());
        format.encode(f64::NAN) | fraction | if noise >> 63 == 1 { format.encode(-0.0) } else { 0 }
    }

    fn map(self, f: impl Fn(u64) -> u64) -> Nans {
        let mut mapped = Nans { fractions: [0; 4], ..self };
        self.fractions.iter().for_each(|&fraction| mapped.add_fraction(f(fraction)));
        mapped
    }
}

fn aligned(format: FloatFormat, bits: u64) -> u64 {
    bits << (64 - format.fraction_bits())
}
