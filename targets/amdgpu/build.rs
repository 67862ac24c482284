//! Embeds the rule files, with those of the prelude, so that the list can be loaded by itself.

fn main() -> std::io::Result<()> {
    let prelude =
        (0..gisel_generic::RULE_FILES.len()).map(|index| format!("gisel_generic::RULE_FILES[{index}]"));
    gisel_generic::embed::rule_files("", prelude)
}
