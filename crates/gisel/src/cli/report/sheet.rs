//! One opcode's row of the report, as the data that `page.js` reads.
//!
//! A *form* is one query. A *cell* holds the forms that have one type at the opcode's main type
//! index, cheapest first. An *outcome* is what a subtarget makes of a form; equal ones are stored once.

use std::fmt::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use gisel_mir::{Opcode, Type};
use gisel_rules::{Query, Table};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use crate::Subtarget;
use crate::workbench::{Link, Probe, Universe, Verdict};

pub(super) struct Sheet {
    /// The columns in which the row has a cell.
    pub(super) types: Vec<Type>,
    /// The name, a `summary` for the matrix, and the `details` that a click unpacks.
    pub(super) json: Value,
}

#[derive(PartialEq, Eq, Hash)]
struct Outcome {
    action: &'static str,
    /// `None` if legalization fails.
    count: Option<usize>,
    code: usize,
    chain: Vec<Step>,
}

/// Depth, repetitions, query, action, answer and rule.
type Step = (usize, usize, String, &'static str, String, usize);

#[derive(Default)]
struct Store {
    outcomes: IndexSet<Outcome>,
    /// The final code, or the cause of a failure.
    codes: IndexSet<String>,
    rules: IndexSet<String>,
}

impl Sheet {
    pub(super) fn new(opcode: Opcode, subtargets: &[Arc<Subtarget>], universes: &[Universe]) -> Sheet {
        let queries: IndexSet<Query> =
            universes.iter().flat_map(|universe| universe.queries(opcode)).collect();
        let main = main_type_index(&queries);
        let mut legalizers: Vec<_> = subtargets.iter().map(|subtarget| subtarget.legalizer()).collect();
        let mut store = Store::default();
        let mut cells: IndexMap<Type, Vec<(Query, Vec<usize>)>> = IndexMap::new();
        for query in queries {
            let outcomes = subtargets.iter().zip(&mut legalizers).map(|(subtarget, legalizer)| {
                match Probe::new(subtarget, &query) {
                    Ok(probe) => store.add(&probe.run(legalizer), subtarget.table()),
                    Err(refusal) => store.intern("", None, refusal.message().to_owned(), Vec::new()),
                }
            });
            cells.entry(query.types[main]).or_default().push((query, outcomes.collect()));
        }
        for forms in cells.values_mut() {
            forms.sort_by_cached_key(|(query, outcomes)| {
                let counts = outcomes.iter().map(|&outcome| store.outcomes[outcome].count);
                let extends = query.memory.is_some_and(|memory| memory.ty != query.types[0]);
                (counts.clone().filter(Option::is_none).count(), extends, counts.flatten().sum::<usize>())
            });
        }
        Sheet { types: cells.keys().copied().collect(), json: store.to_json(opcode, &cells) }
    }
}

/// The type index at which the queries vary most: the result of a load, the operands of a compare.
fn main_type_index(queries: &IndexSet<Query>) -> usize {
    let variety =
        |&index: &usize| queries.iter().map(|query| query.types[index]).collect::<FxHashSet<_>>().len();
    (0..3).rev().max_by_key(variety).unwrap_or(0)
}

pub(super) fn column_name(ty: Type) -> String {
    if ty.is_valid() { ty.to_string() } else { "no type".into() }
}

impl Store {
    fn add(&mut self, verdict: &Verdict, table: &Table) -> usize {
        let links = verdict.chain();
        let action = links.first().map_or("combined", |link| link.answer.action.name());
        let code = verdict
            .failure
            .as_ref()
            .map_or_else(|| relative(&verdict.code().join("\n")), ToString::to_string);
        let chain = links.iter().map(|link| self.step(link, table)).collect();
        self.intern(action, verdict.count(), code, chain)
    }

    fn step(&mut self, Link { query, answer, expansion, depth, times, .. }: &Link, table: &Table) -> Step {
        let rule = answer.rule.map(|rule| table.rule(rule));
        let rule =
            rule.map_or_else(String::new, |rule| format!("{}:{}  {}", rule.file(), rule.line(), rule.text()));
        let expansion = expansion
            .filter(|_| answer.with.is_none())
            .map_or_else(String::new, |name| format!(" with {name}"));
        let rule = self.rules.insert_full(rule).0;
        (*depth, *times, query.to_string(), answer.action.name(), format!("{answer}{expansion}"), rule)
    }

    fn intern(
        &mut self,
        action: &'static str,
        count: Option<usize>,
        code: String,
        chain: Vec<Step>,
    ) -> usize {
        let code = self.codes.insert_full(code).0;
        self.outcomes.insert_full(Outcome { action, count, code, chain }).0
    }

    fn to_json(&self, opcode: Opcode, cells: &IndexMap<Type, Vec<(Query, Vec<usize>)>>) -> Value {
        let form = |(query, outcomes): &(Query, Vec<usize>)| json!({ "query": query.to_string(), "outcomes": outcomes });
        let cells: Map<_, _> =
            cells.iter().map(|(&ty, forms)| (column_name(ty), forms.iter().map(form).collect())).collect();
        let outcomes: Vec<_> = self.outcomes.iter().map(|it| (it.action, it.count, it.code)).collect();
        let chains: Vec<_> = self.outcomes.iter().map(|it| &it.chain).collect();
        let [rules, codes] = [&self.rules, &self.codes].map(Vec::from_iter);
        json!({
            "name": opcode.name(),
            "summary": pack(&json!({ "cells": cells, "outcomes": outcomes })),
            "details": pack(&json!({ "rules": rules, "chains": chains, "codes": codes })),
        })
    }
}

/// Writes each register as `%0` where it is new, and otherwise as how many registers ago it was new.
/// The code for one lane then repeats that for the lane before, and compresses to almost nothing.
fn relative(code: &str) -> String {
    let mut seen = IndexSet::new();
    let mut pieces = code.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        let _ = if number.is_empty() {
            write!(text, "%{rest}")
        } else {
            let (index, is_new) = seen.insert_full(number);
            write!(text, "%{}{rest}", if is_new { 0 } else { seen.len() - index })
        };
    }
    text
}

fn pack(value: &Value) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(value.to_string().as_bytes(), 9))
}

#[cfg(test)]
mod tests {
    #[test]
    fn registers_become_distances() {
        let code = "%7 = G_ADD %3, %3\n%9 = G_PHI %7, %bb.1";
        assert_eq!(super::relative(code), "%0 = G_ADD %0, %1\n%0 = G_PHI %3, %bb.1");
    }
}
