//! The editors' grammars keep up with the rule language.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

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

    let files = WalkDir::new("../../targets").into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "rules"));
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let seen =
        BTreeSet::from_iter(Regex::new(r"(?m)^[a-z]+").unwrap().find_iter(&text).map(|it| it.as_str()));
    assert!(seen.contains("rules") && seen.contains("expand"));
    for word in seen {
        assert!(keywords.iter().any(|keyword| keyword.is_match(word)), "VS Code lacks `{word}`");
        assert!(vim.split_whitespace().any(|known| known == word), "Vim lacks `{word}`");
    }
}
