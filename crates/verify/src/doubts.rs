//! Tells the differences that are known from those that an instruction with no model may explain.
//!
//! Such an instruction is the same uninterpreted function on both sides. If only one side has it, its results
//! are in doubt, and so is all that is computed from them.

use std::cell::Cell;

use gisel_interp::{Environment, Hooks, Outcome, Program, Settings, Value, has_effect};
use gisel_mir::Inst;

use crate::compare::{Findings, nominal};
use crate::unmatched::Unmatched;
use crate::{Checker, Mismatch, slices};

/// What a run met of such instructions.
#[derive(Default)]
struct Met {
    name: Cell<Option<&'static str>>,
    /// Whether one had side effects. Whatever reads memory or state after it is in doubt too.
    effect: Cell<bool>,
}

impl Checker<'_> {
    /// Gets the first `mismatch` on an input. It gives one that is not in doubt, or else the instruction to blame.
    pub(crate) fn beyond_doubt(
        &self,
        mismatch: Mismatch,
        environment: &dyn Environment,
        settings: [Settings; 2],
    ) -> Result<Mismatch, &'static str> {
        if self.unmatched.iter().all(Unmatched::is_empty) {
            return Ok(mismatch);
        }
        let met = Met::default();
        let run = |side: usize, program: &Program| {
            run_marked(program, &self.unmatched[side], environment, settings[side], &met)
        };
        let (original, candidate) = (run(0, &self.original), run(1, &self.candidate));
        let Some(name) = met.name.get() else { return Ok(mismatch) };
        if original.stop.is_some() || candidate.stop.is_some() {
            return Err(name);
        }
        let first_mismatch = |candidate: &Outcome, reading| {
            let (pair, mut findings) =
                (self.pair(&original, candidate, environment, settings[0]), Findings::new(reading));
            if met.effect.get() { pair.registers(&mut findings) } else { pair.compare(&mut findings) }.err()
        };
        let unmarked =
            |expected: &Value, actual: &Value| nominal(expected, &actual.without_poison(expected.bits()));
        let only_poison = |expected: &Value, actual: &Value| actual.with_known_bits(expected.bits());
        let known = first_mismatch(&candidate, &unmarked)
            .or_else(|| first_mismatch(&self.run_with_own_poison(environment, settings[1]), &only_poison));
        known
            .filter(|it| !met.effect.get() || matches!(**it, Mismatch::Value { .. }))
            .map(|it| *it)
            .ok_or(name)
    }

    /// A run of the candidate in which only those values are poison that nothing doubtful leads to.
    fn run_with_own_poison(&self, environment: &dyn Environment, settings: Settings) -> Outcome {
        let function = self.candidate.function();
        let is_doubtful = |inst: Inst| {
            let sources = slices::above(function, function.defs(inst));
            sources.iter().filter_map(|&reg| function.def(reg)).any(|it| self.unmatched[1].contains_key(&it))
        };
        let tap = |inst: Inst, _, value: &mut Value| {
            if value.is_poison() && is_doubtful(inst) {
                *value = value.without_poison(value.bits());
            }
        };
        self.candidate.run_with_hooks(environment, settings, Hooks { tap: Some(&tap), ..Hooks::default() })
    }
}

/// A run in which poison marks all that is in doubt.
fn run_marked(
    program: &Program,
    unmatched: &Unmatched,
    environment: &dyn Environment,
    settings: Settings,
    met: &Met,
) -> Outcome {
    let (function, marked, is_after_effect) = (program.function(), Cell::new(None), Cell::new(false));
    let announce = |inst: Inst, _: Option<&_>| {
        let name = unmatched.get(&inst).copied();
        let is_effect = name.is_some() && has_effect(function, inst);
        is_after_effect.update(|it| it || is_effect);
        met.effect.update(|it| it || is_effect);
        met.name.update(|first| first.or(name));
        marked.set((name.is_some() || is_after_effect.get()).then_some(inst));
    };
    let tap = |inst: Inst, _, value: &mut Value| {
        if marked.get() == Some(inst) {
            *value = Value::poison(value.width());
        }
    };
    program.run_with_hooks(
        environment,
        settings,
        Hooks { tap: Some(&tap), announce: Some(&announce), choose: None },
    )
}
