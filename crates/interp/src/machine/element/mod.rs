//! What the definition of an operation sees of one element, and how it describes its results.

mod each;
mod evaluate;

use gisel_mir::{Flags, FloatFormat, Predicate};

use super::fast_math;
use crate::{Approximation, Bits, Encoding, FloatMode, Nondeterminism, Tolerance};

/// One element of an instruction: its arguments, and the means to describe its results.
///
/// A request that the instruction cannot meet, such as for a missing argument or a float of 24 bits,
/// is answered with zero, and stops the run afterwards.
pub struct Element<'e> {
    args: &'e [&'e Bits],
    context: &'e Context,
    second: Option<Bits>,
    poison: Bits,
    /// For each result, whether any value is allowed.
    is_free: [bool; 2],
    /// Whether that is so because of `afn`.
    is_relaxed: bool,
    /// Whether other arguments might make the results poison.
    may_be_poison: bool,
    tolerance: Option<Tolerance>,
    is_malformed: bool,
}

/// What is the same for all elements.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    name: &'static str,
    flags: Flags,
    pub predicate: Option<Predicate>,
    pub widths: [u32; 2],
    /// Which operands are of `bf16`, a bit each: the first result, then the arguments.
    bfloats: u32,
    pub mode: FloatMode,
    nondeterminism: Nondeterminism,
    pub approximation: Approximation,
    /// Those of the flags that are taken at their word.
    exploited_flags: Flags,
}

/// Integers.
impl<'e> Element<'e> {
    /// The first `N` arguments.
    #[inline]
    pub fn args<const N: usize>(&mut self) -> [Bits; N] {
        std::array::from_fn(|index| self.arg(index))
    }

    /// Argument `index`.
    #[inline]
    pub fn arg(&mut self, index: usize) -> Bits {
        self.is_malformed |= index >= self.args.len();
        self.args.get(index).map_or_else(|| Bits::zero(self.width()), |&bits| bits.clone())
    }

    /// The first arguments, which must have these widths.
    pub fn sized<const N: usize>(&mut self, widths: [u32; N]) -> [Bits; N] {
        std::array::from_fn(|index| {
            let arg = self.arg(index);
            self.is_malformed |= arg.width() != widths[index];
            arg.zext(widths[index])
        })
    }

    /// Argument `index` as a signed number, saturated to 32 bits. It must not be a term.
    pub fn number(&mut self, index: usize) -> i32 {
        let arg = self.arg(index);
        self.is_malformed |= arg.formula().is_some();
        let limit = if arg.sign().is_zero() { i32::MAX } else { i32::MIN };
        arg.to_int().and_then(|value| value.to_i64()?.try_into().ok()).unwrap_or(limit)
    }

    /// The width of the first result.
    #[inline]
    pub fn width(&self) -> u32 {
        self.context.widths[0]
    }

    /// Whether the instruction has any of `flags`.
    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.context.flags.intersects(flags)
    }

    /// The condition of a comparison.
    pub fn predicate(&mut self) -> Predicate {
        self.is_malformed |= self.context.predicate.is_none();
        self.context.predicate.unwrap_or(Predicate::Eq)
    }

    /// Sets the second result. A single bit is zero-extended, and anything else sign-extended.
    pub fn set_second(&mut self, bits: Bits) {
        let width = self.context.widths[1];
        self.second = Some(if bits.width() == 1 { bits.zext(width) } else { bits.sext(width) });
    }

    /// Makes the results poison if `condition` holds.
    #[inline]
    pub fn poison_if(&mut self, condition: Bits) {
        self.poison = self.poison.or(&condition);
        self.may_be_poison = true;
    }

    /// Makes the results poison if the instruction has `flag` and `is_broken` holds.
    #[inline]
    pub fn promise(&mut self, flag: Flags, is_broken: impl FnOnce() -> Bits) {
        if self.has(flag) {
            self.poison_if(is_broken());
        }
    }
}

/// Floats.
impl Element<'_> {
    /// The format of the floats of `width` bits.
    pub fn format_of(&mut self, width: u32) -> FloatFormat {
        self.required(self.context.mode.format(width))
    }

    /// The format of the first result.
    pub fn format(&mut self) -> FloatFormat {
        self.required(self.context.format(0, self.width()))
    }

    /// The format and the encoding of argument `index`.
    pub fn encoding(&mut self, index: usize) -> (FloatFormat, u64) {
        let (width, bits) = self.args.get(index).map_or((0, None), |arg| (arg.width(), arg.to_u64()));
        (self.required(self.context.format(index + 1, width)), bits.unwrap_or(0))
    }

    /// Which of its allowed answers the hardware gives for these arguments: from -1 for the least in
    /// magnitude to 1 for the greatest, and 0 for the best. The operation must be [hardware_dependent](Operation::hardware_dependent).
    pub fn bias(&self) -> f64 {
        self.context.approximation.bias(self.args.first().and_then(|arg| arg.to_u64()).unwrap_or(0))
    }

    /// The treatment of the denormals of `format`.
    pub fn flushing(&self, format: FloatFormat) -> crate::Flushing {
        self.context.mode.flushing(format)
    }

    fn required(&mut self, format: Option<FloatFormat>) -> FloatFormat {
        self.is_malformed |= format.is_none();
        format.unwrap_or(FloatFormat::Single)
    }

    /// The first `N` arguments as floats, flushed if the mode says so.
    pub fn floats<const N: usize>(&mut self) -> [f64; N] {
        std::array::from_fn(|index| {
            let (format, bits) = self.encoding(index);
            let value = self.checked(format.decode(bits));
            self.unspecified_if(self.may_flush(format) && format.is_denormal(value));
            if self.context.mode.flushing(format).inputs { format.flush(value) } else { value }
        })
    }

    /// Rounds an intermediate result, and flushes it if the mode says so.
    pub fn intermediate(&mut self, exact: f64) -> f64 {
        let format = self.format();
        let value = format.round(exact);
        self.unspecified_if(self.may_flush(format) && format.is_denormal(value));
        if self.context.mode.flushing(format).outputs { format.flush(value) } else { value }
    }

    /// The float nearest to `exact`, as the first result.
    pub fn round(&mut self, exact: f64) -> Bits {
        let format = self.format();
        let (any_zero, may_flush) = (self.has(Flags::NSZ), self.may_flush(format));
        self.tolerance = Some(Tolerance { any_zero, may_flush, ..Tolerance::new(format, exact) });
        let value = self.checked(format.round(exact));
        let flushes = self.context.mode.flushing(format).outputs;
        Bits::new(self.width(), format.encode(if flushes { format.flush(value) } else { value }))
    }

    /// Widens the tolerance of the result that was last [rounded](Element::round).
    pub fn allow(&mut self, widen: impl FnOnce(&mut Tolerance)) {
        self.tolerance.as_mut().map(widen);
    }

    /// Says that for these arguments any results are allowed, of which this gives one.
    pub fn unspecified_if(&mut self, condition: bool) {
        self.is_free = self.is_free.map(|is_free| is_free || condition);
    }

    /// The same, where it is a fast-math flag that allows them.
    pub(crate) fn relaxed_if(&mut self, condition: bool) {
        self.is_relaxed |= condition;
        self.unspecified_if(condition);
    }

    /// Says that for these arguments a function promises poison, although its code gives some number.
    pub(crate) fn out_of_range_if(&mut self, condition: bool) {
        self.poison_if((condition && self.context.nondeterminism == Nondeterminism::Tracked).into());
    }

    /// Says that for these arguments any second result is allowed.
    pub fn second_unspecified_if(&mut self, condition: bool) {
        self.is_free[1] |= condition;
    }

    fn may_flush(&self, format: FloatFormat) -> bool {
        let flushing = self.context.mode.flushing(format);
        flushing.inputs || flushing.outputs || flushing.tolerated || self.has(Flags::AFN)
    }

    pub(crate) fn checked(&mut self, value: f64) -> f64 {
        let Context { flags, exploited_flags, nondeterminism, .. } = *self.context;
        let binding = if nondeterminism == Nondeterminism::Tracked { flags } else { exploited_flags };
        if binding.intersects(Flags::NNAN | Flags::NINF) {
            let flag = if value.is_nan() { Flags::NNAN } else { Flags::NINF };
            self.poison_if((!value.is_finite() && binding.contains(flag)).into());
        }
        value
    }

    /// What the first result becomes where the instruction takes its liberties.
    fn exploit_flags(&self, nominal: Bits) -> Bits {
        let exploited_flags = self.context.exploited_flags;
        match (nominal.to_u64(), &self.tolerance) {
            _ if exploited_flags.is_empty() || self.context.nondeterminism == Nondeterminism::Tracked => {
                nominal
            }
            _ if self.is_relaxed && exploited_flags.contains(Flags::AFN) => nominal.not(),
            (Some(bits), Some(tolerance)) => {
                nominal.like(fast_math::farthest(bits, tolerance, exploited_flags))
            }
            _ => nominal,
        }
    }
}
