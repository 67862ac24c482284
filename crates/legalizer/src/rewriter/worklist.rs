//! A stack of instructions without duplicates.

use cranelift_entity::SecondaryMap;
use gisel_mir::Inst;

/// Pushing a member leaves it where it is. All operations take constant time.
#[derive(Default)]
pub(crate) struct Worklist {
    /// May hold stale entries; one counts only while `heights` points at it.
    stack: Vec<Inst>,
    /// The length of the stack just after each member was pushed; zero for others.
    heights: SecondaryMap<Inst, u32>,
    members: usize,
}

impl Worklist {
    pub fn clear(&mut self) {
        self.stack.clear();
        self.heights.clear();
        self.members = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.members == 0
    }

    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.heights[inst] != 0
    }

    #[inline]
    pub fn push(&mut self, inst: Inst) {
        if !self.contains(inst) {
            self.stack.push(inst);
            self.heights[inst] = self.stack.len() as u32;
            self.members += 1;
        }
    }

    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if self.contains(inst) {
            self.heights[inst] = 0;
            self.members -= 1;
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Inst> {
        loop {
            let height = self.stack.len() as u32;
            let inst = self.stack.pop()?;
            if self.heights.get(inst) == Some(&height) {
                self.remove(inst);
                return Some(inst);
            }
        }
    }
}
