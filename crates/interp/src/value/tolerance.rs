//! How far the result of a floating-point operation may be from the exact one.

use gisel_mir::{Flags, FloatFormat};

use crate::{Bits, Encoding};

/// What one result of an operation may be, besides its nominal value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    /// Nothing else.
    Exact,
    /// Any float of this set.
    Within(Tolerance),
    /// Any bits, but not poison.
    Unspecified,
    /// Anything.
    Poison,
}

/// The set of floats that may stand in some bits of a [`Value`](crate::Value).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// Where the float starts in the value.
    pub offset: u32,
    /// Its format.
    pub format: FloatFormat,
    /// The result before rounding. A NaN stands for every NaN.
    pub exact: f64,
    /// The error allowed, in units in the last place.
    pub ulps: f64,
    /// An absolute error that is allowed as well.
    pub absolute: f64,
    /// Whether a zero may have either sign.
    pub(crate) any_zero: bool,
    /// Whether a zero may stand for a denormal.
    pub(crate) may_flush: bool,
    /// Another result that is allowed, once it is rounded.
    pub(crate) alternative: Option<f64>,
    /// Whether a NaN must be quiet.
    pub(crate) is_quiet: bool,
}

impl Tolerance {
    /// Allows only the float nearest to `exact`.
    pub(crate) fn new(format: FloatFormat, exact: f64) -> Tolerance {
        Tolerance {
            offset: 0,
            format,
            exact,
            ulps: 0.0,
            absolute: 0.0,
            any_zero: false,
            may_flush: false,
            alternative: None,
            is_quiet: false,
        }
    }

    /// Whether only NaNs are in the set.
    pub(crate) fn is_nan(&self) -> bool {
        self.exact.is_nan() && self.alternative.is_none()
    }

    /// Whether the result may be off by more than rounding.
    pub fn is_approximate(&self) -> bool {
        self.ulps > 0.0 || self.absolute > 0.0
    }

    /// The error of the float `actual`, in units in the last place.
    pub fn error(&self, actual: u64) -> f64 {
        if actual == self.format.encode(self.exact) && self.format.decode(actual).is_infinite() {
            return 0.0;
        }
        self.distance(actual) / self.format.ulp(self.exact)
    }

    /// The [error](Tolerance::error) of an approximate result; `None` where it is no measure of accuracy.
    pub fn measured_error(&self, actual: u64) -> Option<f64> {
        let is_flushed = self.may_flush && self.format.decode(actual) == 0.0;
        // Near a zero, a result that is within an absolute bound is any number of units off.
        let is_meaningful = self.is_approximate() && !is_flushed && self.absolute == 0.0;
        is_meaningful.then(|| self.error(actual)).filter(|error| error.is_finite())
    }

    /// Whether the float `actual` is in the set.
    pub fn allows(&self, actual: u64) -> bool {
        let value = self.format.decode(actual);
        let instead = |exact: f64| Tolerance { exact, alternative: None, ..*self }.allows(actual);
        if self.alternative.is_some_and(instead) {
            return true;
        }
        if self.exact.is_nan() || value.is_nan() {
            return self.exact.is_nan()
                && value.is_nan()
                && !(self.is_quiet && self.format.is_signalling(actual));
        }
        let bound = self.bound();
        actual == self.format.encode(self.exact)
            || value == 0.0 && self.any_zero && self.format.round(self.exact) == 0.0
            || value == 0.0 && self.may_flush && self.exact.abs() - bound < self.format.min_normal()
            || self.is_approximate() && self.exact.is_finite() && self.distance(actual) <= bound
    }

    /// A member of the set that lies as far from `nominal` as the fast-math `flags` allow.
    pub(crate) fn farthest(&self, nominal: u64, flags: Flags) -> u64 {
        let format = self.format;
        if format.decode(nominal) == 0.0 && flags.contains(Flags::NSZ) {
            return nominal ^ format.encode(-0.0);
        }
        let reach = self.bound() - format.ulp(self.exact) / 2.0;
        let displaced = self.exact + if nominal & 1 == 0 { reach } else { -reach };
        let by_arcp = self.alternative.filter(|_| flags.contains(Flags::ARCP));
        let by_afn = (reach > 0.0 && flags.contains(Flags::AFN)).then_some(displaced);
        let mut candidates = by_arcp.into_iter().chain(by_afn).map(|value| format.encode(value));
        candidates.find(|&bits| self.allows(bits)).unwrap_or(nominal)
    }

    /// The bits in which members of the set differ.
    pub(crate) fn varying_bits(&self) -> Bits {
        let format = self.format;
        let is_tiny = self.exact.abs() < format.min_normal();
        let mask = match () {
            _ if self.alternative.is_some() => u64::MAX,
            _ if self.exact.is_nan() => !format.encode(f64::INFINITY),
            _ if self.exact.is_infinite() => 0,
            _ if self.is_approximate() || self.may_flush && is_tiny && self.exact != 0.0 => u64::MAX,
            _ if self.any_zero && format.round(self.exact) == 0.0 => format.encode(-0.0),
            _ => 0,
        };
        Bits::new(format.bits(), mask)
    }

    /// The largest absolute error that is allowed.
    fn bound(&self) -> f64 {
        self.absolute.max(self.ulps * self.format.ulp(self.exact))
    }

    /// How far `actual` is from the exact result. An infinity counts as the power of two after the
    /// largest float, and so does an exact result beyond that.
    fn distance(&self, actual: u64) -> f64 {
        let limit = (4.0 / self.format.min_normal()).min(f64::MAX);
        (self.format.decode(actual).clamp(-limit, limit) - self.exact.clamp(-limit, limit)).abs()
    }
}
