//! A stack of instructions without duplicates.

use gisel_mir::Inst;

use super::Marks;

/// Pushing a member leaves it where it is. All operations take constant time.
#[derive(Default)]
pub(crate) struct Worklist {
    /// May hold stale entries; one counts only while `heights` points at it.
    stack: Vec<Inst>,
    /// The length of the stack just after each member was pushed; zero for others.
    heights: Marks,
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

    #[inline(always)]
    pub fn contains(&self, inst: Inst) -> bool {
        self.heights.get(inst) != 0
    }

    #[inline(always)]
    pub fn is_on_top(&self, inst: Inst) -> bool {
        self.stack.last() == Some(&inst) && self.heights.get(inst) as usize == self.stack.len()
    }

    #[inline(always)]
    pub fn push(&mut self, inst: Inst) {
        if !self.contains(inst) {
            self.stack.push(inst);
            self.heights.set(inst, self.stack.len() as u32);
            self.members += 1;
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, inst: Inst) {
        if self.contains(inst) {
            self.heights.set(inst, 0);
            self.members -= 1;
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Inst> {
        loop {
            let height = self.stack.len() as u32;
            let inst = self.stack.pop()?;
            if self.heights.get(inst) == height {
                self.remove(inst);
                return Some(inst);
            }
        }
    }
}
