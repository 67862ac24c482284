//! What a subtarget's instructions mean.

use std::borrow::Cow;
use std::sync::Arc;

use gisel_interp::Semantics;
use gisel_mir::Function;
use gisel_simulator::Subtarget;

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
        Model { general: semantics, specific, subtarget }
    }

    /// What to run a function with.
    pub fn semantics(&self) -> &dyn Semantics {
        self.specific.as_deref().unwrap_or(self.general)
    }

    /// `function` as it is to be run: each opcode that has a `meaning` line is spelled out. The error
    /// says why one cannot be.
    pub fn prepare<'f>(&self, function: &'f Function) -> Result<Cow<'f, Function>, String> {
        meanings::spell_out(function, self.subtarget.table())
    }
}
