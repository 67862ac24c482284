//! The edges between blocks, and their probabilities.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{Block, BlockData, Function, Properties, op};

/// The probability of an edge that is always taken.
const CERTAIN: u64 = 1 << 31;

impl Function {
    /// Gives every block the successors that its instructions imply: branch targets in order, then
    /// the next block unless the last instruction is a barrier.
    pub fn infer_successors(&mut self) {
        (0..self.blocks().len()).for_each(|place| self.infer_successors_at(place));
    }

    pub(crate) fn infer_successors_at(&mut self, place: usize) {
        let implied = self.implied_successors(place);
        let share = Some((CERTAIN / implied.len().max(1) as u64) as u32);
        let block = self.blocks()[place];
        self.block_mut(block).successors = implied.into_iter().map(|successor| (successor, share)).collect();
    }

    /// What a reader infers for the block at `place` in the text.
    pub(crate) fn implied_successors(&self, place: usize) -> IndexSet<Block, FxBuildHasher> {
        let mut successors = IndexSet::default();
        let mut falls_through = true;
        for inst in self.block_insts(self.blocks()[place]) {
            let opcode = self.opcode(inst);
            if !matches!(opcode, op::G_PHI | op::PHI) {
                successors.extend(self.sources(inst).iter().filter_map(|operand| operand.as_block()));
            }
            if !opcode.is(Properties::DEBUG) {
                falls_through = !opcode.is(Properties::BARRIER);
            }
        }
        successors.extend(self.blocks().get(place + 1).filter(|_| falls_through));
        successors
    }
}

impl BlockData {
    /// The successors with their probabilities. Those that have none share what is left.
    pub fn probabilities(&self) -> impl Iterator<Item = (Block, u32)> {
        let unknown = self.successors.iter().filter(|(_, probability)| probability.is_none()).count();
        let share = (CERTAIN.saturating_sub(self.known_total()) / unknown.max(1) as u64) as u32;
        self.successors.iter().map(move |&(block, probability)| (block, probability.unwrap_or(share)))
    }

    /// Scales the probabilities so that they add up to one.
    pub fn normalize_probabilities(&mut self) {
        self.successors = self.probabilities().map(|(block, known)| (block, Some(known))).collect();
        let (total, count) = (self.known_total(), self.successors.len() as u64);
        for probability in self.successors.iter_mut().filter_map(|(_, probability)| probability.as_mut()) {
            let (part, whole) = if total == 0 { (1, count) } else { (u64::from(*probability), total) };
            *probability = ((part * CERTAIN + whole / 2) / whole) as u32;
        }
    }

    fn known_total(&self) -> u64 {
        self.successors.iter().filter_map(|&(_, probability)| probability).map(u64::from).sum()
    }
}
