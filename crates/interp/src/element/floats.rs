//! How an operation reads floats and rounds its result.
//!
//! An operand may have two readings: a denormal that may be flushed, a zero whose sign `nsz` leaves open, a
//! result that may be a signalling NaN. The operation is then evaluated for each, and may give any of the results.

use gisel_mir::{Flags, FloatFormat};

use super::Element;
use crate::float::scramble;
use crate::nans::Nans;
use crate::{Bits, Encoding, Flushing, Tolerance};

/// Only so many operands can have two readings.
const OPERANDS: usize = 3;
/// The choice of flushing a result that is only an operand of the next step.
const INTERMEDIATE: usize = 2 * OPERANDS;

/// The choices in reading the operands, a bit each: first among the members of each operand's set, and then of
/// what to take each member for.
#[derive(Clone, Copy, Default)]
pub(super) struct Readings<'e> {
    /// For each argument that may be one of a [pair](Tolerance::is_pair) of floats, that set.
    pub sets: &'e [Option<&'e Tolerance>],
    /// The choices that go the unusual way in this evaluation.
    pub toggled: u8,
    /// The choices that have come up.
    pub met: u8,
    /// The arguments that were read as floats, and those of them that are NaNs.
    floats: u8,
    nans: u8,
}

impl<'e> Readings<'e> {
    pub fn new(sets: &'e [Option<&'e Tolerance>], toggled: u8) -> Readings<'e> {
        Readings { sets, toggled, ..Readings::default() }
    }

    /// Whether an argument that is a set was taken for a plain number.
    pub fn misses_a_set(&self) -> bool {
        let was_read = |index: usize| index < OPERANDS && self.floats >> index & 1 == 1;
        self.sets.iter().enumerate().any(|(index, set)| set.is_some() && !was_read(index))
    }

    fn set(&self, index: usize) -> Option<&'e Tolerance> {
        self.sets.get(index).copied().flatten()
    }

    fn takes(&mut self, choice: usize) -> bool {
        self.met |= 1 << choice;
        self.toggled >> choice & 1 == 1
    }
}

impl Element<'_> {
    /// The first `N` arguments as floats, flushed if the mode says so.
    pub fn floats<const N: usize>(&mut self) -> [f64; N] {
        std::array::from_fn(|index| {
            let (format, bits) = self.encoding(index);
            let (value, choice) = (self.checked(format.decode(bits)), OPERANDS + index.min(OPERANDS - 1));
            match value == 0.0 && self.has(Flags::NSZ) && self.readings.takes(choice) {
                true => -value,
                false => self.flushed(format, value, self.flushing(format).inputs, choice),
            }
        })
    }

    /// The float nearest to `exact`, as the first result.
    pub fn round(&mut self, exact: f64) -> Bits {
        let format = self.format();
        let (flushing, value) = (self.flushing(format), self.checked(format.round(exact)));
        let mut tolerance = Tolerance::new(format, exact);
        tolerance.may_flush = self.may_flush(format);
        // Only the hardware's own flushing is known to keep the sign.
        tolerance.any_zero =
            self.has(Flags::NSZ) || flushing.tolerated && !flushing.outputs && format.is_denormal(value);
        if self.readings.nans != 0 {
            tolerance.nans = self.operand_nans().in_format(format);
        }
        self.tolerance = Some(tolerance);
        Bits::new(self.width(), format.encode(if flushing.outputs { format.flush(value) } else { value }))
    }

    /// The format of the first result.
    pub fn format(&mut self) -> FloatFormat {
        self.required(self.context.format(0, self.width()))
    }
}

/// What the generic opcodes and the built-in targets need besides.
#[doc(hidden)]
impl Element<'_> {
    /// The format and the encoding of argument `index`.
    pub fn encoding(&mut self, index: usize) -> (FloatFormat, u64) {
        let (width, bits) = self.args.get(index).map_or((0, None), |arg| (arg.width(), arg.to_u64()));
        let (format, bits) = (self.required(self.context.format(index + 1, width)), bits.unwrap_or(0));
        let set = self.readings.set(index);
        if index < OPERANDS && set.is_none_or(|set| set.format == format) {
            self.readings.floats |= 1 << index;
            self.readings.nans |= u8::from(format.decode(bits).is_nan()) << index;
        }
        let twin =
            set.and_then(|set| set.twin(bits)).filter(|_| self.readings.takes(index.min(OPERANDS - 1)));
        (format, twin.unwrap_or(bits))
    }

    /// Whether any of the first `count` arguments is a signalling NaN.
    pub(crate) fn has_signalling(&mut self, count: usize) -> bool {
        (0..count).map(|index| self.encoding(index)).any(|(format, bits)| format.is_signalling(bits))
    }

    /// Argument `index`, a float, unchanged as the first result.
    pub fn pass_on(&mut self, index: usize) -> Bits {
        self.tolerance = self.readings.set(index).copied();
        self.arg(index)
    }

    /// Widens the tolerance of the result that was last [rounded](Element::round).
    pub fn allow(&mut self, widen: impl FnOnce(&mut Tolerance)) {
        self.tolerance.as_mut().map(widen);
    }

    /// Allows that result to be the float nearest to `exact` too.
    pub(crate) fn allow_instead(&mut self, exact: f64) {
        let is_lost = self.tolerance.as_mut().is_some_and(|tolerance| !tolerance.add(exact));
        self.unspecified_if(is_lost);
    }

    /// Keeps that result from being a signalling NaN.
    pub(crate) fn keep_quiet(&mut self) {
        self.allow(|tolerance| tolerance.nans = tolerance.nans.quiet());
    }

    /// The treatment of the denormals of `format`.
    pub(crate) fn flushing(&self, format: FloatFormat) -> Flushing {
        self.context.mode.flushing(format)
    }

    /// Rounds an intermediate result, and flushes it if the mode says so.
    pub(crate) fn intermediate(&mut self, exact: f64) -> f64 {
        let format = self.format();
        self.flushed(format, format.round(exact), self.flushing(format).outputs, INTERMEDIATE)
    }

    /// Passes `value` on, and makes the results poison if it violates `nnan` or `ninf`.
    pub(crate) fn checked(&mut self, value: f64) -> f64 {
        let flags = if self.context.is_tracked { self.context.flags } else { self.context.exploited_flags };
        if flags.intersects(Flags::NNAN | Flags::NINF) {
            let flag = if value.is_nan() { Flags::NNAN } else { Flags::NINF };
            self.poison_if((!value.is_finite() && flags.contains(flag)).into());
        }
        value
    }

    /// The NaNs among the arguments that have been read.
    pub(crate) fn operand_nans(&self) -> Nans {
        let mut nans = Nans::default();
        for (index, arg) in self.args.iter().enumerate().take(OPERANDS) {
            match (self.readings.set(index), self.context.format(index + 1, arg.width()), arg.to_u64()) {
                _ if self.readings.nans >> index & 1 == 0 => {}
                (Some(set), ..) => nans.add_all(&set.nans),
                (None, Some(format), Some(bits)) => nans.add(format, bits),
                _ => {}
            }
        }
        nans
    }

    /// The first result, changed as far as the exploited fast-math flags allow.
    pub(super) fn exploit_flags(&self, nominal: Bits) -> Bits {
        let flags = self.context.exploited_flags;
        match (nominal.to_u64(), &self.tolerance) {
            _ if flags.is_empty() || self.context.is_tracked => nominal,
            _ if self.is_relaxed && flags.contains(Flags::AFN) => nominal.not(),
            (Some(bits), Some(tolerance)) => nominal.like(tolerance.farthest(bits, flags)),
            _ => nominal,
        }
    }

    /// The first result, or if that is a NaN, one that the arguments choose among those allowed.
    pub(super) fn choose_nan(&self, nominal: Bits) -> Bits {
        let Some(tolerance) = self.tolerance.as_ref().filter(|it| it.exact.is_nan()) else { return nominal };
        let noise = self.args.iter().fold(0, |noise, arg| scramble(noise ^ arg.to_u64().unwrap_or(0)));
        nominal.like(tolerance.nans.choose(tolerance.format, noise))
    }

    /// Allows the results of `other` too, which read the operands in another way and gave `its_first`.
    pub(super) fn admit(&mut self, first: &Bits, its_first: &Bits, other: &Element) {
        self.poison = self.poison.or(&other.poison);
        self.readings.met |= other.readings.met;
        let is_lost = match (&mut self.tolerance, &other.tolerance) {
            (Some(own), Some(its)) => !own.add_all(its),
            (None, None) => {
                let its_varying = other.varying.clone().unwrap_or_else(|| first.like(0));
                self.vary(first.xor(its_first).or(&its_varying));
                false
            }
            _ => true,
        };
        self.is_unspecified[0] |= other.is_unspecified[0] || is_lost;
        self.is_unspecified[1] |= other.is_unspecified[1] || self.second != other.second;
    }

    /// `value`, or zero if it is a denormal that is flushed. Where that may happen, `choice` can turn it round.
    fn flushed(&mut self, format: FloatFormat, value: f64, by_hardware: bool, choice: usize) -> f64 {
        let is_open = self.may_flush(format) && format.is_denormal(value);
        if is_open && by_hardware != self.readings.takes(choice) { format.flush(value) } else { value }
    }

    fn may_flush(&self, format: FloatFormat) -> bool {
        let flushing = self.flushing(format);
        flushing.inputs || flushing.outputs || flushing.tolerated
    }

    fn required(&mut self, format: Option<FloatFormat>) -> FloatFormat {
        self.is_malformed |= format.is_none();
        format.unwrap_or(FloatFormat::Single)
    }
}
