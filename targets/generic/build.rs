//! Embeds the rule files.

#[path = "src/embed.rs"]
mod embed;

fn main() -> std::io::Result<()> {
    embed::rule_files("generic/", [])
}
