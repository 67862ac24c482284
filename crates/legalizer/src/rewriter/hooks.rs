//! Rust code that rule files refer to by name.

use std::sync::Arc;

use gisel_mir::{Dst, Inst, Operand, Reg, Symbol};
use gisel_rules::ParameterKind;
use rustc_hash::FxHashMap;

use super::{Regs, Rewriter};
use crate::analysis::TargetAnalysis;
use crate::outcome::Outcome;

type Recipe = dyn Fn(&mut Rewriter<'_>, Inst) -> Outcome + Send + Sync;
type TemplateStep = dyn Fn(&mut Rewriter<'_>, &[Dst], &[Operand]) -> Outcome<Regs> + Send + Sync;
type Fact = dyn Fn(&mut Rewriter<'_>, &[Operand]) -> Option<i128> + Send + Sync;

/// The recipes, steps and facts that rules may name. The default holds the target-independent ones.
#[derive(Clone)]
pub struct Hooks {
    pub(super) recipes: FxHashMap<Symbol, Arc<Recipe>>,
    pub(super) steps: FxHashMap<Symbol, Arc<TemplateStep>>,
    pub(super) facts: FxHashMap<Symbol, Arc<Fact>>,
    pub(super) analysis: Option<Arc<dyn TargetAnalysis>>,
    parameters: Vec<(&'static str, ParameterKind)>,
}

impl Hooks {
    /// Registers what `with NAME` runs. The insertion point is before the instruction. The recipe
    /// [erases](Rewriter::erase) or [edits](Rewriter::edit) it, or accepts it by doing neither.
    pub fn recipe(
        &mut self,
        name: &str,
        recipe: impl Fn(&mut Rewriter<'_>, Inst) -> Outcome + Send + Sync + 'static,
    ) -> &mut Hooks {
        self.recipes.insert(name.into(), Arc::new(recipe));
        self
    }

    /// Registers what `call NAME(...)` in a template runs. It gets the wanted results and the
    /// arguments, and returns a register for each result.
    pub fn step(
        &mut self,
        name: &str,
        step: impl Fn(&mut Rewriter<'_>, &[Dst], &[Operand]) -> Outcome<Regs> + Send + Sync + 'static,
    ) -> &mut Hooks {
        self.steps.insert(name.into(), Arc::new(step));
        self
    }

    /// Registers a function that templates can use in guards and expressions. Truth is 1 or 0, and
    /// `None` means that there is no value.
    pub fn fact(
        &mut self,
        name: &str,
        fact: impl Fn(&mut Rewriter<'_>, &[Operand]) -> Option<i128> + Send + Sync + 'static,
    ) -> &mut Hooks {
        self.facts.insert(name.into(), Arc::new(fact));
        self
    }
}

#[doc(hidden)]
impl Hooks {
    pub(crate) fn empty() -> Hooks {
        Hooks {
            recipes: FxHashMap::default(),
            steps: FxHashMap::default(),
            facts: FxHashMap::default(),
            analysis: None,
            parameters: Vec::new(),
        }
    }

    /// Registers a recipe that always defines the results anew, after which the instruction is erased.
    pub fn replacement(&mut self, name: &str, build: fn(&mut Rewriter<'_>, Inst) -> Outcome) -> &mut Hooks {
        self.recipe(name, move |rw, inst| build(rw, inst).map(|()| rw.erase(inst)))
    }

    /// Registers a fact that is true or false of one register.
    pub fn property(&mut self, name: &str, holds: fn(&mut Rewriter<'_>, Reg) -> bool) -> &mut Hooks {
        self.fact(name, move |rw, arguments| match *arguments {
            [Operand::Reg(reg)] => Some(holds(rw, reg).into()),
            _ => None,
        })
    }

    /// Sets what is known about the bits of the target's own instructions.
    pub fn analysis(&mut self, analysis: impl TargetAnalysis + 'static) -> &mut Hooks {
        self.analysis = Some(Arc::new(analysis));
        self
    }

    /// Declares the `let`s that hooks [read](Rewriter::parameter), so that loading checks their types.
    /// [`parameters!`](crate::parameters!) makes such a list.
    pub fn parameters(&mut self, declarations: &[(&'static str, ParameterKind)]) -> &mut Hooks {
        self.parameters.extend(declarations);
        self
    }

    /// The name and kind of every declared parameter.
    pub fn declared_parameters(&self) -> impl Iterator<Item = (&'static str, ParameterKind)> {
        self.parameters.iter().copied()
    }

    /// The names of all recipes.
    pub fn recipe_names(&self) -> impl Iterator<Item = Symbol> {
        self.recipes.keys().copied()
    }

    /// The names of all steps.
    pub fn step_names(&self) -> impl Iterator<Item = Symbol> {
        self.steps.keys().copied()
    }

    /// The names of all facts.
    pub fn fact_names(&self) -> impl Iterator<Item = Symbol> {
        self.facts.keys().copied()
    }
}
