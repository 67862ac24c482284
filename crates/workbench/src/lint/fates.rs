//! Faults that the table's answers show, without any legalization.

use gisel_mir::Opcode;
use gisel_rules::{Action, Lint, Query, RuleId, Table};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Finding;
use crate::{Probe, Universe};

/// What the wide universe shows of a rule, for one opcode.
enum Fate {
    /// It decides this query.
    Decides(Query),
    /// It would, but for a rule that was laid over it, as overlays mean to.
    Overridden,
    /// It matches this query, but these rules take all that it matches.
    Hidden(Query, IndexSet<RuleId>),
}

/// What becomes of the rules of some opcodes.
pub(super) struct Fates {
    /// The rules that match some query, but never get one.
    pub hidden: Vec<Finding>,
    /// Those that decide a query.
    pub deciding: FxHashSet<RuleId>,
    /// A query for each of them that decides none of those that were asked.
    pub witnesses: Vec<Query>,
}

/// A rule that several opcodes share needs to serve only one.
pub(super) fn fates(subtarget: &Subtarget, opcodes: &[Opcode], asked: &[Query]) -> Fates {
    let (table, universe) = (subtarget.table(), Universe::wide(subtarget));
    let mut deciding: FxHashSet<RuleId> =
        asked.par_iter().filter_map(|query| table.answer(query).rule).collect();
    let listed = opcodes.iter().flat_map(|&opcode| table.rules(opcode)).copied();
    let suspects: FxHashSet<RuleId> = listed.filter(|rule| !deciding.contains(rule)).collect();
    let of_opcode = |&opcode: &Opcode| {
        let rules: IndexSet<RuleId> =
            table.rules(opcode).iter().copied().filter(|rule| suspects.contains(rule)).collect();
        let queries = if rules.is_empty() { Vec::new() } else { universe.candidates(opcode) };
        rules
            .into_iter()
            .filter_map(|rule| Some((rule, fate(subtarget, rule, &queries)?)))
            .collect::<Vec<_>>()
    };
    let fates: Vec<(RuleId, Fate)> = table.opcodes().par_iter().flat_map_iter(of_opcode).collect();

    let (mut hidden, mut cleared, mut witnesses) = (IndexMap::new(), FxHashSet::default(), Vec::new());
    for (rule, fate) in fates {
        match fate {
            Fate::Hidden(query, takers) => _ = hidden.entry(rule).or_insert((query, takers)),
            Fate::Overridden => _ = cleared.insert(rule),
            Fate::Decides(query) => {
                deciding.insert(rule);
                witnesses.extend((cleared.insert(rule) && opcodes.contains(&query.opcode)).then_some(query))
            }
        }
    }
    hidden.retain(|rule, _| !cleared.contains(rule));
    let findings = hidden.into_iter().map(|(rule, (query, takers))| {
        let message = format!("earlier rules take every query that this one matches, such as {query}");
        let notes = takers.iter().map(|&taker| format!("hidden by {:?}", table.rule(taker))).collect();
        Finding { notes, ..Finding::new(Lint::Hidden, rule, query, message) }
    });
    Fates { hidden: findings.collect(), deciding, witnesses }
}

/// `None` if the rule matches nothing.
fn fate(subtarget: &Subtarget, rule: RuleId, queries: &[Query]) -> Option<Fate> {
    let table = subtarget.table();
    let matches = |rule, query| !matches!(table.try_rule(rule, query).outcome, Ok(None));
    let is_valid = |query| Probe::new(subtarget, query).is_ok();
    let (mut example, mut takers, mut is_overridden) = (None, IndexSet::new(), false);
    for query in queries.iter().filter(|query| matches(rule, query)) {
        let earlier = table.rules(query.opcode).iter().copied().take_while(|&other| other != rule);
        let is_peer = |&other: &RuleId| table.rule(other).layer() <= table.rule(rule).layer();
        match earlier.filter(is_peer).find(|&other| matches(other, query)) {
            Some(taker) if !takers.contains(&taker) && is_valid(query) => {
                takers.insert(taker);
                example.get_or_insert(*query);
            }
            None if table.answer(query).rule != Some(rule) => {
                is_overridden = is_overridden || is_valid(query)
            }
            None if is_valid(query) => return Some(Fate::Decides(*query)),
            _ => {}
        }
    }
    if is_overridden { Some(Fate::Overridden) } else { example.map(|query| Fate::Hidden(query, takers)) }
}

/// The type indices at which no rule looks, although some of `queries`, all of one opcode, are legal.
pub(super) fn unchecked_indices(table: &Table, queries: &[Query]) -> Vec<Finding> {
    let mut answers = queries.iter().map(|query| (query, table.answer(query)));
    let Some((&example, rule)) =
        answers.find_map(|(query, it)| Some((query, it.rule.filter(|_| it.action == Action::Legal)?)))
    else {
        return Vec::new();
    };
    let opcode = example.opcode;
    let is_checked = |index: usize| {
        let looks = |query| {
            table.rules(opcode).iter().any(|&rule| table.try_rule(rule, query).indices >> index & 1 == 1)
        };
        queries.iter().any(looks)
    };
    let unchecked = (0..opcode.signature().num_types()).filter(|&index| !is_checked(index));
    let message =
        |index| format!("no rule of {opcode} looks at type index {index}, so any type is legal there");
    unchecked.map(|index| Finding::new(Lint::Unchecked, rule, example, message(index))).collect()
}
