//! Which kinds of type each type index of an opcode takes.

use gisel_mir::op::*;
use gisel_mir::{Opcode, Properties};

/// The candidates for one type index. All but the first may depend on the type of index 0, and
/// whatever the verifier refuses is dropped afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Integer scalars and vectors.
    Integer,
    /// Floating-point scalars and vectors.
    Float,
    /// Integers, pointers and vectors of either.
    Value,
    /// Single pointers.
    Pointer,
    /// Pointers and vectors of them.
    Pointers,
    /// Scalars of the given sizes.
    Scalar(&'static [u32]),
    /// As many lanes as index 0 has, of the given sizes, where 0 is its own.
    Lanes(&'static [u32]),
    /// As many lanes as index 0 has, of any element of the class.
    LanesOf(&'static Role),
    /// One `s1`, or one for each lane of index 0.
    Condition,
    /// The element of index 0.
    Element,
    /// Types of the class, of any number of lanes, whose element is that of index 0.
    Alike(&'static Role),
    /// Values of the same size as index 0.
    SameSize,
    /// Values of which a few make up index 0, or the other way round.
    Multiple,
}

use Role::*;

const INDEX: Role = Scalar(&[32, 64]);
const AMOUNT: Role = Lanes(&[0, 32]);

impl Role {
    /// Whether the types stand for floats.
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Float | LanesOf(Float) | Alike(Float))
    }

    /// Whether the types may stand for integers and floats alike.
    pub(crate) fn is_any_value(self) -> bool {
        matches!(self, Value | Element | Alike(Value) | SameSize | Multiple)
    }
}

/// Whether `opcode` computes with floats in registers.
pub(crate) fn has_floats(opcode: Opcode) -> bool {
    let mut roles = roles(opcode).into_iter().take(opcode.signature().num_types());
    opcode != G_FCONSTANT && !opcode.is(Properties::LOAD) && roles.any(Role::is_float)
}

/// The roles of `opcode`'s type indices. Of an opcode that a rule file declares, nothing is known.
pub(crate) fn roles(opcode: Opcode) -> [Role; 3] {
    let two = |first, second| [first, second, INDEX];
    match opcode {
        G_IMPLICIT_DEF | G_FREEZE | G_PHI | G_CONSTANT | G_CONSTANT_FOLD_BARRIER => two(Value, INDEX),
        G_UADDO | G_USUBO | G_SADDO | G_SSUBO | G_UMULO | G_SMULO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE => {
            two(Integer, Lanes(&[1]))
        }
        G_ICMP => two(Lanes(&[1, 32]), LanesOf(&Value)),
        G_FCMP | G_IS_FPCLASS => two(Lanes(&[1, 32]), LanesOf(&Float)),
        G_SCMP | G_UCMP => two(Lanes(&[2, 32]), LanesOf(&Integer)),
        G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP => {
            two(Integer, Lanes(&[0, 32, 64]))
        }
        G_SELECT => two(Value, Condition),
        G_BRCOND => two(Scalar(&[1, 32]), INDEX),
        G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC_SSAT_S | G_TRUNC_SSAT_U | G_TRUNC_USAT_U => {
            two(Integer, LanesOf(&Integer))
        }
        G_BITCAST => two(Value, SameSize),
        G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_EXTRACT | G_INSERT => two(Value, Multiple),
        G_BUILD_VECTOR | G_SPLAT_VECTOR => two(Value, Element),
        G_BUILD_VECTOR_TRUNC => two(Integer, INDEX),
        G_INSERT_VECTOR_ELT => [Value, Element, Scalar(&[32])],
        G_EXTRACT_VECTOR_ELT => [Value, Alike(&Value), Scalar(&[32])],
        G_SHUFFLE_VECTOR | G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR => two(Value, Alike(&Value)),
        G_VECTOR_COMPRESS => two(Value, Lanes(&[1])),
        G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL => [Float, Element, Alike(&Float)],
        _ if opcode.name().starts_with("G_VECREDUCE_F") => two(Float, Alike(&Float)),
        _ if opcode.name().starts_with("G_VECREDUCE_") => two(Integer, Alike(&Integer)),

        G_PTRTOINT => two(Lanes(&[16, 32, 64, 128]), LanesOf(&Pointers)),
        G_INTTOPTR | G_PTRMASK => two(Pointers, Lanes(&[0, 16, 32, 64])),
        G_PTR_ADD => two(Pointers, AMOUNT),
        G_ADDRSPACE_CAST => two(Pointers, LanesOf(&Pointers)),
        G_FRAME_INDEX | G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE | G_PREFETCH | G_VASTART
        | G_GLOBAL_VALUE | G_BLOCK_ADDR | G_BZERO => two(Pointer, INDEX),
        G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE => two(Pointer, Pointer),
        G_MEMSET => two(Pointer, Scalar(&[8])),
        G_LOAD | G_STORE => two(Value, Pointer),
        G_SEXTLOAD | G_ZEXTLOAD => two(Integer, Pointer),
        G_VAARG => two(INDEX, Pointer),
        G_ATOMIC_CMPXCHG_WITH_SUCCESS => [Scalar(&[16, 32, 64]), Scalar(&[1]), Pointer],
        _ if opcode.name().starts_with("G_ATOMICRMW_F") => two(Float, Pointer),
        _ if opcode.is(Properties::LOAD | Properties::STORE) => two(Scalar(&[8, 16, 32, 64]), Pointer),
        G_GET_FPENV | G_SET_FPENV | G_GET_FPMODE | G_SET_FPMODE | G_GET_ROUNDING | G_SET_ROUNDING
        | G_READCYCLECOUNTER | G_READSTEADYCOUNTER => two(INDEX, INDEX),

        G_FPEXT | G_FPTRUNC | G_INTRINSIC_FPTRUNC_ROUND | G_FCOPYSIGN => two(Float, LanesOf(&Float)),
        G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT
        | G_INTRINSIC_LLRINT => two(Integer, LanesOf(&Float)),
        G_SITOFP | G_UITOFP => two(Float, LanesOf(&Integer)),
        G_FLDEXP | G_STRICT_FLDEXP | G_FFREXP => two(Float, Lanes(&[16, 32, 64])),
        G_FPOWI => two(Float, Scalar(&[32])),
        G_FSHL | G_FSHR => two(Integer, AMOUNT),
        _ if ["G_F", "G_STRICT_F", "G_INTRINSIC_"].iter().any(|prefix| opcode.name().starts_with(prefix)) => {
            two(Float, AMOUNT)
        }
        _ => [Integer, AMOUNT, AMOUNT],
    }
}
