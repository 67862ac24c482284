//! What the definition of an operation sees of one element, and how it describes its results.

mod evaluate;
mod floats;
mod ieee;
mod kernel;
mod spread;
mod terms;

pub(crate) use evaluate::{Domain, Elementwise, FloatCall};
use gisel_mir::{Flags, FloatFormat, Predicate};
pub(crate) use ieee::{Ieee, NanRule, Rounding};
pub(crate) use kernel::{Kernel, ROWS, zip};
pub use spread::POISON_FLAGS;

use crate::{Approximation, Bits, FloatMode, Tolerance};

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
    is_unspecified: [bool; 2],
    /// Whether that is so because of `afn`.
    is_relaxed: bool,
    /// Whether other arguments might make the results poison.
    may_be_poison: bool,
    tolerance: Option<Tolerance>,
    /// The bits of a first result without a tolerance that may also be flipped.
    varying: Option<Bits>,
    readings: floats::Readings<'e>,
    is_malformed: bool,
}

/// Which bits of a result become unknown when some bits of an operand are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// All of them.
    All,
    /// Those at and above the lowest unknown bit, as in a product.
    Upward,
    /// Those at the same position, and those that a carry from there can reach, as in a sum.
    Carried,
    /// Those at the same position, unless the other operand decides the bit alone.
    Bitwise,
    /// The operation only moves the bits of this many leading operands, as a shift does, and their
    /// unknown bits move along. An unknown bit in any other operand makes the whole result unknown.
    Moved(usize),
}

/// Whether an element may hold several lanes of a vector, of which only some are poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// No. Poison in an operand makes the whole result poison.
    None,
    /// Yes, so poison is followed bit by bit.
    Lanes,
    /// Yes, and one operand is a mask, which removes lanes together with their poison.
    Masked,
}

/// What is the same for all elements of one instruction.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub name: &'static str,
    pub flags: Flags,
    pub predicate: Option<Predicate>,
    /// Those of the two results.
    pub widths: [u32; 2],
    /// Which operands are of `bf16`, a bit each: the first result, then the arguments.
    pub bfloats: u32,
    pub mode: FloatMode,
    /// Whether nondeterminism is [tracked](crate::Nondeterminism::Tracked).
    pub is_tracked: bool,
    pub packing: Packing,
    pub approximation: Approximation,
    /// Those of `flags` that the run [exploits](crate::Settings::exploited_flags).
    pub exploited_flags: Flags,
}

impl Context {
    /// The format of a float of `width` bits in the first result, which is operand 0, or in an argument.
    #[inline]
    fn format(&self, operand: usize, width: u32) -> Option<FloatFormat> {
        let is_bfloat = self.bfloats.unbounded_shr(operand as u32) & 1 == 1;
        if is_bfloat { Some(FloatFormat::BFloat) } else { self.mode.format(width) }
    }
}

impl Element<'_> {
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
    pub(crate) fn has(&self, flags: Flags) -> bool {
        self.context.flags.intersects(flags)
    }

    /// The condition of a comparison.
    pub(crate) fn predicate(&mut self) -> Predicate {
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

    /// Makes the results poison if the instruction has `flag` and `is_violated` holds.
    #[inline]
    pub(crate) fn check_flag(&mut self, flag: Flags, is_violated: impl FnOnce() -> Bits) {
        if self.has(flag) {
            self.poison_if(is_violated());
        }
    }
}

/// What the generic opcodes and the built-in targets need besides.
#[doc(hidden)]
impl Element<'_> {
    /// The first arguments, which must have these widths.
    pub fn sized<const N: usize>(&mut self, widths: [u32; N]) -> [Bits; N] {
        std::array::from_fn(|index| {
            let arg = self.arg(index);
            self.is_malformed |= arg.width() != widths[index];
            arg.zext(widths[index])
        })
    }

    /// Which of its allowed results the hardware gives for these arguments: from -1 for the least in
    /// magnitude to 1 for the greatest, and 0 for the nearest. An operation that asks must be
    /// [declared](crate::Operation::hardware_dependent) to do so.
    pub fn bias(&self) -> f64 {
        let first = self.args.first().and_then(|arg| Some((arg.to_u64()?, arg.width().max(1))));
        let (argument, width) = first.unwrap_or((0, 1));
        self.context.approximation.bias(argument, width)
    }

    /// If `condition` holds, any results are allowed, and the computed ones are only an example.
    pub fn unspecified_if(&mut self, condition: bool) {
        self.is_unspecified = self.is_unspecified.map(|is_unspecified| is_unspecified || condition);
    }

    /// The same, where it is `afn` that allows them.
    pub(crate) fn relaxed_if(&mut self, condition: bool) {
        self.is_relaxed |= condition;
        self.unspecified_if(condition);
    }

    /// If `condition` holds, any second result is allowed.
    pub fn second_unspecified_if(&mut self, condition: bool) {
        self.is_unspecified[1] |= condition;
    }

    /// Allows the `mask` bits of a first result that has no tolerance to be anything.
    pub(crate) fn vary(&mut self, mask: Bits) {
        self.varying = Some(self.varying.as_ref().map_or(mask.clone(), |known| known.or(&mask)));
    }
}
