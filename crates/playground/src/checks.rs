//! The tasks that may take long: lint, verify and export.

use std::sync::{Arc, LazyLock};

use gisel_mir::{Diagnostic, Function};
use gisel_simulator::Subtarget;
use gisel_workbench::verification::Verifier;
use gisel_workbench::{Check, Depth, ExportForm, Footprints, Review};
use serde_json::{Value, json};

use crate::setup::{Input, Setup};
use crate::{Result, remarks};

static FOOTPRINTS: LazyLock<Footprints> = LazyLock::new(Footprints::default);

/// What a check says about the rules, or null if there are none.
pub fn review(setup: &Setup, check: Check, depth: Depth) -> Result {
    let subtargets = setup.subtargets()?;
    if !subtargets.iter().any(|subtarget| subtarget.has_users_rules()) {
        return Ok(Value::Null);
    }
    let Review { remarks: all, summary, passes, is_complete } =
        check.run(depth, &subtargets, &FOOTPRINTS, &|_, _| {});
    Ok(json!({ "remarks": remarks(&all), "summary": summary, "passes": passes, "isComplete": is_complete }))
}

/// The verdicts on the input, for each processor.
pub fn test(setup: &Setup) -> Result {
    let input = setup.input()?;
    let column = |subtarget: &Arc<Subtarget>| {
        Ok(json!({ "processor": subtarget.processor(), "verdicts": verdicts(setup, &input, subtarget)? }))
    };
    setup.subtargets()?.iter().map(column).collect()
}

/// The C++ for each processor, or why there is none.
pub fn export(setup: &Setup) -> Result {
    if setup.rules.trim().is_empty() {
        return Ok(json!([]));
    }
    let form = if setup.is_own_target() { ExportForm::Class } else { ExportForm::Patch };
    let column = |subtarget: &Arc<Subtarget>| match gisel_workbench::export(subtarget.simulator(), form) {
        Ok(code) => json!({ "processor": subtarget.processor(), "code": code }),
        Err(error) => json!({ "processor": subtarget.processor(), "errors": remarks(&[error.into()]) }),
    };
    Ok(setup.subtargets()?.iter().map(column).collect())
}

fn verdicts(
    setup: &Setup,
    input: &Input,
    subtarget: &Subtarget,
) -> std::result::Result<Vec<Value>, Diagnostic> {
    let verdict = |function: &Function, subtarget: &Subtarget| {
        let (verdict, text) = match Verifier::new(subtarget.simulator().target()).verify(function, subtarget)
        {
            Ok(report) => (report.verdict.name(), report.to_string()),
            Err(failure) => ("unchecked", format!("unchecked: {}", failure.summary)),
        };
        json!({ "verdict": verdict, "text": format!("{}: {text}", function.name) })
    };
    match input {
        Input::Nothing => Ok(Vec::new()),
        Input::Query(text) => Ok(vec![verdict(&setup.probe(text, subtarget)?.function, subtarget)]),
        Input::Mir(module) => {
            subtarget.simulator().map_functions(module, |job| verdict(job.function, job.subtarget))
        }
    }
}
