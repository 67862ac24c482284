//! Memory operands.

use super::Printer;
use crate::{AtomicOrdering, MemBase, MemFlags, MemOperand};

impl Printer<'_> {
    pub(super) fn memory_operand(&mut self, access: &MemOperand) {
        self.text("(");
        self.keywords((access.flags - MemFlags::DIRECTIONS).keywords());
        if let Some(flags) = access.target_flags {
            self.texts([flags.as_str(), " "]);
        }
        self.keywords((access.flags & MemFlags::DIRECTIONS).keywords());
        if let Some(scope) = access.sync_scope {
            self.texts(["syncscope(", scope.as_str(), ") "]);
        }
        let orderings = [access.ordering, access.failure_ordering].into_iter();
        self.keywords(orderings.filter(|&it| it != AtomicOrdering::NotAtomic).map(AtomicOrdering::name));
        if access.ty.is_valid() {
            self.ty(access.ty)
        } else {
            self.text("unknown-size")
        }
        self.address(access);

        let align = access.align();
        if !access.ty.is_valid() || (access.ty.bits() > 0 && align != u64::from(access.ty.bytes())) {
            self.number_after(", align ", align);
        }
        if align != access.base_align {
            self.number_after(", basealign ", access.base_align);
        }
        if let Some(metadata) = access.alias_metadata {
            self.text(", ");
            self.verbatim(metadata);
        }
        if let Some(range) = access.range {
            self.text(", !range ");
            self.verbatim(range);
        }
        if access.address_space != 0 {
            self.number_after(", addrspace ", access.address_space.into());
        }
        self.text(")");
    }

    fn address(&mut self, access: &MemOperand) {
        if access.base == MemBase::Unknown && access.offset == 0 {
            return;
        }
        self.texts([" ", access.flags.preposition(), " "]);
        match access.base {
            MemBase::Unknown => self.text("unknown-address"),
            MemBase::Stack(slot) => self.stack_slot(slot),
            MemBase::Value(name) | MemBase::Pseudo(name) => self.text(name.as_str()),
        }
        self.offset(access.offset);
    }
}
