//! A function, and what its instructions are. Where they sit is in `layout`; who defines and uses
//! a register is in `uses`.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::extras::Extras;
use super::layout::{Layout, Node};
use super::mentions::Link;
use super::registers::Registers;
use crate::{
    ApInt, Block, Dialect, Dst, Flags, Float, Header, Inst, IntConstant, Opcode, Operand, Position,
    Predicate, Properties, Reg, ShuffleMask, Spelling, StackSlot, Symbol, Type, WideFormat, op,
};

/// A machine function.
///
/// An instruction is *created* with its operands, then *inserted* into a block. Only inserted
/// instructions count as definitions and uses. A removed one can still be read.
#[derive(Clone)]
pub struct Function {
    /// The function's name.
    pub name: String,
    /// The rest of its YAML document, and the IR module.
    pub header: Header,
    /// The physical registers that are live on entry, each with the virtual one that copies it.
    #[doc(hidden)]
    pub live_ins: Vec<(Reg, Option<Reg>)>,
    /// The stack objects.
    #[doc(hidden)]
    pub stack: PrimaryMap<StackSlot, StackObject>,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    /// The first is the filler at `Slot::END`.
    pub(super) operands: Vec<Operand>,
    /// Runs parallel to `operands`.
    pub(super) links: Vec<Link>,
    pub(super) registers: Registers,
    pub(super) layout: Layout,
    pub(super) extras: Extras,
    pub(super) spelling: Arc<Spelling>,
    assumed_attributes: Arc<[(String, String)]>,
    wide_ints: IndexSet<ApInt, FxBuildHasher>,
    shuffle_masks: Vec<Box<[Option<u32>]>>,
}

/// What a block has besides instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BlockData {
    /// What follows the number in the label, as it was written: `.entry` or ` (align 4)`.
    pub label: Option<Box<str>>,
    /// The successors, each with its probability out of 2^31 if one is known.
    pub successors: Vec<(Block, Option<u32>)>,
    /// The physical registers that are live on entry, each with its lane mask if it has one.
    pub live_ins: Vec<(Reg, Option<u64>)>,
}

/// An object on the stack.
#[derive(Clone, Debug)]
pub struct StackObject {
    /// The name of its `alloca`.
    pub name: Option<Symbol>,
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u64,
}

impl StackObject {
    /// An unnamed object.
    pub fn new(size: u64, align: u64) -> StackObject {
        StackObject { name: None, size, align }
    }
}

#[derive(Clone)]
pub(super) struct InstData {
    pub opcode: Opcode,
    /// The opcode's, which spares a lookup.
    pub properties: Properties,
    pub flags: Flags,
    pub slots: Slots,
    /// One more than the place of its record in [`Extras`]; zero if it has none.
    pub extras: u32,
    pub node: Node,
}

/// Where the operands of an instruction lie in the pool.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    first: u32,
    first_source: u32,
    end: u32,
}

impl Slots {
    #[inline]
    pub fn new(first: usize, num_defs: usize, end: usize) -> Slots {
        Slots { first: first as u32, first_source: (first + num_defs) as u32, end: end as u32 }
    }

    #[inline]
    pub fn all(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }

    #[inline]
    pub fn results(self) -> Range<usize> {
        self.first as usize..self.first_source as usize
    }

    #[inline]
    pub fn sources(self) -> Range<usize> {
        self.first_source as usize..self.end as usize
    }
}

impl Function {
    /// A function with no blocks.
    pub fn new(name: impl Into<String>) -> Function {
        Function {
            name: name.into(),
            header: Header::default(),
            live_ins: Vec::new(),
            stack: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            operands: vec![Operand::Imm(0)],
            links: vec![Link::end()],
            registers: Registers::default(),
            layout: Layout::default(),
            extras: Extras::default(),
            spelling: Spelling::shared_default(),
            assumed_attributes: Arc::default(),
            wide_ints: IndexSet::default(),
            shuffle_masks: Vec::new(),
        }
    }

    /// The opcode of `inst`.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    /// The flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    /// Replaces the flags of `inst`.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst].flags = flags;
    }

    /// All operands of `inst`, results first.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].slots.all()]
    }

    /// The results before the `=`.
    #[inline]
    pub fn defs(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        self.results(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The operands after the opcode.
    #[inline]
    pub fn sources(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].slots.sources()]
    }

    /// Operand `index`, which must be a register; the verifier sees to that for generic opcodes.
    #[inline]
    #[track_caller]
    pub fn reg(&self, inst: Inst, index: usize) -> Reg {
        self.operands[self.slot(inst, index).index()].as_reg().expect("the operand is a register")
    }

    /// The type of operand `index`, which must be a register.
    #[inline]
    #[track_caller]
    pub fn operand_type(&self, inst: Inst, index: usize) -> Type {
        self.ty(self.reg(inst, index))
    }

    /// Operand `index`, which must be a plain number.
    #[track_caller]
    pub fn imm(&self, inst: Inst, index: usize) -> i64 {
        self.operands(inst)[index].as_imm().expect("the operand is a number")
    }

    /// The condition of a comparison.
    pub fn predicate(&self, inst: Inst) -> Option<Predicate> {
        if let [Operand::Predicate(predicate), ..] = *self.sources(inst) { Some(predicate) } else { None }
    }

    /// The name of the intrinsic that `inst` calls.
    #[inline]
    pub fn intrinsic(&self, inst: Inst) -> Option<Symbol> {
        if let [Operand::Intrinsic(name), ..] = *self.sources(inst) { Some(name) } else { None }
    }

    /// The operand for the integer `value`.
    #[inline]
    pub fn make_int(&mut self, value: &ApInt) -> Operand {
        Operand::Int(self.int_constant(value))
    }

    /// The value of an integer operand.
    #[inline]
    pub fn int(&self, IntConstant { width, halves: [low, high] }: IntConstant) -> ApInt {
        match width {
            0..=64 => ApInt::new(width, u128::from(low) | u128::from(high) << 32),
            _ => self.wide_ints[low as usize].clone(),
        }
    }

    /// The value of `reg`, if a `G_CONSTANT` defines it directly.
    #[inline]
    pub fn constant(&self, reg: Reg) -> Option<ApInt> {
        let constant = self.def_with(reg, op::G_CONSTANT)?;
        if let [Operand::Int(value)] = *self.sources(constant) { Some(self.int(value)) } else { None }
    }

    /// The value of `reg`, if a `G_FCONSTANT` defines it directly.
    pub fn float_constant(&self, reg: Reg) -> Option<Float> {
        let constant = self.def_with(reg, op::G_FCONSTANT)?;
        if let [Operand::Float(value)] = *self.sources(constant) { Some(value) } else { None }
    }

    /// The label, successors and live-ins of `block`, for editing.
    pub fn block_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

#[doc(hidden)]
impl Function {
    /// How the function is printed, and whether its types have kinds. A new one has the default.
    #[inline]
    pub fn spelling(&self) -> &Arc<Spelling> {
        &self.spelling
    }

    /// Takes over the spelling of `dialect`, and the attributes that it assumes.
    pub fn set_dialect(&mut self, dialect: &Dialect) {
        self.spelling.clone_from(dialect.spelling());
        self.assumed_attributes.clone_from(&dialect.assumed_attributes);
    }

    pub(crate) fn assumed_attribute(&self, key: &str) -> Option<&str> {
        self.assumed_attributes.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Becomes an empty function with room for about `insts` instructions, and keeps its memory.
    pub(crate) fn reset(&mut self, name: &str, header: Header, insts: usize) {
        name.clone_into(&mut self.name);
        self.header = header;
        self.live_ins.clear();
        self.stack.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands.truncate(1);
        self.links.truncate(1);
        self.registers.reset(insts);
        self.layout.clear();
        self.extras.clear();
        self.wide_ints.clear();
        self.shuffle_masks.clear();
        self.insts.reserve(insts);
        self.operands.reserve(3 * insts);
        self.links.reserve(3 * insts);
    }

    /// Creates an instruction, not yet in a block, whose first `num_defs` operands are its results.
    #[inline]
    pub fn create_inst(
        &mut self,
        opcode: Opcode,
        num_defs: usize,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Inst {
        let first_operand = self.operands.len();
        self.operands.extend(operands);
        let inst = self.push_inst(opcode, Flags::empty(), first_operand, num_defs, Node::default());
        self.links.resize(self.operands.len(), Link::new(inst));
        inst
    }

    /// Creates an instruction and inserts it, making a register for each result that is only a type.
    #[inline]
    pub fn insert_new(
        &mut self,
        position: Position,
        opcode: Opcode,
        results: impl IntoIterator<Item = Dst>,
        sources: &[Operand],
        flags: Flags,
    ) -> Inst {
        let (inst, first_operand) = (self.insts.next_key(), self.operands.len());
        for result in results {
            self.push_result(inst, result);
        }
        let num_defs = self.operands.len() - first_operand;
        for source in sources {
            self.push_source(inst, source);
        }
        let node = self.make_room(inst, position);
        self.push_inst(opcode, flags, first_operand, num_defs, node)
    }

    /// The operands are those from `first_operand` to the end of the pool.
    #[inline]
    fn push_inst(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        first_operand: usize,
        num_defs: usize,
        node: Node,
    ) -> Inst {
        let properties = opcode.info().properties;
        if properties.contains(Properties::DEBUG) {
            self.registers.has_debug_uses = true;
        }
        self.insts.push(InstData {
            opcode,
            properties,
            flags,
            slots: Slots::new(first_operand, num_defs, self.operands.len()),
            extras: 0,
            node,
        })
    }

    /// How many instructions were ever created: the size of a side table.
    #[inline]
    pub fn num_inst_indices(&self) -> usize {
        self.insts.len()
    }

    /// Changes the opcode, keeping the operands.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let data = &mut self.insts[inst];
        (data.opcode, data.properties) = (opcode, opcode.info().properties);
        self.registers.has_debug_uses |= opcode.is(Properties::DEBUG);
    }

    /// Whether the opcode of `inst` has any of `properties`.
    #[inline]
    pub fn is(&self, inst: Inst, properties: Properties) -> bool {
        self.insts[inst].properties.intersects(properties)
    }

    /// How many results stand before the `=`.
    #[inline]
    pub fn num_defs(&self, inst: Inst) -> usize {
        let results = self.insts[inst].slots.results();
        results.end - results.start
    }

    /// The operands before the `=`.
    #[inline]
    pub fn results(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].slots.results()]
    }

    /// The registers among the operands after the opcode.
    #[inline]
    pub fn source_regs(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        self.sources(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The operand for the float of more than 64 bits that is encoded as `bits`.
    pub fn make_wide_float(&mut self, format: WideFormat, bits: u128) -> Operand {
        Operand::WideFloat(format, self.int_constant(&ApInt::new(format.bits(), bits)))
    }

    /// The encoding of a float operand of any width.
    pub fn float_bits(&self, operand: Operand) -> Option<ApInt> {
        match operand {
            Operand::Float(value) => Some(ApInt::new(value.format().bits(), value.to_bits().into())),
            Operand::WideFloat(_, bits) => Some(self.int(bits)),
            _ => None,
        }
    }

    #[inline]
    fn int_constant(&mut self, value: &ApInt) -> IntConstant {
        let payload = match value.width() {
            0..=64 => value.low_u64(),
            _ => self.wide_ints.insert_full(value.clone()).0 as u64,
        };
        IntConstant { width: value.width(), halves: [payload as u32, (payload >> 32) as u32] }
    }

    /// The operand for a shuffle mask, in which `None` is an undefined lane.
    pub fn make_shuffle_mask(&mut self, lanes: &[Option<u32>]) -> Operand {
        self.shuffle_masks.push(lanes.into());
        Operand::ShuffleMask(super::ShuffleMask(self.shuffle_masks.len() as u32 - 1))
    }

    /// The lanes of a shuffle mask.
    pub fn shuffle_mask(&self, mask: ShuffleMask) -> &[Option<u32>] {
        &self.shuffle_masks[mask.0 as usize]
    }

    /// The label, successors and live-ins of `block`.
    pub fn block(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }

    #[inline]
    #[track_caller]
    pub(super) fn slot(&self, inst: Inst, index: usize) -> super::entities::Slot {
        let slot = self.insts[inst].slots.all().nth(index);
        EntityRef::new(slot.expect("the instruction has no such operand"))
    }
}
