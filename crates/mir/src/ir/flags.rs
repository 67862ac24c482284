//! The keywords before an opcode, before a register, and in a memory operand.

use crate::names::keyword_flags;

keyword_flags! {
    /// The flags written before an opcode, such as `nsw` or `afn`.
    pub struct Flags: u32 {
        FRAME_SETUP 0 "frame-setup", FRAME_DESTROY 1 "frame-destroy",
        NNAN 2 "nnan", NINF 3 "ninf", NSZ 4 "nsz", ARCP 5 "arcp", CONTRACT 6 "contract", AFN 7 "afn",
        REASSOC 8 "reassoc", NUW 9 "nuw", NSW 10 "nsw", EXACT 11 "exact", NOFPEXCEPT 12 "nofpexcept",
        NOMERGE 13 "nomerge", UNPREDICTABLE 14 "unpredictable", NOCONVERGENT 15 "noconvergent",
        NNEG 16 "nneg", DISJOINT 17 "disjoint", NUSW 18 "nusw", SAMESIGN 19 "samesign", INBOUNDS 20 "inbounds",
    }
}

keyword_flags! {
    /// The keywords before a register operand. The first two together are written `implicit-def`.
    pub struct OperandFlags: u16 {
        /// Written to, although it stands after the opcode.
        DEF 0 "def",
        IMPLICIT 1 "implicit", INTERNAL 2 "internal", DEAD 3 "dead", KILLED 4 "killed", UNDEF 5 "undef",
        EARLY_CLOBBER 6 "early-clobber", RENAMABLE 7 "renamable", DEBUG_USE 8 "debug-use",
    }
}

keyword_flags! {
    /// The direction and the qualifiers of an access.
    pub struct MemFlags: u8 {
        LOAD 0 "load", STORE 1 "store", VOLATILE 2 "volatile", NON_TEMPORAL 3 "non-temporal",
        DEREFERENCEABLE 4 "dereferenceable", INVARIANT 5 "invariant",
    }
}

impl MemFlags {
    /// The flags that are no qualifiers.
    pub(crate) const DIRECTIONS: MemFlags = MemFlags::LOAD.union(MemFlags::STORE);

    /// The word between an access and its address.
    pub(crate) fn preposition(self) -> &'static str {
        match (self.contains(MemFlags::LOAD), self.contains(MemFlags::STORE)) {
            (true, true) => "on",
            (true, false) => "from",
            (false, _) => "into",
        }
    }
}
