//! Calls of intrinsics. The rules list their operands, but not their types, so those are guesses.

use gisel_mir::{Symbol, Type};
use gisel_rules::{Action, Table};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::Variant;
use crate::variant::Call;

const MOST_RESULTS: usize = 2;
const MOST_SOURCES: usize = 5;

/// One intrinsic for each line that expands any.
pub fn expanded(table: &Table) -> Vec<Symbol> {
    let mut seen = FxHashSet::default();
    let is_first = |&name: &Symbol| {
        let answer = table.intrinsic(name);
        answer.rule.filter(|_| answer.action != Action::Legal).is_some_and(|rule| seen.insert(rule))
    };
    table.intrinsic_names().iter().map(|name| Symbol::new(name)).filter(is_first).collect()
}

/// Calls of `name` on a few common types and on those `named`, and perhaps some that end in immediates.
pub fn guesses<'a>(
    name: Symbol,
    named: impl IntoIterator<Item = &'a Type>,
    with_immediates: bool,
) -> Vec<Variant> {
    let common = [Type::S32, Type::S16, Type::S64, Type::vector(2, Type::S16)];
    let (types, mut guesses) =
        (IndexSet::<Type>::from_iter(common.into_iter().chain(named.into_iter().copied())), Vec::new());
    for (results, sources) in
        (0..=MOST_RESULTS).flat_map(|results| (0..=MOST_SOURCES).map(move |it| (results, it)))
    {
        for immediates in 0..=if with_immediates { sources } else { 0 } {
            let call = |&ty| Call { name, ty, results, registers: sources - immediates, immediates };
            guesses.extend(types.iter().map(call).map(Variant::of_call));
        }
    }
    guesses
}
