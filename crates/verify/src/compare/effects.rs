//! Whether two runs have the same effects, in the same order.

use std::collections::BTreeSet;

use gisel_interp::{Access, Effect, EffectKind, Memory};
use gisel_mir::{AtomicOrdering, Type};

use super::order::Fence;
use super::{Check, Findings, Pair};
use crate::{Behaviour, Mismatch, Site};

impl<'a> Pair<'a> {
    /// Compares the operands of each effect, and the memory that other threads or a callee may then read.
    pub(super) fn effects(&self, findings: &mut Findings) -> Check<Vec<Fence<'a>>> {
        let [mut expected, mut actual] =
            [self.original, self.candidate].map(|it| Vec::from_iter(&it.effects));
        expected.sort_by_key(|effect| effect.lane);
        actual.sort_by_key(|effect| effect.lane);
        let (mut rest, mut memories, mut fences) = (&actual[..], <[Memory; 2]>::default(), Vec::new());
        for group in expected.chunk_by(|a, b| (a.lane, a.moment) == (b.lane, b.moment)) {
            let pairs = || group.iter().zip(rest).map(|(&expected, &actual)| [expected, actual]);
            if rest.len() < group.len() || !pairs().all(|[expected, actual]| is_alike(expected, actual)) {
                rest = &rest[pieces(group, rest, findings)?..];
                continue;
            }
            pairs().try_for_each(|[expected, actual]| operands(expected, actual, findings))?;
            // The lanes of a wave run in lock step, so the first speaks for all.
            for fence in pairs().filter(|[it, _]| it.lane == expected[0].lane && (it.acquires || it.releases))
            {
                if fence[0].releases {
                    self.memory_before(fence, &mut memories, findings)?;
                }
                fences.push(fence);
            }
            rest = &rest[group.len()..];
        }
        rest.first().map_or(Ok(fences), |&extra| Err(differs(None, Some(extra))))
    }

    /// Brings `memories` up to a release, and compares what the original has stored since the last.
    fn memory_before(
        &self,
        [expected, actual]: Fence,
        memories: &mut [Memory; 2],
        findings: &mut Findings,
    ) -> Check {
        let compared = memories[0].num_stores();
        memories[0].advance(&self.original.memory, expected.stores_before);
        memories[1].advance(&self.candidate.memory, actual.stores_before);
        let when = |site: Site| Site::During(site.into(), expected.clone().into());
        memories[0].stores_from(compared).try_for_each(|(space, address, size)| {
            let is_unseen = Memory::is_stack(address).and(&(!expected.may_reach_stack).into());
            self.bytes(memories.each_ref(), &(space, address.clone(), size), &is_unseen, &when, findings)
        })
    }
}

fn access_of(effect: &Effect) -> Option<&Access> {
    if let EffectKind::Access(access) = &effect.kind { Some(access) } else { None }
}

/// Whether the two differ in nothing but their operands.
fn is_alike(expected: &Effect, actual: &Effect) -> bool {
    let is_same_kind = match (&expected.kind, &actual.kind) {
        (EffectKind::Event(expected), EffectKind::Event(actual)) => expected == actual,
        (EffectKind::Access(expected), EffectKind::Access(actual)) => {
            let shape =
                |it: &Access| (it.is_store, it.is_update, it.is_volatile, it.space, it.size, it.scope);
            let is_as_strong = expected.orderings.into_iter().zip(actual.orderings).all(is_as_strong);
            shape(expected) == shape(actual) && is_as_strong
        }
        _ => false,
    };
    is_same_kind && expected.lane == actual.lane && expected.values.len() == actual.values.len()
}

fn is_as_strong((expected, actual): (AtomicOrdering, AtomicOrdering)) -> bool {
    actual >= expected && (expected, actual) != (AtomicOrdering::Acquire, AtomicOrdering::Release)
}

/// The first operand of a `G_FENCE` is its ordering, and a greater number is no weaker if it orders both ways.
fn is_stronger_fence(expected: &Effect, actual: &Effect) -> bool {
    let ordering = |it: &Effect| it.values.first()?.bits().to_u64();
    let is_fence = matches!(expected.kind, EffectKind::Event(name) if name.as_str().starts_with("G_FENCE "));
    is_fence && actual.acquires && actual.releases && ordering(actual) > ordering(expected)
}

fn operands(expected: &Effect, actual: &Effect, findings: &mut Findings) -> Check {
    if let Some((wanted, used)) = access_of(expected).zip(access_of(actual)) {
        let (site, width) = (|| Site::Address(expected.clone().into()), wanted.address.width());
        findings.compare(
            site,
            Type::scalar(width),
            &wanted.address.clone().into(),
            &used.address.zext(width).into(),
        )?;
    }
    let pairs = (1..).zip(expected.values.iter().zip(&actual.values));
    pairs.skip(usize::from(is_stronger_fence(expected, actual))).try_for_each(|(number, (wanted, used))| {
        let site = || Site::Operand(number, expected.clone().into());
        findings.compare(site, Type::scalar(wanted.width()), wanted, &used.zext(wanted.width()))
    })
}

/// How many of the `actual` effects are the pieces of one instruction's volatile accesses. Together they
/// must touch each byte once. Loads may read on to the next multiple of the alignment.
fn pieces(group: &[&Effect], actual: &[&Effect], findings: &mut Findings) -> Check<usize> {
    let wholes: Option<Vec<&Access>> =
        group.iter().map(|&it| access_of(it).filter(|it| it.is_divisible)).collect();
    let Some(wholes) = wholes else {
        let is_unlike = |&at: &usize| actual.get(at).is_none_or(|it| !is_alike(group[at], it));
        let first = (0..group.len()).find(is_unlike).unwrap_or(0);
        return Err(differs(Some(group[first]), actual.get(first).copied()));
    };
    let mut uncovered: Vec<BTreeSet<u64>> =
        wholes.iter().map(|whole| (0..whole.size.into()).collect()).collect();
    let mut count = 0;
    while let Some(open) = uncovered.iter().position(|bytes| !bytes.is_empty()) {
        let next = actual.get(count).copied();
        let wrong = || differs(Some(group[open]), next);
        let piece = next.filter(|it| it.lane == group[0].lane).and_then(access_of).ok_or_else(wrong)?;
        let index = wholes.iter().position(|whole| whole.is_store == piece.is_store).ok_or_else(wrong)?;
        let whole = wholes[index];
        let reach = u64::from(whole.size).next_multiple_of(if whole.is_store { 1 } else { whole.align });
        let offset = piece.address.zext(whole.address.width()).sub(&whole.address).to_u64();
        findings.is_unsure |= offset.is_none();
        let offset =
            offset.filter(|&offset| offset.saturating_add(piece.size.into()) <= reach).ok_or_else(wrong)?;
        let mut bytes = offset..(offset + u64::from(piece.size)).min(whole.size.into());
        if !bytes.all(|byte| uncovered[index].remove(&byte))
            || !piece.is_volatile
            || piece.space != whole.space
        {
            return Err(wrong());
        }
        for (all, part) in group[index].values.iter().zip(&actual[count].values) {
            let site = || Site::Stored(actual[count].clone().into());
            findings.compare(
                site,
                Type::scalar(part.width()),
                &all.extract(8 * offset as u32, part.width()),
                part,
            )?;
        }
        count += 1;
    }
    Ok(count)
}

fn differs(expected: Option<&Effect>, actual: Option<&Effect>) -> Box<Mismatch> {
    let behaviour =
        |it: Option<&Effect>| it.map_or(Behaviour::Nothing, |it| Behaviour::Effect(it.clone().into()));
    Mismatch::Effect { expected: behaviour(expected), actual: behaviour(actual) }.into()
}
