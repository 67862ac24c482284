//! Arithmetic on integers of which only some bits are known.

use gisel_mir::ApInt;

/// The bits of a value that are known to be clear, and those known to be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// Set where the value's bit is known to be 0.
    pub zeros: ApInt,
    /// Set where the value's bit is known to be 1.
    pub ones: ApInt,
}

impl KnownBits {
    /// Nothing is known.
    pub(crate) fn unknown(width: u32) -> KnownBits {
        KnownBits { zeros: ApInt::zero(width), ones: ApInt::zero(width) }
    }

    /// Everything is known.
    pub(crate) fn constant(value: ApInt) -> KnownBits {
        KnownBits { zeros: !&value, ones: value }
    }

    /// All but the lowest `bits` bits are 0.
    pub(crate) fn fitting(width: u32, bits: u32) -> KnownBits {
        KnownBits { zeros: !&ApInt::low_ones(width, bits), ones: ApInt::zero(width) }
    }

    /// The bits above the highest of `limit` are 0.
    pub fn at_most(width: u32, limit: u64) -> KnownBits {
        KnownBits::fitting(width, u64::BITS - limit.leading_zeros())
    }

    /// The lowest `bits` bits are 0.
    pub fn aligned(width: u32, bits: u32) -> KnownBits {
        KnownBits { zeros: ApInt::low_ones(width, bits), ones: ApInt::zero(width) }
    }

    /// The number of bits.
    pub(crate) fn width(&self) -> u32 {
        self.zeros.width()
    }

    /// Whether no bit is known.
    pub(crate) fn is_unknown(&self) -> bool {
        self.zeros.is_zero() && self.ones.is_zero()
    }

    /// Whether the value is known to be 0.
    pub fn is_zero(&self) -> bool {
        self.zeros.is_all_ones()
    }

    /// The largest unsigned value possible.
    pub(crate) fn max(&self) -> ApInt {
        !&self.zeros
    }

    /// How many top bits are known to equal the sign; at least 1.
    pub(crate) fn sign_bits(&self) -> u32 {
        self.zeros.leading_ones().max(self.ones.leading_ones()).max(1)
    }

    /// Applies one rearrangement of bits to both masks.
    pub(crate) fn map(&self, rearrange: impl Fn(&ApInt) -> ApInt) -> KnownBits {
        KnownBits { zeros: rearrange(&self.zeros), ones: rearrange(&self.ones) }
    }

    /// What is known of a value that is either this one or `other`.
    pub fn either(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros & &other.zeros, ones: &self.ones & &other.ones }
    }

    /// What is known of a value that both this and `other` describe.
    pub fn both(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros | &other.zeros, ones: &self.ones | &other.ones }
    }

    /// Extends with unknown bits, or truncates.
    pub(crate) fn anyext(&self, width: u32) -> KnownBits {
        self.map(|mask| mask.zext(width))
    }

    /// Extends with zeros, or truncates.
    pub(crate) fn zext(&self, width: u32) -> KnownBits {
        KnownBits { zeros: !&self.max().zext(width), ones: self.ones.zext(width) }
    }

    /// Extends with the sign, or truncates.
    pub(crate) fn sext(&self, width: u32) -> KnownBits {
        self.map(|mask| mask.sext(width))
    }

    pub(super) fn not(&self) -> KnownBits {
        KnownBits { zeros: self.ones.clone(), ones: self.zeros.clone() }
    }

    pub(super) fn and(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros | &other.zeros, ones: &self.ones & &other.ones }
    }

    pub(super) fn or(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros & &other.zeros, ones: &self.ones | &other.ones }
    }

    pub(super) fn xor(&self, other: &KnownBits) -> KnownBits {
        self.and(&other.not()).or(&self.not().and(other))
    }

    /// The sum of two values.
    pub fn add(&self, other: &KnownBits) -> KnownBits {
        self.add_with_carry(other, &KnownBits::constant(ApInt::zero(1)))
    }

    pub(super) fn sub(&self, other: &KnownBits) -> KnownBits {
        self.add_with_carry(&other.not(), &KnownBits::constant(ApInt::ones(1)))
    }

    /// A bit is known where both inputs are, and the least and the greatest sum carry alike into it.
    pub(super) fn add_with_carry(&self, other: &KnownBits, carry: &KnownBits) -> KnownBits {
        let carry = carry.zext(self.width());
        let least = &(&self.ones + &other.ones) + &carry.ones;
        let greatest = &(&self.max() + &other.max()) + &carry.max();
        let known = &(&self.known() & &other.known()) & &!&(&least ^ &greatest);
        KnownBits { zeros: &!&least & &known, ones: &least & &known }
    }

    /// The result is the plain sum, or all ones. It is never below either term.
    pub(super) fn uadd_sat(&self, other: &KnownBits) -> KnownBits {
        let wraps = |a: &ApInt, b: &ApInt| (a + b).ucmp(a).is_lt();
        let (sum, limit) = (self.add(other), KnownBits::constant(ApInt::ones(self.width())));
        if !wraps(&self.max(), &other.max()) {
            sum
        } else if wraps(&self.ones, &other.ones) {
            limit
        } else {
            let top = ApInt::high_ones(self.width(), self.ones.leading_ones().max(other.ones.leading_ones()));
            KnownBits { ones: &sum.ones | &top, ..limit }
        }
    }

    /// The plain sum where that cannot overflow. Otherwise only a sign that both terms have is known.
    pub(super) fn sadd_sat(&self, other: &KnownBits) -> KnownBits {
        let sum = self.sext(self.width() + 1).add(&other.sext(self.width() + 1));
        if sum.sign_bits() > 1 || self.sign_bits().min(other.sign_bits()) > 1 {
            return self.add(other);
        }
        let sign = ApInt::high_ones(self.width(), 1);
        self.either(other).map(|mask| mask & &sign)
    }

    /// The top is known from the greatest product, the bottom from the fully known low bits.
    pub(super) fn mul(&self, other: &KnownBits) -> KnownBits {
        let width = self.width();
        let greatest = &self.max().zext(2 * width) * &other.max().zext(2 * width);
        let top = KnownBits::fitting(width, 2 * width - greatest.leading_zeros());
        let low_ends =
            [self, other].map(|factor| (factor.zeros.trailing_ones(), factor.known().trailing_ones()));
        let [(zeros_a, known_a), (zeros_b, known_b)] = low_ends;
        let mask = ApInt::low_ones(width, zeros_a + zeros_b + (known_a - zeros_a).min(known_b - zeros_b));
        top.both(&KnownBits::constant(&self.ones * &other.ones).map(|bits| bits & &mask))
    }

    /// What holds for every possible `amount` below the width. With none, the result counts as 0.
    pub(super) fn shift(
        &self,
        amount: &KnownBits,
        shift_by: impl Fn(&KnownBits, u32) -> KnownBits,
    ) -> KnownBits {
        let width = self.width();
        let least = amount.ones.at_most(width);
        let (forbidden, required) = (amount.zeros.low_u64(), amount.ones.low_u64());
        let greatest = if self.is_unknown() { least.min(width - 1) } else { amount.max().at_most(width - 1) };
        (least..=greatest)
            .filter(|&by| u64::from(by) & forbidden == 0 && u64::from(by) & required == required)
            .map(|by| shift_by(self, by))
            .reduce(|a, b| a.either(&b))
            .unwrap_or_else(|| KnownBits::constant(ApInt::zero(width)))
    }

    pub(super) fn shl(&self, by: u32) -> KnownBits {
        KnownBits { zeros: !&self.max().shl(by), ones: self.ones.shl(by) }
    }

    pub(super) fn lshr(&self, by: u32) -> KnownBits {
        KnownBits { zeros: !&self.max().lshr(by), ones: self.ones.lshr(by) }
    }

    pub(super) fn ashr(&self, by: u32) -> KnownBits {
        self.map(|mask| mask.ashr(by))
    }

    pub(super) fn umax(&self, other: &KnownBits) -> KnownBits {
        if self.ones.ucmp(&other.max()).is_ge() {
            self.clone()
        } else if other.ones.ucmp(&self.max()).is_ge() {
            other.clone()
        } else {
            self.at_least(&other.ones).either(&other.at_least(&self.ones))
        }
    }

    pub(super) fn umin(&self, other: &KnownBits) -> KnownBits {
        self.not().umax(&other.not()).not()
    }

    /// Turns signed order into unsigned order, and back.
    pub(super) fn flip_sign(&self) -> KnownBits {
        self.xor(&KnownBits::constant(ApInt::high_ones(self.width(), 1)))
    }

    pub(super) fn abs(&self) -> KnownBits {
        let width = self.width();
        if self.zeros.is_negative() {
            return self.clone();
        }
        if self.ones.is_negative() {
            return KnownBits::constant(ApInt::zero(width)).sub(self);
        }
        // Negation keeps everything up to the lowest set bit, and only the least value stays negative.
        let low_zeros = self.zeros.trailing_ones();
        let kept = ApInt::low_ones(width, low_zeros + u32::from(self.ones.bit(low_zeros)));
        let known = self.map(|mask| mask & &kept);
        if self.ones.is_zero() { known } else { known.both(&KnownBits::fitting(width, width - 1)) }
    }

    /// As long as the value cannot pass `bound` in the top bits, it must have the bound's ones.
    fn at_least(&self, bound: &ApInt) -> KnownBits {
        let tied = ApInt::high_ones(self.width(), (&self.zeros | bound).leading_ones());
        KnownBits { zeros: self.zeros.clone(), ones: &self.ones | &(bound & &tied) }
    }

    fn known(&self) -> ApInt {
        &self.zeros | &self.ones
    }
}
