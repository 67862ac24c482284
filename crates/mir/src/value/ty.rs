//! Low-level types.

use std::fmt;

/// A low-level type: a scalar `s32`, a pointer `p1`, or a vector of either, `<4 x s16>`.
///
/// From the lowest bit up, the word holds the element's size (20 bits), the lane count (16, zero
/// unless a vector), the address space (24) and the kind (4).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u64);

const LANES_SHIFT: u32 = 20;
const SPACE_SHIFT: u32 = 36;
const KIND_SHIFT: u32 = 60;
const BITS_MASK: u64 = (1 << LANES_SHIFT) - 1;
const LANES_MASK: u64 = (1 << SPACE_SHIFT) - 1 - BITS_MASK;
const SCALAR: u64 = 1;
const POINTER: u64 = 2;

impl Type {
    /// The largest size, in bits, of a type in the user's input.
    pub const MAX_BITS: u32 = 1 << 16;
    /// The most lanes of a vector in the user's input.
    pub const MAX_LANES: u32 = 1 << 10;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// No type, as of a physical register. Its size is zero.
    pub const NONE: Type = Type(0);
    /// `s0`, the type of a convergence token.
    pub const TOKEN: Type = Type::scalar(0);
    /// `s1`
    pub const S1: Type = Type::scalar(1);
    /// `s8`
    pub const S8: Type = Type::scalar(8);
    /// `s16`
    pub const S16: Type = Type::scalar(16);
    /// `s32`
    pub const S32: Type = Type::scalar(32);
    /// `s64`
    pub const S64: Type = Type::scalar(64);

    /// A scalar of `bits` bits.
    #[inline]
    pub const fn scalar(bits: u32) -> Type {
        Type(SCALAR << KIND_SHIFT | bits as u64 & BITS_MASK)
    }

    /// A pointer of `bits` bits into `space`.
    pub const fn pointer(space: u32, bits: u32) -> Type {
        let space = (space & Type::MAX_ADDRESS_SPACE) as u64;
        Type(POINTER << KIND_SHIFT | space << SPACE_SHIFT | bits as u64 & BITS_MASK)
    }

    /// `lanes` copies of the element of `element`. One lane gives that element itself.
    #[inline]
    pub const fn vector(lanes: u32, element: Type) -> Type {
        let lanes = if lanes == 1 { 0 } else { lanes as u64 };
        Type(element.element().0 | lanes << LANES_SHIFT & LANES_MASK)
    }

    /// Whether this is a type at all, not [`Type::NONE`].
    #[inline]
    pub const fn is_valid(self) -> bool {
        self.0 != 0
    }

    /// Whether this is a scalar: neither a pointer nor a vector.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 >> KIND_SHIFT == SCALAR && !self.is_vector()
    }

    /// Whether this is a single pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.has_pointers() && !self.is_vector()
    }

    /// Whether this is a pointer or a vector of pointers.
    #[inline]
    pub const fn has_pointers(self) -> bool {
        self.0 >> KIND_SHIFT == POINTER
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & LANES_MASK != 0
    }

    /// The number of lanes; 1 unless a vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        let lanes = ((self.0 & LANES_MASK) >> LANES_SHIFT) as u32;
        if lanes == 0 { 1 } else { lanes }
    }

    /// The type of one lane; the type itself unless a vector.
    #[inline]
    pub const fn element(self) -> Type {
        Type(self.0 & !LANES_MASK)
    }

    /// The size of one lane in bits.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        (self.0 & BITS_MASK) as u32
    }

    /// The whole size in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits().saturating_mul(self.lanes())
    }

    /// The whole size in bytes, rounded up.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The address space of a pointer or a vector of pointers; otherwise 0.
    pub const fn address_space(self) -> u32 {
        (self.0 >> SPACE_SHIFT) as u32 & Type::MAX_ADDRESS_SPACE
    }

    /// The same element, with another number of lanes.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Type {
        Type::vector(lanes, self)
    }

    /// The same number of lanes, with another element.
    #[inline]
    pub const fn with_element(self, element: Type) -> Type {
        Type::vector(self.lanes(), element)
    }

    /// The same number of lanes, each a scalar of `bits` bits.
    pub const fn with_element_bits(self, bits: u32) -> Type {
        self.with_element(Type::scalar(bits))
    }

    /// The scalar of the same whole size.
    pub const fn as_scalar(self) -> Type {
        Type::scalar(self.bits())
    }

    /// Gives `put` the type's name in pieces: some text, and the number that follows it.
    #[inline]
    pub(crate) fn spell(self, mut put: impl FnMut(&str, Option<u32>)) {
        if self.is_vector() {
            put("<", Some(self.lanes()));
            put(" x ", None);
        }
        match self.element() {
            Type::NONE => put("_", None),
            element if element.is_pointer() => put("p", Some(element.address_space())),
            element => put("s", Some(element.bits())),
        }
        if self.is_vector() {
            put(">", None);
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut result = Ok(());
        self.spell(|text, number| {
            result = result.and_then(|()| f.write_str(text));
            result = result.and_then(|()| number.map_or(Ok(()), |number| write!(f, "{number}")));
        });
        result
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
