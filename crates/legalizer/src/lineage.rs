//! Which step made each instruction. This finds rules that loop, and the input behind a failure.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use gisel_mir::{Function, Inst};
use gisel_rules::{Query, RuleId};

use crate::outcome::FailureKind;

/// A query, and the rule that answered it.
pub(crate) type Asked = (Query, Option<RuleId>);

/// The longest chain of rules in which each works on what the one before made. Combines do not
/// count, because one can climb a chain of casts of any length.
pub(crate) const MAX_DEPTH: u32 = 200;
/// The most instructions that can descend from one input instruction.
pub(crate) const MAX_DESCENDANTS: u32 = 500_000;

/// Where an instruction comes from: the input, or the last rule that made or edited it or an
/// artifact that it was combined from. The input's instructions take the first numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Maker(u32);

impl Maker {
    pub fn input(inst: Inst) -> Maker {
        Maker(inst.as_u32())
    }
}

#[derive(Default)]
pub(crate) struct Lineage {
    steps: Vec<RuleUse>,
    /// Indexed by input instruction.
    descendants: Vec<u32>,
    current: Maker,
    /// How many instructions `descendants` and the input account for.
    counted: usize,
}

/// The use of a rule.
struct RuleUse {
    inst: Inst,
    query: Query,
    rule: Option<RuleId>,
    parent: Maker,
    origin: Inst,
    depth: u32,
}

impl Lineage {
    pub fn reset(&mut self, function: &Function) {
        self.steps.clear();
        self.counted = function.num_inst_indices();
        self.descendants.clear();
        self.descendants.resize(self.counted, 0);
        self.current = Maker::default();
    }

    /// The maker of what is built now.
    #[inline]
    pub fn current(&self) -> Maker {
        self.current
    }

    /// Starts a combine on an artifact that `parent` made.
    #[inline]
    pub fn begin_combine(&mut self, parent: Maker) {
        self.current = parent;
    }

    /// Starts a rule on an instruction that `parent` made.
    #[inline]
    pub fn begin_rule(&mut self, parent: Maker, inst: Inst, query: Query, rule: Option<RuleId>) {
        let depth = self.step(parent).map_or(0, |step| step.depth) + 1;
        self.current = Maker((self.descendants.len() + self.steps.len()) as u32);
        self.steps.push(RuleUse { inst, query, rule, parent, origin: self.origin(parent), depth });
    }

    /// Forgets the current rule, which has changed nothing.
    pub fn take_back(&mut self) {
        self.current = self.steps.pop().map_or(self.current, |step| step.parent);
    }

    /// Whether instructions were made since [`overrun`](Self::overrun) last counted them.
    #[inline]
    pub fn is_behind(&self, function: &Function) -> bool {
        self.counted < function.num_inst_indices()
    }

    /// The limit that the current step has passed, if any.
    #[inline]
    pub fn overrun(&mut self, function: &Function) -> Option<FailureKind> {
        if self.step(self.current).is_some_and(|step| step.depth > MAX_DEPTH) {
            return Some(FailureKind::Cycle);
        }
        let made = function.num_inst_indices() - self.counted;
        self.counted += made;
        let origin = self.origin(self.current);
        let descendants = &mut self.descendants[origin.index()];
        *descendants = descendants.saturating_add(made as u32);
        (*descendants > MAX_DESCENDANTS).then_some(FailureKind::TooLarge)
    }

    /// The input instruction from which the work of `maker` descends.
    #[inline]
    pub fn origin(&self, maker: Maker) -> Inst {
        self.step(maker).map_or(Inst::from_u32(maker.0), |step| step.origin)
    }

    /// The shortest run of rules that the current step's ancestors keep repeating, in order, and the
    /// instruction that the last of them worked on. The step itself need not be a part of the loop.
    pub fn cycle(&self) -> Option<(Inst, Vec<Asked>)> {
        let ancestors = std::iter::successors(self.step(self.current), |step| self.step(step.parent));
        let chain: Vec<&RuleUse> = ancestors.collect();
        let repeating = |offshoots: usize, same: fn(&RuleUse, &RuleUse) -> bool| {
            let periods = (0..=offshoots)
                .flat_map(|skip| (1..=(chain.len() - skip) / 3).map(move |period| (skip, period)));
            let measured = periods.filter_map(|(skip, period)| {
                let length =
                    chain[skip..].iter().zip(&chain[skip + period..]).take_while(|(a, b)| same(a, b)).count();
                (length >= 2 * period).then_some((Reverse(length), skip, period))
            });
            measured.min().map(|(_, skip, period)| &chain[skip..][..period])
        };
        // A loop may also grow a type for ever. But a rule that recurs in a short chain may just be halving one.
        let offshoots = if chain.len() > MAX_DEPTH as usize { chain.len() / 2 } else { 0 };
        let cycle = repeating(chain.len() / 2, |a, b| (a.query, a.rule) == (b.query, b.rule))
            .or_else(|| repeating(offshoots, |a, b| a.rule == b.rule))?;
        Some((cycle[0].inst, cycle.iter().rev().map(|step| (step.query, step.rule)).collect()))
    }

    #[inline]
    fn step(&self, maker: Maker) -> Option<&RuleUse> {
        self.steps.get((maker.0 as usize).checked_sub(self.descendants.len())?)
    }
}
