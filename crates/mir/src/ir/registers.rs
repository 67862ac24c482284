//! Registers, and the lists of operands that define and use each.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::entities::Slot;
use crate::{Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Properties, Reg, Symbol, Type};

/// An operand that reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub inst: Inst,
    /// The operand's place in it, counting results.
    pub index: usize,
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    data: PrimaryMap<Reg, RegData>,
    physical: FxHashMap<Symbol, Reg>,
    /// Runs parallel to the operand pool.
    links: PrimaryMap<Slot, Link>,
    next_number: u32,
    /// Whether a debug instruction was ever inserted. If not, every use counts.
    has_debug_uses: bool,
}

#[derive(Clone, Default)]
struct RegData {
    ty: Type,
    number: u32,
    name: Option<Symbol>,
    class: Option<Symbol>,
    is_physical: bool,
    defs: List,
    uses: List,
}

/// Operands in the order in which they became attached to the register. That order decides which
/// user the legalizer visits first, and so shows in its output.
#[derive(Clone, Copy, Default)]
struct List {
    first: PackedOption<Slot>,
    last: PackedOption<Slot>,
    len: u32,
}

#[derive(Clone, Copy)]
struct Link {
    inst: Inst,
    prev: PackedOption<Slot>,
    next: PackedOption<Slot>,
    attrs: OperandAttrs,
}

impl Registers {
    pub fn reserve(&mut self, regs: usize, operands: usize) {
        self.data.reserve(regs);
        self.links.reserve(operands);
    }

    /// Gives `inst` all new slots up to `len`.
    #[inline]
    pub fn grow(&mut self, len: usize, inst: Inst) {
        let link = Link { inst, prev: None.into(), next: None.into(), attrs: OperandAttrs::default() };
        for _ in self.links.len()..len {
            self.links.push(link);
        }
    }

    #[inline]
    pub fn attrs(&self, slot: Slot) -> OperandAttrs {
        self.links[slot].attrs
    }

    #[inline]
    pub fn attrs_of(
        &self,
        slots: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = OperandAttrs> + ExactSizeIterator {
        self.links.values().as_slice()[slots].iter().map(|link| link.attrs)
    }

    #[inline(always)]
    fn attach(&mut self, slot: Slot, reg: Reg, is_result: bool) {
        let link = &mut self.links[slot];
        let list = self.data[reg].list(link, is_result);
        list.len += 1;
        let prev = std::mem::replace(&mut list.last, slot.into());
        (link.prev, link.next) = (prev, None.into());
        match prev.expand() {
            Some(prev) => self.links[prev].next = slot.into(),
            None => list.first = slot.into(),
        }
    }

    #[inline(always)]
    fn detach(&mut self, slot: Slot, reg: Reg, is_result: bool) {
        let link @ Link { prev, next, .. } = self.links[slot];
        let list = self.data[reg].list(&link, is_result);
        list.len -= 1;
        match prev.expand() {
            Some(prev) => self.links[prev].next = next,
            None => list.first = next,
        }
        match next.expand() {
            Some(next) => self.links[next].prev = prev,
            None => list.last = prev,
        }
    }
}

impl RegData {
    #[inline(always)]
    fn list(&mut self, link: &Link, is_result: bool) -> &mut List {
        if is_result || link.attrs.flags.contains(OperandFlags::DEF) {
            &mut self.defs
        } else {
            &mut self.uses
        }
    }
}

/// Written out, because walking users is the legalizer's innermost loop.
struct Users<'f> {
    function: &'f Function,
    next: PackedOption<Slot>,
}

impl Iterator for Users<'_> {
    type Item = Inst;

    #[inline(always)]
    fn next(&mut self) -> Option<Inst> {
        let registers = &self.function.registers;
        loop {
            let Link { inst, next, .. } = registers.links[self.next.expand()?];
            self.next = next;
            if !(registers.has_debug_uses && self.function.opcode(inst).is(Properties::DEBUG)) {
                return Some(inst);
            }
        }
    }
}

impl Function {
    /// Makes a virtual register.
    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        let number = self.registers.next_number;
        self.registers.next_number += 1;
        self.registers.data.push(RegData { ty, number, ..RegData::default() })
    }

    #[inline]
    pub(crate) fn new_numbered_reg(&mut self, number: u32) -> Reg {
        self.registers.next_number = self.registers.next_number.max(number + 1);
        self.registers.data.push(RegData { number, ..RegData::default() })
    }

    pub(crate) fn new_unnumbered_reg(&mut self, name: Symbol) -> Reg {
        self.registers.data.push(RegData { name: Some(name), ..RegData::default() })
    }

    pub(crate) fn give_next_number(&mut self, reg: Reg) {
        self.registers.data[reg].number = self.registers.next_number;
        self.registers.next_number += 1;
    }

    /// The number of a virtual register in text: the input's, or a higher one for a new register.
    #[inline]
    pub fn reg_number(&self, reg: Reg) -> u32 {
        self.registers.data[reg].number
    }

    /// The physical register called `name`, without its `$`.
    pub fn physical_reg(&mut self, name: impl Into<Symbol>) -> Reg {
        let (name, Registers { data, physical, .. }) = (name.into(), &mut self.registers);
        let describe = || RegData { name: Some(name), is_physical: true, ..RegData::default() };
        *physical.entry(name).or_insert_with(|| data.push(describe()))
    }

    /// All registers ever made, oldest first.
    pub fn regs(&self) -> impl ExactSizeIterator<Item = Reg> + use<> {
        self.registers.data.keys()
    }

    /// The type of `reg`; [`Type::NONE`] for a physical register or one with only a class.
    #[inline]
    pub fn ty(&self, reg: Reg) -> Type {
        self.registers.data[reg].ty
    }

    /// Changes the type of `reg`.
    #[inline]
    pub fn set_type(&mut self, reg: Reg, ty: Type) {
        self.registers.data[reg].ty = ty;
    }

    /// Whether `reg` is physical.
    #[inline]
    pub fn is_physical(&self, reg: Reg) -> bool {
        self.registers.data[reg].is_physical
    }

    /// The name of a physical or named virtual register, without its `$` or `%`.
    #[inline]
    pub fn reg_name(&self, reg: Reg) -> Option<Symbol> {
        self.registers.data[reg].name
    }

    /// Names a virtual register.
    pub fn set_reg_name(&mut self, reg: Reg, name: Symbol) {
        self.registers.data[reg].name = Some(name);
    }

    /// The register class or bank; `None` is written `_`.
    #[inline]
    pub fn reg_class(&self, reg: Reg) -> Option<Symbol> {
        self.registers.data[reg].class
    }

    /// Changes the register class or bank.
    pub fn set_reg_class(&mut self, reg: Reg, class: Option<Symbol>) {
        self.registers.data[reg].class = class;
    }

    /// The instruction that defines `reg`. In the middle of a rewrite there can be two; this is the newer.
    #[inline]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        Some(self.registers.links[self.registers.data[reg].defs.last.expand()?].inst)
    }

    /// Whether an inserted instruction defines `reg`.
    #[inline]
    pub fn is_defined(&self, reg: Reg) -> bool {
        self.registers.data[reg].defs.last.is_some()
    }

    /// The definition of `reg` and the place of `reg` among its operands.
    #[inline]
    pub fn def_site(&self, reg: Reg) -> Option<(Inst, usize)> {
        Some(self.locate(self.registers.data[reg].defs.last.expand()?))
    }

    /// The definition of `reg`, if it has this opcode.
    #[inline]
    pub fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def(reg).filter(|&def| self.opcode(def) == opcode)
    }

    /// Whether more than one operand defines `reg`.
    pub fn has_many_defs(&self, reg: Reg) -> bool {
        self.registers.data[reg].defs.len > 1
    }

    /// How many operands read `reg`, debug instructions included.
    #[inline]
    pub fn num_uses(&self, reg: Reg) -> usize {
        self.registers.data[reg].uses.len as usize
    }

    /// The operands that read `reg`, oldest first, debug instructions included.
    #[inline]
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = Use> {
        self.use_slots(reg).map(|slot| self.locate(slot)).map(|(inst, index)| Use { inst, index })
    }

    /// The instruction of each use of `reg`, except debug instructions.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        Users { function: self, next: self.registers.data[reg].uses.first }
    }

    /// Whether anything but a debug instruction reads `reg`.
    #[inline]
    pub fn is_used(&self, reg: Reg) -> bool {
        self.num_uses(reg) > 0 && (!self.registers.has_debug_uses || self.users(reg).next().is_some())
    }

    /// Replaces operand `index` of `inst`. A new register counts as the latest of its uses.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: impl Into<Operand>) {
        let (operand, slot) = (operand.into(), self.slot(inst, index));
        if self.operands[slot.index()] != operand {
            self.reattaching(inst, index, |function| function.operands[slot.index()] = operand);
        }
    }

    /// Replaces the decorations of operand `index`.
    pub fn set_operand_attrs(&mut self, inst: Inst, index: usize, attrs: OperandAttrs) {
        let slot = self.slot(inst, index);
        self.reattaching(inst, index, |function| function.registers.links[slot].attrs = attrs);
    }

    /// Gives `inst` a new list of undecorated operands, of which the first `num_defs` are results.
    pub fn set_operands(&mut self, inst: Inst, num_defs: usize, operands: &[Operand]) {
        let inserted = self.block_of(inst).is_some();
        if inserted {
            self.detach_operands(inst);
        }
        let data = &mut self.insts[inst];
        data.first_operand = self.operands.len() as u32;
        (data.num_defs, data.num_operands) = (num_defs as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
        self.registers.grow(self.operands.len(), inst);
        if inserted {
            self.attach_operands(inst);
        }
    }

    /// Makes the oldest use of `old` the latest use of `new`, and gives its instruction.
    #[inline]
    pub fn move_first_use(&mut self, old: Reg, new: Reg) -> Option<Inst> {
        let slot = self.registers.data[old].uses.first.expand()?;
        self.registers.detach(slot, old, false);
        self.operands[slot.index()] = new.into();
        self.registers.attach(slot, new, false);
        Some(self.registers.links[slot].inst)
    }

    #[inline]
    pub(super) fn attach_operands(&mut self, inst: Inst) {
        self.registers.has_debug_uses |= self.opcode(inst).is(Properties::DEBUG);
        self.for_each_register(inst, 0..usize::MAX, Registers::attach);
    }

    #[inline]
    pub(super) fn detach_operands(&mut self, inst: Inst) {
        self.for_each_register(inst, 0..usize::MAX, Registers::detach);
    }

    #[inline]
    fn reattaching(&mut self, inst: Inst, index: usize, change: impl FnOnce(&mut Function)) {
        if self.block_of(inst).is_none() {
            return change(self);
        }
        self.for_each_register(inst, index..index + 1, Registers::detach);
        change(self);
        self.for_each_register(inst, index..index + 1, Registers::attach);
    }

    /// Calls `edit` on each register among the operands at `indices`, telling it whether that is a result.
    #[inline(always)]
    fn for_each_register(
        &mut self,
        inst: Inst,
        indices: Range<usize>,
        edit: impl Fn(&mut Registers, Slot, Reg, bool),
    ) {
        let data = &self.insts[inst];
        let operands = &self.operands[data.slots()];
        for (index, &operand) in
            (indices.start..).zip(&operands[indices.start..indices.end.min(operands.len())])
        {
            if let Operand::Reg(reg) = operand {
                let slot = Slot::new(data.first_operand as usize + index);
                edit(&mut self.registers, slot, reg, index < data.num_defs as usize);
            }
        }
    }

    #[inline]
    fn use_slots(&self, reg: Reg) -> impl Iterator<Item = Slot> {
        let first = self.registers.data[reg].uses.first.expand();
        std::iter::successors(first, |&slot| self.registers.links[slot].next.expand())
    }

    #[inline]
    fn locate(&self, slot: Slot) -> (Inst, usize) {
        let inst = self.registers.links[slot].inst;
        (inst, slot.index() - self.insts[inst].first_operand as usize)
    }
}
