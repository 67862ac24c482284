//! Builds the plugin that `gisel export` writes for an overlay.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// Exports `rules` and compiles them against LLVM's headers, where a warning is an error.
pub fn build(gisel: &Path, rules: &str, cpu: Option<&String>, release: u32) -> Result<PathBuf> {
    let name = Path::new(rules).file_stem().unwrap_or_default();
    let source = crate::workspace::output_folder("diff-llc").join(name).with_extension("cpp");
    let plugin = source.with_extension("so");
    let mut export = Command::new(gisel);
    export.args(["export", "--plugin", &format!("--llvm={release}"), "--rules", rules, "-o"]).arg(&source);
    output(export.args(cpu.map(|cpu| format!("--mcpu={cpu}"))))?;
    let flags = output(Command::new(format!("llvm-config-{release}")).arg("--cxxflags"))?;
    let mut compile = Command::new("c++");
    compile.args(flags.replace("-I/", "-isystem /").split_whitespace());
    compile.args(["-DNDEBUG", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]);
    output(compile.arg(source).arg("-o").arg(&plugin))?;
    Ok(plugin)
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
