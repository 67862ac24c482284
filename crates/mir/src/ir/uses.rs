//! The lists of operands that define and use each register.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::entities::Slot;
use crate::{Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Properties, Reg};

/// An operand that reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub inst: Inst,
    /// The operand's place in it, counting results.
    pub index: usize,
}

/// The operands that name one register.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    defs: List,
    uses: List,
    num_uses: u32,
    /// The instruction of the last of `defs`.
    def: PackedOption<Inst>,
}

/// Operands in the order in which they became attached to the register. That order decides which
/// user the legalizer visits first, and so shows in its output.
#[derive(Clone, Copy, Default)]
struct List {
    first: PackedOption<Slot>,
    last: PackedOption<Slot>,
}

/// An operand's place in its [`List`].
#[derive(Clone, Copy)]
pub(super) struct Link {
    inst: Inst,
    prev: PackedOption<Slot>,
    next: PackedOption<Slot>,
}

impl Link {
    #[inline(always)]
    pub fn new(inst: Inst) -> Link {
        Link { inst, prev: None.into(), next: None.into() }
    }
}

impl List {
    #[inline(always)]
    fn push(&mut self, links: &mut [Link], inst: Inst, slot: Slot) {
        let prev = std::mem::replace(&mut self.last, slot.into());
        links[slot.index()] = Link { inst, prev, next: None.into() };
        match prev.expand() {
            Some(prev) => links[prev.index()].next = slot.into(),
            None => self.first = slot.into(),
        }
    }

    #[inline(always)]
    fn remove(&mut self, links: &mut [Link], slot: Slot) {
        let Link { prev, next, .. } = links[slot.index()];
        match prev.expand() {
            Some(prev) => links[prev.index()].next = next,
            None => self.first = next,
        }
        match next.expand() {
            Some(next) => links[next.index()].prev = prev,
            None => self.last = prev,
        }
    }
}

impl Mentions {
    #[inline(always)]
    fn attach(&mut self, links: &mut [Link], inst: Inst, slot: Slot, is_def: bool) {
        if is_def {
            self.defs.push(links, inst, slot);
            self.def = inst.into();
        } else {
            self.uses.push(links, inst, slot);
            self.num_uses += 1;
        }
    }

    #[inline(always)]
    fn detach(&mut self, links: &mut [Link], slot: Slot, is_def: bool) {
        if is_def {
            self.defs.remove(links, slot);
            self.def = self.defs.last.map(|last| links[last.index()].inst).into();
        } else {
            self.uses.remove(links, slot);
            self.num_uses -= 1;
        }
    }
}

#[derive(Clone, Copy)]
enum Change {
    Attach,
    Detach,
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
        let function = self.function;
        loop {
            let Link { inst, next, .. } = function.links[self.next.expand()?.index()];
            self.next = next;
            if !(function.registers.has_debug_uses && function.is(inst, Properties::DEBUG)) {
                return Some(inst);
            }
        }
    }
}

impl Function {
    /// The instruction that defines `reg`. In the middle of a rewrite there can be two; this is the newer.
    #[inline]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        self.mentions(reg).def.expand()
    }

    /// Whether an inserted instruction defines `reg`.
    #[inline]
    pub fn is_defined(&self, reg: Reg) -> bool {
        self.mentions(reg).def.is_some()
    }

    /// The definition of `reg` and the place of `reg` among its operands.
    #[inline]
    pub fn def_site(&self, reg: Reg) -> Option<(Inst, usize)> {
        Some(self.locate(self.mentions(reg).defs.last.expand()?))
    }

    /// The definition of `reg`, if it has this opcode.
    #[inline]
    pub fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def(reg).filter(|&def| self.opcode(def) == opcode)
    }

    /// Whether more than one operand defines `reg`.
    pub fn has_many_defs(&self, reg: Reg) -> bool {
        let List { first, last } = self.mentions(reg).defs;
        first != last
    }

    /// How many operands read `reg`, debug instructions included.
    #[inline]
    pub fn num_uses(&self, reg: Reg) -> usize {
        self.mentions(reg).num_uses as usize
    }

    /// The operands that read `reg`, oldest first, debug instructions included.
    #[inline]
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = Use> {
        self.use_slots(reg).map(|slot| self.locate(slot)).map(|(inst, index)| Use { inst, index })
    }

    /// The instruction of each use of `reg`, except debug instructions.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        Users { function: self, next: self.mentions(reg).uses.first }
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
        assert!(index < self.operands(inst).len(), "the instruction has no such operand");
        let moves = (attrs.flags ^ self.operand_attrs(inst, index).flags).contains(OperandFlags::DEF);
        let set =
            |function: &mut Function| function.extras.set_attrs(&mut function.insts[inst], index, attrs);
        if moves { self.reattaching(inst, index, set) } else { set(self) }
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
        self.links.resize(self.operands.len(), Link::new(inst));
        self.extras.clear_attrs(data);
        if inserted {
            self.attach_operands(inst);
        }
    }

    /// Makes the oldest use of `old` the latest use of `new`, and gives its instruction.
    #[inline]
    pub fn move_first_use(&mut self, old: Reg, new: Reg) -> Option<Inst> {
        let slot = self.mentions(old).uses.first.expand()?;
        let (regs, links) = (&mut self.registers.data, &mut self.links[..]);
        let inst = links[slot.index()].inst;
        regs[old].mentions.detach(links, slot, false);
        regs[new].mentions.attach(links, inst, slot, false);
        self.operands[slot.index()] = new.into();
        Some(inst)
    }

    #[inline]
    pub(super) fn attach_operands(&mut self, inst: Inst) {
        self.registers.has_debug_uses |= self.is(inst, Properties::DEBUG);
        self.relink(inst, 0..usize::MAX, Change::Attach);
    }

    #[inline]
    pub(super) fn detach_operands(&mut self, inst: Inst) {
        self.relink(inst, 0..usize::MAX, Change::Detach);
    }

    #[inline]
    fn reattaching(&mut self, inst: Inst, index: usize, edit: impl FnOnce(&mut Function)) {
        if self.block_of(inst).is_none() {
            return edit(self);
        }
        self.relink(inst, index..index + 1, Change::Detach);
        edit(self);
        self.relink(inst, index..index + 1, Change::Attach);
    }

    /// Attaches or detaches each register among the operands at `indices`.
    #[inline(always)]
    fn relink(&mut self, inst: Inst, indices: Range<usize>, change: Change) {
        let data = &self.insts[inst];
        let (first, num_defs, attrs) =
            (data.first_operand as usize, data.num_defs as usize, self.extras.attrs(data));
        let operands = &self.operands[data.slots()];
        let (regs, links) = (self.registers.data.values_mut().into_slice(), &mut self.links[..]);
        let wanted = &operands[indices.start..indices.end.min(operands.len())];
        for (index, operand) in (indices.start..).zip(wanted) {
            if let &Operand::Reg(reg) = operand {
                let is_def = index < num_defs
                    || attrs.get(index).is_some_and(|it| it.flags.contains(OperandFlags::DEF));
                let (mentions, slot) = (&mut regs[reg.index()].mentions, Slot::new(first + index));
                match change {
                    Change::Attach => mentions.attach(links, inst, slot, is_def),
                    Change::Detach => mentions.detach(links, slot, is_def),
                }
            }
        }
    }

    #[inline(always)]
    fn mentions(&self, reg: Reg) -> &Mentions {
        &self.registers.data[reg].mentions
    }

    #[inline]
    fn use_slots(&self, reg: Reg) -> impl Iterator<Item = Slot> {
        let first = self.mentions(reg).uses.first.expand();
        std::iter::successors(first, |&slot| self.links[slot.index()].next.expand())
    }

    #[inline]
    fn locate(&self, slot: Slot) -> (Inst, usize) {
        let inst = self.links[slot.index()].inst;
        (inst, slot.index() - self.insts[inst].first_operand as usize)
    }
}
