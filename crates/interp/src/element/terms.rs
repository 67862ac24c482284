//! Floating-point operations on terms.
//!
//! Each is an uninterpreted function, whose name holds all that its results depend on. That is enough to prove
//! code that only moves operations around. An [exact one](super::Ieee) also gets a definition, for a second try.

use std::sync::Arc;

use gisel_mir::Flags;

use super::ieee::Application;
use super::{Context, Elementwise, FloatCall};
use crate::formula::{Evaluator, FloatDefinition};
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
    /// A script like [`Formula::script`], in which floats are IEEE's. `None` if `goal` has no floats, or one
    /// that is not the result of an exact operation.
    pub fn script_with_floats(&self, goal: &Bits, wanted: &[Bits]) -> Option<String> {
        self.contents().script_with_floats(&goal.atom(), &Vec::from_iter(wanted.iter().map(Bits::atom)))
    }

    fn describe(&self, result: &Bits, definition: Option<FloatDefinition>) {
        if let Atom::Term { index, .. } = result.atom() {
            self.contents().floats.insert(index, definition);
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
    /// The terms and numbers that these bits are a concatenation of, each with its offset.
    pub(crate) fn parts(&self) -> Vec<(u32, Bits)> {
        match self.definition() {
            Some((Head::Operator(Operator::Concat), ref parts)) if let [high, low] = &parts[..] => {
                let above = high.parts().into_iter().map(|(offset, part)| (offset + low.width(), part));
                low.parts().into_iter().chain(above).collect()
            }
            _ => vec![(0, self.clone())],
        }
    }

    /// The definition and the arguments of the exact operation that this is the result of.
    fn as_float(&self) -> Option<(FloatDefinition, Vec<Bits>)> {
        let Atom::Term { index, .. } = self.atom() else { return None };
        let definition = self.formula()?.contents().floats.get(&index)?.clone()?;
        Some((definition, self.definition()?.1))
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
