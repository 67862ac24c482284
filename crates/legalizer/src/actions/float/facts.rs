//! What templates can ask about a float. The answers are llc's, which knows less than it could.

use gisel_mir::op::*;
use gisel_mir::{Flags, Float, Function, Inst, Operand, Reg};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::nans::{Nans, is_signalling};
use crate::{Rewriter, changes};

/// How many values of a tree of minimums and maximums are examined, so that a long chain of them
/// costs linear time.
const SEARCH_LIMIT: usize = 256;

/// `isFloatConstant(%x, n)`: whether `%x` is a `G_FCONSTANT` of the whole number `n`.
pub(super) fn is_float_constant(rw: &mut Rewriter<'_>, arguments: &[Operand]) -> Option<i128> {
    let &[Operand::Reg(reg), Operand::Imm(number)] = arguments else { return None };
    let is_number = |value: Float| value == Float::from_f64(value.format(), number as f64);
    Some(rw.float_constant(reg).is_some_and(is_number).into())
}

/// `neverSignalling(%x)`: whether no lane of `%x` can be a signalling NaN.
pub(super) fn never_signalling(rw: &mut Rewriter<'_>, reg: Reg) -> bool {
    if rw.is_switched_on(changes::TRACES_NANS) { Nans::of(rw, reg) <= Nans::Quiet } else { is_quiet(rw, reg) }
}

/// `neverNaN(%x)`: whether no lane of `%x` can be a NaN.
pub(super) fn never_nan(rw: &mut Rewriter<'_>, reg: Reg) -> bool {
    if rw.is_switched_on(changes::TRACES_NANS) { Nans::of(rw, reg) == Nans::None } else { is_number(rw, reg) }
}

fn is_quiet(function: &Function, reg: Reg) -> bool {
    some_leaf(function, reg, gives_quiet_values)
}

fn is_number(function: &Function, reg: Reg) -> bool {
    some_leaf(function, reg, gives_numbers)
}

/// A minimum or maximum returns a NaN only if both operands are NaNs, so one good leaf is enough.
fn some_leaf(function: &Function, reg: Reg, is_good: fn(&Function, Inst) -> bool) -> bool {
    let mut candidates = IndexSet::<Reg, FxBuildHasher>::default();
    let mut candidate = reg;
    for next in 0..SEARCH_LIMIT {
        match function.def(candidate) {
            Some(def) if function.flags(def).contains(Flags::NNAN) || is_good(function, def) => return true,
            Some(def) if matches!(function.opcode(def), G_FMINNUM | G_FMAXNUM) => {
                candidates.extend(function.source_regs(def));
            }
            _ => {}
        }
        let Some(&waiting) = candidates.get_index(next) else { break };
        candidate = waiting;
    }
    false
}

fn gives_numbers(function: &Function, def: Inst) -> bool {
    let is_constant_number = |reg| function.float_constant(reg).is_some_and(|value| !value.to_f64().is_nan());
    match (function.opcode(def), function.sources(def)) {
        (G_FCONSTANT, _) => function.defs(def).all(is_constant_number),
        (G_BUILD_VECTOR, _) => function.source_regs(def).all(|lane| is_number(function, lane)),
        (G_FMINNUM_IEEE | G_FMAXNUM_IEEE, &[Operand::Reg(a), Operand::Reg(b)]) => {
            is_constant_number(a) && is_quiet(function, b) || is_constant_number(b) && is_quiet(function, a)
        }
        _ => false,
    }
}

fn gives_quiet_values(function: &Function, def: Inst) -> bool {
    match function.opcode(def) {
        G_FCONSTANT => matches!(function.sources(def), &[Operand::Float(value)] if !is_signalling(value)),
        G_BUILD_VECTOR => function.source_regs(def).all(|lane| is_quiet(function, lane)),
        G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FMA | G_FMAD => true,
        G_FSIN | G_FCOS | G_FTAN | G_FASIN | G_FACOS | G_FATAN | G_FATAN2 | G_FSINH | G_FCOSH | G_FTANH => {
            true
        }
        G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FCANONICALIZE | G_FPEXT | G_FPTRUNC => true,
        _ => false,
    }
}
