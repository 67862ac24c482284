//! Runs what a rule names: a template, or else a Rust recipe.

use gisel_mir::{Diagnostic, Dst, Flags, Function, Inst, MemOperand, Opcode, Operand, Reg, Symbol};
use gisel_rules::{Answer, Expanded, Host, Query, Remark};
use smallvec::SmallVec;

use super::Rewriter;
use crate::outcome::{Outcome, Unable};
use crate::query::query_of;
use crate::trace::Event;

impl Rewriter<'_> {
    /// Runs the template or recipe called `name` on `inst`, as a rule's `with name` would.
    /// A template that is chosen `by_user` has each instruction verified, even if it is built in.
    pub(crate) fn expand(&mut self, inst: Inst, name: Symbol, by_user: bool) -> Outcome {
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

    /// Those of an instruction's `flags` that go on to the steps of a built-in expansion.
    pub(crate) fn inheritable_flags(&mut self, flags: Flags) -> Flags {
        let fast = Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::AFN | Flags::CONTRACT | Flags::REASSOC;
        let drops = flags.intersects(fast) && self.is_switched_on(crate::quirks::DROPS_FAST_MATH_FLAGS);
        if drops { flags - fast } else { flags }
    }

    fn run_template_or_recipe(&mut self, inst: Inst, name: Symbol, by_user: bool) -> Outcome {
        self.report(Event::Expanding(name));
        let (table, used) = (self.table(), &mut self.state.footprint.expansions);
        if !used.contains(&name) {
            used.push(name);
        }
        let Some(template) = table.template(name) else { return self.run_recipe(inst, name) };
        match table.expand(template, inst, &mut Replacing { rw: self, by_user }) {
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

    fn remarks(&mut self) -> Option<&mut Vec<Remark>> {
        self.observer.as_mut()?.remarks()
    }

    fn run_recipe(&mut self, inst: Inst, name: Symbol) -> Outcome {
        let recipe = self.hooks.recipes.get(&name);
        let missing = || Unable::because(format!("there is no template or recipe called {name}"));
        recipe.ok_or_else(missing)?(self, inst)
    }
}

/// Lets a template build in the place of an instruction.
struct Replacing<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    by_user: bool,
}

impl Host for Replacing<'_, '_> {
    fn function(&mut self) -> &mut Function {
        self.rw.function_mut()
    }

    fn inheritable_flags(&mut self, flags: Flags) -> Flags {
        self.rw.inheritable_flags(flags)
    }

    fn is_chosen_by_user(&self) -> bool {
        self.by_user
    }

    fn wants_remarks(&mut self) -> bool {
        self.rw.remarks().is_some()
    }

    fn hear(&mut self, remarks: &[Remark]) {
        self.rw.remarks().into_iter().for_each(|heard| heard.extend(remarks));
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

    fn insert(&mut self, inst: Inst) {
        self.rw.insert(inst);
    }

    fn decision(&mut self) -> Option<Answer> {
        let inst = self.rw.expanding?;
        Some(self.rw.answer_for(inst, &query_of(self.rw, inst)))
    }

    fn constant(&mut self, opcode: Opcode, result: Dst, element: Operand) -> Reg {
        self.rw.splat(opcode, result, element)
    }

    fn answer(&mut self, query: &Query) -> Answer {
        self.rw.answer(query)
    }

    fn fact(&mut self, name: Symbol, arguments: &[Operand]) -> Result<Option<i128>, Diagnostic> {
        let fact = self.rw.hooks.facts.get(&name);
        let fact = fact.ok_or_else(|| Diagnostic::new(format!("there is no fact called {name}")))?;
        Ok(fact(self.rw, arguments))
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
        let regs = step(self.rw, results, arguments).map_err(|reason| Diagnostic::new(reason.to_string()))?;
        Ok(regs.into_iter().collect())
    }
}
