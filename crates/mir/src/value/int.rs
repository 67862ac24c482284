//! Integers of any fixed width.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use num_bigint::BigUint;

/// A two's complement integer of a fixed width, with wrapping arithmetic.
///
/// Up to 128 bits it needs no allocation. Binary operators take references, and give a result as
/// wide as their left operand.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt {
    width: u32,
    digits: Digits,
}

/// The value, zero-extended. It is `Wide` exactly if the width is above 128.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Digits {
    Narrow(u128),
    Wide(Box<BigUint>),
}

impl ApInt {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u128) -> ApInt {
        match width {
            0..128 => ApInt { width, digits: Digits::Narrow(value & ((1 << width) - 1)) },
            128 => ApInt { width, digits: Digits::Narrow(value) },
            _ => ApInt::wide(width, value),
        }
    }

    /// `value`, sign-extended or truncated to `width` bits.
    #[inline]
    pub fn from_signed(width: u32, value: i128) -> ApInt {
        if width <= 128 {
            ApInt::new(width, value as u128)
        } else {
            ApInt::new(128, value as u128).sext(width)
        }
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned value, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        (self.width - self.leading_zeros() <= 64).then(|| self.low_u64())
    }

    /// The signed value, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        (self.width - self.sign_bits() < 64).then(|| self.sext(64).low_u64() as i64)
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.digits {
            Digits::Narrow(value) => *value == 0,
            Digits::Wide(value) => value.bits() == 0,
        }
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.bit(self.width - 1)
    }

    /// Whether bit `index` is set.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.digits {
            Digits::Narrow(value) => value.unbounded_shr(index) & 1 == 1,
            Digits::Wide(value) => value.bit(index.into()),
        }
    }

    /// The number of set bits.
    pub fn count_ones(&self) -> u32 {
        match &self.digits {
            Digits::Narrow(value) => value.count_ones(),
            Digits::Wide(value) => value.count_ones() as u32,
        }
    }

    /// The number of clear bits above the highest set one.
    pub fn leading_zeros(&self) -> u32 {
        match &self.digits {
            Digits::Narrow(value) => value.leading_zeros() - (128 - self.width),
            Digits::Wide(value) => self.width - value.bits() as u32,
        }
    }

    /// The number of clear bits below the lowest set one.
    pub fn trailing_zeros(&self) -> u32 {
        match &self.digits {
            Digits::Narrow(value) => value.trailing_zeros().min(self.width),
            Digits::Wide(value) => value.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    /// Zero-extends or truncates to `width`.
    #[inline]
    pub fn zext(&self, width: u32) -> ApInt {
        match &self.digits {
            Digits::Wide(value) if width > 128 => ApInt::from_big(width, (**value).clone()),
            _ => ApInt::new(width, self.low_u128()),
        }
    }

    /// Sign-extends or truncates to `width`.
    #[inline]
    pub fn sext(&self, width: u32) -> ApInt {
        if width > self.width && self.is_negative() { !&(!self).zext(width) } else { self.zext(width) }
    }

    /// Shifts left; by the width or more, to zero.
    #[inline]
    pub fn shl(&self, amount: u32) -> ApInt {
        match &self.digits {
            Digits::Narrow(value) => ApInt::new(self.width, value.unbounded_shl(amount)),
            Digits::Wide(value) => ApInt::from_big(self.width, &**value << amount.min(self.width)),
        }
    }

    /// Shifts right, filling with zeros.
    #[inline]
    pub fn lshr(&self, amount: u32) -> ApInt {
        match &self.digits {
            Digits::Narrow(value) => ApInt::new(self.width, value.unbounded_shr(amount)),
            Digits::Wide(value) => ApInt::from_big(self.width, &**value >> amount),
        }
    }

    /// Shifts right, filling with the sign.
    pub fn ashr(&self, amount: u32) -> ApInt {
        if self.is_negative() { !&(!self).lshr(amount) } else { self.lshr(amount) }
    }
}

#[doc(hidden)]
impl ApInt {
    #[cold]
    fn wide(width: u32, value: u128) -> ApInt {
        ApInt::from_big(width, value.into())
    }

    /// Reads an optional `-` and digits in `radix`, wrapping to `width` bits.
    pub fn parse(width: u32, text: &str, radix: u32) -> Option<ApInt> {
        let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let magnitude = match u128::from_str_radix(digits, radix) {
            Ok(value) => ApInt::new(width, value),
            Err(_) => ApInt::from_big(width, BigUint::parse_bytes(digits.as_bytes(), radix)?),
        };
        Some(if negative { -&magnitude } else { magnitude })
    }

    /// Zero.
    #[inline]
    pub fn zero(width: u32) -> ApInt {
        ApInt::new(width, 0)
    }

    /// All bits set.
    #[inline]
    pub fn ones(width: u32) -> ApInt {
        match width {
            0..=128 => ApInt::new(width, u128::MAX),
            _ => ApInt { width, digits: Digits::Wide(Box::new(wide_mask(width))) },
        }
    }

    /// The lowest `count` bits set.
    pub fn low_ones(width: u32, count: u32) -> ApInt {
        ApInt::ones(count.min(width)).zext(width)
    }

    /// The highest `count` bits set.
    pub fn high_ones(width: u32, count: u32) -> ApInt {
        !&ApInt::low_ones(width, width.saturating_sub(count))
    }

    /// The lowest 128 bits.
    #[inline]
    pub fn low_u128(&self) -> u128 {
        match &self.digits {
            Digits::Narrow(value) => *value,
            Digits::Wide(value) => value.iter_u64_digits().take(2).rfold(0, |sum, d| sum << 64 | d as u128),
        }
    }

    /// The lowest 64 bits.
    #[inline]
    pub fn low_u64(&self) -> u64 {
        self.low_u128() as u64
    }

    /// The unsigned value, or `limit` if that is smaller.
    pub fn at_most(&self, limit: u32) -> u32 {
        self.to_u64().map_or(limit, |value| value.min(limit.into()) as u32)
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    /// The number of set bits above the highest clear one.
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    /// The number of set bits below the lowest clear one.
    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    /// How many of the top bits equal the sign bit, itself included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// The `width` bits from bit `offset` up.
    pub fn extract(&self, offset: u32, width: u32) -> ApInt {
        self.lshr(offset).zext(width)
    }

    /// This value with `field` in place of the bits from `offset` up.
    pub fn insert(&self, offset: u32, field: &ApInt) -> ApInt {
        let hole = !&ApInt::low_ones(self.width, field.width).shl(offset);
        &(self & &hole) | &field.zext(self.width).shl(offset)
    }

    /// Reverses the order of the `unit`-bit groups: 1 for bits, 8 for bytes.
    pub fn reverse(&self, unit: u32) -> ApInt {
        (0..self.width / unit).fold(ApInt::zero(self.width), |reversed, group| {
            &reversed.shl(unit) | &self.extract(group * unit, unit).zext(self.width)
        })
    }

    /// The magnitude, to be read as unsigned.
    pub fn abs(&self) -> ApInt {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// Unsigned quotient and remainder; `None` for a zero divisor.
    pub fn udivrem(&self, divisor: &ApInt) -> Option<(ApInt, ApInt)> {
        (!divisor.is_zero()).then(|| {
            (self.zip(divisor, |a, b| a / b, |a, b| a / b), self.zip(divisor, |a, b| a % b, |a, b| a % b))
        })
    }

    /// Signed quotient and remainder, rounding towards zero; `None` for a zero divisor.
    pub fn sdivrem(&self, divisor: &ApInt) -> Option<(ApInt, ApInt)> {
        let (quotient, remainder) = self.abs().udivrem(&divisor.abs())?;
        let signed = |value: ApInt, negative: bool| if negative { -&value } else { value };
        let signs_differ = self.is_negative() != divisor.is_negative();
        Some((signed(quotient, signs_differ), signed(remainder, self.is_negative())))
    }

    /// Compares as unsigned integers.
    pub fn ucmp(&self, other: &ApInt) -> Ordering {
        match (&self.digits, &other.digits) {
            (Digits::Narrow(a), Digits::Narrow(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }

    /// Compares as signed integers.
    pub fn scmp(&self, other: &ApInt) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.ucmp(other))
    }

    fn from_big(width: u32, mut value: BigUint) -> ApInt {
        if value.bits() > width.into() {
            value &= wide_mask(width);
        }
        let wide = ApInt { width, digits: Digits::Wide(Box::new(value)) };
        if width > 128 { wide } else { ApInt::new(width, wide.low_u128()) }
    }

    fn big(&self) -> Cow<'_, BigUint> {
        match &self.digits {
            Digits::Narrow(value) => Cow::Owned((*value).into()),
            Digits::Wide(value) => Cow::Borrowed(value),
        }
    }

    #[inline]
    fn zip(
        &self,
        other: &ApInt,
        narrow: impl Fn(u128, u128) -> u128,
        wide: impl Fn(&BigUint, &BigUint) -> BigUint,
    ) -> ApInt {
        match (&self.digits, &other.digits) {
            (Digits::Narrow(a), Digits::Narrow(b)) => ApInt::new(self.width, narrow(*a, *b)),
            _ => ApInt::from_big(self.width, wide(&self.big(), &other.big())),
        }
    }
}

fn wide_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $narrow:expr;)+) => {$(
        impl $operator for &ApInt {
            type Output = ApInt;
            #[inline]
            fn $method(self, other: &ApInt) -> ApInt {
                self.zip(other, $narrow, |a, b| a.$method(b))
            }
        }
    )+};
}

binary_operators! {
    Add add u128::wrapping_add;
    Mul mul u128::wrapping_mul;
    BitAnd bitand u128::bitand;
    BitOr bitor u128::bitor;
    BitXor bitxor u128::bitxor;
}

impl Sub for &ApInt {
    type Output = ApInt;
    #[inline]
    fn sub(self, other: &ApInt) -> ApInt {
        self.zip(other, u128::wrapping_sub, |a, b| {
            a + (BigUint::from(1u8) << self.width.max(other.width)) - b
        })
    }
}

impl Not for &ApInt {
    type Output = ApInt;
    #[inline]
    fn not(self) -> ApInt {
        self ^ &ApInt::ones(self.width)
    }
}

impl Neg for &ApInt {
    type Output = ApInt;
    fn neg(self) -> ApInt {
        &ApInt::zero(self.width) - self
    }
}

/// Prints the signed value in decimal.
impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => value.fmt(f),
            None => f.pad_integral(!self.is_negative(), "", &self.abs().big().to_string()),
        }
    }
}

/// Prints the unsigned value.
impl fmt::LowerHex for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&*self.big(), f)
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self:#x}", self.width)
    }
}
