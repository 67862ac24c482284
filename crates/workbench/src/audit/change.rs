//! Compares the code of two builds.

use gisel_mir::{Dialect, Function};

use super::{Change, Name};
use crate::outcome::instruction_count;

/// How the `sides` of the function `name` differ, if they do.
pub(super) fn change(name: &Name, mut sides: [Option<Function>; 2]) -> Option<Change> {
    if let [Some(base), Some(new)] = &mut sides
        && base.spelling().typed_scalars != new.spelling().typed_scalars
    {
        [base, new].into_iter().for_each(respell);
    }
    let code = sides.map(|side| side.map(|it| (instruction_count(&it), it.display_renumbered())));
    (code[0] != code[1]).then(|| Change { name: name.clone(), code })
}

/// Gives `function` the oldest release's spelling, in which types have no kinds.
fn respell(function: &mut Function) {
    function.regs().for_each(|reg| function.set_type(reg, function.ty(reg).without_kind()));
    for inst in Vec::from_iter(function.insts()) {
        let mut accesses = function.memory(inst).to_vec();
        accesses.iter_mut().for_each(|access| access.ty = access.ty.without_kind());
        function.set_memory(inst, &accesses);
    }
    function.set_dialect(&Dialect::default());
}
