//! Which step made each instruction. This finds rules that loop, and the input behind a failure.

use cranelift_entity::EntityRef;
use gisel_mir::{Function, Inst};
use gisel_rules::{Query, RuleId};

use super::FailureKind;
use crate::rewriter::Marks;

/// The longest chain of rules in which each works on what the one before made. Combines do not
/// count, because one can climb a chain of casts of any length.
pub(super) const MAX_DEPTH: u32 = 200;
/// The most instructions that can descend from one input instruction.
pub(super) const MAX_DESCENDANTS: u32 = 500_000;

/// Why a step was taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Rule(Query, Option<RuleId>),
    Combine,
}

#[derive(Default)]
pub(crate) struct Lineage {
    steps: Vec<Record>,
    /// One more than the place in `steps` of the step that made or last edited each instruction.
    maker: Marks,
    /// Indexed by input instruction.
    descendants: Vec<u32>,
    /// Whether the last record has made anything. If not, the next step overwrites it.
    last_is_needed: bool,
    overrun: Option<FailureKind>,
}

struct Record {
    cause: Cause,
    parent: u32,
    origin: Inst,
    depth: u32,
}

impl Lineage {
    pub fn reset(&mut self, function: &Function) {
        self.steps.clear();
        self.maker.clear();
        self.descendants.clear();
        self.descendants.resize(function.num_inst_indices(), 0);
        self.overrun = None;
    }

    /// Starts a step on `inst`.
    #[inline]
    pub(super) fn begin(&mut self, inst: Inst, cause: Cause) {
        if !std::mem::take(&mut self.last_is_needed) {
            self.steps.pop();
        }
        let parent = self.maker.get(inst);
        let (origin, depth) = self.record(parent).map_or((inst, 0), |record| (record.origin, record.depth));
        let depth = depth + u32::from(cause != Cause::Combine);
        self.steps.push(Record { cause, parent, origin, depth });
    }

    /// Credits `inst` to the current step.
    #[inline]
    pub fn adopt(&mut self, inst: Inst) {
        let Some(step) = self.steps.last() else { return };
        self.maker.set(inst, self.steps.len() as u32);
        self.last_is_needed = true;
        let descendants = &mut self.descendants[step.origin.index()];
        *descendants += 1;
        if step.depth > MAX_DEPTH {
            self.overrun = Some(FailureKind::Cycle);
        } else if *descendants > MAX_DESCENDANTS {
            self.overrun = Some(FailureKind::TooLarge);
        }
    }

    /// The limit that has been passed, if any.
    #[inline]
    pub(super) fn overrun(&self) -> Option<FailureKind> {
        self.overrun
    }

    /// The input instruction from which `inst` descends.
    pub(super) fn origin(&self, inst: Inst) -> Inst {
        self.record(self.maker.get(inst)).map_or(inst, |record| record.origin)
    }

    /// The shortest run of rules that the current step's ancestors keep repeating, in order.
    pub(super) fn cycle(&self) -> Vec<(Query, Option<RuleId>)> {
        let ancestors = std::iter::successors(self.steps.last(), |record| self.record(record.parent));
        let mut rules: Vec<_> = ancestors
            .filter_map(
                |record| if let Cause::Rule(query, rule) = record.cause { Some((query, rule)) } else { None },
            )
            .collect();
        // A loop may also grow a type for ever, so equal queries are only the first choice.
        let period = |same: &dyn Fn(usize, usize) -> bool| {
            (1..=rules.len() / 3).find(|&period| (0..2 * period).all(|at| same(at, at + period)))
        };
        let period =
            period(&|a, b| rules[a] == rules[b]).or_else(|| period(&|a, b| rules[a].1 == rules[b].1));
        rules.truncate(period.unwrap_or(0));
        rules.reverse();
        rules
    }

    fn record(&self, number: u32) -> Option<&Record> {
        self.steps.get(number.checked_sub(1)? as usize)
    }
}
