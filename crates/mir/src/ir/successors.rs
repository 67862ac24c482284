//! The edges between blocks, and their probabilities.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Block, BlockData, Function, Properties, op};

/// The probability of an edge that is always taken.
const CERTAIN: u64 = 1 << 31;

impl Function {
    /// Gives the block at `place` the successors that its instructions imply.
    pub(crate) fn infer_successors_at(&mut self, place: usize) {
        let implied = self.implied_successors(place);
        let share = Some((CERTAIN / implied.len().max(1) as u64) as u32);
        let block = self.blocks()[place];
        self.block_mut(block).successors = implied.into_iter().map(|successor| (successor, share)).collect();
    }

    /// What a reader infers for the block at `place` in the text: branch targets in order, then the
    /// next block unless the last instruction is a barrier.
    pub(crate) fn implied_successors(&self, place: usize) -> SmallVec<[Block; 4]> {
        let mut successors = SmallVec::<[Block; 4]>::new();
        let has_no_target = |inst| {
            self.opcode(inst) == op::PHI
                || self.is(inst, Properties::GENERIC) && !self.is(inst, Properties::TERMINATOR)
        };
        for inst in self.block_insts(self.blocks()[place]).filter(|&inst| !has_no_target(inst)) {
            successors.extend(self.sources(inst).iter().filter_map(|operand| operand.as_block()));
        }
        let backwards =
            std::iter::successors(self.last_inst(self.blocks()[place]), |&inst| self.prev_inst(inst));
        let last = backwards.map(|inst| self.opcode(inst)).find(|opcode| !opcode.is(Properties::DEBUG));
        let falls_through = !last.is_some_and(|opcode| opcode.is(Properties::BARRIER));
        successors.extend(self.blocks().get(place + 1).copied().filter(|_| falls_through));
        if successors.len() > 2 {
            let mut seen = FxHashSet::default();
            successors.retain(|block| seen.insert(*block));
        }
        successors.dedup();
        successors
    }
}

impl BlockData {
    /// The successors with their probabilities. Those that have none share what is left.
    pub(crate) fn probabilities(&self) -> impl Iterator<Item = (Block, u32)> {
        let share = self.share();
        self.successors.iter().map(move |&(block, probability)| (block, probability.unwrap_or(share)))
    }

    /// Scales the probabilities so that they add up to one.
    pub(crate) fn normalize_probabilities(&mut self) {
        let share = self.share();
        self.successors.iter_mut().for_each(|(_, probability)| _ = probability.get_or_insert(share));
        let (total, count) = (self.known_total(), self.successors.len() as u64);
        for probability in self.successors.iter_mut().filter_map(|(_, probability)| probability.as_mut()) {
            let (part, whole) = if total == 0 { (1, count) } else { (u64::from(*probability), total) };
            *probability = ((part * CERTAIN + whole / 2) / whole) as u32;
        }
    }

    fn share(&self) -> u32 {
        let unknown = self.successors.iter().filter(|(_, probability)| probability.is_none()).count();
        (CERTAIN.saturating_sub(self.known_total()) / unknown.max(1) as u64) as u32
    }

    fn known_total(&self) -> u64 {
        self.successors.iter().filter_map(|&(_, probability)| probability).map(u64::from).sum()
    }
}
