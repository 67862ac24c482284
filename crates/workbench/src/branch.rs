//! An explanation in words, for a terminal or a page to draw.

use gisel_legalizer::{Task, TaskResult};
use gisel_rules::{Action, Answer, Rule, RuleId, Table};

use crate::{ExplainedStep, Explanation, Link};

/// A line of text, and the lines that hang from it.
#[derive(Clone, Debug, Default)]
pub struct Branch {
    /// The pieces of the line.
    pub line: Vec<(Tone, String)>,
    /// The lines under it.
    pub branches: Vec<Branch>,
}

/// What a piece of a [`Branch`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// An instruction, or punctuation.
    Plain,
    /// A detail.
    Aside,
    /// An answer of the table.
    Answer(Action),
    /// The rule that gave an answer, and where it stands.
    Rule(RuleId),
    /// A combine, or a step that llc cannot take.
    Notable,
    /// A step that fails.
    Failure,
}

impl Branch {
    /// What became of an instruction under `table`. With `why`, each step also lists the rules that did not match.
    pub fn new(tree: &Explanation, table: &Table, why: bool) -> Branch {
        let mut branches = Vec::from_iter(tree.steps.iter().map(|step| Branch::of_step(step, table, why)));
        if tree.is_cut_short || tree.is_swept {
            let note = if tree.is_cut_short { "and so on" } else { "removed by another step" };
            branches.push(Branch::leaf([(Tone::Aside, note.to_owned())]));
        }
        match &branches[..] {
            // An instruction with a single leaf takes one line.
            [only] if only.branches.is_empty() => Branch::leaf(
                [(Tone::Plain, format!("{}  ; ", tree.text))].into_iter().chain(only.line.clone()),
            ),
            _ => Branch { line: vec![(Tone::Plain, tree.text.clone())], branches },
        }
    }

    /// One query of a probe's chain, with its answer.
    pub fn of_link(link: &Link, table: &Table) -> Branch {
        let times = if link.times > 1 { format!("{} × ", link.times) } else { String::new() };
        let mut line = vec![(Tone::Plain, format!("{times}{}: ", link.query))];
        line.extend(answered(Answer { with: link.expansion, ..link.answer }, table));
        line.extend(link.llc_cannot.map(beyond_llc));
        Branch::leaf(line)
    }

    fn of_step(step: &ExplainedStep, table: &Table, why: bool) -> Branch {
        let mut line = match (step.task, step.result) {
            (Task::Legalize(_, answer), _) => {
                answered(Answer { with: step.expansions.last().copied().or(answer.with), ..answer }, table)
            }
            (_, TaskResult::Combined(combine)) => vec![(Tone::Notable, format!("combine {combine}"))],
            (Task::Combine, _) => vec![(Tone::Aside, "no combine applies".to_owned())],
            _ => vec![(Tone::Aside, "dead".to_owned())],
        };
        line.extend((step.result == TaskResult::Failed).then(|| (Tone::Failure, ", which fails".to_owned())));
        line.extend(step.llc_cannot.map(beyond_llc));

        let passed = if why { step.passed_over(table) } else { Vec::new() };
        let passed = passed
            .iter()
            .map(|(rule, why)| Branch::leaf([(Tone::Aside, format!("not {}: {why}", placed(rule)))]));
        let noted = |note: &str, text| {
            Branch::leaf([(Tone::Aside, note.to_owned()), (Tone::Plain, format!(" {text}"))])
        };
        let edited = step.edited.iter().map(|text| noted("now", text));
        let reused = step.cse_hits.iter().map(|text| noted("reuses", text));
        let made = step.made.iter().map(|made| Branch::new(made, table, why));
        Branch { line, branches: passed.chain(edited).chain(reused).chain(made).collect() }
    }

    fn leaf(line: impl IntoIterator<Item = (Tone, String)>) -> Branch {
        Branch { line: Vec::from_iter(line), branches: Vec::new() }
    }
}

fn answered(answer: Answer, table: &Table) -> Vec<(Tone, String)> {
    let rule = answer.rule.map(|id| (Tone::Rule(id), format!(" by {}", placed(table.rule(id)))));
    [(Tone::Answer(answer.action), answer.to_string())].into_iter().chain(rule).collect()
}

fn placed(rule: &Rule) -> String {
    format!("{rule} at {}:{}", rule.file(), rule.line())
}

fn beyond_llc(reason: &str) -> (Tone, String) {
    (Tone::Notable, format!(", which llc cannot do: {reason}"))
}

#[doc(hidden)]
impl ExplainedStep {
    /// The rules of `table` that did not match before one did, each with the reason.
    pub fn passed_over<'t>(&self, table: &'t Table) -> Vec<(&'t Rule, String)> {
        if let Task::Legalize(query, _) = self.task { table.passed_over(&query) } else { Vec::new() }
    }
}
