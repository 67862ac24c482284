//! The switches and numbers that Rust reads from rule files.

use std::marker::PhantomData;

/// A `let` that Rust reads: a `Parameter<bool>` is a condition, a `Parameter<u32>` an integer.
/// Its value may depend on the query.
///
/// ```
/// use gisel_mir::{Type, op};
/// use gisel_rules::{Loader, Parameter, Query};
///
/// const HALF: Parameter<u32> = Parameter::new("Half");
///
/// let loader = Loader::new(&[("tiny.rules", "let Half = size(0) / 2")], "tiny.rules");
/// let table = loader.parameters([HALF.declaration()]).load()?;
/// assert_eq!(table.read(HALF, &Query::new(op::G_ADD, &[Type::S32]))?, Some(16));
/// # Ok::<(), gisel_mir::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Parameter<T> {
    name: &'static str,
    value: PhantomData<T>,
}

gisel_mir::named_enum! {
    /// What the definition of a [`Parameter`] must give. Its name is the one in messages.
    pub enum ParameterKind {
        Condition "a condition" "`true` or `false`. The constants 1 and 0 mean the same.",
        Integer "an unsigned 32-bit integer",
    }
}

/// A Rust type that a [`Parameter`] can have: `bool` or `u32`.
pub trait ParameterValue: TryFrom<u32> {
    /// What the rule file must give for it.
    const KIND: ParameterKind;
}

impl<T: ParameterValue> Parameter<T> {
    /// The parameter that `let name = ...` defines.
    pub const fn new(name: &'static str) -> Parameter<T> {
        Parameter { name, value: PhantomData }
    }

    /// Its name in rule files.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its name and kind, for [`Loader::parameters`](crate::Loader::parameters).
    pub const fn declaration(&self) -> (&'static str, ParameterKind) {
        (self.name, T::KIND)
    }
}

impl ParameterValue for bool {
    const KIND: ParameterKind = ParameterKind::Condition;
}

impl ParameterValue for u32 {
    const KIND: ParameterKind = ParameterKind::Integer;
}
