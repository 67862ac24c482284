//! The exact floating-point operations, in SMT-LIB's theory of floats.

use std::cmp::Ordering;

use gisel_mir::{ApInt, Flags};

use super::Context;
use crate::formula::FloatDefinition;
use crate::term::{Layout, literal};
use crate::{Bits, Encoding, Flushing};

/// An operation that IEEE 754 defines.
#[derive(Clone, Copy)]
pub(crate) enum Ieee {
    /// SMT-LIB's function of this name, on so many operands.
    Arithmetic(&'static str, usize),
    Round(Rounding),
    Convert,
    Extremum {
        nan: NanRule,
        is_minimum: bool,
    },
    Compare,
    Class,
    ToInteger {
        is_signed: bool,
        saturates: bool,
    },
    FromInteger {
        is_signed: bool,
    },
}

impl Ieee {
    /// Whether its first two operands may change places.
    pub fn is_commutative(self) -> bool {
        matches!(self, Ieee::Arithmetic("fp.add" | "fp.mul" | "fp.fma", _) | Ieee::Extremum { .. })
    }
}

/// The directions of rounding.
#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    TiesToEven,
    TiesAway,
    Up,
    Down,
    TowardZero,
}

/// What a minimum or maximum makes of a NaN and a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NanRule {
    Wins,
    Loses,
    SignallingWins,
    /// A quiet NaN loses, a signalling one may win, and the zeros are not ordered.
    Loose,
}

/// One such operation on terms.
pub(super) struct Application<'a> {
    ieee: Ieee,
    context: &'a Context,
    args: &'a [&'a Bits],
    result: &'a Bits,
    /// Those of the leading arguments, which are floats.
    operands: Vec<Layout>,
    /// That of the result, if it is a float.
    layout: Option<Layout>,
}

impl<'a> Application<'a> {
    /// `None` if the operands do not suit the operation.
    pub fn new(ieee: Ieee, context: &'a Context, args: &'a [&'a Bits], result: &'a Bits) -> Option<Self> {
        let (count, others, gives_float) = match ieee {
            Ieee::Arithmetic(_, count) => (count, 0, true),
            Ieee::Round(_) | Ieee::Convert => (1, 0, true),
            Ieee::Extremum { .. } => (2, 0, true),
            Ieee::Compare => (2, 0, false),
            Ieee::Class => (1, 1, false),
            Ieee::ToInteger { .. } => (1, 0, false),
            Ieee::FromInteger { .. } => (0, 1, true),
        };
        let layout = |operand: usize, bits: &Bits| match context.format(operand, bits.width()) {
            Some(format) => Some(Layout { width: format.bits(), fraction_bits: format.fraction_bits() }),
            None => (bits.width() == Layout::QUAD.width).then_some(Layout::QUAD),
        };
        (args.len() == count + others).then_some(())?;
        let operands: Vec<Layout> = (0..count).map(|at| layout(at + 1, args[at])).collect::<Option<_>>()?;
        let layout = if gives_float { Some(layout(0, result)?) } else { None };
        let alike = operands.iter().chain(layout.iter().filter(|_| !matches!(ieee, Ieee::Convert)));
        let is_uniform = alike.clone().zip(alike.skip(1)).all(|(a, b)| a == b);
        is_uniform.then_some(Application { ieee, context, args, result, operands, layout })
    }

    /// Whether an operand or the result violates `flag`, if that is `nnan` or `ninf`.
    pub fn violates(&self, flag: Flags) -> Option<Bits> {
        let test = match flag {
            Flags::NNAN => Layout::is_nan,
            Flags::NINF => Layout::is_infinite,
            _ => return None,
        };
        let floats = self.floats().chain(self.layout.map(|layout| (layout, self.result)));
        Some(floats.fold(false.into(), |any: Bits, (layout, bits)| any.or(&test(layout, bits))))
    }

    /// Whether this is a conversion to an integer that cannot hold the result.
    pub fn is_out_of_range(&self) -> Bits {
        let Ieee::ToInteger { is_signed, saturates: false } = self.ieee else { return false.into() };
        let (layout, float) = (self.operands[0], self.args[0]);
        let digits = self.result.width() - u32::from(is_signed);
        let above = layout.power_of_two(digits);
        // The least magnitude that is truncated to less than the least integer.
        let below = match is_signed {
            true if above == layout.infinity() => above.clone(),
            true => {
                above.add(&above.like(1).shl(&above.like(layout.fraction_bits.saturating_sub(digits).into())))
            }
            false => layout.power_of_two(0),
        };
        layout.magnitude(float).ult(&float.sign().select(&below, &above)).not()
    }

    pub fn definition(&self) -> FloatDefinition {
        let value = self.value();
        let (relation, constraint) = match self.layout {
            Some(layout) => {
                let value = flushed(layout, self.flushing(0, layout).outputs, &value);
                let is_allowed = layout.is_nan_from(self.result, &Vec::from_iter(self.floats()), true);
                (format!("(= ({layout} r) {value})"), layout.is_nan(self.result).not().or(&is_allowed))
            }
            None => (format!("(= r {value})"), true.into()),
        };
        let (operands, result) = (self.operands.clone(), self.layout);
        let is_costly = matches!(self.ieee, Ieee::Arithmetic(_, 3));
        FloatDefinition { relation, is_costly, constraint: constraint.atom(), operands, result }
    }

    fn floats(&self) -> impl Iterator<Item = (Layout, &'a Bits)> {
        self.operands.iter().copied().zip(self.args.iter().copied())
    }

    fn flushing(&self, operand: usize, layout: Layout) -> Flushing {
        let format = self.context.format(operand, layout.width);
        format.map(|format| self.context.mode.flushing(format)).unwrap_or_default()
    }

    /// The result, in terms of the bit vectors `x0`, `x1` and so on.
    fn value(&self) -> String {
        let read = |(index, &layout): (usize, &Layout)| {
            flushed(layout, self.flushing(index + 1, layout).inputs, &format!("({layout} x{index})"))
        };
        let x: Vec<String> = self.operands.iter().enumerate().map(read).collect();
        let width = self.result.width();
        let as_bit = |condition: String| format!("(ite {condition} (_ bv1 {width}) (_ bv0 {width}))");
        let to = self.layout.unwrap_or(Layout::QUAD);
        match self.ieee {
            Ieee::Arithmetic(function, _) => format!("({function} RNE {})", x.join(" ")),
            Ieee::Round(rounding) => {
                let direction = ["RNE", "RNA", "RTP", "RTN", "RTZ"][rounding as usize];
                format!("(fp.roundToIntegral {direction} {})", x[0])
            }
            Ieee::Convert => format!("({to} RNE {})", x[0]),
            Ieee::FromInteger { is_signed: true } => format!("({to} RNE x0)"),
            Ieee::FromInteger { is_signed: false } => format!("({to} RNE (concat #b0 x0))"),
            Ieee::ToInteger { is_signed, .. } => to_integer(self.operands[0], &x[0], is_signed, width),
            Ieee::Extremum { nan, is_minimum } => extremum(to, &x[0], &x[1], nan, is_minimum),
            Ieee::Compare => {
                let (a, b) = (&x[0], &x[1]);
                let relations = [
                    (Some(Ordering::Less), format!("(fp.lt {a} {b})")),
                    (Some(Ordering::Equal), format!("(fp.eq {a} {b})")),
                    (Some(Ordering::Greater), format!("(fp.gt {a} {b})")),
                    (None, format!("(fp.isNaN {a}) (fp.isNaN {b})")),
                ];
                let holds = |(order, _): &(_, _)| self.context.predicate.is_some_and(|it| it.holds(*order));
                as_bit(any(relations.into_iter().filter(holds).map(|(_, relation)| relation)))
            }
            Ieee::Class => as_bit(class(self.operands[0], self.args[1].width())),
        }
    }
}

fn flushed(layout: Layout, flushes: bool, value: &str) -> String {
    let zero = format!("(ite (fp.isNegative v) {} {})", layout.special("-zero"), layout.special("+zero"));
    if flushes { format!("(let ((v {value})) (ite (fp.isSubnormal v) {zero} v))") } else { value.to_owned() }
}

fn any(conditions: impl Iterator<Item = String>) -> String {
    format!("(or false {})", conditions.collect::<Vec<_>>().join(" "))
}

/// The saturating conversion. The other is poison wherever the two differ.
fn to_integer(layout: Layout, x: &str, is_signed: bool, width: u32) -> String {
    let least = ApInt::high_ones(width, is_signed.into());
    let greatest = &least ^ &ApInt::ones(width);
    let mut value = format!("((_ fp.to_{}bv {width}) RTZ {x})", if is_signed { 's' } else { 'u' });
    for (relation, limit) in [("fp.lt", least), ("fp.gt", greatest)] {
        let float = format!("({layout} RTZ {})", literal(&limit.zext(width + u32::from(!is_signed))));
        value = format!("(ite ({relation} {x} {float}) {} {value})", literal(&limit));
    }
    format!("(ite (fp.isNaN {x}) (_ bv0 {width}) {value})")
}

fn extremum(layout: Layout, a: &str, b: &str, nan: NanRule, is_minimum: bool) -> String {
    let is_less = format!("(or (fp.lt {a} {b}) (and (fp.isNegative {a}) (fp.isPositive {b})))");
    let (then, otherwise) = if is_minimum { (a, b) } else { (b, a) };
    let number =
        format!("(ite (fp.isNaN {a}) {b} (ite (fp.isNaN {b}) {a} (ite {is_less} {then} {otherwise})))");
    let gives_nan = match nan {
        NanRule::Wins => any([a, b].iter().map(|x| format!("(fp.isNaN {x})"))),
        NanRule::SignallingWins => any(["x0", "x1"].iter().map(|x| is_nan_with(layout, x, "#b0"))),
        NanRule::Loses | NanRule::Loose => return number,
    };
    format!("(ite {gives_nan} {} {number})", layout.special("NaN"))
}

fn is_nan_with(layout: Layout, x: &str, quiet_bit: &str) -> String {
    let place = layout.fraction_bits - 1;
    format!("(and (fp.isNaN ({layout} {x})) (= ((_ extract {place} {place}) {x}) {quiet_bit}))")
}

/// Whether `x0` is of a class that has its bit set in `x1`.
fn class(layout: Layout, mask_bits: u32) -> String {
    let kinds = ["Infinite", "Normal", "Subnormal", "Zero"];
    let number = |sign: &str, kind: &str| format!("(fp.is{sign} ({layout} x0)) (fp.is{kind} ({layout} x0))");
    let classes = (["#b0", "#b1"].into_iter().map(|quiet_bit| is_nan_with(layout, "x0", quiet_bit)))
        .chain(kinds.iter().map(|kind| number("Negative", kind)))
        .chain(kinds.iter().rev().map(|kind| number("Positive", kind)));
    any((0..mask_bits)
        .zip(classes)
        .map(|(bit, is)| format!("(and (= ((_ extract {bit} {bit}) x1) #b1) {is})")))
}

/// Tests on the bits of a float.
impl Layout {
    pub(crate) fn is_nan(self, float: &Bits) -> Bits {
        self.infinity().ult(&self.magnitude(float))
    }

    fn is_infinite(self, float: &Bits) -> Bits {
        self.infinity().equals(&self.magnitude(float))
    }

    /// Whether `float` is a NaN that an operation on `operands` may give.
    pub(super) fn is_nan_from(self, float: &Bits, operands: &[(Layout, &Bits)], must_be_quiet: bool) -> Bits {
        let (fraction, quiet) = (float.zext(self.fraction_bits), Bits::sign_bit(self.fraction_bits));
        let is_copy = |&(layout, operand): &(Layout, &Bits)| {
            let aligned = Bits::zero(self.fraction_bits).concat(&operand.zext(layout.fraction_bits));
            let its = aligned.extract(layout.fraction_bits, self.fraction_bits);
            let is_unchanged = fraction.equals(&its).and(&(!must_be_quiet).into());
            layout.is_nan(operand).and(&fraction.equals(&its.or(&quiet)).or(&is_unchanged))
        };
        self.is_nan(float).and(&operands.iter().fold(fraction.equals(&quiet), |any, it| any.or(&is_copy(it))))
    }

    fn magnitude(self, float: &Bits) -> Bits {
        float.zext(self.width - 1)
    }

    fn infinity(self) -> Bits {
        Bits::zero(self.fraction_bits).concat(&Bits::ones(self.exponent_bits()))
    }

    /// The magnitude of 2^`exponent`, which may be infinite.
    fn power_of_two(self, exponent: u32) -> Bits {
        let bias = (1 << (self.exponent_bits() - 1)) - 1;
        let biased = u64::from(exponent).min(bias + 1) + bias;
        Bits::zero(self.fraction_bits).concat(&Bits::new(self.exponent_bits(), biased))
    }
}
