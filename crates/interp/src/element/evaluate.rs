//! Evaluates an operation on one element.

use std::sync::Arc;

use gisel_mir::Flags;
use smallvec::SmallVec;

use super::kernel::{Arguments, Kernel};
use super::{Context, Element, Spread};
use crate::formula::Evaluator;
use crate::{Allowed, Bits, Formula, Value};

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
        let (first, second) = match (domain, bits.iter().find_map(|bits| bits.formula())) {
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
        if args.iter().all(|arg| arg.is_known()) {
            return Some((first, second));
        }
        Some(self.propagate(context, args, (first, second), may_be_poison))
    }

    #[inline]
    pub(super) fn call<'e>(&self, context: &'e Context, args: &'e [&'e Bits]) -> Option<(Bits, Element<'e>)> {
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
}
