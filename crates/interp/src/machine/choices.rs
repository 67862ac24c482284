//! Undefined values, and the points at which a run picks one of the things that they may be.
//!
//! An instruction that only moves undef bits passes them on. One that computes with them makes a *choice*,
//! and so does `G_FREEZE`. A run that tracks nondeterminism only notes that, unless it has a
//! [hook](super::Hooks::choose), and marks every bit that might depend on the choice as unknown. Its outcome
//! may then allow more than the function does.

use gisel_mir::Type;

use super::Machine;
use crate::{Bits, Execution, Value};

/// What one element became at one use.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The bits that were picked.
    pub bits: Bits,
    /// Whether `G_FREEZE` picked them, for all uses of its result.
    pub is_frozen: bool,
}

impl Machine<'_> {
    /// Bits that are unspecified, but the same at each use.
    pub fn undefined(&mut self, width: u32) -> Value {
        let value = self.undef(width);
        if self.is_tracked() { value } else { value.bits().clone().into() }
    }

    /// Bits that may differ at each use.
    pub fn undef(&mut self, width: u32) -> Value {
        self.undefs_taken += 1;
        Value::undef(self.environment.undef_bits(self.undefs_taken - 1, width))
    }

    pub fn resize(&mut self, value: &Value, width: u32) -> Value {
        match width.checked_sub(value.width()) {
            Some(more @ 1..) => value.concat(&self.undefined(more)),
            _ => value.zext(width),
        }
    }

    /// Whether choices are made, and not only noted.
    pub fn makes_choices(&self) -> bool {
        self.hooks.choose.is_some() || !self.is_tracked()
    }

    /// Whether a use of `value` that computes with it is a choice.
    #[inline]
    pub fn is_open(&self, value: &Value) -> bool {
        !value.is_known() && if self.is_tracked() { value.has_undef() } else { !value.free_bits().is_zero() }
    }

    /// `value` with a choice in place of its undef bits, and of its poison too if it `is_frozen`.
    pub fn choose(&mut self, value: &Value, ty: Type, is_frozen: bool) -> Value {
        let ty = if ty.bits() == value.width() { ty } else { Type::scalar(value.width()) };
        let choose = |element: Value| {
            let (width, number) = (element.width(), self.outcome.choices.len());
            let undef = if self.is_open(&element) { element.free_bits() } else { Bits::zero(width) };
            let mask = if is_frozen { undef.or(element.poison_bits()) } else { undef };
            if mask.is_zero() {
                return element;
            }
            let bits = match self.hooks.choose {
                Some(choose) => choose(number, &mask),
                None => self.undef(width).bits().clone(),
            };
            let chosen = element.settled(&mask, &bits);
            self.outcome.choices.push(Choice { bits, is_frozen });
            if self.makes_choices() { chosen } else { chosen.unknown_in(&mask).derived_from(&[&element]) }
        };
        value.elements(ty).into_iter().map(choose).collect()
    }
}

impl Execution<'_, '_> {
    /// A new undefined value.
    pub fn undefined(&mut self, width: u32) -> Value {
        self.machine.undefined(width)
    }

    /// Truncates, or extends with undefined bits.
    #[doc(hidden)]
    pub fn resize(&mut self, value: &Value, width: u32) -> Value {
        self.machine.resize(value, width)
    }
}
