//! Floating-point operations on columns.
//!
//! A [`Kernel`] is a loop around the same function that defines an operation on one element. It gives
//! the nominal result. An operation that has no kernel is evaluated an element at a time.

use std::sync::Arc;

use gisel_mir::FloatFormat::{self, Double, Half, Single};

use super::Context;
use crate::{Bits, Encoding};

/// The length of a column. The columns of a typical expansion then fit the processor's cache.
pub(crate) const ROWS: usize = 256;

/// Each argument's width and values. Those of more than 64 bits have no values here.
pub(super) type Arguments<'a> = [(u32, &'a [u64])];
/// Gives `None` if it does not take these arguments.
type Loop = dyn Fn(&Context, &Arguments, &mut [u64]) -> Option<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Kernel(pub(super) Arc<Loop>);

/// Applies `f` to each row. With its length known, the loop has no bounds checks to hinder vectorization.
#[inline(always)]
pub(crate) fn zip<const N: usize>(operands: [&[u64]; N], results: &mut [u64], f: impl Fn([u64; N]) -> u64) {
    let operands = operands.map(|operand| &operand[..ROWS]);
    for (row, result) in results[..ROWS].iter_mut().enumerate() {
        *result = f(std::array::from_fn(|index| operands[index][row]));
    }
}

/// How the floats of one operand are read or written.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Codec {
    format: FloatFormat,
    flushes: bool,
}

impl Codec {
    #[inline(always)]
    fn read(self, bits: u64) -> f64 {
        let value = self.format.decode(bits);
        if self.flushes { self.format.flush(value) } else { value }
    }

    #[inline(always)]
    fn write(self, exact: f64) -> u64 {
        self.format.encode(if self.flushes { self.format.flush(self.format.round(exact)) } else { exact })
    }
}

/// Compiles `$body` once more for each common codec, as a constant, so that its loop has no branch.
macro_rules! specialized {
    ($($codec:ident),+ => $body:expr) => {
        match [$($codec),+] {
            all if all.iter().all(|&it| it == Codec { format: Half, flushes: false }) => {
                $(let $codec = Codec { format: Half, flushes: false };)+
                $body
            }
            all if all.iter().all(|&it| it == Codec { format: Single, flushes: false }) => {
                $(let $codec = Codec { format: Single, flushes: false };)+
                $body
            }
            all if all.iter().all(|&it| it == Codec { format: Double, flushes: false }) => {
                $(let $codec = Codec { format: Double, flushes: false };)+
                $body
            }
            _ => $body,
        }
    };
}

/// The first `N` arguments, if they have one format.
fn inputs<'a, const N: usize>(
    context: &Context,
    arguments: &Arguments<'a>,
) -> Option<(Codec, [&'a [u64]; N])> {
    let arguments = arguments.first_chunk::<N>()?;
    let format = context.format(1, arguments[0].0)?;
    let is_uniform = (1..).zip(arguments).all(|(index, it)| context.format(index, it.0) == Some(format));
    is_uniform
        .then(|| (Codec { format, flushes: context.mode.flushing(format).inputs }, arguments.map(|it| it.1)))
}

fn output(context: &Context) -> Option<Codec> {
    let format = context.format(0, context.widths[0])?;
    Some(Codec { format, flushes: context.mode.flushing(format).outputs })
}

impl Kernel {
    /// The float nearest to `f` of `N` floats and the result's format.
    pub fn rounding<const N: usize>(
        f: impl Fn([f64; N], FloatFormat) -> f64 + Send + Sync + 'static,
    ) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, columns), to) = (inputs(context, arguments)?, output(context)?);
            specialized!(from, to => zip(columns, results, |bits| to.write(f(bits.map(|it| from.read(it)), to.format))));
            Some(())
        }))
    }

    /// The same for one float. `f` also gets the [bias](crate::Element::bias).
    pub fn approximating(f: impl Fn(f64, FloatFormat, f64) -> f64 + Send + Sync + 'static) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, columns), to, approximation) =
                (inputs(context, arguments)?, output(context)?, context.approximation);
            specialized!(from, to => zip(columns, results, |[x]| to.write(f(from.read(x), to.format, approximation.bias(x, from.format.bits())))));
            Some(())
        }))
    }

    /// The float nearest to `f` of a float and a 32-bit number.
    pub fn scaling(f: impl Fn(f64, i32) -> f64 + Send + Sync + 'static) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, [floats]), to) = (inputs(context, arguments)?, output(context)?);
            let &[_, (32, numbers)] = arguments else { return None };
            specialized!(from, to => zip([floats, numbers], results, |[x, n]| to.write(f(from.read(x), n as i32))));
            Some(())
        }))
    }

    /// The float nearest to `f` of two floats, and of whether either is a signalling NaN.
    pub fn choosing(f: impl Fn([f64; 2], bool) -> f64 + Send + Sync + 'static) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, columns), to) = (inputs(context, arguments)?, output(context)?);
            specialized!(from, to => zip(columns, results, |[a, b]| {
                let signals = from.format.is_signalling(a) | from.format.is_signalling(b);
                to.write(f([from.read(a), from.read(b)], signals))
            }));
            Some(())
        }))
    }

    /// The integer that `f` makes of a float and the result's width.
    pub fn converting(f: impl Fn(f64, u32) -> Bits + Send + Sync + 'static) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, columns), width) = (inputs(context, arguments)?, context.widths[0]);
            zip(columns, results, |[x]| f(from.read(x), width).to_u64().unwrap_or_default());
            Some(())
        }))
    }

    /// Whether the instruction's predicate holds of two floats.
    pub fn comparing() -> Kernel {
        Kernel(Arc::new(|context, arguments, results| {
            let ((from, columns), predicate) = (inputs(context, arguments)?, context.predicate?);
            let [less, equal, greater, unordered] =
                [0.0, 1.0, 2.0, f64::NAN].map(|x: f64| predicate.holds(x.partial_cmp(&1.0)));
            specialized!(from => zip(columns, results, |[a, b]| {
                let (a, b) = (from.read(a), from.read(b));
                let is_nan = a.is_nan() | b.is_nan();
                (less & (a < b) | equal & (a == b) | greater & (a > b) | unordered & is_nan).into()
            }));
            Some(())
        }))
    }

    /// `f` of the format and the encoding of a float, and of the 64-bit number after it.
    pub fn inspecting(f: impl Fn(FloatFormat, u64, u64) -> bool + Send + Sync + 'static) -> Kernel {
        Kernel(Arc::new(move |context, arguments, results| {
            let ((from, [floats]), &[_, (64, numbers)]) = (inputs(context, arguments)?, arguments) else {
                return None;
            };
            specialized!(from => zip([floats, numbers], results, |[bits, number]| f(from.format, bits, number).into()));
            Some(())
        }))
    }
}
