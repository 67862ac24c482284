//! What a value depends on.

use gisel_mir::{Function, Reg};
use rustc_hash::FxHashSet;

/// `roots`, and all the registers that they are computed from.
pub(crate) fn above(function: &Function, roots: impl IntoIterator<Item = Reg>) -> FxHashSet<Reg> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(reg) = pending.pop() {
        if found.insert(reg) && !function.is_physical(reg) {
            pending.extend(function.def(reg).into_iter().flat_map(|inst| function.source_regs(inst)));
        }
    }
    found
}
