//! The instructions that are still to be looked at.

use gisel_mir::Inst;

use super::{Marks, Notes};

/// Two stacks without duplicates. Pushing a member leaves it where it is.
#[derive(Default)]
pub(crate) struct Worklists {
    ordinary: Vec<Inst>,
    artifacts: Vec<Inst>,
}

impl Worklists {
    pub const QUEUED: Marks = Marks::QUEUED_AS_ORDINARY.union(Marks::QUEUED_AS_ARTIFACT);

    pub fn clear(&mut self) {
        self.ordinary.clear();
        self.artifacts.clear();
    }

    /// Puts `inst`, which has `marks`, on the list for its opcode.
    #[inline]
    pub fn push(&mut self, inst: Inst, marks: &mut Marks) {
        if marks.contains(Marks::ORDINARY) {
            self.push_ordinary(inst, marks);
        } else if marks.contains(Marks::ARTIFACT) && !marks.contains(Marks::QUEUED_AS_ARTIFACT) {
            marks.insert(Marks::QUEUED_AS_ARTIFACT);
            self.artifacts.push(inst);
        }
    }

    /// Puts `inst` on the ordinary list, even if it is an artifact.
    #[inline]
    pub fn push_ordinary(&mut self, inst: Inst, marks: &mut Marks) {
        if !marks.contains(Marks::QUEUED_AS_ORDINARY) {
            marks.insert(Marks::QUEUED_AS_ORDINARY);
            self.ordinary.push(inst);
        }
    }

    #[inline]
    pub fn pop_ordinary(&mut self, notes: &mut Notes) -> Option<Inst> {
        notes.pop(&mut self.ordinary, Marks::QUEUED_AS_ORDINARY)
    }

    #[inline]
    pub fn pop_artifact(&mut self, notes: &mut Notes) -> Option<Inst> {
        notes.pop(&mut self.artifacts, Marks::QUEUED_AS_ARTIFACT)
    }

    pub fn has_ordinary(&self, notes: &Notes) -> bool {
        self.ordinary.iter().any(|&inst| notes.marks(inst).contains(Marks::QUEUED_AS_ORDINARY))
    }

    pub fn has_artifacts(&self, notes: &Notes) -> bool {
        self.artifacts.iter().any(|&inst| notes.marks(inst).contains(Marks::QUEUED_AS_ARTIFACT))
    }
}
