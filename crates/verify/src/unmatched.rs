//! The instructions with no model that only one of two functions has.

use gisel_interp::Program;
use gisel_mir::{Inst, Properties, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

/// Those of one function, each with its name.
pub(crate) type Unmatched = FxHashMap<Inst, &'static str>;

/// Those of the original that the candidate has turned into something else, and those that it adds.
pub(crate) fn find(original: &Program, candidate: &Program) -> [Unmatched; 2] {
    let [given, kept]: [FxHashSet<Symbol>; 2] =
        [original, candidate].map(|it| it.opaque_instructions().map(|(.., signature)| signature).collect());
    let function = original.function();
    // An intrinsic that has only a side effect cannot be expanded into instructions that have a model.
    // If the candidate lacks it, that is a fault.
    let may_be_expanded = |inst| {
        if function.num_defs(inst) == 0 {
            let is_opcode = function.intrinsic(inst).is_none() && function.is(inst, Properties::GENERIC);
            return is_opcode || !function.memory(inst).is_empty();
        }
        function.defs(inst).any(|reg| function.is_used(reg)) || function.is(inst, Properties::SIDE_EFFECTS)
    };
    let lost =
        original.opaque_instructions().filter(|&(inst, _, it)| !kept.contains(&it) && may_be_expanded(inst));
    let gained = candidate.opaque_instructions().filter(|(.., it)| !given.contains(it));
    [lost.map(|(inst, name, _)| (inst, name)).collect(), gained.map(|(inst, name, _)| (inst, name)).collect()]
}
