//! The kinds of scalar.

/// What the bits of a scalar stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarKind {
    /// Anything, as in `s32`. Pointers have this kind too.
    Any,
    /// An integer, as in `i32`.
    Integer,
    /// An IEEE float, as in `f32`.
    Float,
    /// `bf16`.
    BFloat,
}

impl ScalarKind {
    pub(crate) const ALL: [ScalarKind; 4] =
        [ScalarKind::Any, ScalarKind::Integer, ScalarKind::Float, ScalarKind::BFloat];

    /// The letters before the size.
    #[inline]
    pub(crate) const fn prefix(self) -> &'static str {
        ["s", "i", "f", "bf"][self as usize]
    }

    /// The kind whose names start with these letters.
    #[inline]
    pub fn from_prefix(letters: &str) -> Option<ScalarKind> {
        ScalarKind::ALL.into_iter().find(|kind| kind.prefix() == letters)
    }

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
