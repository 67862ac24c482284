//! What the legalizer keeps beside the function.

use std::any::Any;

use gisel_mir::{Function, Inst, Properties, op};

use super::answers::Answers;
use super::cse::SharedInsts;
use super::worklist::Worklist;
use crate::Options;
use crate::driver::Lineage;

/// From one function to the next it keeps the table's answers, and the memory of the rest.
pub(crate) struct State {
    pub ordinary: Worklist,
    pub artifacts: Worklist,
    pub lineage: Lineage,
    /// Counts insertions, edits and removals.
    pub changes: u64,
    /// Counts the users that combines have looked at in order to wake them.
    pub visits: usize,
    pub(super) shared: SharedInsts,
    pub(super) answers: Answers,
    pub(super) scratch: Vec<Box<dyn Any + Send>>,
    insert_is_artifact: bool,
}

impl State {
    pub fn new(options: &Options) -> State {
        State {
            ordinary: Worklist::default(),
            artifacts: Worklist::default(),
            lineage: Lineage::default(),
            changes: 0,
            visits: 0,
            shared: SharedInsts::new(options),
            answers: Answers::default(),
            scratch: Vec::new(),
            insert_is_artifact: options.insert_is_artifact,
        }
    }

    /// Starts on `function`, with all that its entry reaches on the worklists.
    pub(super) fn reset(&mut self, function: &Function) {
        self.ordinary.clear();
        self.artifacts.clear();
        self.visits = 0;
        self.scratch.clear();
        self.lineage.reset(function);
        self.shared.reset(function);
        for block in function.reverse_post_order() {
            function.block_insts(block).for_each(|inst| self.enqueue(function, inst));
        }
    }

    #[inline(always)]
    pub fn is_artifact(&self, function: &Function, inst: Inst) -> bool {
        function.is(inst, Properties::ARTIFACT)
            && (self.insert_is_artifact || function.opcode(inst) != op::G_INSERT)
    }

    /// Puts `inst` on the worklist for its opcode.
    #[inline(always)]
    pub(super) fn enqueue(&mut self, function: &Function, inst: Inst) {
        if self.is_artifact(function, inst) {
            self.artifacts.push(inst);
        } else if function.is(inst, Properties::GENERIC) {
            self.ordinary.push(inst);
        }
    }

    /// Treats `inst` as edited, although it may be as it was. Twice in a row is the same as once.
    #[inline(always)]
    pub fn requeue(&mut self, function: &Function, inst: Inst) {
        self.enqueue(function, inst);
        self.shared.renote(function, inst);
    }
}
