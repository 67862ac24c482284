//! The order of blocks and instructions.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::{Block, BlockData, Function, Inst, Properties, op};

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
    ends: SecondaryMap<Block, Ends>,
    nodes: PrimaryMap<Inst, Node>,
}

#[derive(Clone, Copy, Default)]
struct Ends {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    block: PackedOption<Block>,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// Grows along the block, so that two instructions compare without a scan.
    rank: u64,
}

impl Layout {
    pub fn reserve(&mut self, insts: usize) {
        self.nodes.reserve(insts);
    }

    #[inline]
    pub fn add_inst(&mut self) {
        self.nodes.push(Node::default());
    }

    #[inline]
    fn link(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        let prev = match next {
            Some(next) => std::mem::replace(&mut self.nodes[next].prev, inst.into()),
            None => std::mem::replace(&mut self.ends[block].last, inst.into()),
        };
        match prev.expand() {
            Some(prev) => self.nodes[prev].next = inst.into(),
            None => self.ends[block].first = inst.into(),
        }
        let floor = prev.expand().map_or(0, |prev| self.nodes[prev].rank);
        let room = next.map_or(2 * STRIDE, |next| self.nodes[next].rank - floor);
        // Builders insert in runs before one instruction, so most of the room stays above.
        let rank = floor + if next.is_none() { STRIDE } else { room.div_ceil(16) };
        self.nodes[inst] = Node { block: block.into(), prev, next: next.into(), rank };
        if room < 2 {
            self.spread(inst, floor);
        }
    }

    /// Ranks `first` and the shortest run after it that is sparse enough, evenly above `floor`.
    #[cold]
    fn spread(&mut self, first: Inst, floor: u64) {
        let (mut count, mut end) = (1, self.nodes[first].next.expand());
        while let Some(inst) = end.filter(|&inst| self.nodes[inst].rank - floor <= 64 * count * count) {
            (count, end) = (count + 1, self.nodes[inst].next.expand());
        }
        let step = end.map_or(STRIDE, |end| (self.nodes[end].rank - floor) / (count + 1));
        let mut inst = first;
        for place in 1..=count {
            self.nodes[inst].rank = floor + place * step;
            inst = self.nodes[inst].next.expand().unwrap_or(inst);
        }
    }

    #[inline]
    fn unlink(&mut self, inst: Inst) {
        let Node { block, prev, next, .. } = std::mem::take(&mut self.nodes[inst]);
        let Some(block) = block.expand() else { return };
        match prev.expand() {
            Some(prev) => self.nodes[prev].next = next,
            None => self.ends[block].first = next,
        }
        match next.expand() {
            Some(next) => self.nodes[next].prev = prev,
            None => self.ends[block].last = prev,
        }
    }
}

impl Function {
    /// Adds an empty block at the end of the function.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.order.push(block);
        block
    }

    /// Adds an empty block right after `after`.
    pub fn add_block_after(&mut self, after: Block) -> Block {
        let block = self.blocks.push(BlockData::default());
        let place = self.layout.order.iter().position(|&other| other == after).map_or(0, |place| place + 1);
        self.layout.order.insert(place, block);
        block
    }

    /// The blocks in text order. The first is the entry.
    pub fn blocks(&self) -> &[Block] {
        &self.layout.order
    }

    /// The blocks that the entry reaches, in reverse post-order.
    pub fn reverse_post_order(&self) -> Vec<Block> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(seen.len());
        let mut path: Vec<(Block, usize)> = self.blocks().iter().take(1).map(|&entry| (entry, 0)).collect();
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
        self.layout.nodes[inst].block.expand()
    }

    /// The next instruction of the same block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.nodes[inst].next.expand()
    }

    /// The previous instruction of the same block.
    #[inline]
    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.nodes[inst].prev.expand()
    }

    /// The last instruction of `block`.
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.layout.ends[block].last.expand()
    }

    /// Whether `a` is above `b`. Both must be in one block.
    #[inline]
    pub fn precedes(&self, a: Inst, b: Inst) -> bool {
        self.layout.nodes[a].rank < self.layout.nodes[b].rank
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

    /// The place after the PHIs of `block`.
    pub fn after_phis(&self, block: Block) -> Position {
        let mut others = self.block_insts(block).filter(|&i| !matches!(self.opcode(i), op::G_PHI | op::PHI));
        others.next().map_or(Position::End(block), Position::Before)
    }

    /// The place before the terminators of `block`.
    pub fn before_terminators(&self, block: Block) -> Position {
        successors(self.last_inst(block), |&inst| self.prev_inst(inst))
            .filter(|&inst| !self.opcode(inst).is(Properties::DEBUG))
            .take_while(|&inst| self.opcode(inst).is(Properties::TERMINATOR))
            .last()
            .map_or(Position::End(block), Position::Before)
    }

    /// Puts a created instruction at `position`.
    #[inline]
    pub fn insert(&mut self, inst: Inst, position: Position) {
        debug_assert!(self.block_of(inst).is_none(), "the instruction is already in a block");
        self.link(inst, position);
        self.attach_operands(inst);
    }

    /// Takes `inst` out of its block, if it is in one.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if self.block_of(inst).is_some() {
            self.detach_operands(inst);
            self.layout.unlink(inst);
        }
    }

    /// Moves an inserted instruction. The order of uses stays as it is.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        if position != Position::Before(inst) {
            self.layout.unlink(inst);
            self.link(inst, position);
        }
    }

    #[inline]
    fn link(&mut self, inst: Inst, position: Position) {
        let next = if let Position::Before(next) = position { Some(next) } else { None };
        self.layout.link(inst, self.block_at(position), next);
    }
}
