//! What a register holds.

mod bits;
mod tolerance;

use std::fmt;
use std::sync::Arc;

pub use bits::Bits;
use gisel_mir::Type;
pub use tolerance::{Allowed, Tolerance};

/// The contents of a register, with element 0 of a vector in the lowest bits.
///
/// Some bits may be *unknown*: poison, undef, or part of a float that has a [`Tolerance`]. They still
/// have a *nominal* value, which is one of those that they might have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    bits: Bits,
    unknown: Bits,
    poison: bool,
    tolerances: Option<Arc<Vec<Tolerance>>>,
}

impl Value {
    /// A value whose `unknown` bits are poison, or else undefined.
    #[inline]
    pub(crate) fn new(bits: Bits, unknown: Bits, poison: bool) -> Value {
        Value { poison: poison && !unknown.is_zero(), bits, unknown, tolerances: None }
    }

    /// Poison in every bit.
    pub fn poison(width: u32) -> Value {
        Value::new(Bits::zero(width), Bits::ones(width), true)
    }

    /// A float that may be anything that `tolerance` allows.
    pub(crate) fn with_tolerance(nominal: Bits, tolerance: Tolerance) -> Value {
        let unknown = tolerance.varying_bits();
        let tolerances = (!unknown.is_zero()).then(|| Arc::new(vec![tolerance]));
        Value { bits: nominal, unknown, poison: false, tolerances }
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.bits.width()
    }

    /// The bits, with the nominal values of the unknown ones.
    #[inline]
    pub fn bits(&self) -> &Bits {
        &self.bits
    }

    /// Which bits are unknown.
    #[inline]
    pub fn unknown(&self) -> &Bits {
        &self.unknown
    }

    /// Whether no bit is unknown.
    #[inline]
    pub fn is_known(&self) -> bool {
        self.unknown.is_zero()
    }

    /// Whether poison is among the unknown bits.
    pub fn is_poison(&self) -> bool {
        self.poison
    }

    /// The `width` bits from bit `offset` up, which must lie within the value.
    #[inline]
    pub fn extract(&self, offset: u32, width: u32) -> Value {
        let mut part =
            Value::new(self.bits.extract(offset, width), self.unknown.extract(offset, width), self.poison);
        if let Some(tolerances) = &self.tolerances {
            let inside = tolerances
                .iter()
                .filter(|l| l.offset >= offset && l.offset + l.format.bits() <= offset + width);
            part.set_tolerances(inside.map(|l| Tolerance { offset: l.offset - offset, ..*l }).collect());
        }
        part
    }

    /// Element `index` of a vector of type `ty`; any other type is its own element at every index.
    #[inline]
    pub(crate) fn element(&self, ty: Type, index: u32) -> Value {
        if ty.is_vector() { self.extract(index * ty.element_bits(), ty.element_bits()) } else { self.clone() }
    }

    /// All the elements of a value of type `ty`.
    pub fn elements(&self, ty: Type) -> Vec<Value> {
        (0..ty.lanes()).map(|index| self.element(ty, index)).collect()
    }

    /// `parts` one above the other, the first lowest.
    pub fn join(parts: &[Value]) -> Value {
        match parts {
            [] => Value::default(),
            [only] => only.clone(),
            [low, high] => low.concat(high),
            _ => {
                let (low, high) = parts.split_at(parts.len() / 2);
                Value::join(low).concat(&Value::join(high))
            }
        }
    }

    /// Poison if `condition` holds, else `self`.
    #[inline]
    #[must_use]
    pub fn poison_if(self, condition: &Bits) -> Value {
        self.unknown_if(condition, true)
    }

    #[inline]
    pub(crate) fn unknown_if(self, condition: &Bits, poison: bool) -> Value {
        if condition.is_zero() {
            return self;
        }
        let unknown = self.unknown.or(&condition.fill(self.width()));
        Value::new(self.bits, unknown, self.poison || poison)
    }

    /// The value as text. A vector is a list, with element 0 first.
    pub fn display(&self, ty: Type) -> String {
        if !ty.is_vector() || ty.bits() != self.width() {
            return self.to_string();
        }
        format!("<{}>", self.elements(ty).iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
    }

    /// The hexadecimal digits, lowest first.
    fn digits(&self) -> Vec<char> {
        let unknown = if self.poison { 'p' } else { '?' };
        let digit = |offset: u32| {
            let part = self.extract(offset, (self.width() - offset).min(4));
            let has_tolerance =
                self.tolerances().iter().any(|l| (l.offset..l.offset + l.format.bits()).contains(&offset));
            let digit = part.bits.to_u64().filter(|_| part.is_known() || has_tolerance);
            digit.and_then(|digit| char::from_digit(digit as u32, 16)).unwrap_or(unknown)
        };
        (0..self.width()).step_by(4).map(digit).collect()
    }

    fn set_tolerances(&mut self, tolerances: Vec<Tolerance>) {
        self.tolerances = (!tolerances.is_empty()).then(|| Arc::new(tolerances));
    }
}

#[doc(hidden)]
impl Value {
    /// The tolerances of the floats in this value. Their bits count as unknown, but cannot be just anything.
    pub fn tolerances(&self) -> &[Tolerance] {
        self.tolerances.as_deref().map_or(&[], Vec::as_slice)
    }

    /// `self` with `high` above it.
    #[inline]
    pub fn concat(&self, high: &Value) -> Value {
        let (bits, unknown) = (self.bits.concat(&high.bits), self.unknown.concat(&high.unknown));
        let mut whole = Value::new(bits, unknown, self.poison || high.poison);
        if self.tolerances.is_some() || high.tolerances.is_some() {
            let moved = high.tolerances().iter().map(|l| Tolerance { offset: l.offset + self.width(), ..*l });
            whole.set_tolerances(self.tolerances().iter().copied().chain(moved).collect());
        }
        whole
    }

    /// `self` with `field` in place of the bits from `offset` up.
    pub fn insert(&self, offset: u32, field: &Value) -> Value {
        let end = offset + field.width();
        self.extract(0, offset).concat(field).concat(&self.extract(end, self.width() - end))
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(&self, width: u32) -> Value {
        match width.checked_sub(self.width()) {
            Some(0) => self.clone(),
            Some(more) => self.concat(&Bits::zero(more).into()),
            None => self.extract(0, width),
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Value {
        Value::new(self.bits.sext(width), self.unknown.sext(width), self.poison)
    }

    /// `then` if the lowest bit of `self` is set, else `otherwise`.
    pub fn select(&self, then: &Value, otherwise: &Value) -> Value {
        let condition = self.bits.bit(0);
        let chosen = match condition.to_u64() {
            Some(0) => otherwise.clone(),
            Some(_) => then.clone(),
            None => Value::new(
                condition.select(&then.bits, &otherwise.bits),
                condition.select(&then.unknown, &otherwise.unknown),
                then.poison || otherwise.poison,
            ),
        };
        chosen.unknown_if(&self.unknown.bit(0), self.poison || then.poison || otherwise.poison)
    }

    /// A condition on the whole of `self`, which is unknown if any bit of it is.
    pub fn test(&self, condition: impl FnOnce(&Bits) -> Bits) -> Value {
        Value::new(condition(&self.bits), self.unknown.any(), self.poison)
    }

    /// The value as bytes in memory, lowest first.
    pub fn display_bytes(&self) -> String {
        let digits = self.digits();
        digits.chunks(2).map(|byte| byte.iter().rev().collect()).collect::<Vec<String>>().join(" ")
    }
}

impl From<Bits> for Value {
    #[inline]
    fn from(bits: Bits) -> Value {
        Value { unknown: bits.like(0), bits, poison: false, tolerances: None }
    }
}

/// Like [`Value::join`].
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(parts: I) -> Value {
        Value::join(&smallvec::SmallVec::<[Value; 4]>::from_iter(parts))
    }
}

/// Prints hexadecimal digits: `?` for one with undef bits, `p` for one with poison. A float that
/// has a tolerance shows its nominal value.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tolerances.is_none() && self.unknown.not().is_zero() {
            return f.pad(if self.poison { "poison" } else { "undef" });
        }
        f.pad(&format!("0x{}", self.digits().iter().rev().collect::<String>()))
    }
}
