//! Counts how often each rule and combine takes a step.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gisel_legalizer::{Combine, Event, Observer, Task, TaskResult};
use gisel_mir::{Function, Opcode};
use gisel_rules::RuleId;
use gisel_simulator::Subtarget;
use rustc_hash::{FxHashMap, FxHashSet};

/// The steps of one function.
#[derive(Default)]
pub struct StepCounts {
    rules: FxHashMap<RuleId, usize>,
    combines: FxHashMap<Combine, usize>,
    opcodes: FxHashSet<Opcode>,
}

impl Observer for StepCounts {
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

/// The steps of many functions. Rules are summed by their places, because subtargets may differ.
#[derive(Default)]
pub struct Statistics {
    /// For a file and a line: the steps and the text of the rule.
    rules: BTreeMap<(String, usize), (usize, String)>,
    combines: BTreeMap<&'static str, usize>,
    /// The opcodes that came up under each subtarget.
    met: Vec<(Arc<Subtarget>, FxHashSet<Opcode>)>,
}

impl Statistics {
    /// Adds the steps that one function took on `subtarget`.
    pub fn add(&mut self, counts: &StepCounts, subtarget: &Arc<Subtarget>) {
        let known =
            self.met.iter().position(|(known, _)| Arc::ptr_eq(known, subtarget)).unwrap_or_else(|| {
                self.met.push((subtarget.clone(), FxHashSet::default()));
                self.met.len() - 1
            });
        let (table, met) = (subtarget.table(), &mut self.met[known].1);
        let new = counts.opcodes.iter().filter(|&&opcode| met.insert(opcode));
        let listed = new.flat_map(|&opcode| table.rules(opcode)).map(|rule| (rule, &0));
        for (&rule, &steps) in listed.chain(&counts.rules) {
            let rule = table.rule(rule);
            let entry = self.rules.entry((rule.file().to_owned(), rule.line()));
            entry.or_insert_with(|| (0, rule.to_string())).0 += steps;
        }
        for (combine, steps) in &counts.combines {
            *self.combines.entry(combine.name()).or_default() += steps;
        }
    }

    /// The steps, the origin and the text of each combine, and of each rule of an opcode that came up. The busiest come first.
    pub fn ranking(&self) -> Vec<(usize, String, &str)> {
        let rules = self
            .rules
            .iter()
            .map(|((file, line), (steps, text))| (*steps, format!("{file}:{line}"), &**text));
        let combines = self.combines.iter().map(|(&name, &steps)| (steps, "combine".to_owned(), name));
        let mut ranking: Vec<_> = rules.chain(combines).collect();
        ranking.sort_by_key(|&(steps, ..)| Reverse(steps));
        ranking
    }

    /// The subtargets that took the steps.
    pub fn subtargets(&self) -> impl Iterator<Item = &Arc<Subtarget>> {
        self.met.iter().map(|(subtarget, _)| subtarget)
    }

    /// The names of the opcodes that have rules, but never came up.
    pub fn unmet_opcodes(&self) -> Vec<&'static str> {
        let all = self.subtargets().flat_map(|subtarget| subtarget.table().opcodes());
        let mut unmet: BTreeSet<&str> = all.map(Opcode::name).collect();
        self.met.iter().flat_map(|(_, met)| met).for_each(|opcode| _ = unmet.remove(opcode.name()));
        Vec::from_iter(unmet)
    }
}
