//! The one way to change a function during legalization. It keeps the worklists, the CSE map
//! and the observer in step with every edit.

mod build;
mod cse;
mod debug;
mod expansion;
mod fold;
mod hooks;
mod legal_forms;
mod notes;
mod operands;
mod parameters;
pub(crate) mod shapes;
mod split;
mod state;

use std::any::Any;
use std::ops::Deref;

use gisel_mir::{
    AtomicOrdering, Block, Function, Inst, MemFlags, MemOperand, Opcode, Operand, Position, Properties, Reg,
    Symbol, Type, op,
};
use gisel_rules::{Action, Answer, Query, Table};
use smallvec::SmallVec;

use crate::analysis::Analysis;
use crate::options::LegalizerOptions;
use crate::outcome::Unable;
use crate::trace::{Event, Observer};
pub use hooks::Hooks;
use notes::{Marks, Notes};
pub(crate) use state::State;

/// A short list of registers.
pub type Regs = SmallVec<[Reg; 16]>;

/// Builds, edits and erases instructions. It dereferences to the [`Function`], for reading.
///
/// New instructions go to the [position](Self::position). Where a method takes a
/// [`Dst`](gisel_mir::Dst), a type lets CSE return the result of an equal instruction, while a
/// given register then gets a `COPY` of that result.
pub struct Rewriter<'a> {
    function: &'a mut Function,
    table: &'a Table,
    options: &'a LegalizerOptions,
    hooks: &'a Hooks,
    pub(crate) state: &'a mut State,
    observer: Option<&'a mut dyn Observer>,
    position: Position,
    /// The debug location that new instructions inherit.
    location: Option<Symbol>,
    /// The instruction that is being expanded. CSE must not make it a part of its own replacement.
    expanding: Option<Inst>,
    /// The instruction at hand: the one that a rule or the combines are working on.
    pub(crate) subject: Option<Inst>,
    /// The first switch that could not be evaluated.
    pub(crate) switch_fault: Option<(Inst, Unable)>,
}

impl Deref for Rewriter<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> Rewriter<'a> {
    /// The rules in force.
    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The function, for what needs no bookkeeping: blocks, stack objects, the header, and the
    /// operands of an instruction during its [edit](Self::edit).
    #[inline]
    pub fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    /// Where the next instruction goes.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Moves to `position`.
    pub fn set_position(&mut self, position: Position) {
        self.position = position;
    }

    /// Makes a register, to be defined later.
    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        self.function.new_reg(ty)
    }

    /// Edits `inst` in place. It is queued again afterwards, behind whatever `change` builds.
    #[inline]
    pub fn edit<T>(&mut self, inst: Inst, change: impl FnOnce(&mut Self) -> T) -> T {
        self.state.forget(inst, Marks::empty());
        let result = change(self);
        self.state.notes.refresh(self.function, inst, self.state.lineage.current());
        self.state.requeue(inst);
        self.state.changes += 1;
        self.report(Event::Changed(inst));
        result
    }

    /// Removes `inst`. The definitions of its sources stay, even if they are now dead.
    pub fn erase(&mut self, inst: Inst) {
        self.report(Event::Erasing(inst));
        if self.position == Position::Before(inst) {
            self.advance();
        }
        self.state.forget(inst, Marks::QUEUED);
        self.state.changes += 1;
        self.function.remove(inst);
    }

    /// Removes `inst`, and every definition that dies with it.
    pub fn erase_with_dead_sources(&mut self, inst: Inst) {
        let mut candidates = std::mem::take(&mut self.state.candidates);
        let mut next = Some(inst);
        while let Some(inst) = next {
            self.erase(inst);
            next = next_dead(self.function, inst, &mut candidates);
        }
        self.state.candidates = candidates;
    }

    /// Makes every user of `old` read `new`.
    pub fn replace_uses(&mut self, old: Reg, new: Reg) {
        // An observer hears of each user once, when all its operands have changed.
        let mut users: Vec<Inst> =
            if self.observer.is_some() { self.readers(old).collect() } else { Vec::new() };
        users.dedup();
        self.state.replace_uses(self.function, old, new);
        users.into_iter().for_each(|user| self.report(Event::Changed(user)));
    }
}

#[doc(hidden)]
impl<'a> Rewriter<'a> {
    /// `function` must have a block.
    pub(crate) fn new(
        function: &'a mut Function,
        (table, hooks, options): (&'a Table, &'a Hooks, &'a LegalizerOptions),
        state: &'a mut State,
        observer: Option<&'a mut dyn Observer>,
    ) -> Rewriter<'a> {
        state.reset(function);
        function.set_dialect(table.dialect());
        let position = Position::End(function.blocks()[0]);
        Rewriter {
            function,
            table,
            options,
            hooks,
            state,
            observer,
            position,
            location: None,
            expanding: None,
            subject: None,
            switch_fault: None,
        }
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    /// The options in force.
    pub fn options(&self) -> &'a LegalizerOptions {
        self.options
    }

    /// A value that recipes keep from one instruction to the next. Each function starts with the default.
    pub fn scratch<T: Any + Default + Send>(&mut self) -> &mut T {
        let scratch = &mut self.state.scratch;
        if !scratch.iter().any(|value| value.is::<T>()) {
            scratch.push(Box::new(T::default()));
        }
        scratch.iter_mut().find_map(|value| value.downcast_mut()).expect("it was just added")
    }

    /// Known bits and sign bits.
    pub fn analysis(&self) -> Analysis<'_> {
        Analysis::new(self.function, self.table, self.hooks.analysis.as_deref(), self.options)
    }

    /// What the table says about `query`.
    #[inline]
    pub(crate) fn answer(&mut self, query: &Query) -> Answer {
        match self.state.answers.get(query) {
            Some(&(answer, run)) if run == self.state.runs => answer,
            _ => self.first_answer(query),
        }
    }

    /// The same, for a query that this function has not asked yet.
    #[cold]
    fn first_answer(&mut self, query: &Query) -> Answer {
        let State { answers, runs, footprint, .. } = &mut *self.state;
        footprint.queries.push(*query);
        let (answer, run) = answers.entry(*query).or_insert_with(|| (self.table.answer(query), 0));
        *run = *runs;
        *answer
    }

    /// What the table says about `inst`, which asks `query`. An intrinsic goes by its name.
    #[inline]
    pub(crate) fn answer_for(&mut self, inst: Inst, query: &Query) -> Answer {
        if query.opcode.is_intrinsic()
            && let Some(name) = self.intrinsic(inst)
        {
            return self.intrinsic_answer(name);
        }
        self.answer(query)
    }

    #[inline(never)]
    fn intrinsic_answer(&mut self, name: Symbol) -> Answer {
        self.state.footprint.has_intrinsics = true;
        *self.state.intrinsic_answers.entry(name).or_insert_with(|| self.table.intrinsic(name))
    }

    /// The action for `opcode` on `types`.
    pub(crate) fn action(&mut self, opcode: Opcode, types: &[Type]) -> Action {
        self.answer(&Query::new(opcode, types)).action
    }

    /// Whether `opcode` is legal as it stands on `types`.
    pub(crate) fn is_legal(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.action(opcode, types) == Action::Legal
    }

    /// Whether the table has any action at all for `opcode` on `types`.
    pub(crate) fn is_supported(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        !matches!(self.action(opcode, types), Action::Unsupported | Action::NotFound)
    }

    /// Moves to just before `inst`, and takes over its debug location.
    #[inline]
    pub fn stand_before(&mut self, inst: Inst) {
        self.position = Position::Before(inst);
        self.location = self.trailer(inst);
    }

    /// Moves down by one instruction.
    pub(crate) fn advance(&mut self) {
        if let Position::Before(inst) = self.position {
            self.position = self.after(inst);
        }
    }

    /// Inserts an instruction that was [created](Function::create_inst) but is not in a block yet.
    #[inline]
    pub fn insert(&mut self, inst: Inst) {
        self.function.insert(inst, self.position);
        self.function.set_trailer(inst, self.trailer(inst).or(self.location));
        self.track(inst, self.state.notes.marks_of(self.opcode(inst)));
        self.state.requeue(inst);
    }

    /// Does the bookkeeping for `inst`, which has just been inserted and has the `marks` of its opcode.
    #[inline(always)]
    fn track(&mut self, inst: Inst, mut marks: Marks) {
        let state = &mut *self.state;
        state.worklists.push(inst, &mut marks);
        state.notes.add(self.function, inst, marks, state.lineage.current());
        state.changes += 1;
        self.report(Event::Created(inst));
    }

    /// Moves `inst` to the end of another block. There CSE does not find it until it is edited.
    pub fn move_to_end(&mut self, inst: Inst, block: Block) {
        let is_waiting = self.state.notes.marks(inst).contains(Marks::WAITING);
        if !is_waiting {
            self.state.forget(inst, Marks::empty());
        }
        self.function.move_to(inst, Position::End(block));
    }

    /// The instruction and register that `reg` comes from, looking through copies and hints.
    #[inline]
    pub fn origin(&self, mut reg: Reg) -> Option<(Inst, Reg)> {
        loop {
            let def = self.def(reg)?;
            if !passes_on(self.opcode(def)) {
                return Some((def, reg));
            }
            match (passed_on_by(self, def), self.sources(def).first()) {
                (Some(_), Some(&Operand::Reg(source))) if self.ty(source).is_valid() => reg = source,
                _ => return Some((def, reg)),
            }
        }
    }

    #[inline]
    pub(crate) fn is_artifact(&self, inst: Inst) -> bool {
        self.state.notes.marks(inst).contains(Marks::ARTIFACT)
    }

    /// Both at once, to queue instructions during a walk of the function.
    #[inline]
    pub(crate) fn function_and_state(&mut self) -> (&Function, &mut State) {
        (self.function, self.state)
    }

    #[inline]
    pub(crate) fn report(&mut self, event: Event) {
        if let Some(observer) = &mut self.observer {
            std::hint::cold_path();
            observer.event(self.function, event);
        }
    }
}

/// Whether nothing needs `inst`.
#[inline]
pub(crate) fn is_dead(function: &Function, inst: Inst) -> bool {
    for result in function.results(inst) {
        if let &Operand::Reg(reg) = result
            && (function.is_used(reg) || function.is_physical(reg))
        {
            return false;
        }
    }
    let is_plain = |access: &MemOperand| {
        !access.flags.contains(MemFlags::VOLATILE) && access.ordering <= AtomicOrdering::Unordered
    };
    !function.is(inst, Properties::SIDE_EFFECTS | Properties::STORE | Properties::TERMINATOR)
        && (!function.is(inst, Properties::LOAD)
            || !function.memory(inst).is_empty() && function.memory(inst).iter().all(is_plain))
}

/// Adds the definitions that only the `erased` instruction needed to `candidates`, and pops one that is dead.
fn next_dead(function: &Function, erased: Inst, candidates: &mut Vec<Inst>) -> Option<Inst> {
    for reg in function.source_regs(erased) {
        if !function.is_used(reg)
            && !function.is_physical(reg)
            && let Some(def) = function.def(reg)
            // The parts of one unmerge would each ask about all of them.
            && candidates.last() != Some(&def)
        {
            candidates.push(def);
        }
    }
    std::iter::from_fn(|| candidates.pop())
        .find(|&def| function.block_of(def).is_some() && is_dead(function, def))
}

/// Whether `opcode` is a copy or a hint.
#[inline]
fn passes_on(opcode: Opcode) -> bool {
    matches!(opcode, op::COPY | op::G_ASSERT_SEXT | op::G_ASSERT_ZEXT | op::G_ASSERT_ALIGN)
}

/// The typed result of `inst`, if `inst` is a copy or a hint.
#[inline]
pub(crate) fn passed_on_by(function: &Function, inst: Inst) -> Option<Reg> {
    passes_on(function.opcode(inst)).then(|| function.defs(inst).find(|&reg| function.ty(reg).is_valid()))?
}
