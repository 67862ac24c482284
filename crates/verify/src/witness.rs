//! Checks a function that computes further with an approximate result.
//!
//! The original may give any float within its tolerance, and all that follows depends on which. So it is
//! told to give one that the candidate has computed. If the two then agree, the candidate has done a thing
//! that the original may do. If not, nothing is learnt, as another choice might have served.

use std::cell::RefCell;

use gisel_interp::{Bits, Environment, Nondeterminism, Outcome, Tolerance, Value};
use gisel_mir::Reg;

use crate::Checker;
use crate::testing::{STEP_LIMIT, settings};

/// How many of the candidate's values are kept to choose from.
const MOST_VALUES: usize = 20_000;

impl Checker<'_> {
    /// A run of the original in which its approximate results are the candidate's, where they may be.
    pub(crate) fn run_original_as_witnessed(
        &self,
        environment: &dyn Environment,
        mask: Option<u64>,
    ) -> Outcome {
        let (original, candidate) = (self.original.function(), self.candidate.function());
        let seen = RefCell::new(Vec::<(u32, Bits)>::new());
        let note = |reg: Reg, value: &mut Value| {
            let (ty, mut seen) = (candidate.ty(reg), seen.borrow_mut());
            if ty.float_format().is_some() && ty.bits() == value.width() && seen.len() < MOST_VALUES {
                seen.extend(
                    value
                        .elements(ty)
                        .iter()
                        .map(|element| (candidate.reg_number(reg), element.bits().clone())),
                );
            }
        };
        self.candidate.run_with_tap(
            environment,
            settings(Nondeterminism::Resolved, mask, STEP_LIMIT),
            Some(&note),
        );
        let seen = seen.take();
        let settle = |reg: Reg, value: &mut Value| {
            for tolerance in
                value.tolerances().iter().copied().filter(Tolerance::is_approximate).collect::<Vec<_>>()
            {
                let fits = |bits: &Bits| {
                    bits.width() == tolerance.format.bits()
                        && bits.to_u64().is_some_and(|it| tolerance.allows(it))
                };
                // A legalizer mostly keeps the register. Otherwise the last value is the most refined.
                let is_same_register = |&&(number, _): &&(u32, Bits)| number == original.reg_number(reg);
                if let Some((_, bits)) =
                    seen.iter().filter(|(_, bits)| fits(bits)).max_by_key(is_same_register)
                {
                    *value = value.insert(tolerance.offset, &bits.clone().into());
                }
            }
        };
        self.original.run_with_tap(
            environment,
            settings(Nondeterminism::Tracked, mask, STEP_LIMIT),
            Some(&settle),
        )
    }
}
