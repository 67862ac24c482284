//! The artifact combines, which remove the casts and merges that actions leave behind.

mod casts;
mod merges;
mod search;
mod unmerges;

use cranelift_entity::packed_option::PackedOption;
use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Opcode, Reg, Type};
use gisel_rules::Table;

use crate::rewriter::{Rewriter, State, passed_on_by};
use crate::trace::Combine;

/// When a register gains users, llc also requeues those it already had, although nothing changed for
/// them. That takes quadratic time, so we do it only until a function has had this many visits,
/// and [`VISITS_PER_INST`] more for each instruction. Only huge blocks get there, and the manual
/// lists it among the known differences.
const FREE_VISITS: usize = 200_000;
const VISITS_PER_INST: usize = 2;

/// The combines that a table leaves switched on.
#[derive(Clone, Copy)]
pub(crate) struct Enabled(u32);

impl Enabled {
    pub fn of(table: &Table) -> Enabled {
        let enabled = Combine::ALL.iter().filter(|combine| table.is_combine_enabled(combine.name()));
        Enabled(enabled.map(|&combine| 1 << combine as u32).sum())
    }
}

/// Tries the combines on the artifact `inst`, and requeues the artifacts that may now combine in turn.
/// `updated` is an empty list, which is passed in to reuse its allocation.
pub(crate) fn combine(
    rw: &mut Rewriter<'_>,
    inst: Inst,
    enabled: Enabled,
    updated: &mut Vec<Reg>,
) -> Option<Combine> {
    rw.stand_before(inst);
    rw.subject = Some(inst);
    let result = rw.reg(inst, 0);
    let mut attempt = Attempt { rw, inst, enabled, updated, keep: false };
    let applied = match attempt.rw.opcode(inst) {
        G_ANYEXT | G_ZEXT | G_SEXT => attempt.extension(),
        G_TRUNC => attempt.trunc().or_else(|| {
            attempt.updated.push(result);
            None
        }),
        G_EXTRACT => attempt.extract(),
        G_UNMERGE_VALUES => attempt.unmerge(),
        G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
            let rw = &*attempt.rw;
            if rw.readers(result).any(|user| matches!(rw.opcode(user), G_UNMERGE_VALUES | G_TRUNC)) {
                attempt.updated.push(result);
            }
            attempt.merge()
        }
        _ => None,
    };
    if !attempt.updated.is_empty() {
        let (function, state) = attempt.rw.function_and_state();
        requeue_users(function, state, attempt.updated);
    }
    if applied.is_some() && !attempt.keep {
        rw.erase_with_dead_sources(inst);
    }
    applied
}

/// Whether an artifact of this opcode may combine anew when one of its sources changes.
fn may_combine_again(opcode: Opcode) -> bool {
    matches!(opcode, G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC | G_UNMERGE_VALUES | G_EXTRACT | G_BUILD_VECTOR)
}

#[inline(never)]
fn requeue_users(function: &Function, state: &mut State, updated: &mut Vec<Reg>) {
    // Requeuing the same users, or the same user, twice in a row changes nothing.
    let (mut last_reg, mut last_user) = (PackedOption::<Reg>::default(), PackedOption::<Inst>::default());
    while let Some(reg) = updated.pop() {
        if std::mem::replace(&mut last_reg, reg.into()) == reg.into() {
            continue;
        }
        state.visits += function.num_uses(reg);
        for user in function.readers(reg) {
            if last_user == user.into() {
                continue;
            }
            if may_combine_again(function.opcode(user)) {
                state.requeue(user);
                last_user = user.into();
            } else {
                updated.extend(passed_on_by(function, user));
            }
        }
    }
}

/// One try at one artifact. Each method returns the combine that it applied.
struct Attempt<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    inst: Inst,
    enabled: Enabled,
    /// Registers that have a new definition or new users.
    updated: &'r mut Vec<Reg>,
    /// The artifact was edited, not replaced.
    keep: bool,
}

impl Attempt<'_, '_> {
    /// `combine`, if it is switched on.
    fn may(&self, combine: Combine) -> Option<Combine> {
        (self.enabled.0 >> combine as u32 & 1 == 1).then_some(combine)
    }

    /// Puts `new` in the place of `old`, or copies it there if their classes differ.
    #[inline(never)]
    fn replace(&mut self, old: Reg, new: Reg) {
        self.replace_inline(old, new);
    }

    #[inline]
    fn replace_inline(&mut self, old: Reg, new: Reg) {
        let rw = &mut *self.rw;
        let class_fits = rw.reg_class(old).is_none() || rw.reg_class(old) == rw.reg_class(new);
        if !class_fits || !rw.ty(old).matches(rw.ty(new)) {
            return self.replace_by_copy(old, new);
        }
        if rw.state.visits + rw.num_uses(new) <= FREE_VISITS + VISITS_PER_INST * rw.num_inst_indices() {
            self.updated.push(new);
        } else {
            self.update_copies_of(old);
        }
        self.rw.replace_uses(old, new);
    }

    #[cold]
    fn replace_by_copy(&mut self, old: Reg, new: Reg) {
        self.updated.push(self.rw.copy(old, new));
    }

    #[cold]
    fn update_copies_of(&mut self, reg: Reg) {
        self.updated.extend(self.rw.users(reg).filter_map(|user| passed_on_by(self.rw, user)));
    }

    fn supports_constant(&mut self, ty: Type) -> bool {
        self.rw.is_supported(G_CONSTANT, &[ty.element()])
            && (!ty.is_vector() || self.rw.is_supported(G_BUILD_VECTOR, &[ty, ty.element()]))
    }
}

/// Lets a combine go on, with `?`, only if `condition` holds.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
