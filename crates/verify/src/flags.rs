//! The candidate's flags. A later pass may rely on each, so the original must justify it.

use gisel_interp::{FAST_MATH, REARRANGING};
use gisel_mir::{Flags, Function};

use crate::Invalid;

/// Rearranging changes the rounding on most inputs, so a few show whether it does harm.
pub(crate) const REARRANGED_INPUTS: u64 = 200;

/// The candidate's fast-math flags: those that no instruction of the original has, and the others.
pub(crate) fn added_and_inherited(original: &Function, candidate: &Function) -> (Flags, Flags) {
    let exploitable = if may_be_rearranged(candidate) { FAST_MATH | REARRANGING } else { FAST_MATH };
    let (own, given) = (all_flags(candidate) & exploitable, all_flags(original));
    (own - given, own & given)
}

/// Those of `flags` that input number `index` exploits. Inputs take turns at each flag alone and at all
/// together, because one flag may hide the harm that another does.
pub(crate) fn to_exploit(flags: Flags, index: u64) -> Flags {
    let flags = if index < REARRANGED_INPUTS { flags } else { flags - REARRANGING };
    let count = flags.iter().count() as u64;
    flags.iter().nth((index % (count + 1)) as usize).unwrap_or(flags)
}

/// Whether two instructions have flags that may let them be rewritten together.
pub(crate) fn may_be_rearranged(function: &Function) -> bool {
    let has_flag = |&inst: &_| function.flags(inst).intersects(REARRANGING | Flags::ARCP);
    function.insts().filter(has_flag).nth(1).is_some()
}

/// A `contract` or `reassoc` that no instruction of the original has. No run need show its harm, which takes a
/// neighbour with the same flag.
pub(crate) fn unjustified_flag(original: &Function, candidate: &Function) -> Option<Invalid> {
    let added = REARRANGING - all_flags(original);
    let inst = candidate.insts().find(|&inst| candidate.flags(inst).intersects(added))?;
    Some(Invalid::AddedRearrangement {
        flags: candidate.flags(inst) & added,
        inst: candidate.display_inst(inst),
    })
}

fn all_flags(function: &Function) -> Flags {
    function.insts().fold(Flags::empty(), |all, inst| all | function.flags(inst))
}
