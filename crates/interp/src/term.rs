//! The terms of SMT-LIB's theory of bit vectors: their sorts, their operators, and what those compute.

use std::fmt;

use gisel_mir::ApInt;
use smallvec::SmallVec;

/// An operator or an uninterpreted function, applied to operands.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub head: Head,
    pub operands: SmallVec<[Atom; 3]>,
    pub sort: Sort,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Operator(Operator),
    /// The uninterpreted function with this index in the formula.
    Function(usize),
}

/// An operand of a term.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Number(ApInt),
    /// The term with this index in the formula.
    Term {
        index: u32,
        width: u32,
    },
}

/// The type of a term. A `Bool` and a `BitVec(1)` may stand for each other, and are converted in print.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Bool,
    BitVec(u32),
}

/// Each has the operands and the meaning that SMT-LIB gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Binary(BinaryOp),
    Equal,
    UnsignedLess,
    IfThenElse,
    Extract {
        offset: u32,
        width: u32,
    },
    /// The high part comes first.
    Concat,
}

/// The operators whose two operands and result have one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

/// How a bit vector is read as a float of SMT-LIB's theory of those. In print it is the function that does so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Layout {
    pub width: u32,
    pub fraction_bits: u32,
}

impl Layout {
    pub const QUAD: Layout = Layout { width: 128, fraction_bits: 112 };

    pub fn exponent_bits(self) -> u32 {
        self.width - self.fraction_bits - 1
    }

    /// The constant or the function called `name`, for these floats.
    pub fn special(self, name: &str) -> String {
        format!("(_ {name} {} {})", self.exponent_bits(), self.fraction_bits + 1)
    }
}

impl Term {
    /// `operator` on `operands`, whose widths must suit it.
    pub fn new(operator: Operator, operands: SmallVec<[Atom; 3]>) -> Term {
        let of = |index: usize| operands[index].width();
        let (is_well_sorted, sort) = match operator {
            Operator::Binary(_) => (of(0) == of(1), Sort::BitVec(of(0))),
            Operator::Equal | Operator::UnsignedLess => (of(0) == of(1), Sort::Bool),
            Operator::IfThenElse => (of(0) == 1 && of(1) == of(2), Sort::BitVec(of(1))),
            Operator::Extract { offset, width } => (offset + width <= of(0), Sort::BitVec(width)),
            Operator::Concat => (true, Sort::BitVec(of(0) + of(1))),
        };
        debug_assert!(is_well_sorted, "{operator:?} does not take operands of these widths");
        Term { head: Head::Operator(operator), operands, sort }
    }
}

impl Atom {
    pub fn index(&self) -> Option<u32> {
        if let Atom::Term { index, .. } = *self { Some(index) } else { None }
    }

    pub fn width(&self) -> u32 {
        match self {
            Atom::Number(number) => number.width(),
            Atom::Term { width, .. } => *width,
        }
    }
}

impl Sort {
    pub fn width(self) -> u32 {
        if let Sort::BitVec(width) = self { width } else { 1 }
    }
}

impl BinaryOp {
    /// The result for numbers of at most 64 bits. The caller clears the bits above `width`.
    // Most callers have a constant operator, so inlining leaves one arm of the match.
    #[inline(always)]
    pub fn on_words(self, width: u32, a: u64, b: u64) -> u64 {
        let amount = b.min(64) as u32;
        match self {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
            BinaryOp::URem => a.checked_rem(b).unwrap_or(a),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Shl => a.unbounded_shl(amount),
            BinaryOp::LShr => a.unbounded_shr(amount),
            BinaryOp::AShr => {
                let sign = (a >> (width - 1)).wrapping_neg() & low_mask(width);
                (a ^ sign).unbounded_shr(amount) ^ sign
            }
        }
    }

    /// The result for numbers of any width.
    pub fn on_integers(self, a: &ApInt, b: &ApInt) -> ApInt {
        match self {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::UDiv => a.udivrem(b).map_or_else(|| ApInt::ones(a.width()), |(quotient, _)| quotient),
            BinaryOp::URem => a.udivrem(b).map_or_else(|| a.clone(), |(_, remainder)| remainder),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Shl => a.shl(b.at_most(a.width())),
            BinaryOp::LShr => a.lshr(b.at_most(a.width())),
            BinaryOp::AShr => a.ashr(b.at_most(a.width())),
        }
    }
}

/// The lowest `width` bits of a word.
#[inline]
pub(crate) fn low_mask(width: u32) -> u64 {
    !u64::MAX.unbounded_shl(width)
}

/// A number in SMT-LIB's spelling.
pub(crate) fn literal(number: &ApInt) -> String {
    format!("(_ bv{} {})", number.zext(number.width() + 1), number.width())
}

/// In SMT-LIB's spelling, like the others in this file.
impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Operator::Binary(BinaryOp::Add) => "bvadd",
            Operator::Binary(BinaryOp::Sub) => "bvsub",
            Operator::Binary(BinaryOp::Mul) => "bvmul",
            Operator::Binary(BinaryOp::UDiv) => "bvudiv",
            Operator::Binary(BinaryOp::URem) => "bvurem",
            Operator::Binary(BinaryOp::And) => "bvand",
            Operator::Binary(BinaryOp::Or) => "bvor",
            Operator::Binary(BinaryOp::Xor) => "bvxor",
            Operator::Binary(BinaryOp::Shl) => "bvshl",
            Operator::Binary(BinaryOp::LShr) => "bvlshr",
            Operator::Binary(BinaryOp::AShr) => "bvashr",
            Operator::Equal => "=",
            Operator::UnsignedLess => "bvult",
            Operator::IfThenElse => "ite",
            Operator::Extract { offset, width } => {
                return write!(f, "(_ extract {} {offset})", offset + width - 1);
            }
            Operator::Concat => "concat",
        })
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Sort::Bool => f.write_str("Bool"),
            Sort::BitVec(width) => write!(f, "(_ BitVec {width})"),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.special("to_fp"))
    }
}
