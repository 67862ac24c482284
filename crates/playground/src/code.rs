//! The code of the input on each processor, without and with the rules, and the steps that lead to it.

use gisel_mir::{Diagnostic, Module, Style};
use gisel_rules::Table;
use gisel_simulator::Subtarget;
use gisel_workbench::{Branch, Probe, Tone, VIRTUAL_REGISTER, align_code, explain, instruction_count};
use serde::Serialize;
use serde_json::{Value, json};
use similar::DiffTag;

use crate::Result;
use crate::setup::{Input, Setup};

/// How many lines of code or of steps a column gets. More would make the page slow.
const MAX_LINES: usize = 3000;

/// What one subtarget makes of the input.
#[derive(Default, Serialize)]
struct Legalization {
    /// `None` if a function fails.
    count: Option<usize>,
    /// The code, or the cause of the failure.
    text: String,
    /// The places of the lines of code that the other side, without or with the rules, does not have.
    changed: Vec<usize>,
    steps: Vec<Value>,
}

pub fn columns(setup: &Setup) -> Result {
    let (subtargets, input) = (setup.subtargets()?, setup.input()?);
    let legalize = |subtarget: &Subtarget| match &input {
        Input::Nothing => Err(Diagnostic::new("write a query, such as `G_ADD <4 x s16>`, or paste MIR")),
        Input::Query(text) => Ok(of_probe(setup.probe(text, subtarget)?, subtarget)),
        Input::Mir(module) => of_module(module, subtarget),
    };
    let mut columns = Vec::new();
    for subtarget in &subtargets {
        // Without the rules, an opcode that they declare cannot even be read.
        let mut without = subtarget.without_users_overlays().map(|base| {
            let unread =
                |error: Diagnostic| Legalization { text: error.message().to_owned(), ..Default::default() };
            Legalization { steps: Vec::new(), ..legalize(base).unwrap_or_else(unread) }
        });
        let mut with = legalize(subtarget)?;
        without.iter_mut().for_each(|without| mark_changes([without, &mut with]));
        columns.push(json!({ "processor": subtarget.processor(), "with": with, "without": without }));
    }
    Ok(columns.into())
}

fn mark_changes([before, after]: [&mut Legalization; 2]) {
    let [old, new] = [&before, &after].map(|side| Vec::from_iter(side.text.lines().map(str::to_owned)));
    for (tag, old, new) in align_code([&old, &new], VIRTUAL_REGISTER).iter().map(|it| it.as_tag_tuple()) {
        if tag != DiffTag::Equal && before.count.and(after.count).is_some() {
            before.changed.extend(old);
            after.changed.extend(new);
        }
    }
}

fn of_probe(probe: Probe, subtarget: &Subtarget) -> Legalization {
    let outcome = probe.run(&mut subtarget.legalizer());
    let (chain, table, mut steps) = (outcome.chain(), subtarget.table(), Vec::new());
    chain.iter().for_each(|link| add_steps(&Branch::of_link(link, table), link.depth, table, &mut steps));
    let text = outcome.cause().unwrap_or_else(|| outcome.code().join("\n"));
    Legalization { count: outcome.count(), text: shortened(text), changed: Vec::new(), steps }
}

fn of_module(module: &Module, subtarget: &Subtarget) -> std::result::Result<Legalization, Diagnostic> {
    let functions = subtarget.simulator().map_functions(module, |mut job| {
        let (trees, failure) = explain(&mut job);
        let (table, mut steps) = (job.subtarget.table(), Vec::new());
        let line = vec![(Tone::Aside, format!("function {}", job.function.name))];
        let branches = trees.iter().map(|tree| Branch::new(tree, table, false)).collect();
        add_steps(&Branch { line, branches }, 0, table, &mut steps);
        let (count, text) = match failure {
            Some(failure) => (None, format!("{}\n", job.describe(&failure))),
            None => (Some(instruction_count(job.function)), job.function.print(Style::Brief)),
        };
        Legalization { count, text, changed: Vec::new(), steps }
    })?;
    if functions.is_empty() {
        return Err(Diagnostic::new("the input holds no function"));
    }
    Ok(Legalization {
        count: functions.iter().map(|it| it.count).sum(),
        text: shortened(functions.iter().map(|it| &*it.text).collect()),
        changed: Vec::new(),
        steps: functions.into_iter().flat_map(|it| it.steps).take(MAX_LINES + 1).collect(),
    })
}

/// Adds a line for `branch` and for each under it, up to one more than the page shows.
fn add_steps(branch: &Branch, depth: usize, table: &Table, steps: &mut Vec<Value>) {
    let piece = |(tone, text): &(Tone, String)| match *tone {
        Tone::Plain => json!({ "text": text, "tone": "plain" }),
        Tone::Aside => json!({ "text": text, "tone": "aside" }),
        Tone::Notable => json!({ "text": text, "tone": "notable" }),
        Tone::Failure => json!({ "text": text, "tone": "failure" }),
        Tone::Answer(action) => json!({ "text": text, "tone": format!("answer {action}") }),
        Tone::Rule(id) => {
            json!({ "text": text, "tone": "rule", "place": { "file": table.rule(id).file(), "line": table.rule(id).line() } })
        }
    };
    let line = match steps.len() {
        ..MAX_LINES => &branch.line[..],
        MAX_LINES => &[(Tone::Aside, "and more, which `gisel explain` shows".to_owned())],
        _ => return,
    };
    steps.push(json!({ "depth": depth, "line": Vec::from_iter(line.iter().map(piece)) }));
    branch.branches.iter().for_each(|below| add_steps(below, depth + 1, table, steps));
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.match_indices('\n').nth(MAX_LINES) {
        text.replace_range(end.., "\n# and more, which `gisel legalize` shows");
    }
    text
}
