//! Rule text in, answers, instructions or errors out.

mod answers;
mod deferral;
mod errors;
mod layers;
mod parameters;
mod reference;
mod templates;
mod view;

use gisel_mir::{Diagnostic, parse_type};
use gisel_rules::{Loader, NameKind, Query, Table};

/// Loads `text` as an overlay of an empty target that has one Rust hook of each kind.
fn try_load(text: &str) -> Result<Table, Diagnostic> {
    let root = "feature fast\nfeature 16-bit\nprocessor default: +16-bit\naddrspace 3: 32";
    Loader::new(&[("root.rules", root)], "root.rules")
        .names(NameKind::Recipe, ["by_hand"])
        .names(NameKind::Step, ["freeze"])
        .names(NameKind::Fact, ["seven", "unknowable"])
        .names(NameKind::Combine, ["trunc-of-trunc"])
        .predicate("isOdd", |query| query.types[0].bits() % 2 == 1)
        .overlay("test.rules", text)
        .load()
}

fn load(text: &str) -> Table {
    try_load(text).unwrap_or_else(|error| panic!("{error}"))
}

/// Reads `G_SHL s32, s8`.
fn query(table: &Table, text: &str) -> Query {
    let (opcode, types) = text.split_once(' ').unwrap();
    let types: Vec<_> = types.split(", ").map(|ty| parse_type(ty, table.dialect()).unwrap()).collect();
    Query::new(table.dialect().opcode(opcode).unwrap(), &types)
}

/// The lines of a table whose columns ` | ` separates.
fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    table.trim().lines().map(|line| Vec::from_iter(line.split(" | ").map(str::trim)).try_into().expect(line))
}

fn answer(table: &Table, text: &str) -> String {
    table.answer(&query(table, text)).to_string()
}
