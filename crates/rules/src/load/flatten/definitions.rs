//! The `let`s: which one a name stands for, and the values that loading itself needs.

use gisel_mir::{Opcode, Symbol};

use super::Flattener;
use crate::eval::{Evaluator, Subject};
use crate::expr::{Kind, NodeId};
use crate::{ParameterKind, Result};

impl Flattener<'_> {
    pub(super) fn define(&mut self, id: u32) {
        let definition = &mut self.table.lets[id as usize];
        definition.previous = self.table.definitions.insert(definition.name.symbol, id);
    }

    /// Drops what was derived from the definitions so far, as later ones may replace them.
    pub(super) fn forget(&mut self) {
        for (id, _) in std::mem::take(&mut self.table.summaries) {
            self.table.lets[id as usize].constant.take();
        }
    }

    /// Takes the definitions so far as final, and checks each definition, used or not.
    pub(super) fn definitions(&mut self) {
        let mut ids: Vec<u32> = self.table.definitions.values().copied().collect();
        ids.sort_unstable();
        self.check(|checker| ids.into_iter().for_each(|id| _ = checker.definition(id)));
        self.loader.parameters.iter().for_each(|&(name, kind)| self.parameter(name, kind));
    }

    /// Whether the definition `id` may be evaluated.
    pub(super) fn is_sound(&mut self, id: u32) -> bool {
        let is_lost = self.errors.is_lost(self.table.lets[id as usize].name.symbol);
        self.check(|checker| checker.definition(id)).is_some_and(|summary| summary.is_sound) && !is_lost
    }

    /// Evaluates the checked expression `id` with `run`, and reports a failure.
    pub(super) fn evaluate<T>(
        &self,
        id: NodeId,
        opcode: Option<Opcode>,
        run: impl FnOnce(&mut Evaluator) -> Result<T>,
    ) -> Option<T> {
        let subject = opcode.map_or(Subject::Subtarget, Subject::Opcode);
        self.errors.attempt(self.table.code[id].span, || run(&mut Evaluator::new(self.table, subject)))
    }

    /// Checks that the definition of `name`, if there is one, gives what Rust reads it as.
    fn parameter(&mut self, name: Symbol, wanted: ParameterKind) {
        let Some(&id) = self.table.definitions.get(&name) else { return };
        let Some(summary) = self.check(|checker| checker.definition(id)).filter(|summary| summary.is_sound)
        else {
            return;
        };
        let definition = &self.table.lets[id as usize];
        let body = self.table.code[definition.body].span;
        let kind = if wanted == ParameterKind::Condition { Kind::Bool } else { Kind::Int };
        let (span, fault) = if definition.parameters > 0 {
            (definition.name.span, "cannot take parameters".to_owned())
        } else if let Some(span) = summary.template_only {
            (span, "cannot use what only a template can".to_owned())
        } else {
            match Evaluator::new(self.table, Subject::Subtarget).eval(definition.body, &[]) {
                Ok(value) if value.as_parameter(wanted).is_some() => return,
                Ok(value) => (body, format!("cannot be {value}")),
                Err(_) if summary.kind == kind || summary.kind == Kind::Any => return,
                Err(_) => (body, format!("cannot be {}", summary.kind)),
            }
        };
        self.report(span, format!("`{name}` is read as {wanted}, so it {fault}"));
    }
}
