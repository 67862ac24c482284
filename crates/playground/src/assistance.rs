//! What the editor of the rules asks.

use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_simulator::Subtarget;
use gisel_workbench::{Assistant, Paragraph, Term};
use serde_json::{Value, json};

use crate::Result;
use crate::setup::{RULES_FILE, Setup};

pub fn complete(setup: &Setup, offset: usize) -> Result {
    let subtargets = subtargets(setup)?;
    let (word, terms) =
        Assistant { file: RULES_FILE, text: &setup.rules, subtargets: &subtargets }.complete(offset);
    let term = |term: &Term| json!({ "name": term.name, "kind": term.kind.name(), "spelling": term.spelling, "about": paragraphs(term.description()) });
    Ok(
        json!({ "from": setup.rules[..word.start].encode_utf16().count(), "terms": Vec::from_iter(terms.iter().map(term)) }),
    )
}

pub fn describe(setup: &Setup, offset: usize) -> Result {
    let subtargets = subtargets(setup)?;
    Ok(paragraphs(
        Assistant { file: RULES_FILE, text: &setup.rules, subtargets: &subtargets }.describe(offset).1,
    ))
}

/// The text of a built-in rule file.
pub fn file(setup: &Setup, name: &str) -> Result {
    let subtargets = subtargets(setup)?;
    let file = subtargets.iter().flat_map(|subtarget| subtarget.table().files()).find(|file| file.0 == name);
    Ok(file.ok_or_else(|| Diagnostic::new(format!("these processors do not read {name}")))?.1.into())
}

/// While the rules do not load, the tables without them serve.
fn subtargets(setup: &Setup) -> Result<Vec<Arc<Subtarget>>> {
    setup.subtargets().or_else(|_| Setup { rules: String::new(), ..setup.clone() }.subtargets())
}

fn paragraphs(paragraphs: Vec<Paragraph>) -> Value {
    let paragraph = |paragraph| match paragraph {
        Paragraph::Code(code) => json!({ "code": code }),
        Paragraph::Prose(prose) => json!({ "prose": prose }),
    };
    paragraphs.into_iter().map(paragraph).collect()
}
