//! Within a crate, Rust lets imports run in circles. These tests do not.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};

/// The crates, or folders in them, whose modules must form layers.
const ACYCLIC: &[&str] = &["cli", "interp", "legalizer", "tools", "verify", "workbench/export"];

/// A file imports a module if its code, outside comments and unit tests, has a path that starts with `crate`
/// or `super` and leads there. A path is followed through the `use` lines of `lib.rs` and `mod.rs`, to the
/// module that defines the item. Calling a method is no import, even if another file holds its `impl`.
///
/// The files and subfolders of each folder must not import one another in a circle, where a subfolder imports
/// all that the files in it do. A `mod.rs` and the files under it may use one another: it holds what they
/// have in common, and dispatches to them.
#[test]
fn modules_import_no_cycle() {
    for name in ACYCLIC {
        let mut parts = Path::new(name).iter();
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(parts.next().unwrap()).join("src");
        let mut edges = BTreeSet::new();
        add_imports(&root, &parts.fold(root.clone(), |path, part| path.join(part)), &mut edges);
        assert!(!edges.is_empty(), "no import was found in {name}");
        // An import is on no cycle if its target imports nothing, or nothing imports its source.
        while let Some(edge) = edges.iter().find(|(from, to)| {
            edges.iter().all(|(other, _)| other != to) || edges.iter().all(|(_, other)| other != from)
        }) {
            edges.remove(&edge.clone());
        }
        assert!(edges.is_empty(), "these imports form a cycle: {edges:#?}");
    }
}

/// Adds the imports of `module` and of all under it, each as a pair of siblings. A module is the path of its
/// folder, or of its file without `.rs`.
fn add_imports(root: &Path, module: &Path, edges: &mut BTreeSet<(PathBuf, PathBuf)>) {
    for path in
        paths_in(module).iter().filter(|path| path.starts_with("crate::") || path.starts_with("super::"))
    {
        let target = resolve(root, module, path);
        let mut levels = module.iter().zip(&target);
        if let Some(fork) = levels.position(|(own, other)| own != other) {
            edges.insert((module.iter().take(fork + 1).collect(), target.iter().take(fork + 1).collect()));
        }
    }
    let children =
        fs::read_dir(module).into_iter().flatten().map(|entry| entry.unwrap().path().with_extension(""));
    for child in children.filter(|child| !child.ends_with("mod") && !child.ends_with("lib")) {
        add_imports(root, &child, edges);
    }
}

/// The module that defines what `path` names in `module`; for an item of another crate, the last one on the way.
fn resolve(root: &Path, module: &Path, path: &str) -> PathBuf {
    let (first, rest) = path.split_once("::").unwrap_or((path, ""));
    let is_use = |path: &&String| module.is_dir() && path.ends_with(&format!("::{first}"));
    match first {
        "crate" => resolve(root, root, rest),
        "super" => resolve(root, module.parent().unwrap(), rest),
        "" => module.to_owned(),
        _ if file_of(&module.join(first)).is_some() => resolve(root, &module.join(first), rest),
        _ => paths_in(module).iter().find(is_use).map_or(module.to_owned(), |it| resolve(root, module, it)),
    }
}

fn file_of(module: &Path) -> Option<PathBuf> {
    [module.join("lib.rs"), module.join("mod.rs"), module.with_extension("rs")]
        .into_iter()
        .find(|it| it.is_file())
}

/// The paths of several segments in the code of `module`, with `a::{b, c}` spelled out.
fn paths_in(module: &Path) -> Vec<String> {
    let text = file_of(module).map_or(String::new(), |file| fs::read_to_string(file).unwrap());
    let lines = text.lines().take_while(|&line| line != "#[cfg(test)]");
    let mut code = Vec::from_iter(lines.flat_map(|line| line.split("//").next())).join(" ");
    let (group, path) = (Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap(), Regex::new(r"\w+(::\w+)+").unwrap());
    while group.is_match(&code) {
        let spell =
            |it: &Captures| it[2].split(',').map(|item| format!("{}{},", &it[1], item.trim())).collect();
        code = group.replace_all(&code, |it: &Captures| -> String { spell(it) }).into_owned();
    }
    path.find_iter(&code).map(|found| found.as_str().to_owned()).collect()
}

/// A folder of the rule language, and the words that none of its imports may hold.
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
