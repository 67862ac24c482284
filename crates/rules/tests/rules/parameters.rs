//! What Rust reads from rule files has a declared type.

use gisel_mir::Diagnostic;
use gisel_rules::{Loader, Parameter, Table};

use crate::query;

const SWITCH: Parameter<bool> = Parameter::new("Switch");
const WIDTH: Parameter<u32> = Parameter::new("Width");

fn try_load(text: &'static str) -> Result<Table, Diagnostic> {
    Loader::new(&[("root", text)], "root").parameters([SWITCH.declaration(), WIDTH.declaration()]).load()
}

#[test]
fn a_read_tells_a_value_from_no_definition_and_from_a_fault() {
    let table = try_load("let Width = 64 / (size(0) - 8)").unwrap();
    assert_eq!(table.read(WIDTH, &query(&table, "G_ADD s16")).unwrap(), Some(8));
    assert_eq!(table.read(SWITCH, &query(&table, "G_ADD s16")).unwrap(), None);
    assert_eq!(table.read(WIDTH, &query(&table, "G_ADD s8")).unwrap_err().message(), "division by zero");
    assert!(table.read(WIDTH, &query(&table, "G_ADD s4")).unwrap_err().message().ends_with("cannot be -16"));
    let table = try_load("let Switch = 1").unwrap();
    assert_eq!(table.read(SWITCH, &query(&table, "G_ADD s8")).unwrap(), Some(true));
}

#[test]
fn a_definition_of_another_kind_is_refused() {
    for (text, place, end) in [
        ("let Switch = s32", "root:1:14", "cannot be s32"),
        ("let Switch = 2", "root:1:14", "cannot be 2"),
        ("let Switch = size(0)", "root:1:14", "cannot be an integer"),
        ("let Switch(t) = true", "root:1:5", "cannot take parameters"),
        ("let Switch = flag(afn)", "root:1:14", "only a template can"),
        ("let Width = -1", "root:1:13", "cannot be -1"),
        ("let Width = isVector(0)", "root:1:13", "cannot be a condition"),
    ] {
        let error = try_load(text).expect_err(text);
        assert_eq!(error.location().unwrap().to_string(), place, "{error}");
        assert!(error.message().ends_with(end), "{error}");
    }
}
