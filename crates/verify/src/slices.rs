//! What a value depends on, and what depends on it.

use gisel_mir::{Function, Inst, Properties, Reg};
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

/// The instructions with a result that reaches an output, a branch or an effect.
pub(crate) fn live(function: &Function) -> FxHashSet<Inst> {
    let is_root = |&inst: &Inst| {
        function.is(inst, Properties::SIDE_EFFECTS | Properties::STORE | Properties::TERMINATOR)
            || function.num_defs(inst) == 0 && !function.is(inst, Properties::DEBUG)
            || function.defs(inst).any(|reg| function.is_physical(reg))
    };
    let needed =
        above(function, function.insts().filter(is_root).flat_map(|inst| function.source_regs(inst)));
    function.insts().filter(|&inst| function.defs(inst).any(|reg| needed.contains(&reg))).collect()
}
