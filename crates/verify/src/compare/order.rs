//! Whether plain accesses stay on their side of fences, barriers, calls and ordered atomics.
//!
//! An access may sink below an acquire and rise above a release, but not the other way round.

use gisel_interp::{Bits, Effect, Memory, Transfer};
use gisel_mir::MemFlags;

use super::footprint::overlap;
use super::{Check, Findings, Pair};
use crate::{AccessFault, Mismatch};

/// An effect of the first lane that orders accesses, in the original and in the candidate.
pub(super) type Fence<'e> = [&'e Effect; 2];

const ORIGINAL: usize = 0;
const CANDIDATE: usize = 1;

impl Pair<'_> {
    pub(super) fn order(&self, fences: &[Fence], findings: &mut Findings) -> Check {
        if fences.is_empty() {
            return Ok(());
        }
        let is_plain = |it: &&Transfer| {
            !it.is_invariant && !it.operand.is_atomic() && !it.operand.flags.contains(MemFlags::VOLATILE)
        };
        let mut kept = self.sample(&self.candidate.transfers).filter(is_plain);
        kept.try_for_each(|access| self.stays_in_place(access, fences, findings))
    }

    /// Whether the candidate loads after an acquire what the original loads only before it. Another thread that changed
    /// those bytes at that acquire would have raced with the original.
    pub fn sinks_a_load(&self) -> bool {
        self.candidate.transfers.iter().filter(|it| !it.is_store && it.acquires > 0).any(|load| {
            let given =
                self.original.transfers.iter().filter(|it| !it.is_store && !overlap(it, load).is_zero());
            let times = Vec::from_iter(given.map(|it| it.acquires));
            times.iter().any(|&time| time < load.acquires) && !times.contains(&load.acquires)
        })
    }

    /// If the original accesses these bytes in the same way, it must do so at a place from which the access may move here.
    fn stays_in_place(&self, access: &Transfer, fences: &[Fence], findings: &mut Findings) -> Check {
        let given = self
            .original
            .transfers
            .iter()
            .filter(|it| (it.is_store, it.lane) == (access.is_store, access.lane));
        let (mut may_come_from, mut crossings) = (Bits::from(false), Vec::new());
        for (origin, overlaps) in given.map(|it| (it, overlap(it, access))).filter(|it| !it.1.is_zero()) {
            match obstacle(fences, origin, access) {
                Some(fault) => crossings.push((overlaps, fault)),
                None => may_come_from = may_come_from.or(&overlaps),
            }
        }
        crossings.into_iter().try_for_each(|(overlaps, fault)| {
            findings.forbid(&overlaps.and(&may_come_from.not()), || Mismatch::access(access, fault))
        })
    }
}

/// What keeps the original's access `from` from moving to where the candidate has `to`.
fn obstacle(fences: &[Fence], from: &Transfer, to: &Transfer) -> Option<AccessFault> {
    let (start, end) = (place(fences, from, ORIGINAL), place(fences, to, CANDIDATE));
    let crossed = fences[start.min(end)..start.max(end)].iter().map(|it| it[ORIGINAL]);
    let stops =
        |effect: &&Effect| binds(effect, from) && if end < start { effect.acquires } else { effect.releases };
    let effect = Box::new(crossed.filter(|_| !from.is_invariant).find(stops)?.clone());
    Some(if end < start { AccessFault::RisesAbove(effect) } else { AccessFault::SinksBelow(effect) })
}

/// How many fences come before `access`.
fn place(fences: &[Fence], access: &Transfer, side: usize) -> usize {
    fences.partition_point(|fence| fence[side].moment < access.moment)
}

/// Only a callee can touch memory that no other thread sees.
fn binds(effect: &Effect, access: &Transfer) -> bool {
    effect.may_reach_stack || !access.is_private && Memory::is_stack(&access.address).to_u64() != Some(1)
}
