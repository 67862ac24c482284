//! The order in which a wave runs the blocks that its lanes wait for.

use gisel_mir::{Block, Function};
use rustc_hash::{FxHashMap, FxHashSet};

/// The blocks that the entry reaches. An edge leads forward unless it closes a loop, and all blocks of a loop come
/// before those that it leaves for.
pub(crate) fn block_order(function: &Function) -> Vec<Block> {
    let (reached, mut predecessors) =
        (function.reverse_post_order(), FxHashMap::<Block, Vec<Block>>::default());
    for &from in &reached {
        function
            .block(from)
            .successors
            .iter()
            .for_each(|to| predecessors.entry(to.0).or_default().push(from));
    }
    let (mut order, mut pending) = (Vec::new(), components(&reached, &predecessors));
    pending.reverse();
    while let Some(component) = pending.pop() {
        // Without its header, a loop falls apart into the loops within it.
        order.push(component[0]);
        pending.extend(components(&component[1..], &predecessors).into_iter().rev());
    }
    order
}

/// The strongly connected components of `blocks` in topological order. All lists are in reverse post-order.
fn components(blocks: &[Block], predecessors: &FxHashMap<Block, Vec<Block>>) -> Vec<Vec<Block>> {
    let mut places: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let component = |&header: &Block| {
        let (mut members, mut pending) = (Vec::new(), vec![header]);
        while let Some(block) = pending.pop() {
            if let Some(place) = places.remove(&block) {
                members.push(place);
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        members.sort_unstable();
        (!members.is_empty()).then(|| members.into_iter().map(|place| blocks[place]).collect())
    };
    blocks.iter().filter_map(component).collect()
}

/// The blocks that all lanes run together, once: no path goes around them, and they lie in no loop.
pub(crate) fn converged_blocks(function: &Function) -> FxHashSet<Block> {
    let order = block_order(function);
    let places: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut is_converged = vec![true; order.len()];
    for (from, &block) in order.iter().enumerate() {
        let successors = &function.block(block).successors;
        for to in
            successors.iter().map(|it| places[&it.0]).chain(successors.is_empty().then_some(order.len()))
        {
            is_converged[if to > from { from + 1..to } else { to..from + 1 }].fill(false);
        }
    }
    order.into_iter().zip(is_converged).filter_map(|(block, is)| is.then_some(block)).collect()
}
