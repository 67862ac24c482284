//! MIR text in; text or a diagnostic out. What is expected of a body is what llc-22 prints for it.

mod bodies;
mod documents;
mod errors;
mod ir_module;
mod layout;
mod values;
mod verifier;

use gisel_mir::{Diagnostic, Dialect, Function, OpcodeInfo, Properties, Signature, parse_functions};

fn dialect() -> Dialect {
    let mut dialect = Dialect::default();
    dialect.set_address_space(Some(3), 32, true);
    dialect.set_address_space(Some(5), 32, true);
    dialect.declare(OpcodeInfo::new(
        "RETURN",
        Signature::UNTYPED,
        Properties::TERMINATOR | Properties::BARRIER,
    ));
    dialect
}

fn try_parse(text: &str) -> Result<Function, Diagnostic> {
    parse_functions("test.mir", text, &dialect()).map(|mut functions| functions.remove(0))
}

#[track_caller]
fn parse(text: &str) -> Function {
    try_parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A function of one block, which has these registers before `lines`.
fn with_values(lines: &str) -> String {
    let values = ["s32", "s64", "s1", "p1", "p3", "<2 x s16>", "<4 x s16>", "s16"];
    let values = values.iter().enumerate().map(|(number, ty)| format!("    %{number}:_({ty}) = COPY $r\n"));
    let lines = lines.lines().map(|line| format!("    {line}\n"));
    format!("name: f\nbody: |\n  bb.0:\n{}", values.chain(lines).collect::<String>())
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}
