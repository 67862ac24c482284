//! Checks a function that uses an approximate result as an operand.
//!
//! The original may give any float within the tolerance, and all that follows depends on which. So it is
//! told to give one that the candidate has computed. If the two then agree, that float is a witness that the
//! original allows the candidate's result. If not, nothing is learnt, as another float might have been one.

use std::cell::RefCell;

use gisel_interp::{Bits, Environment, Hooks, Nondeterminism, Outcome, Settings, Value};
use gisel_mir::Inst;

use crate::Checker;

/// How many of the candidate's values are kept to choose from.
const MAX_VALUES: usize = 20_000;

impl Checker<'_> {
    /// A run of the original in which its approximate results are the candidate's, where they may be.
    pub(crate) fn run_with_witnesses(&self, environment: &dyn Environment, settings: Settings) -> Outcome {
        let (original, candidate) = (self.original.function(), self.candidate.function());
        let seen = RefCell::new(Vec::<(u32, Bits)>::new());
        let note = |inst: Inst, index: usize, value: &mut Value| {
            let Some(reg) = candidate.defs(inst).nth(index) else { return };
            let (ty, number, mut seen) = (candidate.ty(reg), candidate.reg_number(reg), seen.borrow_mut());
            if ty.float_format().is_some() && ty.bits() == value.width() && seen.len() < MAX_VALUES {
                seen.extend(value.elements(ty).iter().map(|element| (number, element.bits().clone())));
            }
        };
        let mut resolved = settings;
        resolved.nondeterminism = Nondeterminism::Resolved;
        self.candidate.run_with_hooks(environment, resolved, Hooks { tap: Some(&note), ..Hooks::default() });
        let seen = seen.take();
        let replace = |inst: Inst, index: usize, value: &mut Value| {
            let Some(reg) = original.defs(inst).nth(index) else { return };
            for tolerance in value.clone().tolerances().iter().filter(|it| it.has_choice()) {
                let fits = |(_, bits): &&(u32, Bits)| {
                    bits.width() == tolerance.format.bits()
                        && bits.to_u64().is_some_and(|it| tolerance.allows(it))
                };
                // A legalizer mostly keeps the register. Otherwise the last value is the most refined.
                let is_same_register = |&&(number, _): &&(u32, Bits)| number == original.reg_number(reg);
                if let Some((_, bits)) = seen.iter().filter(fits).max_by_key(is_same_register) {
                    *value = value.insert(tolerance.offset, &bits.clone().into());
                }
            }
        };
        self.original.run_with_hooks(environment, settings, Hooks { tap: Some(&replace), ..Hooks::default() })
    }
}
