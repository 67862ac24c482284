//! Collects what a comparison of two outcomes finds, whether they hold numbers or terms.

use gisel_interp::{Bits, Value};
use gisel_mir::Type;

use crate::{Mismatch, Site, mismatch};

/// A comparison ends at the first mismatch that is certain.
pub(crate) type Check<T = ()> = Result<T, Box<Mismatch>>;

/// Gets a value of the original and the candidate's, and gives what to judge in place of the latter.
pub(crate) type Reading<'r> = &'r dyn Fn(&Value, &Value) -> Value;

pub(crate) struct Findings<'r> {
    reading: Reading<'r>,
    /// The condition under which there is a mismatch that is not certain.
    pub wrong: Bits,
    /// The condition under which the original defines some output.
    pub defined: Bits,
    /// Whether the original leaves any bit of an output open.
    pub has_open_bits: bool,
    /// Whether a mismatch may only mean that terms could not be compared.
    pub is_unsure: bool,
    pub worst_ulps: Option<f64>,
}

/// The usual [`Reading`]: an undef output has the bits that it happens to have.
pub(crate) fn nominal(_: &Value, actual: &Value) -> Value {
    if actual.is_known() { actual.clone() } else { actual.choose(actual.bits()) }
}

impl<'r> Findings<'r> {
    pub fn new(reading: Reading<'r>) -> Findings<'r> {
        let (wrong, defined) = (false.into(), false.into());
        Findings { reading, wrong, defined, has_open_bits: false, is_unsure: false, worst_ulps: None }
    }

    /// Notes that there is a `mismatch` if `condition` holds.
    pub fn forbid(&mut self, condition: &Bits, mismatch: impl FnOnce() -> Mismatch) -> Check {
        if condition.to_u64() == Some(1) {
            return Err(mismatch().into());
        }
        self.wrong = self.wrong.or(condition);
        Ok(())
    }

    /// Compares one observable value.
    pub fn compare(
        &mut self,
        site: impl FnOnce() -> Site,
        ty: Type,
        expected: &Value,
        actual: &Value,
    ) -> Check {
        let actual = (self.reading)(expected, actual).with_nans_of(expected);
        let is_wrong = mismatch::violates(ty, expected, &actual);
        self.forbid(&is_wrong, || Mismatch::Value {
            site: site(),
            ty,
            expected: expected.clone(),
            actual: actual.clone(),
        })?;
        let has_tolerance = !expected.tolerances().is_empty();
        self.defined =
            self.defined.or(&if has_tolerance { true.into() } else { expected.unknown().not().any() });
        self.has_open_bits |= expected.is_poison() || !expected.free_bits().is_zero();
        self.worst_ulps = mismatch::errors(expected, &actual).chain(self.worst_ulps).reduce(f64::max);
        Ok(())
    }
}
