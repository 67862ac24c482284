//! What the legalizer keeps beside the function.

use std::any::Any;

use gisel_mir::{Function, Inst, Reg};

use super::answers::Answers;
use super::cse::CseMap;
use super::worklists::Worklists;
use super::{Marks, Notes};
use crate::lineage::Lineage;
use crate::options::LegalizerOptions;

/// From one function to the next it keeps the table's answers, and the allocations of the rest.
pub(crate) struct State {
    pub notes: Notes,
    pub worklists: Worklists,
    pub lineage: Lineage,
    pub(super) answers: Answers,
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

impl State {
    pub fn new(options: &LegalizerOptions) -> State {
        State {
            notes: Notes::new(options),
            worklists: Worklists::default(),
            lineage: Lineage::default(),
            answers: Answers::default(),
            changes: 0,
            visits: 0,
            llc_lacks: None,
            cse: CseMap::default(),
            candidates: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Starts on `function`, with all that its entry reaches on the worklists.
    #[inline(never)]
    pub(super) fn reset(&mut self, function: &Function) {
        self.notes.reset(function);
        self.worklists.clear();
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
            self.worklists.push_ordinary(inst, &mut note.marks);
        }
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
