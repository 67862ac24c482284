//! Where the values of a call travel: in registers from the front of each list, and then on the stack.

use gisel_mir::{CType, Reg, Symbol, Type};
use gisel_rules::RegisterLists;

use crate::{Regs, Rewriter};

/// Where the parts of a value go, lowest first.
pub(super) struct Place {
    pub value: Reg,
    pub seen_as: CType,
    pub part: Type,
    pub registers: Regs,
    /// For the remaining parts, their distance from the stack pointer in bytes.
    pub offsets: Vec<u32>,
}

impl Place {
    pub fn count(&self) -> usize {
        self.registers.len() + self.offsets.len()
    }
}

pub(super) struct Allocator<'t> {
    lists: &'t RegisterLists,
    words: usize,
    floats: usize,
    pub stack_bytes: u32,
}

impl<'t> Allocator<'t> {
    pub fn new(lists: &'t RegisterLists) -> Allocator<'t> {
        Allocator { lists, words: 0, floats: 0, stack_bytes: 0 }
    }

    pub fn place(&mut self, rw: &mut Rewriter<'_>, value: Reg, seen_as: CType) -> Place {
        let ty = rw.ty(value);
        let mut place = Place { value, seen_as, part: ty, registers: Regs::new(), offsets: Vec::new() };
        if let CType::Float(bits) = seen_as
            && let Some(name) = self.lists.float(bits, self.floats)
        {
            self.floats += 1;
            place.registers.push(rw.function_mut().physical_reg(name));
            return place;
        }
        let word = rw.table().convention().word_bits;
        let (bits, list) = self.list_for(ty.bits(), word);
        if bits != ty.bits() {
            place.part = Type::integer(bits);
        }
        let words = bits.div_ceil(word.unwrap_or(bits));
        for _ in 0..ty.bits().div_ceil(bits) {
            let index = self.words.div_ceil(words as usize);
            self.words = (index + 1) * words as usize;
            match list.map_or_else(|| self.lists.word(index), |list| list.get(index).copied()) {
                Some(name) if place.offsets.is_empty() => {
                    place.registers.push(rw.function_mut().physical_reg(name));
                }
                _ => {
                    place.offsets.push(self.stack_bytes);
                    self.stack_bytes += words * word.unwrap_or(bits).div_ceil(8);
                }
            }
        }
        place
    }

    /// The narrowest registers that hold `bits`, or else the widest: their size, and their list unless they are words.
    fn list_for(&self, bits: u32, word: Option<u32>) -> (u32, Option<&'t [Symbol]>) {
        let sized = self.lists.integers.iter().map(|(size, list)| (*size, Some(&list[..])));
        let fit = |&(size, _): &(u32, _)| (size < bits, size.abs_diff(bits));
        match sized.chain(word.map(|size| (size, None))).min_by_key(fit) {
            Some((size, list)) if size >= bits || word.is_some() => (size, list),
            _ => (bits, None),
        }
    }
}
