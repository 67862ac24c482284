//! Combines on `G_UNMERGE_VALUES`.

use gisel_mir::op::*;
use gisel_mir::{Inst, Opcode, Properties, Reg, Type};
use gisel_rules::{Action, Query};

use super::search::Search;
use super::{Attempt, Combine, require};
use crate::rewriter::Regs;

impl Attempt<'_, '_> {
    pub(super) fn unmerge(&mut self) -> Option<Combine> {
        let (def, source) = self.rw.origin(self.rw.reg(self.inst, self.rw.num_defs(self.inst)))?;
        // Each combine below starts from one of these.
        require(self.rw.is(def, Properties::ARTIFACT) || self.rw.opcode(def) == G_IMPLICIT_DEF)?;
        let results = self.rw.result_regs(self.inst);
        if let Some(combine) = self.known_values(&results, def) {
            let of_undef = self.rw.opcode(def) == G_IMPLICIT_DEF;
            return Some(if of_undef { Combine::UnmergeOfUndef } else { combine });
        }
        let (part, whole) = (self.rw.ty(results[0]), self.rw.ty(source));
        match self.rw.opcode(def) {
            G_UNMERGE_VALUES => self.of_unmerge(&results, def, source),
            G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => self.of_merge(&results, def, None),
            cast @ (G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT) => {
                let (inner, _) = self.rw.origin(self.rw.reg(def, 1))?;
                let casts_each_part = match self.rw.opcode(inner) {
                    G_MERGE_VALUES | G_BUILD_VECTOR => whole.is_vector() && part.matches(whole.element()),
                    G_CONCAT_VECTORS if cast == G_TRUNC => {
                        part.is_vector() && part.bits() <= whole.element_bits()
                    }
                    G_CONCAT_VECTORS => part.is_vector() && part.bits() >= whole.element_bits(),
                    _ => false,
                };
                if casts_each_part {
                    self.of_merge(&results, inner, Some((cast, whole)))
                } else {
                    require(cast == G_TRUNC)?;
                    self.of_trunc(&results, def)
                }
            }
            _ => None,
        }
    }

    /// Replaces each used result that another register holds. Those changes stay even if some
    /// result is left. `maker` defines the whole.
    #[inline(never)]
    fn known_values(&mut self, results: &[Reg], maker: Inst) -> Option<Combine> {
        let combine = self.may(Combine::UnmergeOfKnownValues)?;
        // The usual case needs no search.
        if self.rw.opcode(maker) == G_BUILD_VECTOR
            && self.rw.operand_type(maker, 1).matches(self.rw.ty(results[0]))
            && self.rw.sources(maker).len() == results.len()
        {
            for (index, &result) in results.iter().enumerate() {
                if self.rw.is_used(result) {
                    self.replace_inline(result, self.rw.reg(maker, 1 + index));
                }
            }
            return Some(combine);
        }
        // The search does not climb through these.
        require(!matches!(self.rw.opcode(maker), G_MERGE_VALUES | G_EXTRACT))?;
        let (mut search, mut all_found) = (Search::new(self), true);
        for &result in results {
            if !self.rw.is_used(result) {
                continue;
            }
            match search.elsewhere(self.rw, result) {
                Some(found) if self.rw.ty(found).matches(self.rw.ty(result)) => {
                    self.replace(result, found);
                    self.rw.state.requeue(self.inst);
                }
                _ => all_found = false,
            }
        }
        all_found.then_some(combine)
    }

    /// Worthwhile only if the rules would not split the new unmerge back into these two.
    fn of_unmerge(&mut self, results: &[Reg], outer: Inst, middle: Reg) -> Option<Combine> {
        let combine = self.may(Combine::UnmergeOfUnmerge)?;
        let original = self.rw.source_regs(outer).next()?;
        let (part, middle_ty, whole) = (self.rw.ty(results[0]), self.rw.ty(middle), self.rw.ty(original));
        let answer = self.rw.answer(&Query::new(G_UNMERGE_VALUES, &[middle_ty, whole]));
        require(match answer.action {
            Action::Legal => middle_ty.is_vector() && self.rw.is_legal(G_UNMERGE_VALUES, &[part, whole]),
            Action::Lower | Action::Unsupported => true,
            Action::FewerElements | Action::NarrowScalar => answer.type_index == 0,
            _ => false,
        })?;
        let skipped = self.rw.def_site(middle)?.1 * results.len();
        let parts = self.rw.unmerge(part, original);
        for (&old, &new) in results.iter().zip(parts.iter().skip(skipped)) {
            self.replace(old, new);
        }
        Some(combine)
    }

    /// `between` is a cast that stands between the two, with its result type.
    fn of_merge(&mut self, results: &[Reg], merge: Inst, between: Option<(Opcode, Type)>) -> Option<Combine> {
        let combine = self.may(Combine::UnmergeOfMerge)?;
        let sources: Regs = self.rw.source_regs(merge).collect();
        require(results.len().max(sources.len()).is_multiple_of(results.len().min(sources.len())))?;
        require(between.is_none() || sources.len() <= results.len())?;
        self.rw.stand_before(self.inst);
        if sources.len() < results.len() {
            for (&source, group) in sources.iter().zip(results.chunks(results.len() / sources.len())) {
                let source = between.map_or(source, |(cast, whole)| {
                    let converted = self.rw.new_reg(whole.with_lanes(whole.lanes() / sources.len() as u32));
                    self.rw.op(cast, converted, &[source])
                });
                self.rw.unmerge_into(group, source);
            }
            self.updated.extend_from_slice(results);
        } else if sources.len() > results.len() {
            for (&result, group) in results.iter().zip(sources.chunks(sources.len() / results.len())) {
                self.updated.push(self.rw.merge(result, group));
            }
        } else {
            let (to, from) = (self.rw.ty(results[0]), self.rw.ty(sources[0]));
            let cast = match between {
                Some((cast, _)) => Some(cast),
                None if to.matches(from) => None,
                None if to.is_pointer() => Some(G_INTTOPTR),
                None if from.is_pointer() => Some(G_PTRTOINT),
                None => Some(G_BITCAST),
            };
            for (&result, &source) in results.iter().zip(&sources) {
                match cast {
                    None => self.replace(result, source),
                    Some(_) if self.rw.num_uses(result) == 0 => {}
                    Some(cast) => self.updated.push(self.rw.op(cast, result, &[source])),
                }
            }
        }
        Some(combine)
    }

    fn of_trunc(&mut self, results: &[Reg], trunc: Inst) -> Option<Combine> {
        let combine = self.may(Combine::UnmergeOfTrunc)?;
        let wide = self.rw.reg(trunc, 1);
        let (part, narrow_ty, wide_ty) =
            (self.rw.ty(results[0]), self.rw.operand_type(trunc, 0), self.rw.ty(wide));
        if narrow_ty.is_vector() {
            let wide_part = wide_ty.with_lanes(part.lanes());
            require(narrow_ty.element().matches(part.element()) && narrow_ty.lanes() == wide_ty.lanes())?;
            require(self.rw.is_supported(G_UNMERGE_VALUES, &[wide_part, wide_ty]))?;
            require(self.rw.action(G_TRUNC, &[part, wide_part]) != Action::MoreElements)?;
            self.rw.stand_before(self.inst);
            for (&result, wide_part) in results.iter().zip(self.rw.unmerge(wide_part, wide)) {
                self.updated.push(self.rw.op(G_TRUNC, result, &[wide_part]));
            }
        } else {
            require(!part.is_vector() && wide_ty.bits().is_multiple_of(part.bits()))?;
            require(self.rw.is_supported(G_UNMERGE_VALUES, &[part, wide_ty]))?;
            self.rw.stand_before(self.inst);
            self.updated.extend(self.rw.unmerge_low(results, wide));
        }
        Some(combine)
    }
}
