//! Builds the plugin that `gisel export` writes for an overlay.

use std::path::Path;

use crate::Result;
use crate::workspace::{output, output_folder};

/// Exports `rules` and compiles them against LLVM's headers, where a warning is an error. Gives the plugin's path.
pub fn build(gisel: &str, rules: &str, cpu: Option<&String>, release: u32) -> Result<String> {
    let stem = output_folder("diff-llc")?.join(Path::new(rules).file_stem().unwrap_or_default());
    let [source, plugin] =
        ["cpp", "so"].map(|extension| stem.with_extension(extension).display().to_string());
    let (llvm, cpu) = (format!("--llvm={release}"), format!("--mcpu={}", cpu.map_or("", String::as_str)));
    output(&[gisel, "export", "--plugin", &llvm, &cpu, "--rules", rules, "-o", &source], "")?;
    let flags = output(&[&*format!("llvm-config-{release}"), "--cxxflags"], "")?.replace("-I/", "-isystem /");
    let own = ["-DNDEBUG", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", &source, "-o", &plugin];
    output(&Vec::from_iter(["c++"].into_iter().chain(flags.split_whitespace()).chain(own)), "")?;
    Ok(plugin)
}
