//! Where the lanes of a wave are, once they have parted at a branch.
//!
//! The block that comes first in [their order](crate::schedule) runs next, with all the lanes that wait for it. So lanes
//! meet again where their paths join, and those that leave a loop wait for the rest.

use gisel_mir::Block;
use smallvec::SmallVec;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Paths(SmallVec<[Edge; 2]>);

/// Some lanes, on their way into a block.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Edge {
    pub from: Option<Block>,
    pub to: Block,
    pub lanes: u64,
}

impl Paths {
    pub fn add(&mut self, from: Option<Block>, to: Option<Block>, lanes: u64) {
        self.0.extend(to.filter(|_| lanes != 0).map(|to| Edge { from, to, lanes }));
    }

    /// Takes all edges into the block of the least `rank`.
    pub fn take_next(&mut self, rank: impl Fn(Block) -> usize) -> SmallVec<[Edge; 2]> {
        if self.0.len() < 2 {
            return std::mem::take(&mut self.0);
        }
        let next = self.0.iter().map(|edge| edge.to).min_by_key(|&block| rank(block));
        let taken;
        (taken, self.0) = self.0.iter().copied().partition(|edge| Some(edge.to) == next);
        taken
    }
}
