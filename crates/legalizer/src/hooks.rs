//! Rust code that rule files refer to by name.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Dst, Inst, Operand, Symbol};
use rustc_hash::FxHashMap;

use crate::{FailureKind, Regs, Rewriter, TargetAnalysis, actions};

/// The result of an action or a recipe.
pub type Outcome<T = ()> = Result<T, Unable>;

/// Why an action or a recipe cannot deal with an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unable {
    pub(crate) kind: FailureKind,
    reason: Cow<'static, str>,
    pub(crate) template_error: Option<Diagnostic>,
}

impl Unable {
    /// The action exists for the opcode, but not for these types.
    pub const TYPES: Unable =
        Unable::of(FailureKind::Declined, Cow::Borrowed("the action cannot be carried out on these types"));
    /// The action does not exist for the opcode.
    pub const NO_RECIPE: Unable =
        Unable::of(FailureKind::NoRecipe, Cow::Borrowed("there is no recipe for this action on this opcode"));

    /// A reason in the recipe's own words.
    pub fn because(reason: impl Into<Cow<'static, str>>) -> Unable {
        Unable::of(FailureKind::Declined, reason.into())
    }

    pub(crate) const fn of(kind: FailureKind, reason: Cow<'static, str>) -> Unable {
        Unable { kind, reason, template_error: None }
    }

    pub(crate) fn in_template(error: Diagnostic) -> Unable {
        let place = error.location().map(|location| format!(" at {location}")).unwrap_or_default();
        let reason = format!("{}{place}", error.message()).into();
        Unable { kind: FailureKind::BadTemplate, reason, template_error: Some(error) }
    }

    /// Fails with [`Unable::TYPES`] unless `condition` holds.
    #[inline]
    pub fn unless(condition: bool) -> Outcome {
        if condition { Ok(()) } else { Err(Unable::TYPES) }
    }

    /// Refuses too many `words` for an expansion that pairs each word with every other.
    pub fn unless_few_words(words: u32) -> Outcome {
        const LIMIT: u32 = 128;
        if words > LIMIT {
            return Err(Unable::because(format!("a value of {words} words is past the limit of {LIMIT}")));
        }
        Ok(())
    }
}

impl fmt::Display for Unable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

type Recipe = dyn Fn(&mut Rewriter<'_>, Inst) -> Outcome + Send + Sync;
type Step = dyn Fn(&mut Rewriter<'_>, &[Dst], &[Operand]) -> Outcome<Regs> + Send + Sync;
type Fact = dyn Fn(&mut Rewriter<'_>, &[Operand]) -> Option<i128> + Send + Sync;

/// The recipes, steps and facts that rules may name. The default holds the target-independent ones.
#[derive(Clone)]
pub struct Hooks {
    pub(crate) recipes: FxHashMap<Symbol, Arc<Recipe>>,
    pub(crate) steps: FxHashMap<Symbol, Arc<Step>>,
    pub(crate) facts: FxHashMap<Symbol, Arc<Fact>>,
    pub(crate) analysis: Option<Arc<dyn TargetAnalysis>>,
}

impl Default for Hooks {
    fn default() -> Hooks {
        let mut hooks = Hooks {
            recipes: FxHashMap::default(),
            steps: FxHashMap::default(),
            facts: FxHashMap::default(),
            analysis: None,
        };
        actions::register(&mut hooks);
        hooks
    }
}

impl Hooks {
    /// Registers what `with NAME` runs. The rewriter stands before the instruction. The recipe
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

    /// Sets what is known about the bits of the target's own instructions.
    pub fn analysis(&mut self, analysis: impl TargetAnalysis + 'static) -> &mut Hooks {
        self.analysis = Some(Arc::new(analysis));
        self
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
