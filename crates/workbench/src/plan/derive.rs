//! The probes that come from a user's rules, and the branches that those must reach.

use std::collections::BTreeSet;

use gisel_legalizer::Legalizer;
use gisel_mir::op::G_FREEZE;
use gisel_mir::{Opcode, Symbol, Type};
use gisel_rules::{Action, Branch, BranchKind, Edit, Lint, Query, RuleId, Survey};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::calls;
use super::explore::{Explorer, in_context};
use super::look::{Look, branches, hash};
use crate::variant::has_probes;
use crate::{Frame, Probe, Universe, Variant};

/// How much is tried for one opcode.
#[derive(Clone, Copy)]
struct Effort {
    /// The queries beyond the standard ones, unless there are more classes.
    queries: usize,
    /// The queries that are explored, unless there are more classes.
    explored: usize,
}

const FOR_OVERLAY: Effort = Effort { queries: 160, explored: 10 };
/// A whole target has rules for many opcodes.
const FOR_TARGET: Effort = Effort { queries: 8, explored: 1 };
/// Of the explored queries, how many keep each value of a fact.
const WITH_VALUES: usize = 4;
/// Of the queries beyond the standard ones, one in so many may have a guest.
const GUEST_SHARE: usize = 8;
/// How many of the queries that repeat a type are looked at.
const MOST_REPEATS: usize = 512;

/// What the edit adds to a sweep for one opcode or intrinsic.
#[derive(Default)]
pub struct Derived {
    /// For each query, its plain variant and then others.
    pub families: Vec<Vec<Variant>>,
    /// The plain variants of the families that were explored.
    pub explored: Vec<Variant>,
    pub due: BTreeSet<Branch>,
}

/// Which queries are taken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Standard,
    /// It has a type at or beside what a condition mentions.
    Threshold,
    /// It has a type, an alignment or an ordering that no earlier one of its class has.
    Novel,
    Repeat,
    Guest,
}

pub struct Deriver<'a> {
    pub subtarget: &'a Subtarget,
    pub edit: &'a Edit<'a>,
    pub frame: Frame,
}

impl Deriver<'_> {
    /// `standard` are the queries about `opcode` that every sweep has.
    pub fn opcode(&self, opcode: Opcode, standard: &[Query]) -> Derived {
        let (subtarget, table, is_target) =
            (self.subtarget, self.subtarget.table(), self.edit.describes_target(opcode));
        let is_excused = |rule: RuleId| table.rule(rule).allows().iter().any(|it| it.lint == Lint::Hidden);
        let mut rules = Vec::from_iter(table.rules(opcode).iter().copied().filter(|&rule| !is_excused(rule)));
        let survey = self.edit.survey(opcode, &rules);
        let is_idle = |ranked: &[(Query, Rank)], rule: RuleId| {
            survey.branches.contains(&table.rule(rule).branch())
                && ranked.iter().all(|it| table.answer(&it.0).rule != Some(rule))
        };
        let around = |universe: Universe| self.ranked(universe, opcode, &survey, standard);
        let has_templates = survey.branches.iter().any(|branch| branch.kind != BranchKind::Rule);
        let narrow = (is_target && !has_templates).then(|| around(Universe::new(subtarget)));
        let narrow = narrow.filter(|ranked| !rules.iter().any(|&rule| is_idle(ranked, rule)));
        let ranked = narrow.unwrap_or_else(|| around(Universe::wide(subtarget)));
        rules.retain(|&rule| !(is_idle(&ranked, rule) && self.is_overridden(rule, opcode, &survey)));
        let mut due = self.edit.survey(opcode, &rules).branches;
        // A target must say something about every opcode that programs have.
        due.retain(|branch| branch.kind != BranchKind::Rule || has_probes(opcode) || !is_target);

        let (effort, mut legalizer) =
            (if is_target { FOR_TARGET } else { FOR_OVERLAY }, subtarget.legalizer());
        let classes = self.classes(ranked, effort, &mut legalizer);
        let explored = leaders(&classes, effort.explored, &survey);
        let numbers = Vec::from_iter(survey.numbers.iter().copied());
        let family = |plain: Variant| match explored.get_index_of(&plain) {
            Some(place) => {
                Explorer::new(subtarget, &mut legalizer, &numbers, place < WITH_VALUES.max(classes.len()))
                    .run(&plain)
            }
            None => {
                let is_legal = table.answer(&plain.query).action == Action::Legal;
                let in_context =
                    in_context(&plain, subtarget, if is_legal && !is_target { &[G_FREEZE] } else { &[] });
                [vec![plain.clone()], plain.with_usual_immediates(), in_context].concat()
            }
        };
        let mut plain = classes.concat();
        plain.sort_by_key(|it| {
            it.query.types.map(|ty| (ty.has_pointers(), ty.is_vector(), ty.element_bits(), ty.lanes()))
        });
        Derived { families: plain.into_iter().map(family).collect(), explored: Vec::from_iter(explored), due }
    }

    pub fn intrinsic(&self, name: Symbol) -> Derived {
        let (table, mut legalizer) = (self.subtarget.table(), self.subtarget.legalizer());
        let answer = table.intrinsic(name);
        let mut survey =
            answer.with.map(|template| self.edit.survey_of_template(template)).unwrap_or_default();
        survey
            .branches
            .extend(answer.rule.filter(|&it| self.edit.has_rule(it)).map(|it| table.rule(it).branch()));
        let (numbers, mut paths) = (Vec::from_iter(survey.numbers.iter().copied()), FxHashSet::default());
        let mut variants = Vec::new();
        for plain in calls::guesses(name, &survey.types, true) {
            match Look::at(&plain, self.subtarget, &mut legalizer) {
                Some(look) if paths.insert((look.path, look.shape)) => variants
                    .extend(Explorer::new(self.subtarget, &mut legalizer, &numbers, false).run(&plain)),
                look => variants.extend(look.map(|_| plain)),
            }
        }
        Derived { families: vec![variants], explored: Vec::new(), due: survey.branches }
    }

    /// The touched queries of `universe` and beside the thresholds of `survey` that have probes, best first.
    fn ranked(
        &self,
        universe: Universe,
        opcode: Opcode,
        survey: &Survey,
        standard: &[Query],
    ) -> Vec<(Query, Rank)> {
        let ((universe, thresholds), table) = (universe.around(survey), self.subtarget.table());
        let is_threshold = |ty: &Type| thresholds.contains(&ty.without_kind());
        let rank = |(query, guest): (Query, Option<Type>)| match guest {
            Some(guest) if !survey.types.contains(&guest) => (query, Rank::Guest),
            _ if query.types.iter().any(is_threshold) => (query, Rank::Threshold),
            _ => (query, Rank::Novel),
        };
        let mut others = universe.candidates_and_guests(opcode);
        others.retain(|(query, _)| self.edit.touches(query));
        // Floats of a size that has no format serve only rules that take nothing else.
        let served =
            others.iter().filter(|it| Universe::is_meaningful(&it.0)).map(|it| table.answer(&it.0).rule);
        let served = FxHashSet::from_iter(served);
        others.retain(|(query, _)| {
            Universe::is_meaningful(query) || !served.contains(&table.answer(query).rule)
        });
        let mut others = Vec::from_iter(others.into_iter().map(rank));
        // The hash spreads the choice over all types, and is the same in every run.
        others.sort_by_cached_key(|&(query, rank)| (rank, hash((query.types, query.memory))));
        let standard =
            standard.iter().filter(|query| self.edit.touches(query)).map(|&it| (it, Rank::Standard));

        let (mut ranked, mut seen, mut repeats) = (IndexMap::new(), FxHashSet::default(), 0);
        for (query, rank) in standard.chain(others) {
            let class = hash(Vec::from_iter(branches(&table.remarks(&query))));
            let access = query.memory.map(|it| {
                [hash(it.ordering), hash(it.align_bits), hash(Some(it.ty).filter(|&it| it != query.types[0]))]
            });
            let aspects = (0..).zip(query.types.map(hash).into_iter().chain(access.into_iter().flatten()));
            let aspects = Vec::from_iter(aspects.map(|(place, aspect): (u8, u64)| (class, place, aspect)));
            let is_repeat = rank != Rank::Standard && aspects.iter().all(|aspect| seen.contains(aspect));
            let is_spare = is_repeat && (repeats >= MOST_REPEATS || rank == Rank::Guest);
            if !is_spare && !ranked.contains_key(&query) && Probe::new(self.subtarget, &query).is_ok() {
                seen.extend(aspects);
                repeats += usize::from(is_repeat);
                ranked.insert(query, if is_repeat { Rank::Repeat } else { rank });
            }
        }
        ranked.sort_by(|_, a, _, b| a.cmp(b));
        ranked.into_iter().collect()
    }

    /// The queries that are tried, by the way that they take through the rules and the template.
    fn classes(
        &self,
        ranked: Vec<(Query, Rank)>,
        effort: Effort,
        legalizer: &mut Legalizer,
    ) -> Vec<Vec<Variant>> {
        let mut classes = IndexMap::<_, Vec<(Variant, Rank)>>::new();
        for (query, rank) in ranked {
            let (plain, rules) = (Variant::new(query, self.frame), self.subtarget.table().remarks(&query));
            let path = Look::at(&plain, self.subtarget, legalizer).map(|look| look.path);
            classes.entry((hash(Vec::from_iter(branches(&rules))), path)).or_default().push((plain, rank));
        }
        // The classes take turns, so that a small one is not crowded out.
        let mut turns = Vec::new();
        for (class, members) in classes.values().enumerate() {
            let standard = members.iter().filter(|it| it.1 == Rank::Standard).count();
            let turn = |(place, member): (usize, &(Variant, Rank))| {
                ((member.1 != Rank::Standard && place > 0).then(|| place - standard), member.1, class, place)
            };
            turns.extend(members.iter().enumerate().map(turn));
        }
        turns.sort_unstable();
        let (mut taken, mut left) =
            (vec![Vec::new(); classes.len()], [effort.queries, effort.queries / GUEST_SHARE]);
        for (turn, rank, class, place) in turns {
            let left = &mut left[usize::from(rank == Rank::Guest)];
            if turn.is_none() || *left > 0 {
                *left -= usize::from(turn.is_some());
                taken[class].push(classes[class][place].0.clone());
            }
        }
        taken
    }

    /// Whether a rule that was laid over `rule` takes something that it matches, as overlays mean to.
    fn is_overridden(&self, rule: RuleId, opcode: Opcode, survey: &Survey) -> bool {
        let table = self.subtarget.table();
        let is_above = |other: RuleId| table.rule(other).layer() > table.rule(rule).layer();
        let is_taken = |query: &Query| {
            matches!(table.try_rule(rule, query).outcome, Ok(Some(_)))
                && table.answer(query).rule.is_some_and(is_above)
        };
        table.rules(opcode).iter().any(|&other| is_above(other))
            && Universe::wide(self.subtarget).around(survey).0.candidates(opcode).iter().any(is_taken)
    }
}

/// The queries to explore, `most` of them or one of each class. Common types alternate with a spread of the others.
fn leaders(classes: &[Vec<Variant>], most: usize, survey: &Survey) -> IndexSet<Variant> {
    let oddity = |ty: Type| {
        let size = [32, 64, 16, 8].iter().position(|&bits| bits == ty.element_bits()).unwrap_or(4);
        if ty.is_valid() {
            (size + 4 * ty.lanes().ilog2() as usize) * usize::from(!survey.types.contains(&ty))
        } else {
            0
        }
    };
    let in_order = |class: &Vec<Variant>| {
        let mut common = class.clone();
        common.sort_by_cached_key(|it| it.query.types.map(oddity).iter().sum::<usize>());
        let mut spread = common[..common.len().div_ceil(2)].to_vec();
        spread.sort_by_cached_key(|it| hash((it.query.types, it.query.memory)));
        let pairs =
            common.chunks(2).enumerate().flat_map(|(place, pair)| pair.iter().chain(spread.get(place)));
        IndexSet::<Variant>::from_iter(pairs.cloned())
    };
    let orders = Vec::from_iter(classes.iter().map(in_order));
    let rounds =
        (0..most).flat_map(|round| orders.iter().filter_map(move |order| order.get_index(round).cloned()));
    rounds.take(most.max(classes.len())).collect()
}
