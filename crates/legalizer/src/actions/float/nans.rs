//! Which NaNs a float can be, traced through the instructions that make it, as llc does from release 23.

use gisel_mir::op::*;
use gisel_mir::{Flags, Float, FloatFormat, Function, Reg};

/// How many instructions up the search looks.
const MAX_DEPTH: u32 = 6;

/// How many registers it looks at in all, since each lane of a long vector has its own.
const MAX_VISITS: u32 = 4096;

/// From the fewest to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nans {
    None,
    Quiet,
    Any,
}

impl Nans {
    pub fn of(function: &Function, reg: Reg) -> Nans {
        Search { function, visits: 0 }.trace(reg, MAX_DEPTH, Nans::Quiet)
    }
}

struct Search<'f> {
    function: &'f Function,
    visits: u32,
}

impl Search<'_> {
    /// `computed` is the worst that arithmetic can give here: llc counts on its quieting a NaN only where
    /// the value is used directly.
    fn trace(&mut self, reg: Reg, depth: u32, computed: Nans) -> Nans {
        let f = self.function;
        self.visits += 1;
        let Some(def) = f.def(reg).filter(|_| f.ty(reg).is_valid() && self.visits <= MAX_VISITS) else {
            return Nans::Any;
        };
        match f.float_constant(reg) {
            Some(value) if is_signalling(value) => return Nans::Any,
            Some(value) if value.to_f64().is_nan() => return Nans::Quiet,
            Some(_) => return Nans::None,
            None if f.flags(def).contains(Flags::NNAN) => return Nans::None,
            None if depth == 0 => return Nans::Any,
            None => {}
        }
        let inner = if f.opcode(def) == G_BUILD_VECTOR { computed } else { Nans::Any };
        // The most that `count` sources, after the first `skipped`, can be.
        let mut sources = |skipped, count| {
            let traced =
                f.source_regs(def).skip(skipped).take(count).map(|reg| self.trace(reg, depth - 1, inner));
            traced.max().unwrap_or(Nans::Any)
        };
        let is_ordinary =
            |reg| f.float_constant(reg).is_some_and(|it| it.to_f64().is_normal() && it.to_f64() > 0.0);
        match f.opcode(def) {
            COPY | G_FNEG | G_FABS | G_FCOPYSIGN | G_EXTRACT_VECTOR_ELT => sources(0, 1),
            G_VECREDUCE_FMIN | G_VECREDUCE_FMAX | G_VECREDUCE_FMINIMUM | G_VECREDUCE_FMAXIMUM => {
                sources(0, 1)
            }
            G_INSERT_VECTOR_ELT | G_SHUFFLE_VECTOR => sources(0, 2),
            G_SELECT => sources(1, 2),
            G_BUILD_VECTOR => sources(0, usize::MAX),

            G_SITOFP | G_UITOFP => Nans::None,
            G_FCANONICALIZE => sources(0, 1).min(Nans::Quiet),
            G_FPEXT | G_FPTRUNC | G_FFREXP | G_FLDEXP | G_STRICT_FLDEXP => sources(0, 1).min(computed),
            G_FPOWI | G_FEXP | G_FEXP2 | G_FEXP10 => sources(0, 1).min(computed),
            G_FFLOOR | G_FCEIL | G_FRINT | G_FNEARBYINT => sources(0, 1).min(computed),
            G_INTRINSIC_TRUNC | G_INTRINSIC_ROUND | G_INTRINSIC_ROUNDEVEN => sources(0, 1).min(computed),
            G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FMINIMUMNUM | G_FMAXIMUMNUM => {
                sources(0, 1).min(sources(1, 1)).min(computed)
            }
            G_FMINIMUM | G_FMAXIMUM => sources(0, 2).min(computed),

            // These make NaNs of infinities, zeros or negative numbers.
            G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_STRICT_FADD | G_STRICT_FSUB | G_STRICT_FMUL
            | G_FSQRT | G_FLOG | G_FLOG2 | G_FLOG10 | G_FSIN | G_FCOS => {
                if f.source_regs(def).all(is_ordinary) { Nans::None } else { computed }
            }
            G_FMA | G_FMAD | G_STRICT_FMA | G_FTAN | G_FASIN | G_FACOS | G_FATAN | G_FATAN2 | G_FSINH
            | G_FCOSH | G_FTANH => computed,
            _ => Nans::Any,
        }
    }
}

pub(super) fn is_signalling(value: Float) -> bool {
    let quiet_bit = match value.format() {
        FloatFormat::Half => 9,
        FloatFormat::BFloat => 6,
        FloatFormat::Single => 22,
        _ => 51,
    };
    value.to_f64().is_nan() && value.to_bits() >> quiet_bit & 1 == 0
}
