//! Low-level types.

use std::fmt;

use crate::FloatFormat;

/// A low-level type: a scalar `s32`, a pointer `p1`, or a vector of either, `<4 x s16>`.
///
/// In newer releases a scalar may have a [kind](ScalarKind), as in `i32` and `f16`. `==` tells kinds
/// apart, as a key must. Rules, combines and the verifier ask whether one type [matches](Type::matches) another.
///
/// From the lowest bit up, the word holds the element's size (20 bits), the lane count (16, zero
/// unless a vector), the address space (24), whether it is a scalar or a pointer (2) and the kind (2).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u64);

crate::named_enum! {
    /// What the bits of a scalar stand for. Its name is the letters before the size.
    pub enum ScalarKind {
        Any "s" "Anything, as in `s32`. Pointers have this kind too.",
        Integer "i" "An integer, as in `i32`.",
        Float "f" "An IEEE float, as in `f32`.",
        BFloat "bf" "The upper half of an `f32`.",
    }
}

#[doc(hidden)]
impl ScalarKind {
    /// Whether a scalar of this kind can have `bits` bits.
    #[inline]
    pub const fn has_size(self, bits: u32) -> bool {
        match self {
            ScalarKind::Any | ScalarKind::Integer => bits > 0,
            ScalarKind::Float => matches!(bits, 16 | 32 | 64 | 128),
            ScalarKind::BFloat => bits == 16,
        }
    }
}

const LANES_SHIFT: u32 = 20;
const SPACE_SHIFT: u32 = 36;
const KIND_SHIFT: u32 = 62;
const BITS_MASK: u64 = (1 << LANES_SHIFT) - 1;
const LANES_MASK: u64 = (1 << SPACE_SHIFT) - 1 - BITS_MASK;
const KIND_MASK: u64 = 3 << KIND_SHIFT;
const SCALAR: u64 = 1 << 60;
const POINTER: u64 = 1 << 61;

impl Type {
    /// No type, as of a physical register. Its size is zero.
    pub const NONE: Type = Type(0);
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
        Type(SCALAR | bits as u64 & BITS_MASK)
    }

    /// A pointer of `bits` bits into `space`.
    pub const fn pointer(space: u32, bits: u32) -> Type {
        let space = (space & Type::MAX_ADDRESS_SPACE) as u64;
        Type(POINTER | space << SPACE_SHIFT | bits as u64 & BITS_MASK)
    }

    /// `lanes` copies of the element of `element`. One lane gives that element itself.
    #[inline]
    pub const fn vector(lanes: u32, element: Type) -> Type {
        let lanes = if lanes == 1 { 0 } else { lanes as u64 };
        Type(element.element().0 | lanes << LANES_SHIFT & LANES_MASK)
    }

    /// Whether this is a scalar: neither a pointer nor a vector.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 & SCALAR != 0 && !self.is_vector()
    }

    /// Whether this is a single pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.has_pointers() && !self.is_vector()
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

    /// The kind of the element.
    #[inline]
    pub const fn kind(self) -> ScalarKind {
        ScalarKind::ALL[(self.0 >> KIND_SHIFT) as usize]
    }

    /// The same shape, with scalars of `kind`. Pointers stay, and a size that `kind` lacks gets no kind.
    #[inline]
    pub const fn with_kind(self, kind: ScalarKind) -> Type {
        let fits = self.0 & SCALAR != 0 && kind.has_size(self.element_bits());
        Type(self.without_kind().0 | if fits { (kind as u64) << KIND_SHIFT } else { 0 })
    }

    /// Whether the two agree in shape and size, and in kind unless one has none.
    ///
    /// This is not transitive: `i32` matches `s32`, and `s32` matches `f32`. So it can never be a key.
    #[inline]
    pub const fn matches(self, other: Type) -> bool {
        self.0 == other.0 || self.without_kind().0 == other.0 || self.0 == other.without_kind().0
    }

    /// The format in which a floating-point opcode reads the element: `bf16`'s, or the IEEE one of its size.
    pub fn float_format(self) -> Option<FloatFormat> {
        match self.kind() {
            ScalarKind::BFloat => Some(FloatFormat::BFloat),
            _ => FloatFormat::of_size(self.element_bits()),
        }
    }
}

#[doc(hidden)]
impl Type {
    /// The largest size, in bits, of a type in the user's input.
    pub const MAX_BITS: u32 = 1 << 16;
    /// The most lanes of a vector in the user's input.
    pub const MAX_LANES: u32 = 1 << 10;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
    /// `s0`, the type of a convergence token.
    #[doc(hidden)]
    pub const TOKEN: Type = Type::scalar(0);
    /// `i1`
    pub const I1: Type = Type::integer(1);
    /// `i16`
    pub const I16: Type = Type::integer(16);
    /// `i32`
    pub const I32: Type = Type::integer(32);
    /// `i64`
    pub const I64: Type = Type::integer(64);

    /// An integer of `bits` bits.
    #[inline]
    pub const fn integer(bits: u32) -> Type {
        Type::scalar(bits).with_kind(ScalarKind::Integer)
    }

    /// Whether this is a type at all, not [`Type::NONE`].
    #[inline]
    pub const fn is_valid(self) -> bool {
        self.0 != 0
    }

    /// Whether this is a pointer or a vector of pointers.
    #[inline]
    pub const fn has_pointers(self) -> bool {
        self.0 & POINTER != 0
    }

    /// The whole size in bytes, rounded up.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The same number of lanes, each a [resized](Self::resized) scalar.
    pub const fn with_element_bits(self, bits: u32) -> Type {
        self.with_element(self.resized(bits))
    }

    /// The scalar of `bits` bits that the element grows or shrinks to. It keeps its kind, unless that is `bf16`.
    pub const fn resized(self, bits: u32) -> Type {
        match self.kind() {
            ScalarKind::BFloat => Type::scalar(bits),
            kind => Type::scalar(bits).with_kind(kind),
        }
    }

    /// The same shape, with `s` in the place of `i`, `f` or `bf`.
    #[inline]
    pub const fn without_kind(self) -> Type {
        Type(self.0 & !KIND_MASK)
    }

    /// The scalar of the same whole size, with no kind.
    pub const fn as_scalar(self) -> Type {
        Type::scalar(self.bits())
    }

    /// The integer of the same whole size.
    pub const fn as_integer(self) -> Type {
        Type::integer(self.bits())
    }

    /// Whether the element is an `f` or a `bf`.
    pub const fn has_float_kind(self) -> bool {
        matches!(self.kind(), ScalarKind::Float | ScalarKind::BFloat)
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
            element => put(element.kind().name(), Some(element.bits())),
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
