//! A plugin for `llc -load`.

use super::heading::left_out;
use super::{File, Parts, SUBTARGET};
use crate::export::cpp::layout::lay_out;
use crate::export::cpp::names::quoted;
use crate::export::cpp::syntax::function;
use crate::export::edits::Edits;
use crate::export::error::Result;

/// The table that lays the exported rules over the target's, and the pass that runs it.
const OVERLAY: &str = include_str!("overlay.cpp");
const PASS: &str = include_str!("pass.cpp");

pub fn plugin(parts: &Parts<'_, '_>, edits: &Edits) -> Result<File> {
    let mut entries = parts.entry_points("LegalizerInfo", &["const LegalizerInfo &Target"], true);
    let opcodes = Vec::from_iter(parts.table.opcodes.iter().map(String::as_str)).join(", ");
    let body = format!("return is_contained<unsigned>({{{opcodes}}}, Opcode);");
    entries.push(function("static bool hasNewRules", &["unsigned Opcode"], "", &body));
    entries.push(OVERLAY.to_owned());
    let all = entries.concat();
    if let Some(missing) = parts.missing(&all).into_iter().next() {
        let error = missing.clone().with_message(format!("cannot export {}", missing.message()));
        return Err(error.with_help("without --plugin, the export declares a function in its place"));
    }
    let code = parts.with_functions(&entries, |_| false);
    let (notes, omissions) = left_out(&parts.omissions(&all, edits));
    Ok(File {
        title: parts.title(),
        notes: parts.edits() + &notes,
        header: None,
        includes: parts.includes(&code),
        code,
        omissions,
    })
}

/// The end of a plugin that is right for these `processors`, or else for all.
pub fn pass(processors: Option<&[&str]>) -> String {
    let test = processors.map_or("true".to_owned(), |names| {
        format!(
            "is_contained<StringRef>({{{}}}, ST.getCPU())",
            Vec::from_iter(names.iter().map(|it| quoted(it))).join(", ")
        )
    });
    format!(
        "\n{}\n{PASS}",
        lay_out(&function("static bool isExportedFor", &[SUBTARGET], "", &format!("return {test};")))
    )
}
