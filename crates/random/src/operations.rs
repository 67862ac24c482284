//! The opcodes and intrinsics that llc legalizes for AMDGPU, and the shape of each.

use crate::builder::{Builder, Value};
use crate::shapes::{arithmetic, casts, control, memory, resources, vectors};
use crate::types::Domain::{self, *};

/// Emits the named operation on a first operand, and returns the value that the chain goes on with.
type Shape = fn(&mut Builder, &'static str, Value) -> Option<Value>;

#[derive(Clone)]
pub(crate) struct Operation {
    pub(crate) name: &'static str,
    pub(crate) weight: usize,
    pub(crate) domain: Domain,
    pub(crate) shape: Shape,
}

/// How often each is drawn, its first operand, its shape, and its names.
#[rustfmt::skip]
const TABLE: &[(usize, Domain, Shape, &str)] = &[
    (6, Integer, arithmetic::uniform::<2>, "G_ADD G_SUB G_MUL G_AND G_OR G_XOR"),
    (2, Integer, arithmetic::uniform::<2>, "G_SDIV G_UDIV G_SREM G_UREM G_UMULH G_SMULH G_SMIN G_SMAX G_UMIN G_UMAX
        G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT"),
    (1, Integer, arithmetic::with_remainder, "G_SDIVREM G_UDIVREM"),
    (2, Integer, arithmetic::with_carry, "G_UADDO G_USUBO G_SADDO G_SSUBO G_UMULO G_SMULO
        G_UADDE G_USUBE G_SADDE G_SSUBE"),
    (6, Integer, arithmetic::shift, "G_SHL G_LSHR G_ASHR"),
    (2, Integer, arithmetic::shift, "G_ROTL G_ROTR G_USHLSAT G_SSHLSAT G_FSHL G_FSHR"),
    (1, Scalar, arithmetic::bit_field, "G_SBFX G_UBFX"),
    (2, Integer, arithmetic::uniform::<1>, "G_ABS G_BITREVERSE"),
    (2, Integer, arithmetic::byte_swap, "G_BSWAP"),
    (2, Any, arithmetic::uniform::<1>, "G_FREEZE"),
    (2, Integer, arithmetic::to_integer, "G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP"),
    (3, Integer, arithmetic::sign_extend_in_register, "G_SEXT_INREG"),
    (5, Any, arithmetic::compare, "G_ICMP"),
    (6, Any, arithmetic::select, "G_SELECT"),
    (1, Any, arithmetic::leaf, "G_CONSTANT G_IMPLICIT_DEF"),
    (1, Float, arithmetic::leaf, "G_FCONSTANT"),

    (3, Float, arithmetic::uniform::<2>, "G_FADD G_FSUB G_FMUL G_FDIV G_FMINNUM G_FMAXNUM"),
    (1, Float, arithmetic::uniform::<2>, "G_FREM G_FPOW G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FMINIMUM G_FMAXIMUM
        G_FMINIMUMNUM G_FMAXIMUMNUM G_STRICT_FADD G_STRICT_FSUB G_STRICT_FMUL"),
    (1, Float, arithmetic::uniform::<3>, "G_FMA G_FMAD G_STRICT_FMA"),
    (2, Float, arithmetic::uniform::<1>, "G_FNEG G_FABS G_FSQRT"),
    (1, Float, arithmetic::uniform::<1>, "G_FCANONICALIZE G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS
        G_FCEIL G_FFLOOR G_FRINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN"),
    (1, Float, arithmetic::with_exponent, "G_FPOWI G_FLDEXP G_STRICT_FLDEXP"),
    (2, Float, arithmetic::copy_sign, "G_FCOPYSIGN"),
    (1, Float, arithmetic::split_float, "G_FFREXP"),
    (3, Float, arithmetic::compare, "G_FCMP"),
    (1, Float, arithmetic::class_test, "G_IS_FPCLASS"),
    (2, Float, arithmetic::to_integer, "G_FPTOSI G_FPTOUI"),
    (1, FloatScalar, arithmetic::to_integer, "G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT"),
    (2, Integer, casts::to_float, "G_SITOFP G_UITOFP"),
    (3, Float, casts::resize_float, "G_FPEXT G_FPTRUNC"),
    (1, Float, casts::resize_float, "G_INTRINSIC_FPTRUNC_ROUND"),

    (6, Integer, casts::resize, "G_TRUNC G_ZEXT G_SEXT G_ANYEXT"),
    (6, Integer, casts::bitcast, "G_BITCAST"),
    (3, Scalar, casts::merge, "G_MERGE_VALUES"),
    (5, Any, casts::unmerge, "G_UNMERGE_VALUES"),
    (2, Integer, casts::bit_range, "G_EXTRACT G_INSERT"),
    (2, Integer, casts::to_pointer, "G_INTTOPTR"),
    (2, Pointers, arithmetic::to_integer, "G_PTRTOINT"),
    (3, Pointers, casts::change_space, "G_ADDRSPACE_CAST"),
    (2, Pointers, memory::offset, "G_PTR_ADD G_PTRMASK"),

    (4, Any, vectors::build, "G_BUILD_VECTOR"),
    (1, Word, vectors::build_truncated, "G_BUILD_VECTOR_TRUNC"),
    (4, Vector, vectors::concatenate, "G_CONCAT_VECTORS"),
    (5, Vector, vectors::lane, "G_EXTRACT_VECTOR_ELT G_INSERT_VECTOR_ELT"),
    (5, Vector, vectors::shuffle, "G_SHUFFLE_VECTOR"),
    (1, IntegerVector, vectors::reduce, "G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR
        G_VECREDUCE_XOR G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN"),
    (1, FloatVector, vectors::reduce, "G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMAX G_VECREDUCE_FMIN
        G_VECREDUCE_FMAXIMUM G_VECREDUCE_FMINIMUM"),

    (16, Pointer, memory::load, "G_LOAD"),
    (3, Pointer, memory::load, "G_SEXTLOAD G_ZEXTLOAD"),
    (12, Any, memory::store, "G_STORE"),
    (1, Word, memory::atomic, "G_ATOMIC_CMPXCHG G_ATOMIC_CMPXCHG_WITH_SUCCESS G_ATOMICRMW_XCHG G_ATOMICRMW_ADD
        G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_OR G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN
        G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND
        G_ATOMICRMW_USUB_SAT G_ATOMICRMW_FADD G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN"),
    (1, Pointer, memory::bulk, "G_MEMCPY G_MEMCPY_INLINE G_MEMMOVE G_MEMSET"),
    (1, Pointer, memory::prefetch, "G_PREFETCH"),
    (1, Word, memory::stack, "G_FRAME_INDEX G_DYN_STACKALLOC G_STACKSAVE G_STACKRESTORE"),

    (8, Any, control::phi, "G_PHI"),
    (2, Any, control::branch, "G_BR G_BRCOND"),
    (1, Any, control::effect, "G_TRAP G_DEBUGTRAP G_FENCE"),
    (1, Word, control::machine_state, "G_READCYCLECOUNTER G_READSTEADYCOUNTER G_GET_FPENV G_SET_FPENV"),
    (1, Any, control::structured, "llvm.amdgcn.if"),
    (1, Float, control::lane_operation, "llvm.amdgcn.readfirstlane llvm.amdgcn.readlane llvm.amdgcn.writelane
        llvm.amdgcn.set.inactive"),
    (1, Word, control::math, "llvm.amdgcn.rsq.clamp"),
    (1, Word, control::preloaded, "llvm.amdgcn.workitem.id.x llvm.amdgcn.workitem.id.y llvm.amdgcn.workgroup.id.x
        llvm.amdgcn.wavefrontsize"),
    (1, Pointer, control::space_test, "llvm.amdgcn.is.shared llvm.amdgcn.is.private"),
    (1, Float, resources::buffer, "llvm.amdgcn.raw.buffer.load llvm.amdgcn.struct.ptr.buffer.load
        llvm.amdgcn.raw.ptr.buffer.store llvm.amdgcn.struct.buffer.store llvm.amdgcn.raw.buffer.load.format
        llvm.amdgcn.struct.ptr.buffer.store.format llvm.amdgcn.struct.tbuffer.load llvm.amdgcn.raw.ptr.tbuffer.store"),
    (1, Word, resources::buffer, "llvm.amdgcn.raw.buffer.atomic.add llvm.amdgcn.struct.ptr.buffer.atomic.swap"),
    (1, Float, resources::image, "llvm.amdgcn.image.load.1d llvm.amdgcn.image.load.mip.3d llvm.amdgcn.image.store.2d
        llvm.amdgcn.image.sample.l.2d llvm.amdgcn.image.sample.lz.cube"),
];

pub(crate) fn all() -> impl Iterator<Item = Operation> {
    TABLE.iter().flat_map(|&(weight, domain, shape, names)| {
        names.split_whitespace().map(move |name| Operation { name, weight, domain, shape })
    })
}

impl Operation {
    pub(crate) fn is_called(&self, pattern: &str) -> bool {
        let plain = |name: &str| name.to_ascii_uppercase().trim_start_matches("G_").to_owned();
        let (name, pattern) = (plain(self.name), plain(pattern));
        pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
    }
}
