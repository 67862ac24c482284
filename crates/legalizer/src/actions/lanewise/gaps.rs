//! Which of the lane-wise splits and paddings llc lacks.

use gisel_mir::op::*;
use gisel_mir::{Inst, Opcode};

use crate::Rewriter;
use crate::actions::TypeChange;

/// llc splits every lane-wise opcode but these.
#[rustfmt::skip]
const NEVER_SPLIT: &[Opcode] = &[
    G_ABDS, G_ABDU, G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL, G_SCMP, G_UCMP, G_SBFX, G_UBFX,
    G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT, G_SDIVFIX, G_UDIVFIX, G_SDIVFIXSAT, G_UDIVFIXSAT,
    G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U, G_CONSTANT_FOLD_BARRIER, G_PTRMASK,
    G_FSINCOS, G_STRICT_FDIV, G_STRICT_FREM, G_STRICT_FSQRT,
];

/// llc pads these, whichever type index the rule names.
#[rustfmt::skip]
const PADDED: &[Opcode] = &[
    G_IMPLICIT_DEF, G_FREEZE, G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR,
    G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT,
    G_ABS, G_BSWAP, G_BITREVERSE, G_SEXT_INREG, G_TRUNC, G_ZEXT, G_SEXT, G_ANYEXT,
    G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS, G_FCOPYSIGN, G_FCANONICALIZE,
    G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM,
    G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN,
    G_FPEXT, G_FPTRUNC, G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT, G_SITOFP, G_UITOFP,
    G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FMA,
];

/// llc pads these by one type index only.
const PADDED_BY_INDEX: &[(Opcode, usize)] =
    &[(G_ICMP, 1), (G_FCMP, 1), (G_SELECT, 0), (G_CTLZ, 0), (G_CTPOP, 0)];

/// What keeps llc from splitting the instruction, if anything.
pub(super) fn in_splitting(
    rw: &Rewriter<'_>,
    TypeChange { inst, opcode, .. }: TypeChange,
) -> Option<&'static str> {
    if NEVER_SPLIT.contains(&opcode) {
        Some("LLVM does not split this opcode")
    } else if opcode.is_builtin() && !matches!(opcode, G_SELECT | G_FPOWI) && has_scalar_source(rw, inst) {
        Some("LLVM tries to split the scalar operand too")
    } else {
        None
    }
}

/// Whether llc adds elements to the type `index` of `opcode`.
pub(super) fn pads(opcode: Opcode, index: usize) -> bool {
    PADDED.contains(&opcode) || PADDED_BY_INDEX.contains(&(opcode, index))
}

/// What keeps llc from padding the instruction, if anything.
pub(super) fn in_padding(
    rw: &Rewriter<'_>,
    TypeChange { inst, opcode, index, from, to, .. }: TypeChange,
) -> Option<&'static str> {
    if !opcode.is_builtin() {
        return None;
    }
    if !pads(opcode, index) {
        return Some(if PADDED_BY_INDEX.iter().any(|&(padded, _)| padded == opcode) {
            "LLVM pads this opcode only by its other type index"
        } else {
            "LLVM does not pad this opcode"
        });
    }
    let takes_one_type =
        matches!((opcode, index), (G_CTLZ | G_CTPOP | G_FCOPYSIGN, _) | (G_SHL | G_LSHR | G_ASHR, 1));
    let has_two_types =
        || rw.source_regs(inst).any(|source| !rw.ty(source).matches(rw.operand_type(inst, 0)));
    if takes_one_type && has_two_types() {
        Some("LLVM gives all operands one type, which is ill-typed here")
    } else if opcode == G_SELECT && rw.operand_type(inst, 1).is_vector() {
        Some("LLVM does not pad a vector of conditions")
    } else if !to.element().matches(from.element()) {
        Some("LLVM pads to the new element type, which is ill-typed")
    } else {
        None
    }
}

fn has_scalar_source(rw: &Rewriter<'_>, inst: Inst) -> bool {
    rw.source_regs(inst).any(|source| !rw.ty(source).is_vector())
}
