//! The flags to which the candidate is held.

use gisel_interp::FAST_MATH;
use gisel_mir::op::{G_LOAD, G_SEXTLOAD, G_ZEXTLOAD};
use gisel_mir::{Flags, Function, Inst, MemFlags, MemOperand};
use rustc_hash::FxHashSet;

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
pub(crate) fn exploited_flags(flags: Flags, index: u64) -> Flags {
    let count = flags.iter().count() as u64;
    flags.iter().nth((index % (count + 1)) as usize).unwrap_or(flags)
}

/// Describes a promise of the candidate's that the original does not make, and that no run would show.
pub(crate) fn unfounded_promise(original: &Function, candidate: &Function) -> Option<String> {
    added_rearrangement(original, candidate).or_else(|| added_invariance(original, candidate))
}

/// A load that is newly `invariant`, from an address space to which the original stores.
fn added_invariance(original: &Function, candidate: &Function) -> Option<String> {
    let spaces = |flag: MemFlags| -> FxHashSet<u32> {
        let accesses = original.insts().flat_map(|inst| original.memory(inst));
        accesses.filter(|access| access.flags.contains(flag)).map(|access| access.address_space).collect()
    };
    let changing = &spaces(MemFlags::STORE) - &spaces(MemFlags::INVARIANT);
    let is_unfounded = |access: &MemOperand| {
        access.flags.contains(MemFlags::INVARIANT) && changing.contains(&access.address_space)
    };
    let is_load = |&inst: &Inst| matches!(candidate.opcode(inst), G_LOAD | G_SEXTLOAD | G_ZEXTLOAD);
    let load =
        candidate.insts().filter(is_load).find(|&inst| candidate.memory(inst).iter().any(is_unfounded))?;
    Some(format!(
        "the original does not promise that this memory is `invariant`\n  {}",
        candidate.display_inst(load)
    ))
}

/// `contract` and `reassoc` free nothing in one instruction. They do in two that meet. This describes such
/// a pair, if the original has the flag nowhere.
fn added_rearrangement(original: &Function, candidate: &Function) -> Option<String> {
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
