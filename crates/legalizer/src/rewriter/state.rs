//! What the legalizer keeps beside the function.

use std::any::Any;

use gisel_mir::{Function, Inst, Reg, Symbol};
use gisel_rules::{Answer, Query};
use rustc_hash::FxHashMap;

use super::cse::CseMap;
use super::legal_forms::LegalForms;
use super::{Marks, Notes};
use crate::lineage::Lineage;
use crate::options::LegalizerOptions;
use crate::trace::Footprint;

/// From one function to the next it keeps the table's answers, and the allocations of the rest.
#[derive(Default)]
pub(crate) struct State {
    pub notes: Notes,
    pub(super) worklists: Worklists,
    pub lineage: Lineage,
    /// What the table has answered so far, which spares evaluating the rules again for each instruction.
    /// Each answer has the number of the last run that asked for it.
    pub(super) answers: FxHashMap<Query, (Answer, u64)>,
    pub(super) runs: u64,
    pub legal_forms: LegalForms,
    pub footprint: Footprint,
    pub(super) intrinsic_answers: FxHashMap<Symbol, Answer>,
    /// Counts insertions, edits and removals.
    pub changes: u64,
    /// Counts the users that combines have looked at in order to requeue them.
    pub visits: usize,
    /// What llc lacks for the current step.
    pub llc_lacks: Option<&'static str>,
    pub(super) cse: CseMap,
    /// A buffer for the instructions that may die with an erased one.
    pub(super) candidates: Vec<Inst>,
    pub(super) scratch: Vec<Box<dyn Any + Send>>,
}

/// The instructions that are still to be looked at: two stacks without duplicates. Pushing a member leaves it
/// where it is.
#[derive(Default)]
pub(super) struct Worklists {
    ordinary: Vec<Inst>,
    artifacts: Vec<Inst>,
}

impl Worklists {
    /// Puts `inst`, which has `marks`, on the list for its opcode.
    #[inline]
    pub fn push(&mut self, inst: Inst, marks: &mut Marks) {
        if marks.contains(Marks::ORDINARY) {
            push(&mut self.ordinary, inst, marks, Marks::QUEUED_AS_ORDINARY);
        } else if marks.contains(Marks::ARTIFACT) {
            push(&mut self.artifacts, inst, marks, Marks::QUEUED_AS_ARTIFACT);
        }
    }
}

#[inline]
fn push(stack: &mut Vec<Inst>, inst: Inst, marks: &mut Marks, queued: Marks) {
    if !marks.contains(queued) {
        marks.insert(queued);
        stack.push(inst);
    }
}

impl State {
    pub fn new(options: &LegalizerOptions) -> State {
        State { notes: Notes::new(options), ..State::default() }
    }

    /// Starts on `function`, with all that its entry reaches on the worklists.
    #[inline(never)]
    pub(super) fn reset(&mut self, function: &Function) {
        self.runs += 1;
        self.legal_forms.clear();
        self.footprint.queries.clear();
        self.footprint.expansions.clear();
        self.footprint.has_intrinsics = false;
        self.notes.reset(function);
        self.worklists.ordinary.clear();
        self.worklists.artifacts.clear();
        self.lineage.reset(function);
        self.visits = 0;
        self.cse.clear();
        self.scratch.clear();
        let reached = function.reverse_post_order();
        for &block in &reached {
            for inst in function.block_insts(block) {
                self.enqueue(inst);
                self.cse.offer(function, &mut self.notes, inst);
            }
        }
        // An action on a PHI can build in a block that is never reached.
        if reached.len() < function.blocks().len() {
            function.insts().for_each(|inst| self.cse.offer(function, &mut self.notes, inst));
        }
    }

    /// Puts `inst` on the worklist for its opcode.
    #[inline]
    pub fn enqueue(&mut self, inst: Inst) {
        if let Some(note) = self.notes.get_mut(inst) {
            self.worklists.push(inst, &mut note.marks);
        }
    }

    /// Leaves an artifact to the rules.
    #[inline]
    pub fn enqueue_as_ordinary(&mut self, inst: Inst) {
        if let Some(note) = self.notes.get_mut(inst) {
            push(&mut self.worklists.ordinary, inst, &mut note.marks, Marks::QUEUED_AS_ORDINARY);
        }
    }

    #[inline]
    pub fn pop_ordinary(&mut self) -> Option<Inst> {
        self.notes.pop(&mut self.worklists.ordinary, Marks::QUEUED_AS_ORDINARY)
    }

    #[inline]
    pub fn pop_artifact(&mut self) -> Option<Inst> {
        self.notes.pop(&mut self.worklists.artifacts, Marks::QUEUED_AS_ARTIFACT)
    }

    pub fn has_ordinary(&self) -> bool {
        self.worklists.ordinary.iter().any(|&inst| self.notes.marks(inst).contains(Marks::QUEUED_AS_ORDINARY))
    }

    pub fn has_artifacts(&self) -> bool {
        self.worklists.artifacts.iter().any(|&it| self.notes.marks(it).contains(Marks::QUEUED_AS_ARTIFACT))
    }

    /// Treats `inst` as edited, although it may be as it was. Twice in a row is the same as once.
    #[inline]
    pub fn requeue(&mut self, inst: Inst) {
        if let Some(note) = self.notes.get_mut(inst) {
            self.worklists.push(inst, &mut note.marks);
            self.cse.defer(inst, note);
        }
    }

    /// Makes every user of `old` read `new`, and treats it as edited.
    #[inline]
    pub(super) fn replace_uses(&mut self, function: &mut Function, old: Reg, new: Reg) {
        self.changes += function.num_uses(old) as u64;
        function.replace_uses(old, new, |user| self.requeue(user));
    }

    /// Takes `inst` out of the CSE map, and off the worklists in `queues`.
    #[inline]
    pub(super) fn forget(&mut self, inst: Inst, queues: Marks) {
        if let Some(note) = self.notes.get_mut(inst) {
            note.marks.remove(queues);
            self.cse.forget(inst, note);
        }
    }
}
