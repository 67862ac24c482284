//! What is known about the bits of a register.
//!
//! The goal is to know exactly as much as llc does. Knowing more would remove a mask that llc
//! keeps.

mod bits;
mod known_bits;
mod sign_bits;

use gisel_mir::{ApInt, Function, Inst, Reg, op};
use gisel_rules::{Query, Table};

use crate::changes;
use crate::options::LegalizerOptions;
pub use bits::KnownBits;

/// Answers questions about the half-legalized function. From [`Rewriter::analysis`](crate::Rewriter::analysis).
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    /// The function.
    pub function: &'a Function,
    /// The rules in force.
    pub table: &'a Table,
    target: Option<&'a dyn TargetAnalysis>,
    /// How many more instructions the search may climb.
    reach: u32,
}

/// What a target knows about its own opcodes and intrinsics, and about stack addresses.
pub trait TargetAnalysis: Send + Sync {
    /// The known bits of `reg`, which `def` defines. `sources` answers for the operands.
    fn known_bits(&self, sources: Analysis<'_>, def: Inst, reg: Reg) -> Option<KnownBits>;

    /// How many top bits of `reg` equal its sign.
    fn sign_bits(&self, _sources: Analysis<'_>, _def: Inst, _reg: Reg) -> Option<u32> {
        None
    }
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(
        function: &'a Function,
        table: &'a Table,
        target: Option<&'a dyn TargetAnalysis>,
        options: &LegalizerOptions,
    ) -> Analysis<'a> {
        Analysis { function, table, target, reach: if options.optimize { 6 } else { 2 } }
    }

    /// The bits that are known in every lane of `reg`.
    pub fn known_bits(self, reg: Reg) -> KnownBits {
        self.known_in(reg, &self.all_lanes(reg))
    }

    /// How many top bits of every lane of `reg` are known to equal its sign; at least 1.
    pub fn sign_bits(self, reg: Reg) -> u32 {
        self.sign_bits_in(reg, &self.all_lanes(reg))
    }

    fn all_lanes(self, reg: Reg) -> ApInt {
        ApInt::ones(self.function.ty(reg).lanes())
    }

    fn knows_more(self) -> bool {
        let switch = self.table.read(changes::KNOWS_MORE_BITS, &Query::new(op::G_IMPLICIT_DEF, &[]));
        matches!(switch, Ok(Some(true)))
    }

    fn deeper(self) -> Analysis<'a> {
        Analysis { reach: self.reach.saturating_sub(1), ..self }
    }
}
