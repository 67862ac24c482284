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
    /// Those of the unknown bits that are poison.
    poison: Bits,
    /// Whether the others stem from undef. Otherwise they are only bits that the model leaves open.
    has_undef: bool,
    tolerances: Option<Arc<Vec<Tolerance>>>,
}

impl Value {
    /// A value whose `unknown` bits are poison, or else may be anything.
    #[inline]
    pub(crate) fn new(bits: Bits, unknown: Bits, is_poison: bool) -> Value {
        let poison = if is_poison { unknown.clone() } else { bits.like(0) };
        Value { bits, unknown, poison, has_undef: false, tolerances: None }
    }

    /// Undef in every bit.
    pub(crate) fn undef(nominal: Bits) -> Value {
        let unknown = Bits::ones(nominal.width());
        Value { has_undef: true, ..Value::new(nominal, unknown, false) }
    }

    /// Poison in every bit.
    pub fn poison(width: u32) -> Value {
        Value::new(Bits::zero(width), Bits::ones(width), true)
    }

    /// A float that may be anything that `tolerance` allows.
    pub(crate) fn with_tolerance(nominal: Bits, tolerance: Tolerance) -> Value {
        let unknown = tolerance.varying_bits();
        let tolerances = (!unknown.is_zero()).then(|| Arc::new(vec![tolerance]));
        Value { tolerances, ..Value::new(nominal, unknown, false) }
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
        !self.poison.is_zero()
    }

    /// The `width` bits from bit `offset` up, which must lie within the value.
    #[inline]
    pub fn extract(&self, offset: u32, width: u32) -> Value {
        let mut part = self.map(|bits| bits.extract(offset, width));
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
    pub(crate) fn unknown_if(self, condition: &Bits, is_poison: bool) -> Value {
        if condition.is_zero() {
            return self;
        }
        let all = condition.fill(self.width());
        Value { tolerances: None, ..if is_poison { self.poison_in(&all) } else { self.unknown_in(&all) } }
    }

    /// `self`, in which the bits of `mask` may be anything too.
    pub(crate) fn unknown_in(self, mask: &Bits) -> Value {
        if mask.is_zero() { self } else { Value { unknown: self.unknown.or(mask), tolerances: None, ..self } }
    }

    /// `self`, in which the bits of `mask` are poison too.
    pub(crate) fn poison_in(self, mask: &Bits) -> Value {
        Value { poison: self.poison.or(mask), ..self.unknown_in(mask) }
    }

    /// `self`, whose unknown bits stem from undef if those of any of `sources` do.
    pub(crate) fn derived_from(self, sources: &[&Value]) -> Value {
        Value { has_undef: self.has_undef || sources.iter().any(|it| it.has_undef()), ..self }
    }

    /// `self` with other nominal bits.
    pub(crate) fn with_bits(self, bits: Bits) -> Value {
        Value { bits, ..self }
    }

    /// `self`, with the bits of `choice` in place of those in `mask`, which are then known.
    pub(crate) fn settled(&self, mask: &Bits, choice: &Bits) -> Value {
        let clear = |bits: &Bits| if bits == mask { bits.like(0) } else { bits.and(&mask.not()) };
        let bits = self.bits.and(&mask.not()).or(&choice.and(mask));
        let (unknown, poison) = (clear(&self.unknown), clear(&self.poison));
        Value { bits, unknown, poison, has_undef: false, tolerances: self.tolerances.clone() }
    }

    /// Moves the bits with `f`, and what is known of them too.
    #[inline]
    fn map(&self, f: impl Fn(&Bits) -> Bits) -> Value {
        let bits = f(&self.bits);
        if self.is_known() {
            return bits.into();
        }
        let (unknown, poison) = (f(&self.unknown), f(&self.poison));
        Value { bits, unknown, poison, has_undef: self.has_undef, tolerances: None }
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
        let digit = |offset: u32| {
            let part = self.extract(offset, (self.width() - offset).min(4));
            let has_tolerance =
                self.tolerances().iter().any(|l| (l.offset..l.offset + l.format.bits()).contains(&offset));
            let digit = part.bits.to_u64().filter(|_| part.is_known() || has_tolerance);
            let unknown = if part.is_poison() { 'p' } else { '?' };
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

    /// Which bits are poison.
    #[inline]
    pub fn poison_bits(&self) -> &Bits {
        &self.poison
    }

    /// Which bits may be anything, but are not poison.
    pub fn free_bits(&self) -> Bits {
        let floats = self
            .tolerances()
            .iter()
            .map(|it| Bits::ones(it.format.bits()).zext(self.width()).shl(&self.bits.like(it.offset.into())));
        floats.fold(self.unknown.xor(&self.poison), |free, float| free.and(&float.not()))
    }

    /// Whether any of them stem from undef.
    #[inline]
    pub fn has_undef(&self) -> bool {
        self.has_undef && self.unknown != self.poison
    }

    /// `self`, with the bits of `choice` in place of its [free ones](Value::free_bits).
    pub fn choose(&self, choice: &Bits) -> Value {
        self.settled(&self.free_bits(), choice)
    }

    /// `self`, with those of `bits` in place of its poison.
    pub fn without_poison(&self, bits: &Bits) -> Value {
        self.settled(&self.poison, bits)
    }

    /// `self`, with those of `bits` in place of all but its poison.
    pub fn with_known_bits(&self, bits: &Bits) -> Value {
        self.settled(&self.poison.not(), bits)
    }

    /// `self` with `high` above it.
    #[inline]
    pub fn concat(&self, high: &Value) -> Value {
        let bits = self.bits.concat(&high.bits);
        if self.is_known() && high.is_known() {
            return bits.into();
        }
        let (unknown, poison) = (self.unknown.concat(&high.unknown), self.poison.concat(&high.poison));
        let has_undef = self.has_undef() || high.has_undef();
        let mut whole = Value { bits, unknown, poison, has_undef, tolerances: None };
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
        self.map(|bits| bits.sext(width))
    }

    /// `then` if the lowest bit of `self` is set, else `otherwise`.
    pub fn select(&self, then: &Value, otherwise: &Value) -> Value {
        let condition = self.bits.bit(0);
        let chosen = match condition.to_u64() {
            Some(0) => otherwise.clone(),
            Some(_) => then.clone(),
            None => Value {
                bits: condition.select(&then.bits, &otherwise.bits),
                unknown: condition.select(&then.unknown, &otherwise.unknown),
                poison: condition.select(&then.poison, &otherwise.poison),
                has_undef: then.has_undef() || otherwise.has_undef(),
                tolerances: None,
            },
        };
        let (is_unknown, is_poison) = (self.unknown.bit(0), self.poison.bit(0));
        if is_unknown == is_poison {
            return chosen.poison_if(&is_poison);
        }
        // An undef condition may choose either.
        let if_undef = |mask: Bits| mask.and(&is_unknown.fill(mask.width()));
        let differing = then.bits.xor(&otherwise.bits).or(&then.unknown).or(&otherwise.unknown);
        let either =
            chosen.unknown_in(&if_undef(differing)).poison_in(&if_undef(then.poison.or(&otherwise.poison)));
        either.poison_if(&is_poison).derived_from(&[self, then, otherwise])
    }

    /// A condition on the whole of `self`, which is unknown if any bit of it is.
    pub fn test(&self, condition: impl FnOnce(&Bits) -> Bits) -> Value {
        Value::from(condition(&self.bits)).depending_on(self)
    }

    /// `self`, which is all unknown, or all poison, if any bit of `operand` is.
    #[must_use]
    pub fn depending_on(self, operand: &Value) -> Value {
        self.unknown_if(&operand.unknown.any(), false)
            .poison_if(&operand.poison.any())
            .derived_from(&[operand])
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
        Value { unknown: bits.like(0), poison: bits.like(0), bits, has_undef: false, tolerances: None }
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
        if self.poison.not().is_zero() {
            return f.pad("poison");
        }
        if self.free_bits().not().is_zero() {
            return f.pad("undef");
        }
        f.pad(&format!("0x{}", self.digits().iter().rev().collect::<String>()))
    }
}
