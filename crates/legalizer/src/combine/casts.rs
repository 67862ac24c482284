//! Combines on extensions, truncations and extracts.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Function, Inst, Opcode, Reg};

use super::search::Search;
use super::{Attempt, Combine, require};
use crate::quirks;
use crate::rewriter::Regs;

impl Attempt<'_, '_> {
    pub(super) fn extension(&mut self) -> Option<Combine> {
        let (outer, result) = (self.rw.opcode(self.inst), self.rw.reg(self.inst, 0));
        let (def, source) = self.rw.origin(self.rw.reg(self.inst, 1))?;
        let (ty, inner) = (self.rw.ty(result), self.rw.opcode(def));
        match (outer, inner) {
            (G_ANYEXT, G_TRUNC) => {
                let (combine, wide) = (self.may(Combine::AnyextOfTrunc)?, self.rw.reg(def, 1));
                if self.rw.ty(wide).matches(ty) {
                    self.replace(result, wide);
                } else {
                    self.rw.resize(G_ANYEXT, result, wide);
                }
                self.updated.push(result);
                Some(combine)
            }
            (G_ZEXT, G_TRUNC) => self.mask(self.may(Combine::ZextOfTrunc)?, def, G_ANYEXT),
            (G_ZEXT, G_SEXT) => self.mask(self.may(Combine::ZextOfSext)?, def, G_SEXT),
            (G_SEXT, G_TRUNC) => self.extend_in_place(def),
            (G_ZEXT, G_ZEXT) => {
                let (combine, inst) = (self.may(Combine::ExtOfExt)?, self.inst);
                self.rw.edit(inst, |rw| rw.set_operand(inst, 1, rw.reg(def, 1)));
                self.keep = true;
                self.updated.push(result);
                Some(combine)
            }
            (G_ANYEXT, G_ANYEXT) | (G_ANYEXT | G_SEXT, G_ZEXT | G_SEXT) => {
                self.redefine(Combine::ExtOfExt, inner, self.rw.reg(def, 1))
            }
            (G_ZEXT, G_CONSTANT) => self.cast_constant(source, ApInt::zext),
            (_, G_CONSTANT) => self.cast_constant(source, ApInt::sext),
            (_, G_IMPLICIT_DEF) => {
                let combine = self.may(Combine::ExtOfUndef)?;
                let value = if outer == G_ANYEXT {
                    require(self.rw.is_legal(G_IMPLICIT_DEF, &[ty]))?;
                    self.rw.undef(ty)
                } else {
                    require(self.supports_constant(ty))?;
                    self.rw.constant(ty, 0)
                };
                self.replace(result, value);
                Some(combine)
            }
            _ => None,
        }
    }

    /// The source of the cast `inner`, brought to the artifact's type by `extension` or a truncation.
    fn resized_source(&mut self, inner: Inst, extension: Opcode) -> Reg {
        let (ty, source) = (self.rw.operand_type(self.inst, 0), self.rw.reg(inner, 1));
        if self.rw.ty(source).matches(ty) { source } else { self.rw.resize(extension, ty, source) }
    }

    fn mask(&mut self, combine: Combine, inner: Inst, extension: Opcode) -> Option<Combine> {
        let (result, ty) = (self.rw.reg(self.inst, 0), self.rw.operand_type(self.inst, 0));
        require(self.rw.is_supported(G_AND, &[ty]) && self.supports_constant(ty))?;
        let mask = ApInt::low_ones(ty.element_bits(), self.rw.operand_type(inner, 0).element_bits());
        let value = self.resized_source(inner, extension);
        let is_clear = (&self.rw.analysis().known_bits(value).zeros | &mask).is_all_ones();
        if is_clear && !self.rw.is_switched_on(quirks::MASKS_KNOWN_ZEROS) {
            self.replace(result, value);
        } else {
            let mask = self.rw.constant_of(ty, &mask);
            self.rw.op(G_AND, result, &[value, mask]);
        }
        Some(combine)
    }

    fn extend_in_place(&mut self, trunc: Inst) -> Option<Combine> {
        let combine = self.may(Combine::SextOfTrunc)?;
        let (result, ty) = (self.rw.reg(self.inst, 0), self.rw.operand_type(self.inst, 0));
        require(self.rw.is_supported(G_SEXT_INREG, &[ty]))?;
        let bits = self.rw.operand_type(trunc, 0).element_bits();
        let value = self.resized_source(trunc, G_ANYEXT);
        if self.rw.analysis().sign_bits(value) + bits > ty.element_bits() {
            self.replace(result, value);
        } else {
            self.rw.value(G_SEXT_INREG, result, &[value.into(), i64::from(bits).into()], Flags::empty());
        }
        Some(combine)
    }

    fn cast_constant(&mut self, source: Reg, cast: fn(&ApInt, u32) -> ApInt) -> Option<Combine> {
        let combine = self.may(Combine::CastOfConstant)?;
        let (result, ty) = (self.rw.reg(self.inst, 0), self.rw.operand_type(self.inst, 0));
        require(self.rw.is_legal(G_CONSTANT, &[ty]))?;
        let value = cast(&Function::constant(self.rw, source)?, ty.element_bits());
        self.updated.push(self.rw.constant_of(result, &value));
        Some(combine)
    }

    /// Defines the artifact's result anew, as a cast of `source`.
    fn redefine(&mut self, combine: Combine, cast: Opcode, source: Reg) -> Option<Combine> {
        self.may(combine)?;
        self.updated.push(self.rw.op(cast, self.rw.reg(self.inst, 0), &[source]));
        Some(combine)
    }

    pub(super) fn trunc(&mut self) -> Option<Combine> {
        let (result, ty) = (self.rw.reg(self.inst, 0), self.rw.operand_type(self.inst, 0));
        let (def, source) = self.rw.origin(self.rw.reg(self.inst, 1))?;
        match self.rw.opcode(def) {
            G_CONSTANT => self.cast_constant(source, ApInt::zext),
            G_MERGE_VALUES => self.trunc_of_merge(def),
            G_TRUNC => self.redefine(Combine::TruncOfTrunc, G_TRUNC, self.rw.reg(def, 1)),
            _ => {
                let combine = self.may(Combine::TruncOfKnownValue)?;
                let found = Search::new(self)
                    .elsewhere(self.rw, result)
                    .filter(|&found| self.rw.ty(found).matches(ty))?;
                self.replace(result, found);
                Some(combine)
            }
        }
    }

    fn trunc_of_merge(&mut self, merge: Inst) -> Option<Combine> {
        let combine = self.may(Combine::TruncOfMerge)?;
        let (result, first) = (self.rw.reg(self.inst, 0), self.rw.reg(merge, 1));
        let (ty, part) = (self.rw.ty(result), self.rw.ty(first));
        require(ty.is_scalar() && part.is_scalar())?;
        if ty.bits() < part.bits() {
            require(self.rw.is_supported(G_TRUNC, &[ty, part]))?;
            return self.redefine(combine, G_TRUNC, first);
        }
        if ty.matches(part) {
            self.replace(result, first);
        } else {
            require(
                ty.bits().is_multiple_of(part.bits()) && self.rw.is_supported(G_MERGE_VALUES, &[ty, part]),
            )?;
            let low: Regs = self.rw.source_regs(merge).take((ty.bits() / part.bits()) as usize).collect();
            self.updated.push(self.rw.merge(result, &low));
        }
        Some(combine)
    }

    pub(super) fn extract(&mut self) -> Option<Combine> {
        let (result, offset) = (self.rw.reg(self.inst, 0), self.rw.imm(self.inst, 2) as u32);
        let (def, _) = self.rw.origin(self.rw.reg(self.inst, 1))?;
        match self.rw.opcode(def) {
            G_IMPLICIT_DEF => {
                let combine = self.may(Combine::ExtractOfUndef)?;
                self.updated.push(self.rw.undef(result));
                Some(combine)
            }
            G_MERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR => {
                let combine = self.may(Combine::ExtractOfMerge)?;
                let part_bits = self.rw.operand_type(def, 1).bits();
                require(offset % part_bits + self.rw.ty(result).bits() <= part_bits)?;
                let part = self.rw.source_regs(def).nth((offset / part_bits) as usize)?;
                self.updated.push(self.rw.extract(result, part, offset % part_bits));
                Some(combine)
            }
            _ => None,
        }
    }
}
