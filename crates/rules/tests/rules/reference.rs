//! The examples in the language reference load.

use std::path::Path;

/// The `rules` blocks of the reference page.
pub fn examples() -> Vec<String> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let page = std::fs::read_to_string(docs.join("reference/rule-language.md")).unwrap();
    let blocks = page.split("```rules\n").skip(1);
    blocks.map(|block| block.split_once("```").unwrap().0.to_owned()).collect()
}

#[test]
fn examples_load() {
    let examples = examples();
    assert!(examples.len() >= 6);
    for example in examples {
        crate::load(&example);
    }
}
