//! Functions to paste into a back end of LLVM, and into its generic code.

use super::heading::left_out;
use super::{File, NO_RESULT, OPCODE, Parts};
use crate::export::cpp::syntax::{comment, function, renamed};
use crate::export::edits::Edits;
use crate::export::template::Shape;

pub fn patch(parts: &Parts<'_, '_>, edits: &Edits) -> File {
    let back_end = parts.expressions.back_end;
    let class =
        back_end.map_or("the target's LegalizerInfo".to_owned(), |it| format!("{}LegalizerInfo", it.name));
    let (own, generic) = (parts.entry_points(&class, &[], false), Vec::from_iter(lowering(parts)));
    let [for_own, for_generic] =
        [&own, &generic].map(|entries| parts.expressions.unit.needed_by(&entries.concat()));

    let mut code = parts.with_functions(&own, |place| for_generic.contains_key(&place));
    let mut includes = String::new();
    if let Some(back_end) = back_end {
        let has_accessor = back_end.accessors.iter().any(|it| code.contains(&format!("ST.{}()", it.1)));
        if has_accessor {
            let getter = format!("getSubtarget<{}>()", back_end.subtarget);
            code =
                renamed(&code, "TargetSubtargetInfo", back_end.subtarget).replace("getSubtarget()", &getter);
        }
        if has_accessor || code.contains(&format!("{}::", back_end.name)) {
            includes = format!("#include \"{}.h\"\n", back_end.subtarget);
        }
    }
    if !generic.is_empty() {
        let shared =
            Vec::from_iter(for_generic.iter().filter(|it| for_own.contains_key(it.0)).map(|it| it.1.text()));
        let sections = [
            ("For both of the files below".to_owned(), shared.join("\n")),
            (
                "For LegalizerHelper.cpp".to_owned(),
                parts.with_functions(&generic, |place| for_own.contains_key(&place)),
            ),
            (format!("For {class}{}", if back_end.is_some() { ".cpp" } else { "" }), code),
        ];
        let section = |(title, text): (String, String)| {
            (!text.is_empty()).then(|| format!("//===- {title} -===//\n\n{text}"))
        };
        code = Vec::from_iter(sections.into_iter().filter_map(section)).join("\n");
    }
    let (notes, omissions) = left_out(&parts.omissions(&[own, generic].concat().concat(), edits));
    includes += &parts.includes(&code);
    File { title: parts.title(), notes: parts.edits() + &notes, header: None, includes, code, omissions }
}

/// The method that chooses among the new generic lowerings, if there are any.
fn lowering(parts: &Parts<'_, '_>) -> Option<String> {
    let purpose = "This belongs at the start of LegalizerHelper::lower, which goes on if there is no result. \
        Declare it and the methods above in LegalizerHelper.h.";
    let head = format!("{} LegalizerHelper::lowerByTemplate", Shape::Method.result(true));
    let body = parts.switch(OPCODE, &parts.table.lower, NO_RESULT, Shape::Method);
    (!parts.table.lower.is_empty())
        .then(|| comment("///", purpose) + &function(&head, &["MachineInstr &MI"], "", &body))
}
