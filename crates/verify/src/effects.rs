//! Whether two runs have the same effects, in the same order.

use std::collections::BTreeSet;

use gisel_interp::{Access, Effect, EffectKind, Memory};
use gisel_mir::{AtomicOrdering, Type};

use crate::compare::{Check, Pair, Visitor};
use crate::{Behaviour, Mismatch, Site};

impl Pair<'_> {
    /// Shows `visit` the operands of each effect, and the memory that other threads or a callee may then read.
    pub fn effects(&self, visit: &mut Visitor) -> Check {
        let [mut expected, mut actual] =
            [self.original, self.candidate].map(|it| Vec::from_iter(&it.effects));
        expected.sort_by_key(|effect| effect.lane);
        actual.sort_by_key(|effect| effect.lane);
        let (mut rest, mut memories) = (&actual[..], <[Memory; 2]>::default());
        for group in expected.chunk_by(|a, b| (a.lane, a.moment) == (b.lane, b.moment)) {
            let is_whole = |(expected, actual): (&&Effect, &&Effect)| is_alike(expected, actual);
            let count = if rest.len() >= group.len() && group.iter().zip(rest).all(is_whole) {
                for (expected, actual) in group.iter().zip(rest) {
                    operands(expected, actual, visit)?;
                }
                if synchronizes(group[0]) && !self.is_wave {
                    self.memory_before([group[0], rest[0]], &mut memories, visit)?;
                }
                group.len()
            } else {
                pieces(group, rest, visit)?
            };
            rest = &rest[count..];
        }
        rest.first().map_or(Ok(()), |&extra| Err(differs(None, Some(extra))))
    }

    /// Brings `memories` up to two effects, and compares what was stored since. A callee may see the stack.
    fn memory_before(&self, effects: [&Effect; 2], memories: &mut [Memory; 2], visit: &mut Visitor) -> Check {
        let compared = memories.each_ref().map(Memory::num_stores);
        memories[0].advance(&self.original.memory, effects[0].stores_before);
        memories[1].advance(&self.candidate.memory, effects[1].stores_before);
        let visit: &mut Visitor = &mut |site, ty, expected, actual| {
            visit(Site::During(site.into(), effects[0].clone().into()), ty, expected, actual)
        };
        let both = memories.each_ref();
        both[0]
            .stores_from(compared[0])
            .try_for_each(|range| self.bytes(both, range, &false.into(), visit))?;
        (both[1].stores_from(compared[1]))
            .try_for_each(|range| self.bytes(both, range, &Memory::is_stack(range.1), visit))
    }
}

fn access_of(effect: &Effect) -> Option<&Access> {
    if let EffectKind::Access(access) = &effect.kind { Some(access) } else { None }
}

/// Whether plain stores must not be moved past it.
fn synchronizes(effect: &Effect) -> bool {
    access_of(effect).is_none_or(|access| access.orderings[0] >= AtomicOrdering::Release)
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

fn operands(expected: &Effect, actual: &Effect, visit: &mut Visitor) -> Check {
    if let Some((wanted, used)) = access_of(expected).zip(access_of(actual)) {
        let (site, width) = (Site::Address(expected.clone().into()), wanted.address.width());
        visit(site, Type::scalar(width), &wanted.address.clone().into(), &used.address.zext(width).into())?;
    }
    (1..).zip(expected.values.iter().zip(&actual.values)).try_for_each(|(number, (wanted, used))| {
        let site = Site::Operand(number, expected.clone().into());
        visit(site, Type::scalar(wanted.width()), wanted, &used.zext(wanted.width()))
    })
}

/// How many of the `actual` effects are the pieces of one instruction's volatile accesses. Together they
/// must cover each byte, and each store must cover a new one. Loads may read on to the next multiple of
/// the alignment.
fn pieces(group: &[&Effect], actual: &[&Effect], visit: &mut Visitor) -> Check<usize> {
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
        let offset =
            offset.filter(|&offset| offset.saturating_add(piece.size.into()) <= reach).ok_or_else(wrong)?;
        let added =
            (offset..offset + u64::from(piece.size)).filter(|byte| uncovered[index].remove(byte)).count();
        if added == 0 && piece.is_store || !piece.is_volatile || piece.space != whole.space {
            return Err(wrong());
        }
        for (all, part) in group[index].values.iter().zip(&actual[count].values) {
            let site = Site::Stored(actual[count].clone().into());
            visit(site, Type::scalar(part.width()), &all.extract(8 * offset as u32, part.width()), part)?;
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
