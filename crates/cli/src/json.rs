//! The objects that several commands print with `--json`. Their fields are a released format.

use std::io;

use gisel_mir::AtomicOrdering;
use gisel_rules::{Answer, Query, Rule, Table};
use serde::Serialize;

use crate::io::{Io, Result};
use crate::llc::Fault;

/// Prints `document`, with the keys of each object in alphabetical order.
pub fn print(io: &mut Io, document: impl Serialize) -> Result<()> {
    Ok(writeln!(io.stdout, "{:#}", serde_json::to_value(document).map_err(io::Error::from)?)?)
}

#[derive(Serialize)]
pub struct RuleJson {
    text: String,
    file: String,
    line: usize,
}

impl From<&Rule> for RuleJson {
    fn from(rule: &Rule) -> RuleJson {
        RuleJson { text: rule.to_string(), file: rule.file().to_owned(), line: rule.line() }
    }
}

#[derive(Serialize)]
pub struct QueryJson {
    opcode: &'static str,
    types: Vec<String>,
    memory: Option<MemoryJson>,
}

#[derive(Serialize)]
struct MemoryJson {
    r#type: String,
    /// In bytes.
    align: u64,
    atomic: bool,
}

impl From<Query> for QueryJson {
    fn from(query: Query) -> QueryJson {
        QueryJson {
            opcode: query.opcode.name(),
            types: query.types.iter().filter(|ty| ty.is_valid()).map(ToString::to_string).collect(),
            memory: query.memory.map(|memory| MemoryJson {
                r#type: memory.ty.to_string(),
                align: memory.align_bits / 8,
                atomic: memory.ordering != AtomicOrdering::NotAtomic,
            }),
        }
    }
}

#[derive(Serialize)]
pub struct AnswerJson {
    action: &'static str,
    index: Option<usize>,
    r#type: Option<String>,
    with: Option<&'static str>,
    rule: Option<RuleJson>,
}

impl AnswerJson {
    /// The answer, with its rule if the `table` that gave it is at hand.
    pub fn new(answer: Answer, table: Option<&Table>) -> AnswerJson {
        let changes = answer.new_type.is_valid();
        AnswerJson {
            action: answer.action.name(),
            index: changes.then_some(answer.type_index),
            r#type: changes.then(|| answer.new_type.to_string()),
            with: answer.with.map(|name| name.as_str()),
            rule: answer.rule.zip(table).map(|(rule, table)| table.rule(rule).into()),
        }
    }
}

#[derive(Serialize)]
pub struct FaultJson<'a> {
    stage: &'static str,
    reason: &'a str,
}

impl<'a> From<&'a Fault> for FaultJson<'a> {
    fn from(fault: &'a Fault) -> FaultJson<'a> {
        FaultJson { stage: fault.stage, reason: &fault.cause }
    }
}
