//! Evaluates an operation on one element.

use std::sync::Arc;

use smallvec::SmallVec;

use super::floats::Readings;
use super::kernel::{Arguments, Kernel};
use super::{Context, Element, Ieee, Spread};
use crate::{Allowed, Bits, Tolerance, Value};

/// An operation that computes each element of its results from the same elements of its arguments.
#[derive(Clone)]
pub(crate) struct Elementwise {
    pub domain: Domain,
    pub define: Arc<dyn Fn(&mut Element) -> Bits + Send + Sync>,
    /// A faster way to the nominal results of a float operation, for a column of arguments at a time.
    pub kernel: Option<Kernel>,
    /// Whether the results depend on the [`Approximation`](crate::Approximation).
    pub is_hardware_dependent: bool,
    /// What a solver is told that a float operation computes.
    pub ieee: Option<Ieee>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Integer(Spread),
    Float,
}

/// One result of a float operation, with the flags and the mode of one instruction.
pub(crate) struct FloatCall {
    pub(super) context: Context,
    pub operation: Elementwise,
    pub(super) result: usize,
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
        let (first, element) = self.operation.call_on_sets(&self.context, &bits[..count], &[])?;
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
        let are_known = args.iter().all(|arg| arg.is_known());
        let mut may_be_poison = true;
        let (first, second) = match (domain, bits.iter().find_map(|bits| bits.formula())) {
            (Domain::Float, Some(formula)) => self.on_terms(context, formula, &bits),
            _ => {
                let sets = args.iter().filter(|_| !are_known).map(|arg| self.set_of(arg));
                let sets: SmallVec<[_; 4]> = sets.collect();
                let (first, element) = self.call_on_sets(context, &bits, &sets)?;
                may_be_poison = element.may_be_poison;
                let finish = |value: Value, index: usize| {
                    let is_unspecified = is_tracked && element.is_unspecified[index];
                    value.unknown_if(&is_unspecified.into(), false).poison_if(&element.poison)
                };
                let first = match (&element.tolerance, &element.varying) {
                    _ if !is_tracked => element.exploit_flags(element.choose_nan(first)).into(),
                    (Some(tolerance), _) => Value::with_tolerance(first, *tolerance),
                    (None, Some(varying)) => Value::from(first).unknown_in(varying),
                    (None, None) => first.into(),
                };
                (finish(first, 0), element.second.clone().map(|second| finish(second.into(), 1)))
            }
        };
        if are_known {
            return Some((first, second));
        }
        Some(self.propagate(context, args, (first, second), may_be_poison))
    }

    /// The nominal first result, and the rest of what the definition says.
    #[inline]
    pub(super) fn call<'e>(&self, context: &'e Context, args: &'e [&'e Bits]) -> Option<(Bits, Element<'e>)> {
        self.read(context, args, Readings::default())
    }

    /// The same, and what else the results may be if the operands are read in another way.
    #[inline]
    fn call_on_sets<'e>(
        &self,
        context: &'e Context,
        args: &'e [&'e Bits],
        sets: &'e [Option<&'e Tolerance>],
    ) -> Option<(Bits, Element<'e>)> {
        let (first, mut element) = self.read(context, args, Readings::new(sets, 0))?;
        element.unspecified_if(element.readings.misses_a_set());
        let mut toggled = 0u8;
        while context.is_tracked && toggled != element.readings.met {
            // The next subset of the choices that have come up.
            toggled = toggled.wrapping_sub(element.readings.met) & element.readings.met;
            let (its_first, other) = self.read(context, args, Readings::new(sets, toggled))?;
            element.admit(&first, &its_first, &other);
        }
        Some((first, element))
    }

    #[inline]
    fn read<'e>(
        &self,
        context: &'e Context,
        args: &'e [&'e Bits],
        readings: Readings<'e>,
    ) -> Option<(Bits, Element<'e>)> {
        let mut element = Element {
            args,
            context,
            second: None,
            poison: false.into(),
            is_unspecified: [false; 2],
            is_relaxed: false,
            may_be_poison: false,
            tolerance: None,
            varying: None,
            readings,
            is_malformed: false,
        };
        let bits = (self.define)(&mut element);
        (!element.is_malformed).then_some((bits, element))
    }

    /// The set of floats that `arg` may be, if this operation can follow each member.
    pub(super) fn set_of<'v>(&self, arg: &'v Value) -> Option<&'v Tolerance> {
        let [set] = arg.tolerances() else { return None };
        (self.domain == Domain::Float && set.is_pair() && set.format.bits() == arg.width()).then_some(set)
    }
}
