//! The engine of the playground: the workbench behind one function from JSON to JSON.
//!
//! `web/` holds the page, and `cargo xtask playground` builds both. `web/src/engine.js` has the types of the answers.

mod assistance;
mod checks;
mod code;
#[cfg(target_family = "wasm")]
mod exports;
mod setup;

use gisel_mir::Diagnostic;
use gisel_workbench::{Check, Depth, Remark};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::setup::Setup;

/// A question about the page's state.
#[derive(Deserialize)]
struct Request {
    setup: Setup,
    #[serde(flatten)]
    task: Task,
}

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "lowercase")]
enum Task {
    Choices,
    /// Gives nothing but the errors of the rules.
    Load,
    Code,
    Export,
    /// Verifies the input.
    Test,
    Lint {
        depth: Depth,
    },
    Verify {
        depth: Depth,
    },
    /// `before` is the text of the rules up to the cursor.
    Complete {
        before: String,
    },
    Describe {
        before: String,
    },
    File {
        name: String,
    },
}

/// Why a task has no result.
struct Errors(Vec<Remark>);

type Result<T = Value> = std::result::Result<T, Errors>;

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Errors {
        Errors(error.all().map(|it| it.clone().into()).collect())
    }
}

/// Answers a request with `{ result }` or `{ errors }`.
pub fn answer(request: &[u8]) -> String {
    let request = serde_json::from_slice(request).map_err(|cause| Diagnostic::new(cause.to_string()).into());
    let result = request.and_then(|Request { setup, task }| match task {
        Task::Choices => setup.choices(),
        Task::Load => setup.subtargets().map(|_| Value::Null),
        Task::Code => code::columns(&setup),
        Task::Export => checks::export(&setup),
        Task::Test => checks::test(&setup),
        Task::Lint { depth } => checks::review(&setup, Check::Lint, depth),
        Task::Verify { depth } => checks::review(&setup, Check::Verify, depth),
        Task::Complete { before } => assistance::complete(&setup, before.len()),
        Task::Describe { before } => assistance::describe(&setup, before.len()),
        Task::File { name } => assistance::file(&setup, &name),
    });
    match result {
        Ok(result) => json!({ "result": result }).to_string(),
        Err(Errors(errors)) => json!({ "errors": remarks(&errors) }).to_string(),
    }
}

fn remarks(remarks: &[Remark]) -> Value {
    let remark = |remark: &Remark| {
        let place = remark.diagnostic.location().zip(remark.diagnostic.end()).map(|(start, end)| {
            json!({ "file": start.file, "line": start.line, "column": start.column, "endLine": end.line, "endColumn": end.column })
        });
        let severity = if remark.diagnostic.is_warning() { "warning" } else { "error" };
        json!({ "text": remark.text(), "severity": severity, "place": place, "mir": remark.mir })
    };
    remarks.iter().map(remark).collect()
}
