//! `gisel legalize --stats`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gisel_legalizer::{Combine, Event, Observer, Task, TaskResult};
use gisel_mir::{Function, Opcode};
use gisel_rules::{RuleId, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::io::{Io, Result};
use crate::show;

/// The steps of one function.
#[derive(Default)]
pub struct Stats {
    rules: FxHashMap<RuleId, usize>,
    combines: FxHashMap<Combine, usize>,
    opcodes: FxHashSet<Opcode>,
}

impl Observer for Stats {
    fn event(&mut self, _: &Function, event: Event) {
        match event {
            Event::Start(_, Task::Legalize(query, answer)) => {
                self.opcodes.insert(query.opcode);
                answer.rule.into_iter().for_each(|rule| *self.rules.entry(rule).or_default() += 1);
            }
            Event::Finish(_, TaskResult::Combined(combine)) => {
                *self.combines.entry(combine).or_default() += 1
            }
            _ => {}
        }
    }
}

/// Sums functions by the place of each rule, because they may have different subtargets.
pub fn print<'a>(functions: impl Iterator<Item = (&'a Stats, &'a Table)>, io: &mut Io) -> Result<()> {
    let (mut rules, mut combines) = (BTreeMap::new(), BTreeMap::new());
    let (mut met, mut unmet) = (FxHashSet::default(), BTreeSet::new());
    for (stats, table) in functions {
        let new = stats.opcodes.iter().filter(|&&opcode| met.insert((std::ptr::from_ref(table), opcode)));
        let listed = new.flat_map(|&opcode| table.rules(opcode)).map(|rule| (rule, &0));
        for (&rule, steps) in listed.chain(&stats.rules) {
            let rule = table.rule(rule);
            rules.entry((rule.file(), rule.line())).or_insert((0, rule)).0 += steps;
        }
        stats
            .combines
            .iter()
            .for_each(|(combine, steps)| *combines.entry(combine.name()).or_insert(0) += steps);
        if unmet.is_empty() {
            unmet.extend(table.opcodes().into_iter().map(Opcode::name));
        }
    }
    met.iter().for_each(|(_, opcode)| _ = unmet.remove(opcode.name()));

    let rules = rules.into_values().map(|(steps, rule)| (steps, show::place(rule), rule.to_string()));
    let combines = combines.into_iter().map(|(name, steps)| (steps, "combine".to_owned(), name.to_owned()));
    let mut counted: Vec<_> = rules.chain(combines).collect();
    counted.sort_by_key(|&(steps, ..)| Reverse(steps));
    let steps = |steps: usize| if steps == 0 { "never".to_owned() } else { steps.to_string() };
    let rows = counted.into_iter().map(|(count, place, text)| vec![steps(count), place, text]);
    let heading = ["steps", "origin", "rule"].map(str::to_owned).to_vec();
    show::table(io.stderr, &[heading].into_iter().chain(rows).collect::<Vec<_>>(), &[0])?;
    let unmet = Vec::from_iter(unmet);
    Ok(writeln!(io.stderr, "{} never came up: {}", show::counted(unmet.len(), "opcode"), unmet.join(" "))?)
}
