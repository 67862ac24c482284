//! An explanation, as JSON.

use gisel_legalizer::{Task, TaskResult};
use gisel_simulator::Unlegalized;
use gisel_workbench::{ExplainedStep, Explanation};
use serde::Serialize;

use super::View;
use crate::json::{AnswerJson, QueryJson, RuleJson};

#[derive(Serialize)]
pub(super) struct ExplainJson {
    pub functions: Vec<FunctionJson>,
}

#[derive(Serialize)]
pub(super) struct FunctionJson {
    name: String,
    processor: Option<String>,
    instructions: Vec<InstructionJson>,
    failure: Option<FailureJson>,
}

#[derive(Serialize)]
struct FailureJson {
    summary: String,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct InstructionJson {
    text: String,
    steps: Vec<StepJson>,
    swept: bool,
    cut_short: bool,
}

#[derive(Serialize)]
struct StepJson {
    #[serde(flatten)]
    task: TaskJson,
    /// Only with `--why`.
    #[serde(skip_serializing_if = "Option::is_none")]
    passed: Option<Vec<PassedJson>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llc_cannot: Option<&'static str>,
    edited: Option<String>,
    shared: Vec<String>,
    made: Vec<InstructionJson>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum TaskJson {
    Action { query: QueryJson, answer: Box<AnswerJson>, expansions: Vec<&'static str>, failed: bool },
    Combine { combine: Option<&'static str> },
    Dead,
}

#[derive(Serialize)]
struct PassedJson {
    rule: RuleJson,
    why: String,
}

impl View<'_> {
    pub(super) fn function_json(
        &self,
        name: &str,
        trees: &[Explanation],
        failure: Option<&Unlegalized>,
    ) -> FunctionJson {
        FunctionJson {
            name: name.to_owned(),
            processor: self.table.processor().map(str::to_owned),
            instructions: trees.iter().map(|tree| self.instruction_json(tree)).collect(),
            failure: failure.map(|it| FailureJson { summary: it.summary.clone(), notes: it.notes.clone() }),
        }
    }

    fn instruction_json(&self, tree: &Explanation) -> InstructionJson {
        InstructionJson {
            text: tree.text.clone(),
            steps: tree.steps.iter().map(|step| self.step_json(step)).collect(),
            swept: tree.is_swept,
            cut_short: tree.is_cut_short,
        }
    }

    fn step_json(&self, step: &ExplainedStep) -> StepJson {
        let task = match (step.task, step.result) {
            (Task::Legalize(query, answer), result) => TaskJson::Action {
                query: query.into(),
                answer: AnswerJson::new(answer, Some(self.table)).into(),
                expansions: step.expansions.iter().map(|name| name.as_str()).collect(),
                failed: result == TaskResult::Failed,
            },
            (_, TaskResult::Combined(combine)) => TaskJson::Combine { combine: Some(combine.name()) },
            (Task::Combine, _) => TaskJson::Combine { combine: None },
            _ => TaskJson::Dead,
        };
        let passed = self.passed(step).into_iter().map(|(rule, why)| PassedJson { rule: rule.into(), why });
        StepJson {
            task,
            passed: self.why.then(|| passed.collect()),
            llc_cannot: step.llc_cannot,
            edited: step.edited.clone(),
            shared: step.shared.clone(),
            made: step.made.iter().map(|made| self.instruction_json(made)).collect(),
        }
    }
}
