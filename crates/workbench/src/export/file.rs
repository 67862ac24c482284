//! The exported file: its heading, the support that its functions need, and the plugin's pass.

use gisel_simulator::{Subtarget, Target};

use super::code::{comment, function, uses};
use super::{ExportForm, Translation};

const HEADING: &str = include_str!("cpp/heading.cpp");
/// Small functions with empty lines between. Each stands after those that it uses.
const SUPPORT: &str = include_str!("cpp/support.cpp");
const PLUGIN: &str = include_str!("cpp/plugin.cpp");

const COLUMNS: usize = 100;

/// `processors` are those that the code is right for, if not all.
pub fn assemble(
    code: &Translation,
    subtarget: &Subtarget,
    form: ExportForm,
    processors: Option<&[&str]>,
) -> String {
    let release = subtarget.table().release().map_or(String::new(), |release| format!(" {release}"));
    let mut text =
        comment("//", &[&format!("Exported by gisel from {}, for LLVM{release}.", code.files.join(", "))]);
    if let Some(names) = processors {
        text += "//\n// It uses what the tables of other processors define differently, so it is right only for:\n";
        text.extend(names.chunks(8).map(|names| comment("//  ", &[&names.join(", ")])));
    }
    let mut body: String = code.functions.lines().map(wrap).collect();
    if form == ExportForm::Plugin {
        let quoted: Vec<String> =
            processors.unwrap_or_default().iter().map(|name| format!("{name:?}")).collect();
        let test = processors.map_or("true".to_owned(), |_| {
            format!("is_contained<StringRef>({{{}}}, ST.getCPU())", quoted.join(", "))
        });
        let check =
            function("bool isExportedFor", &["const TargetSubtargetInfo &ST"], &format!("return {test};"));
        body += &format!("\n{}\n{PLUGIN}", check.lines().map(wrap).collect::<String>());
    }
    let headers = intrinsic_headers(&body, subtarget.simulator().target());
    let body = SUPPORT.trim_end().rsplit("\n\n").fold(body, |body, function| match name_of(function) {
        Some(name) if uses(&body, name) => format!("{function}\n\n{body}"),
        _ => body,
    });
    let heading = HEADING.replace("#include <limits>", &format!("{headers}#include <limits>"));
    format!("{text}\n{heading}\n{body}")
}

/// The name that a piece of the support defines.
fn name_of(definition: &str) -> Option<&str> {
    let line = definition.lines().find(|line| line.starts_with("static ") || line.starts_with("struct "))?;
    line.split_once('(').or(line.split_once(" :"))?.0.rsplit([' ', '&']).next()
}

/// Breaks a long line of code after an operator or a comma, the least nested that fits.
fn wrap(line: &str) -> String {
    let margin = line.len() - line.trim_start().len();
    let (mut text, mut rest) = (String::new(), line.to_owned());
    while rest.len() > COLUMNS && !rest.trim_start().starts_with("//") {
        let depth = |at: usize| {
            rest[..at].matches(['(', '{']).count() as isize - rest[..at].matches([')', '}']).count() as isize
        };
        let ends = ["&& ", "|| ", ", ", "? ", ": "]
            .into_iter()
            .flat_map(|mark| rest.match_indices(mark).map(|(at, mark)| at + mark.len()));
        let Some(end) = ends.filter(|&end| end <= COLUMNS).max_by_key(|&end| (-depth(end), end)) else {
            break;
        };
        text += &format!("{}\n", rest[..end].trim_end());
        rest = format!("{}{}", " ".repeat(margin + 4), &rest[end..]);
    }
    text + &rest + "\n"
}

/// The `#include` lines for the target's intrinsics that `body` names.
fn intrinsic_headers(body: &str, target: &Target) -> String {
    let prefix = target.architecture().trim_end_matches(|it: char| it.is_ascii_digit());
    let (usual, listed) = (prefix.to_ascii_uppercase(), target.info.intrinsic_headers);
    (listed.iter().copied().chain(listed.is_empty().then_some((prefix, &*usual))))
        .filter(|(prefix, _)| body.contains(&format!("Intrinsic::{prefix}_")))
        .map(|(_, target)| format!("#include \"llvm/IR/Intrinsics{target}.h\"\n"))
        .collect()
}
