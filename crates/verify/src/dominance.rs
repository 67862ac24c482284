//! Which blocks lie on every path to which.

use gisel_mir::{Block, Function};
use rustc_hash::FxHashMap;

pub(crate) struct Dominance {
    /// The place in reverse post-order of each block that the entry reaches.
    places: FxHashMap<Block, usize>,
    /// By place, that of the immediate dominator.
    parents: Vec<usize>,
}

impl Dominance {
    pub fn new(function: &Function) -> Dominance {
        let order = function.reverse_post_order();
        let places: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let (mut parents, mut is_settled) = (Vec::from_iter(0..order.len()), false);
        // A block is its own parent until an edge leads to it. Each further edge lifts that to a common ancestor.
        while !std::mem::replace(&mut is_settled, true) {
            for (from, &block) in order.iter().enumerate() {
                for to in function.block(block).successors.iter().map(|it| places[&it.0]).filter(|&to| to > 0)
                {
                    let (mut a, mut b) = (from, if parents[to] == to { from } else { parents[to] });
                    while a != b {
                        (a, b) = (a.min(b), parents[a.max(b)]);
                    }
                    is_settled &= std::mem::replace(&mut parents[to], a) == a;
                }
            }
        }
        Dominance { places, parents }
    }

    /// Whether no path from the entry reaches `block` but through `above`.
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        let Some(&start) = self.places.get(&block) else { return true };
        let mut chain = std::iter::successors(Some(start), |&it| (it > 0).then(|| self.parents[it]));
        self.places.get(&above).is_some_and(|&wanted| chain.find(|&it| it <= wanted) == Some(wanted))
    }
}
