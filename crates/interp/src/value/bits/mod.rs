//! Bit vectors that are either numbers or terms for a solver.

mod cases;
mod simplify;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use gisel_mir::ApInt;
use smallvec::SmallVec;

use crate::formula::{Evaluator, Formula};
use crate::term::{Atom, BinaryOp, Head, Operator, Sort, Term, low_mask};

/// A bit vector: a number, or a term of a [`Formula`].
///
/// The operations are SMT-LIB's, and total. A condition is one bit wide. The operands of a binary
/// operation have one width. `==` tells whether two are the same number or the same term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    width: u32,
    repr: Repr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Repr {
    /// Any number below 2^64, whatever the width.
    Small(u64),
    Big(Arc<ApInt>),
    Term(Formula, u32),
}

/// Terms that are compared belong to one formula.
impl Hash for Repr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Repr::Small(value) => value.hash(state),
            Repr::Big(value) => value.hash(state),
            Repr::Term(_, index) => index.hash(state),
        }
    }
}

impl Default for Repr {
    fn default() -> Repr {
        Repr::Small(0)
    }
}

/// Making and reading.
impl Bits {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u64) -> Bits {
        Bits { width, repr: Repr::Small(value & low_mask(width)) }
    }

    /// No bit set.
    #[inline]
    pub fn zero(width: u32) -> Bits {
        Bits { width, repr: Repr::Small(0) }
    }

    /// Every bit set.
    #[inline]
    pub fn ones(width: u32) -> Bits {
        if width <= 64 { Bits::new(width, u64::MAX) } else { ApInt::ones(width).into() }
    }

    /// Only the top bit set: the least signed value.
    pub fn sign_bit(width: u32) -> Bits {
        Bits::new(width, 1).shl(&Bits::new(width, u64::from(width) - 1))
    }

    pub(crate) fn atom(&self) -> Atom {
        match self.repr {
            Repr::Term(_, index) => Atom::Term { index, width: self.width },
            _ => Atom::Number(self.number().into_owned()),
        }
    }

    /// The head and the operands of a term.
    pub(crate) fn definition(&self) -> Option<(Head, SmallVec<[Bits; 3]>)> {
        let Repr::Term(formula, index) = &self.repr else { return None };
        let term = &formula.contents().terms[*index as usize];
        Some((term.head, term.operands.iter().map(|atom| formula.bits_of(atom)).collect()))
    }

    /// The terms and numbers that these bits are a concatenation of, each with its offset.
    pub(crate) fn parts(&self) -> Vec<(u32, Bits)> {
        let (mut parts, mut pending) = (Vec::new(), vec![(0, self.clone())]);
        while let Some((offset, bits)) = pending.pop() {
            match bits.operands_of(Operator::Concat) {
                Some([high, low]) => pending.extend([(offset + low.width, high), (offset, low)]),
                None => parts.push((offset, bits)),
            }
        }
        parts
    }

    /// The operands, if this is a term of `operator`.
    fn operands_of<const N: usize>(&self, operator: Operator) -> Option<[Bits; N]> {
        let Repr::Term(formula, index) = &self.repr else { return None };
        let term = &formula.contents().terms[*index as usize];
        (term.head == Head::Operator(operator))
            .then(|| std::array::from_fn(|at| formula.bits_of(&term.operands[at])))
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned value of a number that fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        if let Repr::Small(value) = self.repr { Some(value) } else { None }
    }

    /// The formula of a term.
    #[inline]
    pub(crate) fn formula(&self) -> Option<&Formula> {
        if let Repr::Term(formula, _) = &self.repr { Some(formula) } else { None }
    }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident $op:ident;)+) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self, other: &Bits) -> Bits {
            self.binary(BinaryOp::$op, other)
        }
    )+};
}

/// The operations of SMT-LIB, from which all others are made.
impl Bits {
    binary! {
        /// The wrapped sum.
        add Add;
        /// The wrapped difference.
        sub Sub;
        /// The wrapped product.
        mul Mul;
        /// The unsigned quotient; all ones for a zero divisor.
        udiv UDiv;
        /// The unsigned remainder; `self` for a zero divisor.
        urem URem;
        /// Bitwise and.
        and And;
        /// Bitwise or.
        or Or;
        /// Bitwise exclusive or.
        xor Xor;
        /// Shifts left; by the width or more, to zero.
        shl Shl;
        /// Shifts right, filling with zeros.
        lshr LShr;
        /// Shifts right, filling with the sign.
        ashr AShr;
    }

    #[inline(always)]
    pub(crate) fn binary(&self, op: BinaryOp, other: &Bits) -> Bits {
        match (&self.repr, &other.repr) {
            (&Repr::Small(a), &Repr::Small(b)) if self.width <= 64 => {
                self.like(op.on_words(self.width, a, b))
            }
            _ => self.wide_or_symbolic(op, other),
        }
    }

    fn wide_or_symbolic(&self, op: BinaryOp, other: &Bits) -> Bits {
        use BinaryOp::*;
        // Masks of unknown bits are nearly always zero. These identities keep them from becoming terms.
        match (op, self.is_zero(), other.is_zero()) {
            (And | Mul | Shl | LShr, true, _) | (And | Mul, _, true) => self.like(0),
            (Or | Xor | Add, true, _) => other.clone(),
            (Or | Xor | Add | Sub | Shl | LShr, _, true) => self.clone(),
            (Xor | Sub, ..) if self == other => self.like(0),
            (And | Or, ..) if self == other => self.clone(),
            (And, ..) if self.is_ones() => other.clone(),
            (And, ..) if other.is_ones() => self.clone(),
            (Or, ..) if self.is_ones() || other.is_ones() => Bits::ones(self.width),
            _ => match self.formula().or(other.formula()) {
                Some(formula) => formula.binary(op, self, other),
                None => op.on_integers(&self.number(), &other.number()).into(),
            },
        }
    }

    /// The result of `operator`, whose operands `operand` gives by their numbers.
    pub(crate) fn apply(operator: Operator, operand: impl Fn(usize) -> Bits) -> Bits {
        match operator {
            Operator::Binary(op) => operand(0).binary(op, &operand(1)),
            Operator::Equal => operand(0).equals(&operand(1)),
            Operator::UnsignedLess => operand(0).ult(&operand(1)),
            Operator::IfThenElse => operand(0).select(&operand(1), &operand(2)),
            Operator::Extract { offset, width } => operand(0).extract(offset, width),
            Operator::Concat => operand(1).concat(&operand(0)),
        }
    }

    fn is_ones(&self) -> bool {
        match &self.repr {
            Repr::Small(value) => self.width <= 64 && *value == low_mask(self.width),
            Repr::Big(value) => value.count_ones() == self.width,
            Repr::Term(..) => false,
        }
    }

    /// Whether the two are equal.
    #[inline]
    pub fn equals(&self, other: &Bits) -> Bits {
        match self.formula().or(other.formula()) {
            Some(formula) if self != other => formula.equals(self, other),
            _ => (self == other).into(),
        }
    }

    /// Whether `self` is less, unsigned.
    #[inline]
    pub fn ult(&self, other: &Bits) -> Bits {
        match (&self.repr, &other.repr) {
            (Repr::Small(a), Repr::Small(b)) => (a < b).into(),
            _ if other.is_zero() || self == other => false.into(),
            (Repr::Term(formula, _), _) | (_, Repr::Term(formula, _)) => {
                formula.term(Operator::UnsignedLess, &[self, other])
            }
            _ => self.number().ucmp(&other.number()).is_lt().into(),
        }
    }

    /// `then` if this condition holds, else `otherwise`.
    #[inline]
    pub fn select(&self, then: &Bits, otherwise: &Bits) -> Bits {
        match self.formula() {
            Some(formula) if then != otherwise => formula.select(self, then, otherwise),
            _ => if self.is_zero() { otherwise } else { then }.clone(),
        }
    }

    /// The `width` bits from bit `offset` up, which must lie within `self`.
    #[inline]
    pub fn extract(&self, offset: u32, width: u32) -> Bits {
        match &self.repr {
            Repr::Small(value) => Bits::new(width, value.unbounded_shr(offset)),
            _ if width == self.width => self.clone(),
            _ if width == 0 => Bits::zero(0),
            Repr::Big(value) => value.extract(offset, width).into(),
            Repr::Term(formula, _) => formula.extract(self, offset, width),
        }
    }

    /// `self` with `high` above it.
    #[inline]
    pub fn concat(&self, high: &Bits) -> Bits {
        let width = self.width + high.width;
        match (&self.repr, &high.repr) {
            (&Repr::Small(a), &Repr::Small(b)) if width <= 64 || b == 0 => {
                Bits { width, repr: Repr::Small(a | b.unbounded_shl(self.width)) }
            }
            _ if self.width == 0 => high.clone(),
            _ if high.width == 0 => self.clone(),
            (Repr::Term(formula, _), _) | (_, Repr::Term(formula, _)) => formula.concat(self, high),
            _ => (&self.number().zext(width) | &high.number().zext(width).shl(self.width)).into(),
        }
    }

    /// Flips every bit.
    #[inline]
    pub fn not(&self) -> Bits {
        self.xor(&Bits::ones(self.width))
    }

    /// Whether `self` is less, signed.
    pub fn slt(&self, other: &Bits) -> Bits {
        self.ult(other).xor(&self.sign()).xor(&other.sign())
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(&self, width: u32) -> Bits {
        if width <= self.width {
            self.extract(0, width)
        } else {
            self.concat(&Bits::zero(width - self.width))
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Bits {
        if width <= self.width {
            self.extract(0, width)
        } else {
            self.concat(&self.sign().fill(width - self.width))
        }
    }

    fn number(&self) -> Cow<'_, ApInt> {
        self.to_int().expect("terms are dealt with first")
    }
}

/// Conveniences, for the crates of this workspace.
#[doc(hidden)]
impl Bits {
    /// The two's complement.
    pub fn neg(&self) -> Bits {
        self.like(0).sub(self)
    }

    /// The low bits of `value`, at the width of `self`.
    #[inline]
    pub fn like(&self, value: u64) -> Bits {
        Bits::new(self.width, value)
    }

    /// Whether this is the number zero. A term is not, whatever it may evaluate to.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.repr, Repr::Small(0))
    }

    /// The value of a number.
    pub fn to_int(&self) -> Option<Cow<'_, ApInt>> {
        match &self.repr {
            Repr::Small(value) => Some(Cow::Owned(ApInt::new(self.width, (*value).into()))),
            Repr::Big(value) => Some(Cow::Borrowed(value)),
            Repr::Term(..) => None,
        }
    }

    /// Bit `index`.
    #[inline]
    pub fn bit(&self, index: u32) -> Bits {
        self.extract(index, 1)
    }

    /// The top bit.
    #[inline]
    pub fn sign(&self) -> Bits {
        self.bit(self.width - 1)
    }

    /// Whether any bit is set.
    #[inline]
    pub fn any(&self) -> Bits {
        self.differs(&self.like(0))
    }

    /// Whether any of `conditions` holds. It stops at the first that is certain.
    pub fn any_of(conditions: impl IntoIterator<Item = Bits>) -> Bits {
        let or = |any: Bits, it: Bits| if it.to_u64() == Some(1) { None } else { Some(any.or(&it)) };
        conditions.into_iter().try_fold(false.into(), or).unwrap_or(true.into())
    }

    /// Whether the two differ.
    #[inline]
    pub fn differs(&self, other: &Bits) -> Bits {
        self.equals(other).not()
    }

    /// Whether `self` is less than `limit`, which need not fit the width.
    pub fn is_below(&self, limit: u64) -> Bits {
        if limit > low_mask(self.width) { true.into() } else { self.ult(&self.like(limit)) }
    }

    /// `width` copies of this condition.
    pub fn fill(&self, width: u32) -> Bits {
        if self.is_zero() { Bits::zero(width) } else { self.select(&Bits::ones(width), &Bits::zero(width)) }
    }

    /// The two's complement if `condition` holds, else `self`.
    pub fn negate_if(&self, condition: &Bits) -> Bits {
        condition.select(&self.neg(), self)
    }

    /// The magnitude, to be read as unsigned.
    pub(crate) fn abs(&self) -> Bits {
        self.negate_if(&self.sign())
    }

    /// The number of clear bits above the highest set one, in 32 bits.
    pub fn leading_zeros(&self) -> Bits {
        let above = |index: u32| Bits::new(32, (self.width - 1 - index).into());
        match self.to_int() {
            Some(number) => Bits::new(32, number.leading_zeros().into()),
            None => (0..self.width)
                .fold(Bits::new(32, self.width.into()), |count, i| self.bit(i).select(&above(i), &count)),
        }
    }

    /// The number of clear bits below the lowest set one, in 32 bits.
    pub fn trailing_zeros(&self) -> Bits {
        self.reverse(1).leading_zeros()
    }

    /// The number of set bits, in 32 bits.
    pub(crate) fn count_ones(&self) -> Bits {
        match self.to_int() {
            Some(number) => Bits::new(32, number.count_ones().into()),
            None => (0..self.width).fold(Bits::zero(32), |count, i| count.add(&self.bit(i).zext(32))),
        }
    }

    /// Reverses the order of the `unit`-bit groups.
    pub(crate) fn reverse(&self, unit: u32) -> Bits {
        if let (1, 1..=64, Some(value)) = (unit, self.width, self.to_u64()) {
            return self.like(value.reverse_bits() >> (64 - self.width));
        }
        match self.width / unit / 2 * unit {
            0 => self.clone(),
            half => {
                let (low, high) = (self.extract(0, half), self.extract(half, self.width - half));
                high.reverse(unit).concat(&low.reverse(unit))
            }
        }
    }
}

impl From<bool> for Bits {
    #[inline]
    fn from(condition: bool) -> Bits {
        Bits { width: 1, repr: Repr::Small(condition.into()) }
    }
}

impl From<ApInt> for Bits {
    fn from(value: ApInt) -> Bits {
        let width = value.width();
        Bits { width, repr: value.to_u64().map_or_else(|| Repr::Big(Arc::new(value)), Repr::Small) }
    }
}

/// Concatenates, with the first part lowest.
impl FromIterator<Bits> for Bits {
    fn from_iter<I: IntoIterator<Item = Bits>>(parts: I) -> Bits {
        fn join(parts: &[Bits]) -> Bits {
            match parts.split_at(parts.len() / 2) {
                ([], rest) => rest.first().cloned().unwrap_or_default(),
                (low, high) => join(low).concat(&join(high)),
            }
        }
        join(&SmallVec::<[Bits; 8]>::from_iter(parts))
    }
}

impl Formula {
    /// The result of the uninterpreted function `name`. With no arguments, that is a variable.
    pub fn uninterpreted(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        self.call(name, arguments, width, None)
    }

    pub(crate) fn call(&self, name: &str, args: &[&Bits], width: u32, evaluator: Option<Evaluator>) -> Bits {
        let declaration = (name.to_owned(), args.iter().map(|arg| arg.width).collect(), width);
        let head = Head::Function(self.contents().functions.insert_full(declaration, evaluator).0);
        let operands = args.iter().map(|it| it.atom()).collect();
        self.define(Term { head, operands, sort: Sort::BitVec(width) })
    }

    fn term(&self, operator: Operator, operands: &[&Bits]) -> Bits {
        self.define(Term::new(operator, operands.iter().map(|operand| operand.atom()).collect()))
    }

    fn bits_of(&self, atom: &Atom) -> Bits {
        match *atom {
            Atom::Number(ref number) => number.clone().into(),
            Atom::Term { index, width } => Bits { width, repr: Repr::Term(self.clone(), index) },
        }
    }

    fn define(&self, term: Term) -> Bits {
        let (width, (index, _)) = (term.sort.width(), self.contents().terms.insert_full(term));
        Bits { width, repr: Repr::Term(self.clone(), index as u32) }
    }
}
