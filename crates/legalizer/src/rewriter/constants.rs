//! Finding the constant behind a register.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Reg};
use smallvec::SmallVec;

use super::Rewriter;

impl Rewriter<'_> {
    /// The value of `reg`, if it is a `G_CONSTANT` seen through copies and exact casts.
    pub fn traced_constant(&self, mut reg: Reg) -> Option<ApInt> {
        let mut casts: SmallVec<[_; 4]> = SmallVec::new();
        let constant = loop {
            let def = self.def(reg).filter(|_| self.ty(reg).is_valid())?;
            match self.opcode(def) {
                cast @ (COPY | G_TRUNC | G_ZEXT | G_SEXT | G_INTTOPTR) => {
                    casts.push((cast, self.ty(reg).bits()))
                }
                _ => break self.function.constant(reg)?,
            }
            reg = self.source_regs(def).next()?;
        };
        let apply =
            |value: ApInt, &(cast, bits)| if cast == G_SEXT { value.sext(bits) } else { value.zext(bits) };
        Some(casts.iter().rev().fold(constant, apply))
    }
}
