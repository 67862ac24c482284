//! The intrusive lists that chain the operands which name one register.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::{PackedOption, ReservedValue};

use super::entities::Slot;
use crate::Inst;

/// The operands that name one register.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    /// Definitions are chained like uses, but only ever walked from this end.
    pub last_def: Slot,
    pub uses: List,
    pub num_uses: u32,
    /// The instruction of `last_def`.
    pub def: PackedOption<Inst>,
}

/// Operands in the order in which they became attached to the register. That order decides which
/// user the legalizer visits first, and so shows in its output.
#[derive(Clone, Copy, Default)]
pub(super) struct List {
    pub first: Slot,
    pub last: Slot,
}

/// An operand's place in its [`List`].
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub inst: Inst,
    pub prev: Slot,
    pub next: Slot,
}

impl Link {
    /// The link of an operand that is in no list.
    #[inline]
    pub fn new(inst: Inst) -> Link {
        Link { inst, prev: Slot::END, next: Slot::END }
    }

    /// Makes `slot` follow `prev`, and gives the link that belongs there.
    #[inline]
    fn after(links: &mut [Link], prev: Slot, inst: Inst, slot: Slot) -> Link {
        links[prev.index()].next = slot;
        Link { inst, prev, next: Slot::END }
    }

    /// The link at [`Slot::END`].
    pub fn end() -> Link {
        Link::new(Inst::reserved_value())
    }
}

impl List {
    /// Gives the link that belongs at `slot`.
    #[inline]
    fn push(&mut self, links: &mut [Link], inst: Inst, slot: Slot) -> Link {
        let prev = std::mem::replace(&mut self.last, slot);
        self.first = prev.if_end(slot, self.first);
        Link::after(links, prev, inst, slot)
    }

    #[inline]
    fn remove(&mut self, links: &mut [Link], slot: Slot) {
        let Link { prev, next, .. } = links[slot.index()];
        links[prev.index()].next = next;
        links[next.index()].prev = prev;
        self.first = prev.if_end(next, self.first);
        self.last = next.if_end(prev, self.last);
    }
}

impl Mentions {
    /// Those of a new register that `inst` defines at `slot`.
    #[inline]
    pub fn defined_at(inst: Inst, slot: Slot) -> Mentions {
        Mentions { last_def: slot, def: inst.into(), ..Mentions::default() }
    }

    /// Gives the link that belongs at `slot`.
    #[inline]
    pub fn attach(&mut self, links: &mut [Link], inst: Inst, slot: Slot, is_def: bool) -> Link {
        if is_def {
            self.def = inst.into();
            Link::after(links, std::mem::replace(&mut self.last_def, slot), inst, slot)
        } else {
            self.num_uses += 1;
            self.uses.push(links, inst, slot)
        }
    }

    #[inline]
    pub fn detach(&mut self, links: &mut [Link], slot: Slot, is_def: bool) {
        if is_def {
            let Link { prev, next, .. } = links[slot.index()];
            let older = &mut links[prev.index()];
            older.next = next;
            match next.expand() {
                Some(next) => links[next.index()].prev = prev,
                None => (self.last_def, self.def) = (prev, prev.expand().map(|_| older.inst).into()),
            }
        } else {
            self.uses.remove(links, slot);
            self.num_uses -= 1;
        }
    }

    /// Removes all uses, and gives them with their count.
    #[inline]
    pub fn take_uses(&mut self) -> (List, u32) {
        (std::mem::take(&mut self.uses), std::mem::take(&mut self.num_uses))
    }

    /// Puts at least one use behind those that the register has.
    #[inline]
    pub fn append_uses(&mut self, links: &mut [Link], (more, count): (List, u32)) {
        let prev = std::mem::replace(&mut self.uses.last, more.last);
        links[prev.index()].next = more.first;
        links[more.first.index()].prev = prev;
        self.uses.first = prev.if_end(more.first, self.uses.first);
        self.num_uses += count;
    }
}
