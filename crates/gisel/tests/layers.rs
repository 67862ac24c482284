//! Within a crate, Rust lets imports run in circles. Those of the rule language must not.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// A folder, and the words that none of its imports may hold.
const LAYERS: &[(&str, &str)] = &[
    ("rules/src/expr", "syntax|eval|load|table|Table"),
    ("rules/src/syntax", "eval|load|table|Table"),
    ("rules/src/eval", "load|Loader"),
];

#[test]
fn no_layer_imports_a_later_one() {
    for (folder, later) in LAYERS {
        let import =
            Regex::new(&format!(r"use (crate|super)::[^;]*\b({later})\b[^;]*|crate::({later})::")).unwrap();
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let text = fs::read_to_string(&path).unwrap();
            assert_eq!(import.find(&text).map(|found| found.as_str()), None, "{}", path.display());
        }
    }
}
