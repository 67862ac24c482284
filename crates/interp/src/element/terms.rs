//! Floating-point operations on terms.
//!
//! Each is an uninterpreted function, whose name holds all that its results depend on. That is enough to prove
//! code that only moves operations around. An [exact one](super::Ieee) also gets a definition, for a second try.

use std::sync::Arc;

use gisel_mir::Flags;
use smallvec::SmallVec;

use super::ieee::Application;
use super::{Context, Elementwise, FloatCall, Ieee};
use crate::formula::{Contents, Evaluator, FloatDefinition};
use crate::term::{Atom, BinaryOp, Head, Operator};
use crate::{Bits, Formula, Value};

impl Elementwise {
    pub(super) fn on_terms(
        &self,
        context: &Context,
        formula: &Formula,
        args: &[&Bits],
    ) -> (Value, Option<Value>) {
        let Context { name, flags, predicate, mode, bfloats, widths, .. } = *context;
        let mut ordered = SmallVec::<[&Bits; 4]>::from_slice(args);
        if let (true, [a, b, ..]) = (self.ieee.is_some_and(Ieee::is_commutative), &mut ordered[..]) {
            [*a, *b] = Bits::in_order(a, b);
        }
        let args = &ordered[..];
        let approximation = self.is_hardware_dependent.then_some(context.approximation);
        let mut name = format!("{name} {predicate:?} {mode:?} {bfloats} {approximation:?}");
        let is_for_columns = formula.contents().is_for_columns;
        if is_for_columns {
            name += &format!(" {flags:?} {}", context.is_tracked);
        }
        let result = |result: usize| {
            let call = || FloatCall { context: context.clone(), operation: self.clone(), result };
            let evaluator = is_for_columns.then(|| Arc::new(call()) as Evaluator);
            formula.call(&format!("{name} {result}"), args, widths[result], evaluator)
        };
        let (first, second) = (result(0), (widths[1] > 0).then(|| result(1)));
        let exact = self.ieee.and_then(|ieee| Application::new(ieee, context, args, &first));
        if !is_for_columns {
            formula.describe(&first, exact.as_ref().map(Application::definition));
            second.iter().for_each(|second| formula.describe(second, None));
        }

        // Where it is not known whether a flag lets the result change, that is uninterpreted too.
        let applies = |flag: Flags| {
            let known = exact.as_ref().and_then(|exact| exact.violates(flag));
            known.unwrap_or_else(|| formula.uninterpreted(&format!("{name} {flag:?}"), args, 1))
        };
        let poison = if flags.contains(Flags::NNEG) { args[0].sign() } else { false.into() };
        let poison = exact.iter().fold(poison, |poison, exact| poison.or(&exact.is_out_of_range()));
        let poison = context.exploited_flags.iter().fold(poison, |poison, flag| poison.or(&applies(flag)));
        let finish = |bits: Bits| Value::from(bits).poison_if(&poison);
        (finish(first), second.map(finish))
    }
}

impl Formula {
    fn describe(&self, result: &Bits, definition: Option<FloatDefinition>) {
        if let Atom::Term { index, .. } = result.atom() {
            let Contents { floats, side, .. } = &mut *self.contents();
            let float = floats.entry(index).or_default();
            (float.definition, float.sides) = (definition, float.sides | *side);
        }
    }
}

#[doc(hidden)]
impl Value {
    /// `self`, with the NaNs that are terms of `expected` in place of those of its own that are just as right.
    #[must_use]
    pub fn with_nans_of(self, expected: &Value) -> Value {
        if expected.bits().formula().is_none() {
            return self;
        }
        expected.bits().parts().into_iter().fold(self, |settled, (offset, nominal)| {
            // The sign of a NaN is open, so it makes no difference whether that has been flipped.
            let Some((FloatDefinition { result: Some(layout), operands, .. }, args)) =
                nominal.without_negation().as_float()
            else {
                return settled;
            };
            let (own, nans) =
                (settled.extract(offset, nominal.width()), Vec::from_iter(operands.into_iter().zip(&args)));
            let is_allowed = layout.is_nan(&nominal).and(&layout.is_nan_from(own.bits(), &nans, false));
            settled.insert(offset, &own.clone().with_bits(is_allowed.select(&nominal, own.bits())))
        })
    }
}

impl Bits {
    /// The definition and the arguments of the exact operation that this is the result of.
    fn as_float(&self) -> Option<(FloatDefinition, Vec<Bits>)> {
        let Atom::Term { index, .. } = self.atom() else { return None };
        let definition = self.formula()?.contents().floats.get(&index)?.definition.clone()?;
        Some((definition, self.definition()?.1.into_vec()))
    }

    fn without_negation(&self) -> Bits {
        match self.definition() {
            Some((Head::Operator(Operator::Binary(BinaryOp::Xor)), operands))
                if operands[1] == Bits::sign_bit(self.width()) =>
            {
                operands[0].clone()
            }
            _ => self.clone(),
        }
    }
}
