//! Writes a candidate as rules. Each matches one query alone, since only that one was checked.

use gisel_mir::AtomicOrdering;
use gisel_rules::{Answer, Query};
use gisel_simulator::Simulator;

/// A query, and the answer that a candidate gives to it.
pub type Override = (Query, Answer);

pub(super) fn apply(simulator: &Simulator, overrides: &[Override]) -> Simulator {
    simulator.clone().rules("suggested.rules", text(overrides))
}

pub(super) fn text(overrides: &[Override]) -> String {
    let block = |same: &[Override]| {
        let rules: String = same.iter().map(|it| format!("  {}\n", rule(it))).collect();
        format!("rules {} {{\n{rules}  inherited\n}}\n", same[0].0.opcode)
    };
    overrides.chunk_by(|a, b| a.0.opcode == b.0.opcode).map(block).collect()
}

fn rule((query, answer): &Override) -> String {
    let types = query.types.iter().enumerate().filter(|(_, ty)| ty.is_valid());
    let mut tests: Vec<String> = types.map(|(index, ty)| format!("typeIs({index}, {ty})")).collect();
    if let Some(memory) = query.memory {
        let atomic = if memory.ordering == AtomicOrdering::NotAtomic { "!isAtomic" } else { "isAtomic" };
        tests.push(format!("memType == {} && memAlign == {} && {atomic}", memory.ty, memory.align_bits));
    }
    let mutation = match answer.new_type.is_valid() {
        true => format!(", changeTo({}, {})", answer.type_index, answer.new_type),
        false => String::new(),
    };
    let with = answer.with.map_or(String::new(), |name| format!(" with {name}"));
    format!("{}If({}{mutation}){with}", answer.action, tests.join(" && "))
}
