//! The types that operations are tried on. Common ones are listed more than once.

use fastrand::Rng;
use gisel_mir::Type;

pub(crate) const S1: Type = Type::scalar(1);
pub(crate) const S32: Type = Type::scalar(32);

const SCALARS: &[u32] = &[8, 16, 16, 32, 32, 32, 64, 64];
const ODD_SCALARS: &[u32] =
    &[1, 2, 7, 12, 17, 24, 24, 31, 33, 40, 48, 48, 56, 65, 88, 96, 96, 128, 128, 160, 192, 256];
const ODD_ELEMENTS: &[u32] = &[1, 1, 4, 7, 24, 33, 48, 128];
const FLOATS: &[u32] = &[16, 32, 64];
const LANES: &[u32] = &[2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 7, 8, 8];
const MAX_LANES: u32 = 32;
const SPACES: &[u32] = &[0, 0, 1, 1, 1, 2, 3, 3, 4, 4, 5, 5, 6];

/// What an operation's first operand may be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    Any,
    /// Scalars and their vectors.
    Integer,
    Scalar,
    /// s16, s32, s64 and their vectors.
    Float,
    FloatScalar,
    /// s32 and s64.
    Word,
    Vector,
    IntegerVector,
    FloatVector,
    Pointer,
    /// Pointers and their vectors.
    Pointers,
}

impl Domain {
    pub(crate) fn accepts(self, ty: Type) -> bool {
        let is_float = !ty.has_pointers() && FLOATS.contains(&ty.element_bits());
        match self {
            Domain::Any => true,
            Domain::Integer => !ty.has_pointers(),
            Domain::Scalar => ty.is_scalar(),
            Domain::Float => is_float,
            Domain::FloatScalar => is_float && ty.is_scalar(),
            Domain::Word => ty.is_scalar() && matches!(ty.bits(), 32 | 64),
            Domain::Vector => ty.is_vector(),
            Domain::IntegerVector => ty.is_vector() && !ty.has_pointers(),
            Domain::FloatVector => ty.is_vector() && is_float,
            Domain::Pointer => ty.is_pointer(),
            Domain::Pointers => ty.has_pointers(),
        }
    }

    /// Whether it takes floats, and not integers. `None` if it takes both.
    pub(crate) fn wants_floats(self) -> Option<bool> {
        match self {
            Domain::Any | Domain::Vector | Domain::Word => None,
            Domain::Float | Domain::FloatScalar | Domain::FloatVector => Some(true),
            _ => Some(false),
        }
    }

    pub(crate) fn pick(self, rng: &mut Rng) -> Type {
        std::iter::repeat_with(|| any(rng)).find(|&ty| self.accepts(ty)).expect("the series is endless")
    }
}

fn any(rng: &mut Rng) -> Type {
    let lanes = if rng.bool() { 1 } else { lanes(rng) };
    let element = match rng.u32(..10) {
        0 => pointer(one_of(rng, SPACES)),
        1..=4 if lanes == 1 => Type::scalar(one_of(rng, ODD_SCALARS)),
        1 => Type::scalar(one_of(rng, ODD_ELEMENTS)),
        _ => Type::scalar(one_of(rng, SCALARS)),
    };
    element.with_lanes(lanes)
}

pub(crate) fn lanes(rng: &mut Rng) -> u32 {
    match rng.u32(..20) {
        0 => rng.u32(9..=MAX_LANES),
        1 => one_of(rng, &[12, 16, 16, 16, MAX_LANES]),
        _ => one_of(rng, LANES),
    }
}

/// AMDGPU's pointer into the address space `space`.
pub fn pointer(space: u32) -> Type {
    let bits = match space {
        2 | 3 | 5 | 6 => 32,
        7 => 160,
        8 => 128,
        9 => 192,
        _ => 64,
    };
    Type::pointer(space, bits)
}

pub(crate) fn one_of<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// The name of the registers that hold `bits` bits from `$vgpr{first}` on, if AMDGPU has such a tuple.
pub(crate) fn register_tuple(first: u32, bits: u32) -> Option<String> {
    let words = bits / 32;
    let names: Vec<String> = (first..first + words).map(|index| format!("vgpr{index}")).collect();
    (bits.is_multiple_of(32) && matches!(words, 1..=12 | 16 | 32)).then(|| format!("${}", names.join("_")))
}
