//! Memory operands: what an instruction says about the memory that it touches.

use crate::{MemFlags, StackSlot, Symbol, Type};

/// One `(load ...)` or `(store ...)` after an instruction's `::`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemOperand {
    /// The direction and the qualifiers.
    pub flags: MemFlags,
    /// Quoted target flags such as `"amdgpu-noclobber"`, as they were written.
    pub(crate) target_flags: Option<Symbol>,
    /// The type in memory; [`Type::NONE`] for `unknown-size`.
    pub ty: Type,
    /// What the address is known to be relative to.
    #[doc(hidden)]
    pub base: MemBase,
    /// The distance from `base` in bytes.
    #[doc(hidden)]
    pub offset: i64,
    /// The alignment of `base` in bytes.
    #[doc(hidden)]
    pub base_align: u64,
    /// The address space.
    pub address_space: u32,
    /// What stands inside `syncscope(...)`.
    #[doc(hidden)]
    pub sync_scope: Option<Symbol>,
    /// The ordering of an atomic access.
    pub ordering: AtomicOrdering,
    /// The ordering of a compare-exchange that fails.
    #[doc(hidden)]
    pub failure_ordering: AtomicOrdering,
    /// Alias metadata such as `!tbaa !3, !noalias !5`, as it was written.
    #[doc(hidden)]
    pub alias_metadata: Option<Symbol>,
    /// The node after `!range`, such as `!0`.
    #[doc(hidden)]
    pub range: Option<Symbol>,
}

/// What the address of an access is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemBase {
    /// Nothing known.
    Unknown,
    /// A stack object.
    Stack(StackSlot),
    /// An IR value such as `%ir.p` or `@table`, as it was written.
    Value(Symbol),
    /// Memory that has no IR value, such as `got` or `constant-pool`, as it was written.
    Pseudo(Symbol),
}

crate::named_enum! {
    /// How an access is ordered against those of other threads, weakest first.
    #[derive(Default)]
    pub enum AtomicOrdering {
        #[default]
        NotAtomic "not_atomic" "An ordinary access. MIR has no word for it.",
        Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
        AcqRel "acq_rel", SeqCst "seq_cst",
    }
}

impl MemOperand {
    /// A plain access of `ty` at an unknown address that is aligned to `align` bytes.
    pub fn new(flags: MemFlags, ty: Type, align: u64, address_space: u32) -> MemOperand {
        MemOperand {
            flags,
            target_flags: None,
            ty,
            base: MemBase::Unknown,
            offset: 0,
            base_align: align,
            address_space,
            sync_scope: None,
            ordering: AtomicOrdering::NotAtomic,
            failure_ordering: AtomicOrdering::NotAtomic,
            alias_metadata: None,
            range: None,
        }
    }

    /// The alignment of the access itself, in bytes.
    pub fn align(&self) -> u64 {
        common_alignment(self.base_align, self.offset)
    }

    /// Whether the access is atomic.
    pub fn is_atomic(&self) -> bool {
        self.ordering != AtomicOrdering::NotAtomic
    }

    /// An access of `ty`, `offset` bytes further on. The value range does not carry over.
    pub fn part(&self, offset: i64, ty: Type) -> MemOperand {
        let base_align = match self.base {
            MemBase::Unknown => common_alignment(self.base_align, offset),
            _ => self.base_align,
        };
        MemOperand { ty, offset: self.offset.wrapping_add(offset), base_align, range: None, ..*self }
    }
}

fn common_alignment(align: u64, offset: i64) -> u64 {
    1u64.unbounded_shl((align | offset as u64).trailing_zeros()).max(1)
}
