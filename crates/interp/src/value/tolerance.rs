//! How far the result of a floating-point operation may be from the exact one.

use gisel_mir::{Flags, FloatFormat};

use crate::nans::Nans;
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
    /// The result before rounding. A NaN stands for all that the operation may give.
    pub exact: f64,
    /// The error allowed, in units in the last place.
    pub ulps: f64,
    /// An absolute error that is allowed as well.
    pub absolute: f64,
    /// Whether a zero may have either sign.
    pub(crate) any_zero: bool,
    /// Whether a zero may stand for a denormal.
    pub(crate) may_flush: bool,
    /// Other results before rounding, which are allowed the same error.
    pub(crate) alternatives: [Option<f64>; 3],
    /// Which NaNs are allowed, if any is.
    pub(crate) nans: Nans,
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
            alternatives: [None; 3],
            nans: Nans::default(),
        }
    }

    /// Allows `exact` too. False if there is no room for it.
    pub(crate) fn add(&mut self, exact: f64) -> bool {
        let is_same = |known: f64| match self.is_approximate() {
            true => known.to_bits() == exact.to_bits() || known.is_nan() && exact.is_nan(),
            false => self.format.encode(known) == self.format.encode(exact),
        };
        let is_known = self.results().any(is_same);
        is_known || self.alternatives.iter_mut().find(|it| it.is_none()).map(|it| *it = Some(exact)).is_some()
    }

    /// Allows all that `other` does too. False if there is no room for it.
    pub(crate) fn add_all(&mut self, other: &Tolerance) -> bool {
        (self.ulps, self.absolute) = (self.ulps.max(other.ulps), self.absolute.max(other.absolute));
        self.any_zero |= other.any_zero;
        self.may_flush |= other.may_flush;
        self.nans.add_all(&other.nans);
        other.results().all(|exact| self.add(exact))
    }

    /// The set of the members with their signs flipped.
    pub(crate) fn negated(mut self) -> Tolerance {
        (self.exact, self.alternatives) = (-self.exact, self.alternatives.map(|it| it.map(|it| -it)));
        self.nans.is_negative = self.nans.is_negative.map(|it| !it);
        self
    }

    /// Whether only NaNs are in the set.
    pub(crate) fn is_nan(&self) -> bool {
        self.results().all(f64::is_nan)
    }

    /// Whether the set has several numbers, besides the zeros, so that what follows depends on which it is.
    pub fn has_choice(&self) -> bool {
        let mut finite = self.results().filter(|it| it.is_finite());
        finite.next().is_some() && (self.is_approximate() || self.alternatives[0].is_some())
    }

    /// Whether a float operation can tell at most two members apart: the nominal one and its
    /// [twin](Tolerance::twin).
    pub(crate) fn is_pair(&self) -> bool {
        self.is_nan() || self.alternatives[0].is_none() && !self.is_approximate()
    }

    /// The other member of a [pair](Tolerance::is_pair): a signalling NaN, the opposite zero, or a denormal
    /// and the zero that it is flushed to.
    pub(crate) fn twin(&self, nominal: u64) -> Option<u64> {
        if self.is_nan() {
            return self.nans.signalling(self.format);
        }
        let members = [self.exact, 0f64.copysign(self.exact), 0f64.copysign(-self.exact)];
        members.map(|it| self.format.encode(it)).into_iter().find(|&it| it != nominal && self.allows(it))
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
        if self.format.decode(actual).is_nan() {
            return self.results().any(f64::is_nan) && self.nans.contains(self.format, actual);
        }
        self.results().any(|exact| !exact.is_nan() && Tolerance { exact, ..*self }.is_near(actual))
    }

    /// Whether the number `actual` may stand for the exact result.
    fn is_near(&self, actual: u64) -> bool {
        let (value, bound) = (self.format.decode(actual), self.bound());
        let has_sign = value.is_sign_negative() == self.exact.is_sign_negative();
        let is_flushed = self.may_flush && self.exact.abs() - bound < self.format.min_normal();
        actual == self.format.encode(self.exact)
            || value == 0.0 && self.any_zero && self.format.round(self.exact) == 0.0
            || value == 0.0 && is_flushed && (has_sign || self.any_zero || self.is_approximate())
            || self.is_approximate() && self.exact.is_finite() && self.distance(actual) <= bound
    }

    fn results(&self) -> impl Iterator<Item = f64> + use<> {
        [self.exact].into_iter().chain(self.alternatives.into_iter().flatten())
    }

    /// A member of the set that lies as far from `nominal` as the fast-math `flags` allow.
    pub(crate) fn farthest(&self, nominal: u64, flags: Flags) -> u64 {
        let format = self.format;
        if format.decode(nominal) == 0.0 && flags.contains(Flags::NSZ) {
            return nominal ^ format.encode(-0.0);
        }
        let reach = self.bound() - format.ulp(self.exact) / 2.0;
        let displaced = self.exact + if nominal & 1 == 0 { reach } else { -reach };
        let by_arcp = self.alternatives[0].filter(|_| flags.contains(Flags::ARCP));
        let by_afn = (reach > 0.0 && flags.contains(Flags::AFN)).then_some(displaced);
        let mut candidates = by_arcp.into_iter().chain(by_afn).map(|value| format.encode(value));
        candidates.find(|&bits| self.allows(bits)).unwrap_or(nominal)
    }

    /// The bits in which members of the set differ.
    pub(crate) fn varying_bits(&self) -> Bits {
        let format = self.format;
        let is_tiny = self.exact.abs() < format.min_normal();
        let mask = match () {
            _ if self.alternatives[0].is_some() => u64::MAX,
            _ if self.exact.is_nan() => self.nans.varying_bits(format),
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
