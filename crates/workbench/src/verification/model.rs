//! What a subtarget's instructions mean.

use std::borrow::Cow;
use std::sync::Arc;

use gisel_interp::{AddressSpace, Semantics};
use gisel_mir::{Function, op};
use gisel_simulator::Subtarget;

use super::byte_order::with_swaps;
use super::calls::without_calls;
use super::conditions::with_target_conditions;
use super::meanings;

/// A target's semantics, narrowed to one subtarget, and the meanings that its rules give.
pub struct Model<'a> {
    general: &'a dyn Semantics,
    specific: Option<Arc<dyn Semantics>>,
    subtarget: &'a Subtarget,
}

impl<'a> Model<'a> {
    /// `semantics` as they are on `subtarget`.
    pub fn new(semantics: &'a dyn Semantics, subtarget: &'a Subtarget) -> Model<'a> {
        let specific = semantics.on_subtarget(&|name| subtarget.table().has_feature(name));
        let convention = subtarget.table().convention();
        let specific = specific.map(|rest| match convention.widest_access_bits.or(convention.word_bits) {
            Some(bits) => Arc::new(vec![Arc::new(WidestAccess(bits / 8, rest.clone())), rest]),
            None => rest,
        });
        Model { general: semantics, specific, subtarget }
    }

    /// What to run a function with.
    pub fn semantics(&self) -> &dyn Semantics {
        self.specific.as_deref().unwrap_or(self.general)
    }

    /// `function` as it is to be run: each opcode that has a `meaning` line is spelled out, conditions are
    /// the target's, and library calls are what they compute. The error says why that cannot be done.
    pub fn prepare<'f>(&self, function: &'f Function) -> Result<Cow<'f, Function>, String> {
        let table = self.subtarget.table();
        let function = match table.convention().is_big_endian {
            true => Cow::Owned(meanings::spell_out(&with_swaps(function)?, table)?.into_owned()),
            false => meanings::spell_out(function, table)?,
        };
        let function = then(then(function, with_phi_flags), |it| with_target_conditions(it, self.subtarget));
        Ok(then(function, |it| without_calls(it, Some(table))))
    }
}

/// The layer that gives every address space the bytes that the rules state, over what the rest says of it.
struct WidestAccess(u32, Arc<dyn Semantics>);

impl Semantics for WidestAccess {
    fn address_space(&self, space: u32) -> Option<AddressSpace> {
        let mut description = self.1.address_space(space).unwrap_or_default();
        description.widest_access = self.0;
        Some(description)
    }
}

/// The IR translator drops the fast-math flags of a phi. Until the legalizer has run, they can be read from the IR.
fn with_phi_flags(function: &Function) -> Cow<'_, Function> {
    let phis = Vec::from_iter(function.insts().filter(|&inst| function.opcode(inst) == op::G_PHI));
    if phis.is_empty() || function.header.flag("legalized") == Some(true) {
        return Cow::Borrowed(function);
    }
    let (flags, mut flagged) = (function.header.module().phi_flags(&function.name), Cow::Borrowed(function));
    for (&phi, &given) in phis.iter().zip(&flags).filter(|it| flags.len() == phis.len() && !it.1.is_empty()) {
        flagged.to_mut().set_flags(phi, function.flags(phi) | given);
    }
    flagged
}

/// `function` after `change`, with no copy if that changes nothing.
fn then<'f>(
    function: Cow<'f, Function>,
    change: impl FnOnce(&Function) -> Cow<'_, Function>,
) -> Cow<'f, Function> {
    match change(&function) {
        Cow::Owned(changed) => Cow::Owned(changed),
        Cow::Borrowed(_) => function,
    }
}
