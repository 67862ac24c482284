//! The combine on merges, concatenations and built vectors whose parts come from unmerges.

use gisel_mir::op::*;
use gisel_mir::{Inst, Reg};

use super::search::Search;
use super::{Attempt, Combine, require};
use crate::rewriter::Regs;
use crate::rewriter::shapes::is_multiple_of;

impl Attempt<'_, '_> {
    pub(super) fn merge(&mut self) -> Option<Combine> {
        let combine = self.may(Combine::MergeOfUnmerge)?;
        let mut search = Search::new(self);
        let (unmerge, first) = search.unmerged(self.rw, self.rw.reg(self.inst, 1))?;
        let parts: Regs = self.rw.source_regs(self.inst).collect();
        let (result, whole) = (self.rw.reg(self.inst, 0), self.rw.source_regs(unmerge).next()?);
        let (ty, whole_ty) = (self.rw.ty(result), self.rw.ty(whole));
        require(ty.is_vector() == whole_ty.is_vector())?;

        if ty.matches(whole_ty) && first == 0 {
            require(self.is_run(&mut search, &parts, (unmerge, 0), ty.is_vector()))?;
            self.rw.stand_before(self.inst);
            self.replace(result, whole);
        } else if first.is_multiple_of(parts.len()) && is_multiple_of(whole_ty, ty) {
            require(!ty.is_vector() || ty.element().matches(whole_ty.element()))?;
            require(self.is_run(&mut search, &parts, (unmerge, first), false))?;
            self.rw.stand_before(self.inst);
            let piece = *self.rw.unmerge(ty, whole).get(first / parts.len())?;
            self.replace(result, piece);
        } else {
            require(is_multiple_of(ty, whole_ty))?;
            let mut wholes = Regs::new();
            for run in parts.chunks(self.rw.num_defs(unmerge)) {
                let (unmerge, first) = search.unmerged(self.rw, run[0])?;
                let whole = self.rw.source_regs(unmerge).next()?;
                require(first == 0 && self.rw.ty(whole).matches(whole_ty))?;
                require(self.is_run(&mut search, run, (unmerge, 0), false))?;
                wholes.push(whole);
            }
            require(wholes.len() > 1)?;
            self.rw.stand_before(self.inst);
            self.rw.merge(result, &wholes);
        }
        Some(combine)
    }

    /// Whether `parts` are the results of `unmerge` in order, from result `first` on.
    fn is_run(
        &mut self,
        search: &mut Search,
        parts: &[Reg],
        (unmerge, first): (Inst, usize),
        or_undef: bool,
    ) -> bool {
        parts.iter().zip(first..).all(|(&part, expected)| match search.unmerged(self.rw, part) {
            Some((found, index)) if found == unmerge => index == expected,
            _ => or_undef && self.rw.def_with(part, G_IMPLICIT_DEF).is_some(),
        })
    }
}
