//! The loop that legalizes one function.

mod failure;

use gisel_mir::{Flags, Function, Inst, Reg, Type};
use gisel_rules::{Action, Answer, Origin, Query, Table};

use crate::actions::{self, TypeChange};
use crate::combine::{self, Enabled};
use crate::options::LegalizerOptions;
use crate::outcome::{FailureKind, Outcome, Unable};
use crate::query::query_of;
use crate::quirks;
use crate::rewriter::{Hooks, Rewriter, State, is_dead};
use crate::trace::{BeyondLlc, Event, Footprint, Observer, Task, TaskResult};
pub use failure::Failure;

/// Legalizes functions by one table. It remembers the table's answers, so keep one for each thread.
pub struct Legalizer<'a> {
    setup: (&'a Table, &'a Hooks, &'a LegalizerOptions),
    combines: Enabled,
    state: State,
    beyond_llc: Vec<BeyondLlc>,
}

impl<'a> Legalizer<'a> {
    /// Legalizes `function`, which must pass the verifier. After a failure it is left half done, as by llc.
    pub fn run(&mut self, function: &mut Function) -> Result<(), Failure> {
        self.legalize(function, None)
    }

    /// Like [`run`](Self::run), and tells `observer` of every step.
    pub fn observe(&mut self, function: &mut Function, observer: &mut dyn Observer) -> Result<(), Failure> {
        self.legalize(function, Some(observer))
    }

    fn legalize(
        &mut self,
        function: &mut Function,
        observer: Option<&mut dyn Observer>,
    ) -> Result<(), Failure> {
        self.start(function, observer).map_or(Ok(()), |mut run| run.run())
    }

    /// `None` for a function without a body.
    #[inline]
    fn start<'r>(
        &'r mut self,
        function: &'r mut Function,
        observer: Option<&'r mut (dyn Observer + '_)>,
    ) -> Option<Run<'r>> {
        self.beyond_llc.clear();
        function.blocks().first()?;
        let observer = observer.map(|observer| observer as &mut dyn Observer);
        let rw = Rewriter::new(function, self.setup, &mut self.state, observer);
        Some(Run { rw, combines: self.combines, updated: Vec::new(), beyond_llc: &mut self.beyond_llc })
    }
}

#[doc(hidden)]
impl<'a> Legalizer<'a> {
    /// A legalizer for `table`, whose rules may name what is in `hooks`.
    pub fn new(table: &'a Table, hooks: &'a Hooks, options: &'a LegalizerOptions) -> Legalizer<'a> {
        Legalizer {
            setup: (table, hooks, options),
            combines: Enabled::of(table),
            state: State::new(options),
            beyond_llc: Vec::new(),
        }
    }

    /// The steps of the last function that llc could not have taken, each kind once.
    pub fn beyond_llc(&self) -> &[BeyondLlc] {
        &self.beyond_llc
    }

    /// What the last function has used of the table.
    pub fn footprint(&self) -> &Footprint {
        &self.state.footprint
    }

    /// Carries out the table's answer for `inst`, and leaves all else as it is. Tells whether that worked.
    pub fn step(&mut self, function: &mut Function, inst: Inst, observer: &mut dyn Observer) -> bool {
        self.start(function, Some(observer)).is_some_and(|mut run| run.ask(inst).is_none_or(|it| it.is_ok()))
    }

    /// The question that the table is asked about the generic instruction `inst`.
    #[inline]
    pub fn query(function: &Function, inst: Inst) -> Query {
        query_of(function, inst)
    }
}

struct Run<'a> {
    rw: Rewriter<'a>,
    combines: Enabled,
    /// A buffer that the combines reuse.
    updated: Vec<Reg>,
    beyond_llc: &'a mut Vec<BeyondLlc>,
}

impl Run<'_> {
    /// Work goes bottom up, so that an instruction is dead by its turn if its users were.
    fn run(&mut self) -> Result<(), Failure> {
        loop {
            self.legalize_all()?;
            self.combine_all()?;
            if let Some((inst, reason)) = self.rw.switch_fault.take() {
                return Err(Failure::unable(&mut self.rw, inst, reason));
            }
            if !self.rw.state.has_ordinary() {
                return Ok(());
            }
        }
    }

    fn legalize_all(&mut self) -> Result<(), Failure> {
        // Artifacts that are illegal may yet be combined with ones that this round creates.
        let mut parked: Vec<(Inst, Unable)> = Vec::new();
        while let Some(inst) = self.rw.state.pop_ordinary() {
            if self.erase_if_dead(inst) {
                continue;
            }
            let Some(outcome) = self.ask(inst) else { continue };
            match outcome {
                Ok(()) => self.check_progress(inst)?,
                Err(reason) if self.rw.is_artifact(inst) && reason.kind != FailureKind::BadRecipe => {
                    parked.push((inst, reason))
                }
                Err(reason) => return Err(Failure::unable(&mut self.rw, inst, reason)),
            }
        }
        parked.retain(|&(inst, _)| self.rw.block_of(inst).is_some());
        if !parked.is_empty() && !self.rw.state.has_artifacts() {
            let (inst, reason) = parked.swap_remove(0);
            return Err(Failure::unable(&mut self.rw, inst, reason));
        }
        parked.iter().rev().for_each(|&(inst, _)| self.rw.state.enqueue(inst));
        Ok(())
    }

    /// Does what the table says about `inst`. `None` if it is legal.
    #[inline]
    fn ask(&mut self, inst: Inst) -> Option<Outcome> {
        let query = query_of(&self.rw, inst);
        // An observer wants to hear which rule makes it legal.
        if self.rw.state.legal_forms.contains(&query) && !self.rw.is_observed() {
            return None;
        }
        let answer = self.rw.answer_for(inst, &query);
        self.rw.report(Event::Start(inst, Task::Legalize(query, answer)));
        if answer.action == Action::Legal {
            self.rw.state.legal_forms.insert(&query);
            self.rw.report(Event::Finish(inst, TaskResult::Unchanged));
            return None;
        }
        Some(self.rewrite(inst, query, answer))
    }

    fn combine_all(&mut self) -> Result<(), Failure> {
        while let Some(inst) = self.rw.state.pop_artifact() {
            if self.erase_if_dead(inst) {
                continue;
            }
            self.rw.report(Event::Start(inst, Task::Combine));
            self.rw.state.lineage.begin_combine(self.rw.state.notes.maker(inst));
            let applied = combine::combine(&mut self.rw, inst, self.combines, &mut self.updated);
            self.rw.report(Event::Finish(inst, applied.map_or(TaskResult::Unchanged, TaskResult::Combined)));
            if applied.is_none() {
                self.rw.state.enqueue_as_ordinary(inst);
            }
            if self.rw.state.lineage.is_behind(&self.rw) {
                self.check_progress(inst)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn erase_if_dead(&mut self, inst: Inst) -> bool {
        let is_dead = is_dead(&self.rw, inst);
        if is_dead {
            self.rw.report(Event::Start(inst, Task::EraseDead));
            self.rw.rescue_debug_values(inst);
            self.rw.erase_with_dead_sources(inst);
            self.rw.report(Event::Finish(inst, TaskResult::Rewritten));
        }
        is_dead
    }

    fn rewrite(&mut self, inst: Inst, query: Query, answer: Answer) -> Outcome {
        let rw = &mut self.rw;
        rw.stand_before(inst);
        rw.subject = Some(inst);
        rw.state.lineage.begin_rule(rw.state.notes.maker(inst), inst, query, answer.rule);
        let changes = rw.state.changes;
        let outcome = carry_out(rw, inst, &query, answer).and_then(|()| require_one_definition(rw, inst));
        if let Some(reason) = rw.state.llc_lacks.take()
            && outcome.is_ok()
            && !self.beyond_llc.iter().any(|known| known.query == query)
        {
            self.beyond_llc.push(BeyondLlc { query, answer, reason });
        }
        let result = match outcome {
            Err(_) => TaskResult::Failed,
            Ok(()) if rw.state.changes == changes => TaskResult::Unchanged,
            Ok(()) => TaskResult::Rewritten,
        };
        if rw.state.changes == changes {
            rw.state.lineage.take_back();
        } else if result == TaskResult::Rewritten
            && let Some(note) = rw.state.notes.get_mut(inst)
        {
            note.maker = rw.state.lineage.current();
        }
        rw.report(Event::Finish(inst, result));
        outcome
    }

    #[inline]
    fn check_progress(&mut self, inst: Inst) -> Result<(), Failure> {
        let (function, state) = self.rw.function_and_state();
        match state.lineage.overrun(function) {
            None => Ok(()),
            Some(kind) => Err(Failure::overrun(&mut self.rw, inst, kind)),
        }
    }
}

#[inline]
fn carry_out(rw: &mut Rewriter<'_>, inst: Inst, query: &Query, answer: Answer) -> Outcome {
    let Answer { action, type_index: index, new_type: to, .. } = answer;
    let poison = Flags::NUW | Flags::NSW | Flags::EXACT | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN;
    let flags = rw.flags(inst);
    if flags.intersects(poison) && rw.is_switched_on(quirks::DROPS_POISON_FLAGS) {
        rw.edit(inst, |rw| rw.function_mut().set_flags(inst, flags - poison));
    }
    let finite = Flags::NNAN | Flags::NINF;
    if action == Action::MoreElements
        && flags.intersects(finite)
        && rw.is_switched_on(quirks::DROPS_FAST_MATH_FLAGS)
    {
        let kept = rw.flags(inst) - finite;
        rw.edit(inst, |rw| rw.function_mut().set_flags(inst, kept));
    }
    match action {
        _ if answer.with.is_some() || matches!(action, Action::Lower | Action::Custom) => {
            if query.opcode.is_intrinsic() {
                rw.table().intrinsic_call(rw, inst).map_err(Unable::because)?;
            }
            let name = rw.table().expansion_for(query.opcode, answer).ok_or(Unable::NO_RECIPE)?;
            if answer.with.is_none() && rw.table().expansion(query.opcode, action).is_none() {
                rw.llc_cannot(match action {
                    Action::Lower => "LLVM has no lowering for it, so the target's `custom` one ran",
                    _ => "the target has no custom code for it, so LLVM's `lower` ran",
                });
            }
            // An opcode's own expansions are trusted on any type, as in llc.
            let table = rw.table();
            let is_users = answer.with.is_some()
                && answer.rule.is_some_and(|it| table.rule(it).origin() == Origin::User);
            let is_own = |action| table.expansion(query.opcode, action) == Some(name);
            rw.expand(inst, name, is_users && !is_own(Action::Lower) && !is_own(Action::Custom))
        }
        Action::WidenScalar
        | Action::NarrowScalar
        | Action::FewerElements
        | Action::MoreElements
        | Action::Bitcast => {
            let from = query.types.get(index).copied().unwrap_or(Type::NONE);
            actions::apply(rw, TypeChange { inst, opcode: query.opcode, action, index, from, to })
        }
        Action::Libcall => actions::libcall::apply(rw, inst),
        Action::NotFound => Err(Unable::of(FailureKind::NoRule, "no rule matches")),
        _ if let Some(name) = rw.intrinsic(inst) => {
            Err(Unable::of(FailureKind::Unsupported, format!("the intrinsic {name} is not simulated")))
        }
        _ => Err(Unable::of(FailureKind::Unsupported, "the rules call it unsupported")),
    }
}

/// Whoever builds a new definition of a result must erase `inst`, or give it another result.
fn require_one_definition(function: &Function, inst: Inst) -> Outcome {
    if function.block_of(inst).is_some()
        && let Some(reg) =
            function.defs(inst).find(|&reg| !function.is_physical(reg) && function.has_many_defs(reg))
    {
        let reg = function.display_reg(reg);
        let reason = format!("the recipe defined {reg} anew, but did not erase the instruction");
        return Err(Unable::of(FailureKind::BadRecipe, reason));
    }
    Ok(())
}
