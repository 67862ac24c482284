//! The fast-math flags to which the candidate is held.

use gisel_interp::FAST_MATH;
use gisel_mir::{Flags, Function};

/// The candidate's flags, apart by whether the original has them anywhere.
#[derive(Clone, Copy)]
pub(crate) struct CandidateFlags {
    pub added: Flags,
    pub inherited: Flags,
}

impl CandidateFlags {
    pub fn new(original: &Function, candidate: &Function) -> CandidateFlags {
        let (own, given) = (all_flags(candidate) & FAST_MATH, all_flags(original));
        CandidateFlags { added: own - given, inherited: own & given }
    }
}

/// Those of `flags` that case number `index` takes at their word: all, or each in turn, as one may hide another.
pub(crate) fn liberties(flags: Flags, index: u64) -> Flags {
    let count = flags.iter().count() as u64;
    flags.iter().nth((index % (count + 1)) as usize).unwrap_or(flags)
}

/// `contract` and `reassoc` free nothing in one instruction, so no run shows them. They do in two that
/// meet. This describes such a pair, if the original has the flag nowhere.
pub(crate) fn added_rearrangement(original: &Function, candidate: &Function) -> Option<String> {
    let added = (Flags::CONTRACT | Flags::REASSOC) - all_flags(original);
    candidate.insts().find_map(|user| {
        let shared = |source| candidate.flags(source) & candidate.flags(user) & added;
        let source = candidate
            .source_regs(user)
            .filter_map(|reg| candidate.def(reg))
            .find(|&it| !shared(it).is_empty())?;
        Some(format!(
            "`{}`, which the original lacks, lets these be rearranged\n  {}\n  {}",
            shared(source).keywords().next()?,
            candidate.display_inst(source),
            candidate.display_inst(user)
        ))
    })
}

fn all_flags(function: &Function) -> Flags {
    function.insts().fold(Flags::empty(), |all, inst| all | function.flags(inst))
}
