//! Bit vectors that are either numbers or terms for a solver.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use gisel_mir::ApInt;

use super::{Atom, Formula, Term};

/// A bit vector: a number, or a term of a [`Formula`].
///
/// The operations are SMT-LIB's, and total. A condition is one bit wide. The operands of a binary
/// operation have one width. `==` tells whether two are the same number or the same term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    width: u32,
    repr: Repr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Repr {
    /// Any number below 2^64, whatever the width.
    Small(u64),
    Big(Arc<ApInt>),
    Term(Formula, u32),
}

impl Default for Repr {
    fn default() -> Repr {
        Repr::Small(0)
    }
}

#[inline]
fn low_mask(width: u32) -> u64 {
    !u64::MAX.unbounded_shl(width)
}

/// Making and reading.
impl Bits {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u64) -> Bits {
        Bits { width, repr: Repr::Small(value & low_mask(width)) }
    }

    /// No bit set.
    #[inline]
    pub fn zero(width: u32) -> Bits {
        Bits { width, repr: Repr::Small(0) }
    }

    /// Every bit set.
    #[inline]
    pub fn ones(width: u32) -> Bits {
        if width <= 64 { Bits::new(width, u64::MAX) } else { ApInt::ones(width).into() }
    }

    /// Only the top bit set: the least signed value.
    pub fn sign_bit(width: u32) -> Bits {
        Bits::new(width, 1).shl(&Bits::new(width, u64::from(width) - 1))
    }

    /// The low bits of `value`, at the width of `self`.
    #[inline]
    pub fn like(&self, value: u64) -> Bits {
        Bits::new(self.width, value)
    }

    pub(super) fn term(width: u32, formula: Formula, number: u32) -> Bits {
        Bits { width, repr: Repr::Term(formula, number) }
    }

    pub(crate) fn atom(&self) -> Atom {
        match self.repr {
            Repr::Term(_, number) => Atom::Term(self.width, number),
            _ => Atom::Number(self.number().into_owned()),
        }
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned value of a number that fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        if let Repr::Small(value) = self.repr { Some(value) } else { None }
    }

    /// The value of a number.
    pub fn to_int(&self) -> Option<Cow<'_, ApInt>> {
        match &self.repr {
            Repr::Small(value) => Some(Cow::Owned(ApInt::new(self.width, (*value).into()))),
            Repr::Big(value) => Some(Cow::Borrowed(value)),
            Repr::Term(..) => None,
        }
    }

    /// The formula of a term.
    #[inline]
    pub fn formula(&self) -> Option<&Formula> {
        if let Repr::Term(formula, _) = &self.repr { Some(formula) } else { None }
    }

    /// Whether this is the number zero. A term is not, whatever it may evaluate to.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.repr, Repr::Small(0))
    }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident $smt:literal $small:expr, $big:expr;)+) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self, other: &Bits) -> Bits {
            match (&self.repr, &other.repr) {
                (&Repr::Small(a), &Repr::Small(b)) if self.width <= 64 => self.like($small(a, b)),
                _ => self.binary($smt, other, $big),
            }
        }
    )+

        /// The operation that SMT-LIB calls `smt`.
        pub(crate) fn named(&self, smt: &str, other: &Bits) -> Bits {
            match smt {
                $($smt => self.$name(other),)+
                _ => self.ashr(other),
            }
        }

        /// The same, on columns of numbers of at most 64 bits.
        pub(crate) fn named_on_columns(smt: &str, width: u32, a: &[u64], b: &[u64], results: &mut [u64]) {
            let (mask, rows) = (low_mask(width), results.iter_mut().zip(a.iter().zip(b)));
            let sign = |a: u64| (a >> (width - 1)).wrapping_neg() & mask;
            match smt {
                $($smt => rows.for_each(|(result, (&a, &b))| *result = $small(a, b) & mask),)+
                _ => rows.for_each(|(result, (&a, &b))| *result = (a ^ sign(a)).unbounded_shr(shift_amount(b)) ^ sign(a)),
            }
        }
    };
}

#[inline]
fn shift_amount(amount: u64) -> u32 {
    amount.min(64) as u32
}

/// The primitives, from which all other operations are made.
impl Bits {
    binary! {
        /// The wrapped sum.
        add "bvadd" u64::wrapping_add, |a, b| a + b;
        /// The wrapped difference.
        sub "bvsub" u64::wrapping_sub, |a, b| a - b;
        /// The wrapped product.
        mul "bvmul" u64::wrapping_mul, |a, b| a * b;
        /// The unsigned quotient; all ones for a zero divisor.
        udiv "bvudiv" |a: u64, b| a.checked_div(b).unwrap_or(u64::MAX),
            |a, b| a.udivrem(b).map_or_else(|| ApInt::ones(a.width()), |(quotient, _)| quotient);
        /// The unsigned remainder; `self` for a zero divisor.
        urem "bvurem" |a: u64, b| a.checked_rem(b).unwrap_or(a),
            |a, b| a.udivrem(b).map_or_else(|| a.clone(), |(_, remainder)| remainder);
        /// Bitwise and.
        and "bvand" |a, b| a & b, |a, b| a & b;
        /// Bitwise or.
        or "bvor" |a, b| a | b, |a, b| a | b;
        /// Bitwise exclusive or.
        xor "bvxor" |a, b| a ^ b, |a, b| a ^ b;
        /// Shifts left; by the width or more, to zero.
        shl "bvshl" |a: u64, b| a.unbounded_shl(shift_amount(b)), |a, b| a.shl(b.at_most(a.width()));
        /// Shifts right, filling with zeros.
        lshr "bvlshr" |a: u64, b| a.unbounded_shr(shift_amount(b)), |a, b| a.lshr(b.at_most(a.width()));
    }

    fn binary(&self, smt: &'static str, other: &Bits, big: fn(&ApInt, &ApInt) -> ApInt) -> Bits {
        // Masks of unknown bits are nearly always zero, and must stay numbers through these.
        match (smt, self.is_zero(), other.is_zero()) {
            ("bvand" | "bvmul" | "bvshl" | "bvlshr", true, _) | ("bvand" | "bvmul", _, true) => self.like(0),
            ("bvor" | "bvxor" | "bvadd", true, _) => other.clone(),
            ("bvor" | "bvxor" | "bvadd" | "bvsub" | "bvshl" | "bvlshr", _, true) => self.clone(),
            ("bvxor" | "bvsub", ..) if self == other => self.like(0),
            _ => match self.formula().or(other.formula()) {
                Some(formula) => formula.define(self.width, Term::Binary(smt, [self.atom(), other.atom()])),
                None => big(&self.number(), &other.number()).into(),
            },
        }
    }

    /// Whether the two are equal.
    #[inline]
    pub fn equals(&self, other: &Bits) -> Bits {
        match self.formula().or(other.formula()) {
            Some(formula) if self != other => formula.define(1, Term::Equals([self.atom(), other.atom()])),
            _ => (self == other).into(),
        }
    }

    /// Whether `self` is less, unsigned.
    #[inline]
    pub fn ult(&self, other: &Bits) -> Bits {
        match (&self.repr, &other.repr) {
            (Repr::Small(a), Repr::Small(b)) => (a < b).into(),
            (Repr::Term(formula, _), _) | (_, Repr::Term(formula, _)) => {
                formula.define(1, Term::Less([self.atom(), other.atom()]))
            }
            _ => self.number().ucmp(&other.number()).is_lt().into(),
        }
    }

    /// `then` if this condition holds, else `otherwise`.
    #[inline]
    pub fn select(&self, then: &Bits, otherwise: &Bits) -> Bits {
        match self.formula() {
            Some(formula) if then != otherwise => {
                formula.define(then.width, Term::Select([self, then, otherwise].map(Bits::atom)))
            }
            _ => if self.is_zero() { otherwise } else { then }.clone(),
        }
    }

    /// The `width` bits from bit `offset` up, which must lie within `self`.
    #[inline]
    pub fn extract(&self, offset: u32, width: u32) -> Bits {
        match &self.repr {
            Repr::Small(value) => Bits::new(width, value.unbounded_shr(offset)),
            _ if width == self.width => self.clone(),
            _ if width == 0 => Bits::zero(0),
            Repr::Big(value) => value.extract(offset, width).into(),
            Repr::Term(formula, _) => formula.extract(self, offset, width),
        }
    }

    /// `self` with `high` above it.
    #[inline]
    pub fn concat(&self, high: &Bits) -> Bits {
        let width = self.width + high.width;
        match (&self.repr, &high.repr) {
            (&Repr::Small(a), &Repr::Small(b)) if width <= 64 || b == 0 => {
                Bits { width, repr: Repr::Small(a | b.unbounded_shl(self.width)) }
            }
            _ if self.width == 0 => high.clone(),
            _ if high.width == 0 => self.clone(),
            (Repr::Term(formula, _), _) | (_, Repr::Term(formula, _)) => {
                formula.define(width, Term::Concat([self.atom(), high.atom()]))
            }
            _ => (&self.number().zext(width) | &high.number().zext(width).shl(self.width)).into(),
        }
    }

    fn number(&self) -> Cow<'_, ApInt> {
        self.to_int().expect("terms are dealt with first")
    }
}

/// Derived operations.
impl Bits {
    /// Flips every bit.
    #[inline]
    pub fn not(&self) -> Bits {
        self.xor(&Bits::ones(self.width))
    }

    /// The two's complement.
    pub fn neg(&self) -> Bits {
        self.like(0).sub(self)
    }

    /// Bit `index`.
    #[inline]
    pub fn bit(&self, index: u32) -> Bits {
        self.extract(index, 1)
    }

    /// The top bit.
    #[inline]
    pub fn sign(&self) -> Bits {
        self.bit(self.width - 1)
    }

    /// Whether any bit is set.
    #[inline]
    pub fn any(&self) -> Bits {
        self.differs(&self.like(0))
    }

    /// Whether the two differ.
    #[inline]
    pub fn differs(&self, other: &Bits) -> Bits {
        self.equals(other).not()
    }

    /// Whether `self` is less, signed.
    pub fn slt(&self, other: &Bits) -> Bits {
        self.ult(other).xor(&self.sign()).xor(&other.sign())
    }

    /// Whether `self` is less than `limit`, which need not fit the width.
    pub fn is_below(&self, limit: u64) -> Bits {
        if limit > low_mask(self.width) { true.into() } else { self.ult(&self.like(limit)) }
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(&self, width: u32) -> Bits {
        if width <= self.width {
            self.extract(0, width)
        } else {
            self.concat(&Bits::zero(width - self.width))
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Bits {
        if width <= self.width {
            self.extract(0, width)
        } else {
            self.concat(&self.sign().fill(width - self.width))
        }
    }

    /// `width` copies of this condition.
    pub fn fill(&self, width: u32) -> Bits {
        if self.is_zero() { Bits::zero(width) } else { self.select(&Bits::ones(width), &Bits::zero(width)) }
    }

    /// Shifts right, filling with the sign.
    pub fn ashr(&self, amount: &Bits) -> Bits {
        if let Some(formula) = self.formula() {
            return formula.define(self.width, Term::Binary("bvashr", [self.atom(), amount.atom()]));
        }
        let sign = self.sign().fill(self.width);
        self.xor(&sign).lshr(amount).xor(&sign)
    }

    /// The two's complement if `condition` holds, else `self`.
    pub fn negate_if(&self, condition: &Bits) -> Bits {
        condition.select(&self.neg(), self)
    }

    /// The magnitude, to be read as unsigned.
    pub fn abs(&self) -> Bits {
        self.negate_if(&self.sign())
    }

    /// The number of clear bits above the highest set one, in 32 bits.
    pub fn leading_zeros(&self) -> Bits {
        self.count(ApInt::leading_zeros, self.width, |count, index, bit| {
            bit.select(&count.like((self.width - 1 - index).into()), count)
        })
    }

    /// The number of clear bits below the lowest set one, in 32 bits.
    pub fn trailing_zeros(&self) -> Bits {
        self.reverse(1).leading_zeros()
    }

    /// The number of set bits, in 32 bits.
    pub fn count_ones(&self) -> Bits {
        self.count(ApInt::count_ones, 0, |count, _, bit| count.add(&bit.zext(32)))
    }

    /// Reverses the order of the `unit`-bit groups.
    pub fn reverse(&self, unit: u32) -> Bits {
        if let (1, 1..=64, Some(value)) = (unit, self.width, self.to_u64()) {
            return self.like(value.reverse_bits() >> (64 - self.width));
        }
        match self.width / unit / 2 * unit {
            0 => self.clone(),
            half => {
                let (low, high) = (self.extract(0, half), self.extract(half, self.width - half));
                high.reverse(unit).concat(&low.reverse(unit))
            }
        }
    }

    fn count(
        &self,
        of_number: fn(&ApInt) -> u32,
        start: u32,
        step: impl Fn(&Bits, u32, Bits) -> Bits,
    ) -> Bits {
        match self.to_int() {
            Some(number) => Bits::new(32, of_number(&number).into()),
            None => {
                (0..self.width).fold(Bits::new(32, start.into()), |count, i| step(&count, i, self.bit(i)))
            }
        }
    }
}

impl From<bool> for Bits {
    #[inline]
    fn from(condition: bool) -> Bits {
        Bits { width: 1, repr: Repr::Small(condition.into()) }
    }
}

impl From<ApInt> for Bits {
    fn from(value: ApInt) -> Bits {
        Bits {
            width: value.width(),
            repr: value.to_u64().map_or_else(|| Repr::Big(Arc::new(value)), Repr::Small),
        }
    }
}

/// Prints SMT-LIB.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.atom().fmt(f)
    }
}
