//! For build scripts: embeds the `rules` folder of a package in its library.

use std::path::Path;
use std::{env, fs, io};

use walkdir::WalkDir;

/// Writes `$OUT_DIR/rule_files.rs`, a slice with the name and the text of each rule file. The names
/// start with `prefix`. `others` are expressions for further entries.
pub fn rule_files(prefix: &str, others: impl IntoIterator<Item = String>) -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = Vec::new();
    for entry in WalkDir::new("rules") {
        let path = entry?.path().to_string_lossy().replace('\\', "/");
        paths.extend(path.strip_prefix("rules/").filter(|name| name.ends_with(".rules")).map(str::to_owned));
    }
    paths.sort();
    let entry = |path| {
        format!(r#"("{prefix}{path}", include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/{path}")))"#)
    };
    let entries: Vec<String> = paths.into_iter().map(entry).chain(others).collect();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("rule_files.rs"), format!("&[{}]", entries.join(",")))
}
