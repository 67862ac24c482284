//! An explanation, as JSON.

use gisel_legalizer::{Task, TaskResult};
use gisel_simulator::Unlegalized;
use gisel_workbench::{ExplainedStep, Explanation};
use serde_json::{Value, json};

use super::view::View;
use crate::print::json::{self, list, with};

pub fn function(view: &View, name: &str, trees: &[Explanation], failure: Option<&Unlegalized>) -> Value {
    json!({
        "name": name,
        "processor": view.subtarget.table().processor(),
        "release": view.subtarget.table().release(),
        "instructions": list(trees, |tree| instruction(view, tree)),
        "failure": failure.map(|it| json!({ "summary": it.summary, "notes": it.notes })),
    })
}

fn instruction(view: &View, tree: &Explanation) -> Value {
    let steps = list(&tree.steps, |it| step(view, it));
    json!({ "text": tree.text, "steps": steps, "swept": tree.is_swept, "cut_short": tree.is_cut_short })
}

fn step(view: &View, step: &ExplainedStep) -> Value {
    let mut object = match (step.task, step.result) {
        (Task::Legalize(query, answer), result) => json!({
            "kind": "action",
            "query": json::query(query),
            "answer": json::answer(answer, Some(view.subtarget.table())),
            "expansions": list(&step.expansions, |name| name.as_str().into()),
            "failed": result == TaskResult::Failed,
        }),
        (_, TaskResult::Combined(combine)) => json!({ "kind": "combine", "combine": combine.name() }),
        (Task::Combine, _) => json!({ "kind": "combine", "combine": null }),
        _ => json!({ "kind": "dead" }),
    };
    (object["edited"], object["shared"]) = (json!(step.edited), json!(step.cse_hits));
    object["made"] = list(&step.made, |made| instruction(view, made));
    let passed = view.why.then(|| {
        list(
            step.passed_over(view.subtarget.table()),
            |(rule, why)| json!({ "rule": json::rule(rule), "why": why }),
        )
    });
    with(with(object, "passed", passed), "llc_cannot", step.llc_cannot)
}
