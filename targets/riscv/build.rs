//! Embeds the rule files.

fn main() -> std::io::Result<()> {
    gisel_generic::embed::rule_files("", [])
}
