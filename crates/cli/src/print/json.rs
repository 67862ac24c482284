//! The objects that several commands print with `--json`. Their keys are a released format.

use std::sync::Arc;

use gisel_mir::AtomicOrdering;
use gisel_rules::{Answer, MemDesc, Query, Rule, Table};
use gisel_simulator::{Cost, Fault, Stage, Subtarget};
use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::io::{Io, Result};

/// Prints `document`, with the keys of each object in alphabetical order.
pub fn print(document: Value, io: &mut Io) -> Result<()> {
    Ok(writeln!(io.stdout, "{document:#}")?)
}

/// What `each` makes of `items`, as an array.
pub fn list<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(each).collect()
}

/// `object`, with `key` too if there is a `value` for it.
pub fn with(mut object: Value, key: &str, value: Option<impl Into<Value>>) -> Value {
    value.into_iter().for_each(|value| object[key] = value.into());
    object
}

/// The processor and the release of each, without repetitions.
pub fn subtargets(subtargets: &[Arc<Subtarget>]) -> Value {
    let distinct =
        IndexSet::<_>::from_iter(subtargets.iter().map(|it| (it.processor(), it.table().release())));
    list(distinct, |(processor, release)| json!({ "processor": processor, "release": release }))
}

pub fn rule(rule: &Rule) -> Value {
    json!({ "text": rule.to_string(), "file": rule.file(), "line": rule.line() })
}

pub fn query(query: Query) -> Value {
    let memory = query.memory.map(|MemDesc { ty, align_bits, ordering }| {
        json!({ "type": ty.to_string(), "align": align_bits / 8, "atomic": ordering != AtomicOrdering::NotAtomic })
    });
    let types = list(query.types.iter().filter(|ty| ty.is_valid()), |ty| ty.to_string().into());
    json!({ "opcode": query.opcode.name(), "types": types, "memory": memory })
}

/// The answer, with its rule if the `table` that gave it is at hand.
pub fn answer(answer: Answer, table: Option<&Table>) -> Value {
    let changes = answer.new_type.is_valid();
    json!({
        "action": answer.action.name(),
        "index": changes.then_some(answer.type_index),
        "type": changes.then(|| answer.new_type.to_string()),
        "with": answer.with.map(|name| name.as_str()),
        "rule": answer.rule.zip(table).map(|(id, table)| rule(table.rule(id))),
    })
}

pub fn cost(cost: &Cost) -> Value {
    let figures = cost.figures.iter().map(|(column, figure)| (column.title.to_lowercase(), *figure));
    figures.chain([("instructions".to_owned(), Some(cost.instructions))]).collect()
}

pub fn fault(fault: &Fault) -> Value {
    let stage = match fault.stage {
        Stage::Translate => "translate",
        Stage::Legalize => "legalize",
        Stage::Select => "select",
        Stage::Llc => "llc",
    };
    json!({ "stage": stage, "reason": fault.cause })
}
