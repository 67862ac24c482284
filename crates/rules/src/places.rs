//! Where the values of a call travel: in registers from the front of each list, and then on the stack.

use gisel_mir::{CType, Symbol};

use crate::{CallingConvention, RegisterLists};

/// Where the parts of one value go, lowest first.
#[derive(Clone, Debug)]
pub struct Place {
    /// The size of each part. The last may have spare bits.
    pub part_bits: u32,
    /// The registers of the first parts.
    pub registers: Vec<Symbol>,
    /// For the others, their distance from the stack pointer in bytes.
    pub offsets: Vec<u32>,
}

/// Hands out the places of a call's arguments, or of its result.
#[derive(Clone, Debug)]
pub struct Places<'a> {
    lists: &'a RegisterLists,
    word_bits: Option<u32>,
    words: usize,
    floats: usize,
    stack_bytes: u32,
}

impl Place {
    /// How many parts the value has.
    pub fn count(&self) -> usize {
        self.registers.len() + self.offsets.len()
    }
}

impl CallingConvention {
    /// The places that are free at the start of a call, among `lists`: the arguments or the results.
    pub fn places<'a>(&self, lists: &'a RegisterLists) -> Places<'a> {
        Places { lists, word_bits: self.word_bits, words: 0, floats: 0, stack_bytes: 0 }
    }
}

impl<'a> Places<'a> {
    /// The place of the next value, which has `bits` bits.
    pub fn take(&mut self, bits: u32, seen_as: CType) -> Place {
        if let (CType::Float(_), Some(name)) = (seen_as, self.lists.float(bits, self.floats)) {
            self.floats += 1;
            // A half may borrow the register of a single.
            let part_bits =
                if self.lists.float(32, self.floats - 1) == Some(name) { bits.max(32) } else { bits };
            return Place { part_bits, registers: vec![name], offsets: Vec::new() };
        }
        let (part_bits, list) = self.list_for(bits);
        let mut place = Place { part_bits, registers: Vec::new(), offsets: Vec::new() };
        let word_bits = self.word_bits.unwrap_or(part_bits);
        let words = part_bits.div_ceil(word_bits);
        for _ in 0..bits.div_ceil(part_bits) {
            let index = self.words.div_ceil(words as usize);
            self.words = (index + 1) * words as usize;
            match list.map_or_else(|| self.lists.word(index), |list| list.get(index).copied()) {
                Some(name) => place.registers.push(name),
                None => {
                    place.offsets.push(self.stack_bytes);
                    self.stack_bytes += words * word_bits.div_ceil(8);
                }
            }
        }
        place
    }

    /// How much of the stack the values so far take.
    pub fn stack_bytes(&self) -> u32 {
        self.stack_bytes
    }

    /// The narrowest registers that hold `bits`, or else the widest: their size, and their list unless they are words.
    fn list_for(&self, bits: u32) -> (u32, Option<&'a [Symbol]>) {
        let sized = self.lists.integers.iter().map(|(size, list)| (*size, Some(&list[..])));
        let fit = |&(size, _): &(u32, _)| (size < bits, size.abs_diff(bits));
        match sized.chain(self.word_bits.map(|size| (size, None))).min_by_key(fit) {
            Some((size, list)) if size >= bits || self.word_bits.is_some() => (size, list),
            _ => (bits, None),
        }
    }
}
