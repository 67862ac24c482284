//! A number for each instruction.

use cranelift_entity::EntityRef;
use gisel_mir::Inst;

/// Zero until it is set. Instructions arrive one by one, so the table grows ahead of them.
#[derive(Default)]
pub(crate) struct Marks(Vec<u32>);

impl Marks {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn get(&self, inst: Inst) -> u32 {
        self.0.get(inst.index()).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn set(&mut self, inst: Inst, mark: u32) {
        match self.0.get_mut(inst.index()) {
            Some(place) => *place = mark,
            None => self.grow_and_set(inst, mark),
        }
    }

    #[cold]
    fn grow_and_set(&mut self, inst: Inst, mark: u32) {
        self.0.resize(2 * inst.index() + 128, 0);
        self.0[inst.index()] = mark;
    }
}
