//! Keywords that the parser and the printer share, in the order in which llc prints them.

use crate::{AtomicOrdering, MemFlags, OperandFlags};

/// The keywords before a register, other than `def` and the `implicit` ones.
pub const REGISTER_FLAGS: [(&str, OperandFlags); 6] = [
    ("internal", OperandFlags::INTERNAL),
    ("dead", OperandFlags::DEAD),
    ("killed", OperandFlags::KILLED),
    ("undef", OperandFlags::UNDEF),
    ("early-clobber", OperandFlags::EARLY_CLOBBER),
    ("renamable", OperandFlags::RENAMABLE),
];

pub const MEMORY_QUALIFIERS: [(&str, MemFlags); 4] = [
    ("volatile", MemFlags::VOLATILE),
    ("non-temporal", MemFlags::NON_TEMPORAL),
    ("dereferenceable", MemFlags::DEREFERENCEABLE),
    ("invariant", MemFlags::INVARIANT),
];

pub const MEMORY_DIRECTIONS: [(&str, MemFlags); 2] = [("load", MemFlags::LOAD), ("store", MemFlags::STORE)];

pub const ORDERINGS: [(&str, AtomicOrdering); 6] = [
    ("unordered", AtomicOrdering::Unordered),
    ("monotonic", AtomicOrdering::Monotonic),
    ("acquire", AtomicOrdering::Acquire),
    ("release", AtomicOrdering::Release),
    ("acq_rel", AtomicOrdering::AcqRel),
    ("seq_cst", AtomicOrdering::SeqCst),
];

/// What `word` stands for in one of the tables above.
pub fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value)
}

/// The word between an access and its address.
pub fn preposition(flags: MemFlags) -> &'static str {
    match (flags.contains(MemFlags::LOAD), flags.contains(MemFlags::STORE)) {
        (true, true) => "on",
        (true, false) => "from",
        (false, _) => "into",
    }
}
