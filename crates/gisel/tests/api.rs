//! `api.txt` lists all that the crate promises, as rustdoc shows it. A change to the list must be made on purpose.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use regex_lite::Regex;

/// Each exported name, and each of its methods, fields, variants and constants. Implementations of traits are left out.
fn public_items(pages: &Path) -> BTreeSet<String> {
    let page = |name: &str| fs::read_to_string(pages.join(name)).unwrap();
    let [link, member, end] = [
        r#"<li><a href="([^"\#]+)">([\w:]+)</a>"#,
        r#" id="(?:method|tymethod|structfield|variant|associatedconstant)\.(\w+)""#,
        r#" id="(trait-implementations|synthetic-implementations|foreign-impls|implementors)""#,
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let (all, mut items) = (page("all.html"), BTreeSet::new());
    for (_, [file, path]) in link.captures_iter(&all).map(|it| it.extract()) {
        // `mir::Function` is `Function`, and `mir::op` is `op`: what they hold is listed once.
        let at_root =
            path.split_once("::").map(|it| it.1).filter(|rest| all.contains(&format!("\">{rest}</a>")));
        let text = if at_root.is_some() { String::new() } else { page(file) };
        let members = member.captures_iter(end.split(&text).next().unwrap());
        items.extend(members.map(|member| format!("{path}::{}\n", &member[1])));
        items.extend(at_root.is_none_or(|rest| !rest.contains("::")).then(|| format!("{path}\n")));
    }
    items
}

#[test]
fn the_public_items_are_the_listed_ones() {
    let (built, list) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("api"), "tests/api.txt");
    let mut cargo = Command::new(env!("CARGO"));
    let ran = cargo.args(["doc", "--no-deps", "--lib", "--target-dir"]).arg(&built).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let actual = public_items(&built.join("doc/gisel"));
    let listed = fs::read_to_string(list).unwrap().lines().map(|line| format!("{line}\n")).collect();
    let changed: String = actual.symmetric_difference(&listed).cloned().collect();
    if env::var_os("GISEL_BLESS").is_some() {
        fs::write(list, String::from_iter(actual)).unwrap();
    }
    assert!(changed.is_empty(), "these were added or removed; GISEL_BLESS=1 rewrites {list}:\n{changed}");
}
