//! The candidate's flags. A later pass may rely on each, so the original must justify it.

use gisel_interp::FAST_MATH;
use gisel_mir::{Flags, Function};

use crate::Invalid;

/// The candidate's fast-math flags: those that no instruction of the original has, and the others.
pub(crate) fn added_and_inherited(original: &Function, candidate: &Function) -> (Flags, Flags) {
    let (own, given) = (all_flags(candidate) & FAST_MATH, all_flags(original));
    (own - given, own & given)
}

/// Those of `flags` that input number `index` exploits. Inputs take turns at each flag alone and at all
/// together, because one flag may hide the harm that another does.
pub(crate) fn to_exploit(flags: Flags, index: u64) -> Flags {
    let count = flags.iter().count() as u64;
    flags.iter().nth((index % (count + 1)) as usize).unwrap_or(flags)
}

/// A flag of the candidate that the original does not justify, and whose harm no run would show.
pub(crate) fn unjustified_flag(original: &Function, candidate: &Function) -> Option<Invalid> {
    added_rearrangement(original, candidate)
}

/// `contract` and `reassoc` change nothing in a single instruction, but let two be rearranged if one feeds
/// the other. This finds such a pair, with a flag that no instruction of the original has.
fn added_rearrangement(original: &Function, candidate: &Function) -> Option<Invalid> {
    let added = (Flags::CONTRACT | Flags::REASSOC) - all_flags(original);
    candidate.insts().find_map(|user| {
        let mut sources = candidate.source_regs(user).filter_map(|reg| candidate.def(reg));
        let common = |source| candidate.flags(source) & candidate.flags(user) & added;
        let source = sources.find(|&it| !common(it).is_empty())?;
        let pair = [source, user].map(|inst| candidate.display_inst(inst));
        Some(Invalid::AddedRearrangement { flags: common(source), pair })
    })
}

fn all_flags(function: &Function) -> Flags {
    function.insts().fold(Flags::empty(), |all, inst| all | function.flags(inst))
}
