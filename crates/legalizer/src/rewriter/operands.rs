//! Changing the type of one operand, with a cast that makes up for it.
//!
//! These belong inside [`Rewriter::edit`]. Sources come first: each method for a result moves the
//! position down by one instruction, so that its cast lands below the edited one.

use gisel_mir::op::*;
use gisel_mir::{Inst, Opcode, Operand, Reg, Type};

use super::Rewriter;

impl Rewriter<'_> {
    /// Replaces one operand of the instruction that is being edited.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: impl Into<Operand>) {
        self.function.set_operand(inst, index, operand);
    }

    /// Makes `inst` read operand `index` as `ty`, converted by `cast`: an extension, `G_TRUNC`,
    /// `G_FPEXT` or `G_BITCAST`.
    pub fn cast_source(&mut self, inst: Inst, index: usize, ty: Type, cast: Opcode) {
        let converted = self.op(cast, ty, &[self.reg(inst, index)]);
        self.set_operand(inst, index, converted);
    }

    /// A whole edit that does the same for each of `sources`.
    pub(crate) fn cast_sources(&mut self, inst: Inst, sources: &[usize], ty: Type, cast: Opcode) {
        self.edit(inst, |rw| sources.iter().for_each(|&source| rw.cast_source(inst, source, ty, cast)));
    }

    /// Makes `inst` produce result `index` as `ty`, from which `cast` gives the old register.
    pub fn cast_result(&mut self, inst: Inst, index: usize, ty: Type, cast: Opcode) {
        let (old, new) = self.retype_result(inst, index, ty);
        self.op(cast, old, &[new]);
    }

    /// Makes `inst` read operand `index` as the longer vector `ty`, padded with undefined lanes.
    pub(crate) fn pad_source(&mut self, inst: Inst, index: usize, ty: Type) {
        let padded = self.pad_lanes(ty, self.reg(inst, index));
        self.set_operand(inst, index, padded);
    }

    /// Computes `inst` in `ty`: each of `sources` goes through `extension`, and result 0 is truncated, or bitcast back.
    pub(crate) fn compute_in(&mut self, inst: Inst, ty: Type, sources: &[usize], extension: Opcode) {
        self.edit(inst, |rw| {
            sources.iter().for_each(|&source| rw.cast_source(inst, source, ty, extension));
            rw.cast_result(inst, 0, ty, if extension == G_BITCAST { G_BITCAST } else { G_TRUNC });
        });
    }
}

#[doc(hidden)]
impl Rewriter<'_> {
    /// Makes `inst` produce result `index` as the longer vector `ty`, and drops the extra lanes.
    pub fn pad_result(&mut self, inst: Inst, index: usize, ty: Type) {
        let (old, new) = self.retype_result(inst, index, ty);
        self.drop_lanes(old, new);
    }

    /// Gives `inst` a new result register and steps past it. Returns the old and the new register.
    pub fn retype_result(&mut self, inst: Inst, index: usize, ty: Type) -> (Reg, Reg) {
        let (old, new) = (self.reg(inst, index), self.new_reg(ty));
        self.advance();
        self.set_operand(inst, index, new);
        (old, new)
    }
}
