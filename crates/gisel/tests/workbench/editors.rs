//! The editors' grammars keep up with the rule language.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

#[test]
fn both_grammars_know_the_word_that_opens_each_built_in_declaration() {
    let grammar: serde_json::Value =
        serde_json::from_str(&read("editors/vscode/rules.tmLanguage.json")).unwrap();
    let patterns = grammar["patterns"].as_array().unwrap().iter();
    let keywords = patterns.filter(|it| it["name"].as_str().is_some_and(|name| name.starts_with("keyword.")));
    let keywords: Vec<Regex> =
        keywords.map(|it| Regex::new(it["match"].as_str().unwrap()).unwrap()).collect();
    let vim = read("editors/vim/syntax/giselrules.vim");

    let mut folders = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../targets")];
    let (opening, mut seen) = (Regex::new(r"(?m)^[a-z]+").unwrap(), std::collections::BTreeSet::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rules") {
                seen.extend(
                    opening.find_iter(&fs::read_to_string(path).unwrap()).map(|it| it.as_str().to_owned()),
                );
            }
        }
    }
    assert!(seen.contains("rules") && seen.contains("expand"));
    for word in seen {
        assert!(keywords.iter().any(|keyword| keyword.is_match(&word)), "VS Code lacks `{word}`");
        assert!(vim.split_whitespace().any(|known| known == word), "Vim lacks `{word}`");
    }
}
