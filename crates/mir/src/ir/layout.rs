//! The order of blocks and instructions.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};

use super::function::InstData;
use super::uses::Change;
use crate::{Block, BlockData, Function, Inst, Properties};

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before an inserted instruction.
    Before(Inst),
    /// After the last instruction of a block.
    End(Block),
}

/// The gap left between the ranks of instructions that are appended one after another.
const STRIDE: u64 = 1 << 32;

#[derive(Clone, Default)]
pub(super) struct Layout {
    order: Vec<Block>,
    ends: PrimaryMap<Block, Ends>,
}

type Insts = PrimaryMap<Inst, InstData>;

#[derive(Clone, Copy, Default)]
struct Ends {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
}

/// Where an instruction sits.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub(super) struct Node {
    block: PackedOption<Block>,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// Grows along the block, so that two instructions compare without a scan.
    rank: u64,
}

impl Layout {
    pub fn clear(&mut self) {
        self.order.clear();
        self.ends.clear();
    }

    /// Points the neighbours of `position` at `inst`, and gives the node that `inst` must get.
    #[inline]
    fn make_room(&mut self, insts: &mut Insts, inst: Inst, position: Position) -> Node {
        let (block, prev, next, ceiling) = match position {
            Position::Before(next) => {
                let node = &mut insts[next].node;
                let block = node.block.expect("the position is in a block");
                (block, std::mem::replace(&mut node.prev, inst.into()), Some(next), node.rank)
            }
            Position::End(block) => {
                (block, std::mem::replace(&mut self.ends[block].last, inst.into()), None, 0)
            }
        };
        let floor = match prev.expand() {
            Some(prev) => {
                let node = &mut insts[prev].node;
                node.next = inst.into();
                node.rank
            }
            None => {
                self.ends[block].first = inst.into();
                0
            }
        };
        let step = match next {
            None => STRIDE,
            Some(next) if ceiling - floor < 2 => Layout::spread(insts, next, floor),
            // Builders insert in runs before one instruction, so most of the room stays above.
            Some(_) => (ceiling - floor).div_ceil(16),
        };
        Node { block: block.into(), prev, next: next.into(), rank: floor + step }
    }

    /// Ranks the shortest run from `first` on that is sparse enough, evenly above `floor` and with
    /// a place free at its start. Gives the distance between the ranks.
    #[cold]
    fn spread(insts: &mut Insts, first: Inst, floor: u64) -> u64 {
        let (mut count, mut end) = (1, Some(first));
        while let Some(inst) = end.filter(|&inst| insts[inst].node.rank - floor <= 64 * count * count) {
            (count, end) = (count + 1, insts[inst].node.next.expand());
        }
        let step = end.map_or(STRIDE, |end| (insts[end].node.rank - floor) / (count + 1));
        let mut inst = first;
        for place in 2..=count {
            insts[inst].node.rank = floor + place * step;
            inst = insts[inst].node.next.expand().unwrap_or(inst);
        }
        step
    }

    #[inline]
    fn unlink(&mut self, insts: &mut Insts, inst: Inst) {
        let Node { block, prev, next, .. } = std::mem::take(&mut insts[inst].node);
        let Some(block) = block.expand() else { return };
        match prev.expand() {
            Some(prev) => insts[prev].node.next = next,
            None => self.ends[block].first = next,
        }
        match next.expand() {
            Some(next) => insts[next].node.prev = prev,
            None => self.ends[block].last = prev,
        }
    }
}

impl Function {
    /// Adds an empty block at the end of the function.
    pub fn add_block(&mut self) -> Block {
        let block = self.new_block();
        self.layout.order.push(block);
        block
    }

    /// The blocks in text order. The first is the entry.
    pub fn blocks(&self) -> &[Block] {
        &self.layout.order
    }

    /// The instructions of `block`, top to bottom.
    #[inline]
    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        successors(self.layout.ends[block].first.expand(), |&inst| self.next_inst(inst))
    }

    /// All instructions in text order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().iter().flat_map(|&block| self.block_insts(block))
    }

    /// The block that holds `inst`; `None` if it is not inserted.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.insts[inst].node.block.expand()
    }
}

#[doc(hidden)]
impl Function {
    /// Removes all blocks. Their instructions can be inserted again.
    pub fn clear_blocks(&mut self) {
        self.insts().collect::<Vec<_>>().into_iter().for_each(|inst| self.remove(inst));
        self.layout.clear();
        self.blocks.clear();
    }

    /// Adds an empty block right after `after`.
    pub fn add_block_after(&mut self, after: Block) -> Block {
        let block = self.new_block();
        let place = self.layout.order.iter().position(|&other| other == after).map_or(0, |place| place + 1);
        self.layout.order.insert(place, block);
        block
    }

    fn new_block(&mut self) -> Block {
        self.layout.ends.push(Ends::default());
        self.blocks.push(BlockData::default())
    }

    /// The blocks that the entry reaches, in reverse post-order.
    pub fn reverse_post_order(&self) -> Vec<Block> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(seen.len());
        let mut path: Vec<(Block, usize)> = Vec::with_capacity(seen.len());
        path.extend(self.blocks().first().map(|&entry| (entry, 0)));
        while let Some((block, visited)) = path.pop() {
            seen[block.index()] = true;
            let Some(&(successor, _)) = self.block(block).successors.get(visited) else {
                order.push(block);
                continue;
            };
            path.push((block, visited + 1));
            if !seen[successor.index()] {
                path.push((successor, 0));
            }
        }
        order.reverse();
        order
    }

    /// The next instruction of the same block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].node.next.expand()
    }

    /// The previous instruction of the same block.
    #[inline]
    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].node.prev.expand()
    }

    /// The last instruction of `block`.
    pub(crate) fn last_inst(&self, block: Block) -> Option<Inst> {
        self.layout.ends[block].last.expand()
    }

    /// Whether `a` is above `b`. Both must be in one block.
    #[inline]
    pub fn precedes(&self, a: Inst, b: Inst) -> bool {
        self.insts[a].node.rank < self.insts[b].node.rank
    }

    /// The block in which `position` lies.
    #[inline]
    #[track_caller]
    pub fn block_at(&self, position: Position) -> Block {
        match position {
            Position::Before(inst) => self.block_of(inst).expect("the position is in a block"),
            Position::End(block) => block,
        }
    }

    /// The place just after the inserted instruction `inst`.
    #[inline]
    pub fn after(&self, inst: Inst) -> Position {
        match self.next_inst(inst) {
            Some(next) => Position::Before(next),
            None => Position::End(self.block_at(Position::Before(inst))),
        }
    }

    /// The very top of `block`.
    pub fn start_of(&self, block: Block) -> Position {
        self.block_insts(block).next().map_or(Position::End(block), Position::Before)
    }

    /// The place before the terminators of `block`.
    pub fn before_terminators(&self, block: Block) -> Position {
        successors(self.last_inst(block), |&inst| self.prev_inst(inst))
            .filter(|&inst| !self.is(inst, Properties::DEBUG))
            .take_while(|&inst| self.is(inst, Properties::TERMINATOR))
            .last()
            .map_or(Position::End(block), Position::Before)
    }

    /// Puts a created instruction at `position`.
    #[inline]
    pub fn insert(&mut self, inst: Inst, position: Position) {
        debug_assert!(self.block_of(inst).is_none(), "the instruction is already in a block");
        self.insts[inst].node = self.make_room(inst, position);
        self.relink_all(inst, Change::Attach);
    }

    /// Takes `inst` out of its block, if it is in one.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if self.block_of(inst).is_some() {
            self.relink_all(inst, Change::Detach);
            self.layout.unlink(&mut self.insts, inst);
        }
    }

    /// Moves an inserted instruction. The order of uses stays as it is.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        if position != Position::Before(inst) {
            self.layout.unlink(&mut self.insts, inst);
            self.insts[inst].node = self.make_room(inst, position);
        }
    }

    #[inline]
    pub(super) fn make_room(&mut self, inst: Inst, position: Position) -> Node {
        self.layout.make_room(&mut self.insts, inst, position)
    }
}
