//! The modules keep to the layers that the crate's front page states.

use std::fs;
use std::path::Path;

const FRONT: &str = include_str!("../../src/lib.rs");

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The row of the table of layers that holds `module`, from the top.
fn layer(module: &str) -> usize {
    let mut rows = FRONT.lines().filter_map(|line| line.strip_prefix("//! | `")?.split('|').next());
    rows.position(|row| words(row).any(|name| name == module))
        .unwrap_or_else(|| panic!("{module} has no layer"))
}

/// The module behind `crate::name`, which may be a re-export.
fn module_of(name: &str) -> &str {
    let exports = FRONT.split("pub use ").skip(1);
    let export = exports
        .filter_map(|export| export.split_once("::"))
        .find(|(_, items)| words(items).any(|item| item == name));
    export.map_or(name, |(module, _)| module)
}

fn code_under(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_under(&entry.unwrap().path())).collect();
    }
    fs::read_to_string(path).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[test]
fn a_module_imports_only_from_below() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    for path in entries.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("lib.rs")) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        for tail in code_under(&path).split("crate::").skip(1) {
            let items = tail.strip_prefix('{').map_or(tail, |list| list.split('}').next().unwrap());
            let count = if tail.starts_with('{') { usize::MAX } else { 1 };
            for imported in words(items).take(count).map(module_of).filter(|&name| name != "gisel_rules") {
                assert!(imported == module || layer(imported) > layer(module), "{module} imports {imported}");
            }
        }
    }
}
