//! Evaluates an operation on one element, and propagates undef and poison bits through it.

use std::sync::Arc;

use gisel_mir::Flags;
use smallvec::SmallVec;

use super::kernel::{Arguments, Kernel};
use super::{Context, Element};
use crate::formula::Evaluator;
use crate::{Allowed, Bits, Formula, Value};

/// The poison-generating flags of integer operations.
const POISON_FLAGS: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NUSW)
    .union(Flags::INBOUNDS);

/// An operation that computes each element of its results from the same elements of its arguments.
#[derive(Clone)]
pub(crate) struct Elementwise {
    pub domain: Domain,
    pub define: Arc<dyn Fn(&mut Element) -> Bits + Send + Sync>,
    /// A faster way to the nominal results of a float operation, for a column of arguments at a time.
    pub kernel: Option<Kernel>,
    /// Whether the results depend on the [`Approximation`](crate::Approximation).
    pub is_hardware_dependent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Integer(Spread),
    Float,
}

/// Which bits of a result become unknown when some bits of an operand are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// All of them.
    All,
    /// Those at and above the lowest unknown bit, as in a sum.
    Upward,
    /// Those at the same position, unless the other operand decides the bit alone.
    Bitwise,
    /// The operation only moves the bits of this many leading operands, as a shift does, and their
    /// unknown bits move along. An unknown bit in any other operand makes the whole result unknown.
    Moved(usize),
}

/// One result of a float operation, with the flags and the mode of one instruction.
pub(crate) struct FloatCall {
    context: Context,
    pub operation: Elementwise,
    result: usize,
}

impl FloatCall {
    pub const MAX_ARGUMENTS: usize = 4;

    /// The nominal value of the result, and what else it may be. The arguments are known numbers, so this
    /// is faster than [`Elementwise::evaluate`].
    #[inline]
    pub fn evaluate(&self, arguments: impl Iterator<Item = Bits>) -> Option<(Bits, Allowed)> {
        let mut bits: [Bits; FloatCall::MAX_ARGUMENTS] = Default::default();
        let count = bits.iter_mut().zip(arguments).map(|(slot, argument)| *slot = argument).count();
        let bits = bits.each_ref();
        let (first, element) = self.operation.call(&self.context, &bits[..count])?;
        let allowed = match element.tolerance {
            _ if !element.poison.is_zero() => Allowed::Poison,
            _ if !self.context.is_tracked => Allowed::Exact,
            _ if element.is_unspecified[self.result] => Allowed::Unspecified,
            Some(tolerance) if self.result == 0 => Allowed::Within(tolerance),
            _ => Allowed::Exact,
        };
        Some((if self.result == 0 { element.exploit_flags(first) } else { element.second? }, allowed))
    }

    /// `None` if the operation has no kernel for these arguments.
    pub fn on_columns(&self, arguments: &Arguments, results: &mut [u64]) -> Option<()> {
        let kernel = self.operation.kernel.as_ref().filter(|_| self.result == 0 && !results.is_empty())?;
        kernel.0(&self.context, arguments, results)
    }
}

impl Elementwise {
    /// The results of one element; `None` if the operands do not suit the operation.
    #[inline]
    pub fn evaluate(&self, context: &Context, args: &[&Value]) -> Option<(Value, Option<Value>)> {
        let (domain, is_tracked) = (self.domain, context.is_tracked);
        let bits: SmallVec<[&Bits; 4]> = args.iter().map(|arg| arg.bits()).collect();
        let mut may_be_poison = true;
        let (mut first, mut second) = match (domain, bits.iter().find_map(|bits| bits.formula())) {
            (Domain::Float, Some(formula)) => self.on_terms(context, formula, &bits),
            _ => {
                let (first, element) = self.call(context, &bits)?;
                may_be_poison = element.may_be_poison;
                let finish = |value: Value, index: usize| {
                    let is_unspecified = is_tracked && element.is_unspecified[index];
                    value.unknown_if(&is_unspecified.into(), false).poison_if(&element.poison)
                };
                let first = match element.tolerance {
                    Some(tolerance) if is_tracked => Value::with_tolerance(first, tolerance),
                    _ => element.exploit_flags(first).into(),
                };
                (finish(first, 0), element.second.clone().map(|second| finish(second.into(), 1)))
            }
        };
        // The payload of a NaN is unknown, but that does not matter to a floating-point operation.
        let is_nan =
            |arg: &Value| matches!(arg.tolerances(), [it] if it.is_nan() && it.format.bits() == arg.width());
        let matters = |arg: &&&Value| !(arg.is_known() || matches!(domain, Domain::Float) && is_nan(arg));
        if args.iter().any(|arg| matters(&arg)) {
            let is_poison = args.iter().any(|arg| arg.is_poison()) || first.is_poison();
            let any =
                args.iter().filter(matters).fold(Bits::from(false), |any, arg| any.or(&arg.unknown().any()));
            // In the original function, poison takes over the whole element that it reaches. Legalized code
            // packs several elements into one with shifts and masks, so there it is followed bit by bit.
            let is_whole = context.flags.intersects(POISON_FLAGS) || is_poison && is_tracked;
            let spread = match domain {
                Domain::Integer(spread) if !is_whole => Some(spread),
                _ => None,
            };
            let unknown = spread.and_then(|spread| self.unknown_bits(context, spread, args));
            let unknown = unknown.unwrap_or_else(|| any.fill(first.width())).or(first.unknown());
            // Other values of the unknown bits might give poison, unless the operation only moves them.
            let is_only_moved = matches!(spread, Some(Spread::Moved(count))
                if args.iter().skip(count).all(|arg| arg.is_known()));
            let is_poison = is_poison || may_be_poison && !is_only_moved;
            first = Value::new(first.bits().clone(), unknown, is_poison);
            second = second.map(|second| second.unknown_if(&any, is_poison));
        }
        Some((first, second))
    }

    #[inline]
    fn call<'e>(&self, context: &'e Context, args: &'e [&'e Bits]) -> Option<(Bits, Element<'e>)> {
        let mut element = Element {
            args,
            context,
            second: None,
            poison: false.into(),
            is_unspecified: [false; 2],
            is_relaxed: false,
            may_be_poison: false,
            tolerance: None,
            is_malformed: false,
        };
        let bits = (self.define)(&mut element);
        (!element.is_malformed).then_some((bits, element))
    }

    /// The results of a float operation on terms. To a solver they are uninterpreted functions, whose
    /// names hold all that the results depend on.
    fn on_terms(&self, context: &Context, formula: &Formula, args: &[&Bits]) -> (Value, Option<Value>) {
        let Context { name, flags, predicate, mode, bfloats, widths, .. } = *context;
        let approximation = self.is_hardware_dependent.then_some(context.approximation);
        let mut name = format!("{name} {predicate:?} {mode:?} {bfloats} {approximation:?}");
        let is_for_columns = formula.contents().is_for_columns;
        if is_for_columns {
            name += &format!(" {flags:?} {}", context.is_tracked);
        }
        // Whether a flag lets the result change is uninterpreted too, with one function for each flag.
        let applies = |flag: Flags| formula.uninterpreted(&format!("{name} {flag:?}"), args, 1);
        let poison = if flags.contains(Flags::NNEG) { args[0].sign() } else { false.into() };
        let poison = context.exploited_flags.iter().fold(poison, |poison, flag| poison.or(&applies(flag)));
        let result = |result: usize| {
            let call = || FloatCall { context: context.clone(), operation: self.clone(), result };
            let evaluator = is_for_columns.then(|| Arc::new(call()) as Evaluator);
            let bits = formula.call(&format!("{name} {result}"), args, widths[result], evaluator);
            Value::from(bits).poison_if(&poison)
        };
        (result(0), (widths[1] > 0).then(|| result(1)))
    }

    /// The unknown bits of the first result; `None` for all of them.
    fn unknown_bits(&self, context: &Context, spread: Spread, args: &[&Value]) -> Option<Bits> {
        let call = |args: &[&Bits]| self.call(context, args).map(|(bits, _)| bits);
        match (spread, args) {
            (Spread::Upward, _) => {
                let none = Bits::zero(context.widths[0]);
                let either = args.iter().fold(none, |all, arg| all.or(&arg.unknown().zext(all.width())));
                Some(either.or(&either.neg()))
            }
            (Spread::Bitwise, [a, b]) => {
                let extremes = |v: &Value| [v.bits().and(&v.unknown().not()), v.bits().or(v.unknown())];
                let ([a_low, a_high], [b_low, b_high]) = (extremes(a), extremes(b));
                let low = call(&[&a_low, &b_low])?;
                Some(low.xor(&call(&[&a_high, &b_high])?).or(&low.xor(&call(&[&a_high, &b_low])?)))
            }
            (Spread::Moved(count), _) => {
                let (moved, amounts) = args.split_at_checked(count)?;
                let masks = moved.iter().map(|arg| arg.unknown()).chain(amounts.iter().map(|arg| arg.bits()));
                let unknown = call(&masks.collect::<Vec<_>>())?;
                Some(amounts.iter().fold(unknown, |all, arg| all.or(&arg.unknown().any().fill(all.width()))))
            }
            _ => None,
        }
    }
}
