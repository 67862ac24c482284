//! Which operands define and use each register.

use cranelift_entity::EntityRef;

use super::entities::Slot;
use super::function::Slots;
use super::mentions::{Link, Mentions};
use super::registers::RegData;
use crate::{Dst, Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Properties, Reg};

#[derive(Clone, Copy)]
pub(super) enum Change {
    Attach,
    Detach,
}

/// The means to attach or detach the operands of `inst`.
struct Lists<'f> {
    regs: &'f mut [RegData],
    links: &'f mut [Link],
    inst: Inst,
    change: Change,
}

impl Lists<'_> {
    #[inline]
    fn relink(&mut self, slot: usize, operand: &Operand, is_def: bool) {
        let &Operand::Reg(reg) = operand else { return };
        let mentions = &mut self.regs[reg.index()].mentions;
        match self.change {
            Change::Attach => {
                self.links[slot] = mentions.attach(self.links, self.inst, Slot::new(slot), is_def)
            }
            Change::Detach => mentions.detach(self.links, Slot::new(slot), is_def),
        }
    }
}

/// The instruction of each operand of a list. Written out, because it is the legalizer's innermost loop.
struct Readers<'f> {
    links: &'f [Link],
    next: Slot,
}

impl Iterator for Readers<'_> {
    type Item = Inst;

    #[inline]
    fn next(&mut self) -> Option<Inst> {
        let Link { inst, next, .. } = self.links[self.next.expand()?.index()];
        self.next = next;
        Some(inst)
    }
}

impl Function {
    /// The instruction that defines `reg`. In the middle of a rewrite there can be two; this is the newer.
    #[inline]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        self.mentions(reg).def.expand()
    }

    /// The instruction of each use of `reg`, except debug instructions.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        self.readers(reg).filter(|&inst| !(self.registers.has_debug_uses && self.is(inst, Properties::DEBUG)))
    }
}

#[doc(hidden)]
impl Function {
    /// Whether an inserted instruction defines `reg`.
    #[inline]
    pub(crate) fn is_defined(&self, reg: Reg) -> bool {
        self.mentions(reg).def.is_some()
    }

    /// The definition of `reg` and the place of `reg` among its operands.
    #[inline]
    pub fn def_site(&self, reg: Reg) -> Option<(Inst, usize)> {
        let slot = self.mentions(reg).last_def.expand()?.index();
        let inst = self.links[slot].inst;
        Some((inst, slot - self.insts[inst].slots.all().start))
    }

    /// The definition of `reg`, if it has this opcode.
    #[inline]
    pub fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def(reg).filter(|&def| self.opcode(def) == opcode)
    }

    /// Whether more than one operand defines `reg`.
    pub fn has_many_defs(&self, reg: Reg) -> bool {
        self.mentions(reg).last_def.expand().is_some_and(|last| self.links[last.index()].prev != Slot::END)
    }

    /// How many operands read `reg`, debug instructions included.
    #[inline]
    pub fn num_uses(&self, reg: Reg) -> usize {
        self.mentions(reg).num_uses as usize
    }

    /// The instruction of each use of `reg`, oldest first, debug instructions included.
    #[inline]
    pub fn readers(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        Readers { links: &self.links, next: self.mentions(reg).uses.first }
    }

    /// Whether anything but a debug instruction reads `reg`.
    #[inline]
    pub fn is_used(&self, reg: Reg) -> bool {
        self.num_uses(reg) > 0 && (!self.registers.has_debug_uses || self.has_users(reg))
    }

    #[cold]
    fn has_users(&self, reg: Reg) -> bool {
        self.users(reg).next().is_some()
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
        let moves = self.block_of(inst).is_some()
            && (attrs.flags ^ self.operand_attrs(inst, index).flags).contains(OperandFlags::DEF);
        let set =
            |function: &mut Function| function.extras.set_attrs(&mut function.insts[inst], index, attrs);
        if moves { self.reattaching(inst, index, set) } else { set(self) }
    }

    /// Gives `inst` a new list of undecorated operands, of which the first `num_defs` are results.
    pub fn set_operands(&mut self, inst: Inst, num_defs: usize, operands: &[Operand]) {
        let inserted = self.block_of(inst).is_some();
        if inserted {
            self.relink_all(inst, Change::Detach);
        }
        let data = &mut self.insts[inst];
        data.slots = Slots::new(self.operands.len(), num_defs, self.operands.len() + operands.len());
        self.operands.extend_from_slice(operands);
        self.links.resize(self.operands.len(), Link::new(inst));
        self.extras.clear_attrs(data);
        if inserted {
            self.relink_all(inst, Change::Attach);
        }
    }

    /// Makes every use of `old` a use of `new`, behind those that it has. `each` gets their instructions.
    #[inline]
    pub fn replace_uses(&mut self, old: Reg, new: Reg, mut each: impl FnMut(Inst)) {
        let (uses, count @ 1..) = self.registers.data[old].mentions.take_uses() else { return };
        let (operands, links) = (&mut self.operands[..], &mut self.links[..]);
        self.registers.data[new].mentions.append_uses(links, (uses, count));
        let mut slot = uses.first;
        while slot != Slot::END {
            let Link { inst, next, .. } = links[slot.index()];
            operands[slot.index()] = new.into();
            each(inst);
            slot = next;
        }
    }

    /// Adds an attached result to the end of the pool.
    #[inline(always)]
    pub(super) fn push_result(&mut self, inst: Inst, result: Dst) {
        let slot = Slot::new(self.links.len());
        let (reg, link) = match result {
            Dst::Type(ty) => (self.add_reg(ty, Mentions::defined_at(inst, slot)), Link::new(inst)),
            Dst::Reg(reg) => {
                (reg, self.registers.data[reg].mentions.attach(&mut self.links, inst, slot, true))
            }
        };
        self.links.push(link);
        self.operands.push(reg.into());
    }

    /// Adds an attached source to the end of the pool.
    #[inline(always)]
    pub(super) fn push_source(&mut self, inst: Inst, source: &Operand) {
        let slot = Slot::new(self.links.len());
        let link = match *source {
            Operand::Reg(reg) => self.registers.data[reg].mentions.attach(&mut self.links, inst, slot, false),
            _ => Link::new(inst),
        };
        self.links.push(link);
        self.operands.push(*source);
    }

    #[inline]
    fn reattaching(&mut self, inst: Inst, index: usize, edit: impl FnOnce(&mut Function)) {
        if self.block_of(inst).is_none() {
            return edit(self);
        }
        self.relink_one(inst, index, Change::Detach);
        edit(self);
        self.relink_one(inst, index, Change::Attach);
    }

    #[inline]
    pub(super) fn relink_all(&mut self, inst: Inst, change: Change) {
        let data = &self.insts[inst];
        let (slots, attrs) = (data.slots, self.extras.attrs(data));
        let mut lists = Lists {
            regs: self.registers.data.values_mut().into_slice(),
            links: &mut self.links,
            inst,
            change,
        };
        let (results, sources) = (&self.operands[slots.results()], &self.operands[slots.sources()]);
        (slots.results().start..).zip(results).for_each(|(slot, result)| lists.relink(slot, result, true));
        let sources = (slots.sources().start..).zip(sources);
        match attrs.get(results.len()..) {
            None | Some([]) => sources.for_each(|(slot, source)| lists.relink(slot, source, false)),
            Some(attrs) => sources.zip(attrs).for_each(|((slot, source), attrs)| {
                lists.relink(slot, source, attrs.flags.contains(OperandFlags::DEF))
            }),
        }
    }

    #[inline]
    fn relink_one(&mut self, inst: Inst, index: usize, change: Change) {
        let (slot, is_def) = (self.slot(inst, index).index(), self.is_def(inst, index));
        let mut lists = Lists {
            regs: self.registers.data.values_mut().into_slice(),
            links: &mut self.links,
            inst,
            change,
        };
        lists.relink(slot, &self.operands[slot], is_def);
    }

    #[inline]
    fn mentions(&self, reg: Reg) -> &Mentions {
        &self.registers.data[reg].mentions
    }
}
