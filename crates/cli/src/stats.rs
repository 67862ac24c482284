//! `gisel legalize --stats`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gisel_legalizer::{Combine, Event, Observer, Task, TaskResult};
use gisel_mir::{Function, Opcode};
use gisel_rules::RuleId;
use gisel_simulator::Subtarget;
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

/// The steps of many functions. Rules are summed by their places, because subtargets may differ.
#[derive(Default)]
pub struct Ranking {
    /// For a file and a line: the steps and the text of the rule.
    rules: BTreeMap<(String, usize), (usize, String)>,
    combines: BTreeMap<&'static str, usize>,
    /// The opcodes that came up under each subtarget.
    met: Vec<(Arc<Subtarget>, FxHashSet<Opcode>)>,
}

impl Ranking {
    pub fn add(&mut self, stats: &Stats, subtarget: &Arc<Subtarget>) {
        let known =
            self.met.iter().position(|(known, _)| Arc::ptr_eq(known, subtarget)).unwrap_or_else(|| {
                self.met.push((subtarget.clone(), FxHashSet::default()));
                self.met.len() - 1
            });
        let (table, met) = (subtarget.table(), &mut self.met[known].1);
        let new = stats.opcodes.iter().filter(|&&opcode| met.insert(opcode));
        let listed = new.flat_map(|&opcode| table.rules(opcode)).map(|rule| (rule, &0));
        for (&rule, &steps) in listed.chain(&stats.rules) {
            let rule = table.rule(rule);
            let entry = self.rules.entry((rule.file().to_owned(), rule.line()));
            entry.or_insert_with(|| (0, rule.to_string())).0 += steps;
        }
        for (combine, steps) in &stats.combines {
            *self.combines.entry(combine.name()).or_default() += steps;
        }
    }

    pub fn print(self, io: &mut Io) -> Result<()> {
        let rules = self
            .rules
            .into_iter()
            .map(|((file, line), (steps, text))| (steps, format!("{file}:{line}"), text));
        let combines =
            self.combines.into_iter().map(|(name, steps)| (steps, "combine".to_owned(), name.to_owned()));
        let mut counted: Vec<_> = rules.chain(combines).collect();
        counted.sort_by_key(|&(steps, ..)| Reverse(steps));
        let steps = |steps: usize| if steps == 0 { "never".to_owned() } else { steps.to_string() };
        let rows = counted.into_iter().map(|(count, place, text)| vec![steps(count), place, text]);
        let heading = ["steps", "origin", "rule"].map(str::to_owned).to_vec();
        show::table(io.stderr, &[heading].into_iter().chain(rows).collect::<Vec<_>>(), &[0])?;

        let all = self.met.iter().flat_map(|(subtarget, _)| subtarget.table().opcodes());
        let mut unmet: BTreeSet<&str> = all.map(Opcode::name).collect();
        self.met.iter().flat_map(|(_, met)| met).for_each(|opcode| _ = unmet.remove(opcode.name()));
        let unmet = Vec::from_iter(unmet);
        Ok(writeln!(
            io.stderr,
            "{} never came up: {}",
            show::counted(unmet.len(), "opcode"),
            unmet.join(" ")
        )?)
    }
}
