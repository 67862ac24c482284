//! The loop that legalizes one function.

mod failure;
mod lineage;

use gisel_mir::op::*;
use gisel_mir::{Flags, Function, Inst, Reg, Symbol, Type};
use gisel_rules::{Action, Answer, MemDesc, Query, Table};

use crate::actions::{self, Step};
use crate::combine::{self, Enabled};
use crate::rewriter::State;
use crate::{Event, Hooks, Observer, Options, Outcome, Rewriter, Task, TaskResult, Unable};
pub use failure::{Failure, FailureKind};
pub(crate) use lineage::{Lineage, Maker};

/// Legalizes functions by one table. It remembers the table's answers, so keep one for each thread.
pub struct Legalizer<'a> {
    setup: (&'a Table, &'a Hooks, &'a Options),
    combines: Enabled,
    state: State,
}

impl<'a> Legalizer<'a> {
    /// A legalizer for `table`, whose rules may name what is in `hooks`.
    pub fn new(table: &'a Table, hooks: &'a Hooks, options: &'a Options) -> Legalizer<'a> {
        Legalizer { setup: (table, hooks, options), combines: Enabled::of(table), state: State::new(options) }
    }

    /// Legalizes `function`, which must pass the verifier. After a failure it is left half done, as by llc.
    pub fn run(&mut self, function: &mut Function) -> Result<(), Failure> {
        self.legalize(function, None)
    }

    /// Like [`run`](Self::run), and tells `observer` of every step.
    pub fn observe(&mut self, function: &mut Function, observer: &mut dyn Observer) -> Result<(), Failure> {
        self.legalize(function, Some(observer))
    }

    /// The question that the table is asked about the generic instruction `inst`.
    #[inline(always)]
    pub fn query(function: &Function, inst: Inst) -> Query {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let signature = opcode.signature();
        let register = |index| operands.get(signature.first_operand(index)?)?.as_reg();
        let ty = |index| register(index).map_or(Type::NONE, |reg| function.ty(reg));
        let mut query = Query { opcode, types: [ty(0), ty(1), ty(2)], memory: None };
        if opcode == G_UNMERGE_VALUES {
            query.types[1] = function.operand_type(inst, operands.len() - 1);
        }
        query.memory = function.memory(inst).first().map(MemDesc::from);
        query
    }

    fn legalize(
        &mut self,
        function: &mut Function,
        observer: Option<&mut dyn Observer>,
    ) -> Result<(), Failure> {
        if function.blocks().is_empty() {
            return Ok(());
        }
        let observer = observer.map(|observer| observer as &mut dyn Observer);
        let rw = Rewriter::new(function, self.setup, &mut self.state, observer);
        Run { rw, combines: self.combines, updated: Vec::new() }.run()
    }
}

struct Run<'a> {
    rw: Rewriter<'a>,
    combines: Enabled,
    /// Memory for the combines.
    updated: Vec<Reg>,
}

impl Run<'_> {
    /// Work goes bottom up, so that an instruction is dead by its turn if its users were.
    fn run(&mut self) -> Result<(), Failure> {
        loop {
            self.legalize_all()?;
            self.combine_all()?;
            if !self.rw.state.worklists.has_ordinary(&self.rw.state.notes) {
                return Ok(());
            }
        }
    }

    fn legalize_all(&mut self) -> Result<(), Failure> {
        // Artifacts that are illegal may yet be combined with ones that this round creates.
        let mut parked: Vec<(Inst, Unable)> = Vec::new();
        while let Some(inst) = self.next_ordinary() {
            if self.erase_if_dead(inst) {
                continue;
            }
            match self.legalize(inst) {
                Ok(()) => self.check_progress(inst)?,
                Err(reason) if self.rw.is_artifact(inst) => parked.push((inst, reason)),
                Err(reason) => return Err(Failure::unable(&mut self.rw, inst, reason)),
            }
        }
        parked.retain(|&(inst, _)| self.rw.block_of(inst).is_some());
        if !parked.is_empty() && !self.rw.state.worklists.has_artifacts(&self.rw.state.notes) {
            let (inst, reason) = parked.swap_remove(0);
            return Err(Failure::unable(&mut self.rw, inst, reason));
        }
        parked.iter().rev().for_each(|&(inst, _)| self.rw.state.enqueue(inst));
        Ok(())
    }

    /// A legal instruction takes no step, unless someone is watching.
    #[inline]
    fn next_ordinary(&mut self) -> Option<Inst> {
        let is_observed = self.rw.is_observed();
        let (function, state) = self.rw.function_and_state();
        if is_observed {
            state.worklists.pop_ordinary(&mut state.notes)
        } else {
            state.next_suspect(function)
        }
    }

    fn combine_all(&mut self) -> Result<(), Failure> {
        while let Some(inst) = self.rw.state.worklists.pop_artifact(&mut self.rw.state.notes) {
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
        let is_dead = self.rw.is_dead(inst);
        if is_dead {
            self.rw.report(Event::Start(inst, Task::EraseDead));
            self.rw.rescue_debug_values(inst);
            self.rw.erase_with_dead_sources(inst);
            self.rw.report(Event::Finish(inst, TaskResult::Rewritten));
        }
        is_dead
    }

    #[inline(never)]
    fn legalize(&mut self, inst: Inst) -> Outcome {
        let rw = &mut self.rw;
        let query = Legalizer::query(rw, inst);
        let answer = answer(rw, inst, &query);
        rw.report(Event::Start(inst, Task::Legalize(query, answer)));
        if answer.action == Action::Legal {
            rw.report(Event::Finish(inst, TaskResult::Unchanged));
            let (function, state) = rw.function_and_state();
            state.answers.remember_as_legal(function, inst);
            return Ok(());
        }
        rw.stand_before(inst);
        rw.state.lineage.begin_rule(rw.state.notes.maker(inst), query, answer.rule);
        let changes = rw.state.changes;
        let outcome = carry_out(rw, inst, &query, answer);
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

#[inline(always)]
fn answer(rw: &mut Rewriter<'_>, inst: Inst, query: &Query) -> Answer {
    match rw.intrinsic(inst).filter(|_| query.opcode.is_intrinsic()) {
        Some(name) => rw.intrinsic_answer(name),
        None => rw.answer(query),
    }
}

#[inline]
fn carry_out(rw: &mut Rewriter<'_>, inst: Inst, query: &Query, answer: Answer) -> Outcome {
    let Answer { action, type_index: index, new_type: to, .. } = answer;
    // llc keeps these promises on pieces and padding for which they were never made.
    let promises = Flags::NUW | Flags::NSW | Flags::EXACT | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN;
    let flags = rw.flags(inst);
    if flags.intersects(promises) && rw.is_switched_on("DropsPoisonFlags", inst) {
        rw.edit(inst, |function| function.set_flags(inst, flags - promises));
    }
    match action {
        Action::Lower | Action::Custom => {
            let name: Option<Symbol> = answer.with.or_else(|| rw.table().lowering(query.opcode));
            rw.expand(inst, name.ok_or(Unable::NO_RECIPE)?)
        }
        Action::WidenScalar
        | Action::NarrowScalar
        | Action::FewerElements
        | Action::MoreElements
        | Action::Bitcast => {
            let from = query.types.get(index).copied().unwrap_or(Type::NONE);
            actions::apply(rw, Step { inst, opcode: query.opcode, action, index, from, to })
        }
        Action::Libcall => Err(Unable::of(FailureKind::NoRecipe, "library calls are not simulated".into())),
        Action::NotFound => Err(Unable::of(FailureKind::NoRule, "no rule matches".into())),
        _ => Err(Unable::of(
            FailureKind::Unsupported,
            match rw.intrinsic(inst) {
                Some(name) => format!("the intrinsic {name} is not simulated").into(),
                None => "the rules call it unsupported".into(),
            },
        )),
    }
}
