//! The whole `LegalizerInfo` of a new back end.

use indexmap::IndexMap;

use super::heading::{Omission, left_out, position, section};
use super::{CONTEXT, File, Parts, SUBTARGET};
use crate::export::cpp::layout::lay_out;
use crate::export::cpp::names::camel_case;
use crate::export::cpp::syntax::{enumeration, function, indent};
use crate::export::edits::Edits;

const FAILURE: &str = "return false;\n";

/// How many declarations of one kind the heading quotes.
const QUOTED: usize = 4;

pub fn class(parts: &Parts<'_, '_>, edits: &Edits) -> File {
    let mut target = camel_case(parts.subtarget.simulator().target().architecture());
    if !target.starts_with(char::is_alphabetic) {
        target.insert_str(0, "Target");
    }
    let (class, table) = (format!("{target}LegalizerInfo"), parts.table);
    let mut rules = parts.expressions.unit.declare_constants(&table.declarations);
    // LLVM 23, which has typed scalars, no longer has these tables.
    if !parts.expressions.has_kinds() {
        rules += "\ngetLegacyLegalizerInfo().computeTables();\n";
    }
    let mut declarations = format!("explicit {class}({SUBTARGET});\n");
    let mut methods = vec![function(&format!("{class}::{class}"), &[SUBTARGET], "", rules.trim_start())];
    let observer = ["LostDebugLocObserver &LocObserver"];
    // Each with the body that `LegalizerInfo` has already.
    for (name, more, body, usual) in [
        ("legalizeCustom", &observer[..], parts.custom_body(FAILURE), FAILURE),
        ("legalizeIntrinsic", &[], parts.intrinsic_body(), "return true;\n"),
    ] {
        if body != usual {
            let parameters = [&CONTEXT, more].concat();
            declarations += &format!("\nbool {name}({}) const override;\n", parameters.join(", "));
            methods.push(function(&format!("bool {class}::{name}"), &parameters, " const", &body));
        }
    }

    let missing =
        table.omissions.iter().cloned().chain(parts.missing(&methods.concat())).map(Omission::unexplained);
    let (choices, mut omitted): (Vec<_>, Vec<_>) =
        parts.switches(edits).into_iter().chain(missing).partition(|it| it.is_choice);
    let mut declared = IndexMap::<&str, Vec<String>>::new();
    for (what, place) in parts.others() {
        match what.contains("combine") {
            true => omitted.push(Omission::unexplained(
                place.error(format!("`{}`, a switch that has no C++", place.line())),
            )),
            false => declared.entry(what).or_default().push(format!(
                "`{}` ({})",
                place.line(),
                position(&place.error(""))
            )),
        }
    }
    let listed = |start: &str, opcodes: &[String]| {
        (!opcodes.is_empty()).then(|| format!("{start} {}.", enumeration(opcodes)))
    };
    let needs = [
        Some(format!(
            "A subtarget whose getLegalizerInfo gives this {class}, and the GlobalISel passes in its TargetPassConfig."
        )),
        Some("A CallLowering, for arguments, results and calls.".to_owned()),
        listed("A RegisterBankInfo and an InstructionSelector for what is legal of", &table.legal),
        listed("Library routines, with their names in RuntimeLibcalls.td, for", &table.called),
    ];
    let quote = |(what, lines): (&str, Vec<String>)| {
        let more = (lines.len() > QUOTED).then(|| format!("{} more", lines.len() - QUOTED));
        format!(
            "What the rules declare as {what}: {}.",
            enumeration(lines.into_iter().take(QUOTED).chain(more))
        )
    };
    let needs = needs
        .into_iter()
        .flatten()
        .chain(declared.into_iter().map(quote))
        .chain(choices.iter().map(Omission::item));
    let (notes, omissions) = left_out(&omitted);
    let notes = section("The rest of the back end must provide:", needs) + &parts.edits() + &notes;
    let code = parts.with_functions(&methods, |_| false);
    let header = Some(header(&target, &class, &declarations));
    File { title: parts.title(), notes, header, includes: parts.includes(&code), code, omissions }
}

fn header(target: &str, class: &str, declarations: &str) -> String {
    let (guard, declarations) =
        (format!("LLVM_LIB_TARGET_{target}_{class}_H").to_uppercase(), lay_out(&indent(declarations)));
    format!(
        r#"#ifndef {guard}
#define {guard}

#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"

namespace llvm {{

class TargetSubtargetInfo;

class {class} : public LegalizerInfo {{
public:
{declarations}}};

}} // namespace llvm

#endif
"#
    )
}
