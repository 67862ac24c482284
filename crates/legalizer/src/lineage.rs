//! Which step made each instruction. This finds rules that loop, and the input behind a failure.

use cranelift_entity::EntityRef;
use gisel_mir::{Function, Inst};
use gisel_rules::{Query, RuleId};

use crate::outcome::FailureKind;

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
    #[inline(always)]
    pub fn current(&self) -> Maker {
        self.current
    }

    /// Starts a combine on an artifact that `parent` made.
    #[inline(always)]
    pub fn begin_combine(&mut self, parent: Maker) {
        self.current = parent;
    }

    /// Starts a rule on an instruction that `parent` made.
    #[inline]
    pub fn begin_rule(&mut self, parent: Maker, query: Query, rule: Option<RuleId>) {
        let depth = self.step(parent).map_or(0, |step| step.depth) + 1;
        self.current = Maker((self.descendants.len() + self.steps.len()) as u32);
        self.steps.push(RuleUse { query, rule, parent, origin: self.origin(parent), depth });
    }

    /// Forgets the current rule, which has changed nothing.
    pub fn take_back(&mut self) {
        self.current = self.steps.pop().map_or(self.current, |step| step.parent);
    }

    /// Whether instructions were made since [`overrun`](Self::overrun) last counted them.
    #[inline(always)]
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

    /// The shortest run of rules that the current step's ancestors keep repeating, in order.
    pub fn cycle(&self) -> Vec<(Query, Option<RuleId>)> {
        let ancestors = std::iter::successors(self.step(self.current), |step| self.step(step.parent));
        let mut rules: Vec<_> = ancestors.map(|step| (step.query, step.rule)).collect();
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

    #[inline(always)]
    fn step(&self, maker: Maker) -> Option<&RuleUse> {
        self.steps.get((maker.0 as usize).checked_sub(self.descendants.len())?)
    }
}
