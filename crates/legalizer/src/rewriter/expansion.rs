//! Runs what a lower or custom rule names: a template, or else a Rust recipe.

use gisel_mir::{
    ApInt, Diagnostic, Dst, Flags, Float, Function, Inst, MemOperand, Opcode, Operand, Reg, Symbol,
};
use gisel_rules::{Answer, ClauseId, Expanded, Host, Query};
use smallvec::SmallVec;

use super::{Regs, Rewriter};
use crate::outcome::{Outcome, Unable};
use crate::trace::Event;

impl Rewriter<'_> {
    /// Runs the template or recipe called `name` on `inst`, as a rule's `with name` would.
    pub(crate) fn expand(&mut self, inst: Inst, name: Symbol) -> Outcome {
        self.expand_as_chosen(inst, name, false)
    }

    /// The same. A template that is `by_user` has each instruction verified, even if it is built in.
    pub(crate) fn expand_as_chosen(&mut self, inst: Inst, name: Symbol, by_user: bool) -> Outcome {
        let outer = self.expanding.replace(inst);
        let outcome = self.run_template_or_recipe(inst, name, by_user);
        self.expanding = outer;
        outcome
    }

    /// Says that llc could not take the current step, and why. The step goes on, with a warning.
    pub(crate) fn llc_cannot(&mut self, reason: &'static str) {
        if self.state.llc_lacks.is_none() {
            self.state.llc_lacks = Some(reason);
            self.report(Event::LlcCannot(reason));
        }
    }

    /// The flags of `inst` that go on to the steps of a built-in expansion.
    pub(crate) fn inheritable_flags(&mut self, inst: Inst) -> Flags {
        let (flags, fast) = (self.flags(inst), Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::AFN);
        let drops = flags.intersects(fast) && self.is_switched_on(crate::quirks::DROPS_FAST_MATH_FLAGS);
        if drops { flags - fast } else { flags }
    }

    fn run_template_or_recipe(&mut self, inst: Inst, name: Symbol, by_user: bool) -> Outcome {
        self.report(Event::Expanding(name));
        let table = self.table();
        let Some(template) = table.template(name) else { return self.run_recipe(inst, name) };
        let mut arguments = SmallVec::<[Operand; 8]>::from_slice(self.explicit_operands(inst));
        if self.opcode(inst).is_intrinsic() {
            arguments.retain(|operand| !matches!(operand, Operand::Intrinsic(_)));
        }
        match table.expand(template, &arguments, &mut Replacing { rw: self, inst, by_user }) {
            Ok(Expanded::Replaced) => {
                self.erase(inst);
                Ok(())
            }
            Ok(Expanded::Unchanged) => Ok(()),
            Ok(Expanded::Recipe(recipe)) => {
                self.report(Event::Expanding(recipe));
                self.run_recipe(inst, recipe)
            }
            Ok(_) => Err(Unable::because(format!("no clause of the template {name} applies"))),
            Err(error) => Err(Unable::in_template(error)),
        }
    }

    fn run_recipe(&mut self, inst: Inst, name: Symbol) -> Outcome {
        let recipe = self.hooks.recipes.get(&name);
        recipe.ok_or_else(|| Unable::because(format!("there is no template or recipe called {name}")))?(
            self, inst,
        )
    }
}

/// Lets a template build in the place of `inst`.
struct Replacing<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    inst: Inst,
    by_user: bool,
}

impl Host for Replacing<'_, '_> {
    fn function(&mut self) -> &mut Function {
        self.rw.function_mut()
    }

    fn opcode(&self) -> Opcode {
        self.rw.opcode(self.inst)
    }

    fn num_results(&self) -> usize {
        self.rw.num_defs(self.inst)
    }

    fn flags(&self) -> Flags {
        self.rw.flags(self.inst)
    }

    fn inheritable_flags(&mut self) -> Flags {
        self.rw.inheritable_flags(self.inst)
    }

    fn memory(&self) -> Option<MemOperand> {
        self.rw.memory(self.inst).first().copied()
    }

    fn is_chosen_by_user(&self) -> bool {
        self.by_user
    }

    fn enter(&mut self, clause: ClauseId) {
        self.rw.report(Event::UserClause(clause));
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        flags: Flags,
        memory: Option<MemOperand>,
    ) -> SmallVec<[Reg; 2]> {
        let inst = match memory {
            Some(memory) => self.rw.emit_access(opcode, results, sources, &[memory]),
            None => self.rw.emit(opcode, results, sources, flags),
        };
        match *self.rw.results(inst) {
            [Operand::Reg(only)] => SmallVec::from_buf_and_len([only; 2], 1),
            _ => self.rw.defs(inst).collect(),
        }
    }

    fn constant(&mut self, result: Dst, element: &ApInt) -> Reg {
        self.rw.constant_of(result, element)
    }

    fn float_constant(&mut self, result: Dst, element: Float) -> Reg {
        self.rw.float_of(result, element)
    }

    fn answer(&mut self, query: &Query) -> Answer {
        self.rw.answer(query)
    }

    fn fact(&mut self, name: Symbol, arguments: &[Operand]) -> Result<Option<i128>, Diagnostic> {
        let fact = self.rw.hooks.facts.get(&name);
        Ok(fact.ok_or_else(|| Diagnostic::new(format!("there is no fact called {name}")))?(
            self.rw, arguments,
        ))
    }

    fn call(
        &mut self,
        name: Symbol,
        results: &[Dst],
        arguments: &[Operand],
    ) -> Result<SmallVec<[Reg; 2]>, Diagnostic> {
        let step = self.rw.hooks.steps.get(&name);
        let step =
            step.ok_or_else(|| Diagnostic::new(format!("there is no template or step called {name}")))?;
        let regs: Regs =
            step(self.rw, results, arguments).map_err(|reason| Diagnostic::new(reason.to_string()))?;
        Ok(regs.into_iter().collect())
    }
}
