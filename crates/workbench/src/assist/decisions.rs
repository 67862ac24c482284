//! The queries that one rule decides.

use std::sync::Arc;

use gisel_rules::RuleId;
use gisel_simulator::Subtarget;
use indexmap::IndexMap;

use crate::Universe;

/// How many queries are listed for a processor.
const LISTED: usize = 12;

/// What the rule that `find` gives decides on each of `subtargets`. Processors that agree share their lines.
pub(super) fn describe(
    subtargets: &[Arc<Subtarget>],
    find: impl Fn(&Subtarget) -> Option<RuleId>,
) -> Vec<String> {
    let mut processors = IndexMap::<Vec<String>, Vec<&str>>::new();
    for subtarget in subtargets {
        if let Some(rule) = find(subtarget) {
            processors.entry(decided(subtarget, rule)).or_default().push(subtarget.processor());
        }
    }
    let paragraph = |(queries, processors): (Vec<String>, Vec<&str>)| {
        let count = match queries.len() {
            0 => "no query".to_owned(),
            1 => "1 query".to_owned(),
            count => format!("{count} queries"),
        };
        let mut lines = vec![format!("# On {}, it decides {count} of the universe", processors.join(", "))];
        // The sample is spread over all, since the first ones are much alike.
        lines.extend(queries.iter().step_by(queries.len().div_ceil(LISTED).max(1)).cloned());
        lines.extend((queries.len() > LISTED).then(|| "...".to_owned()));
        lines.join("\n")
    };
    processors.into_iter().map(paragraph).collect()
}

fn decided(subtarget: &Subtarget, rule: RuleId) -> Vec<String> {
    let (table, universe) = (subtarget.table(), Universe::new(subtarget));
    let opcodes = table.opcodes().into_iter().filter(|&opcode| table.rules(opcode).contains(&rule));
    let answers =
        opcodes.flat_map(|opcode| universe.queries(opcode)).map(|query| (query, table.answer(&query)));
    answers
        .filter(|(_, answer)| answer.rule == Some(rule))
        .map(|(query, answer)| format!("{query}: {answer}"))
        .collect()
}
