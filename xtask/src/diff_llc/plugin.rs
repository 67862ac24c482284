//! Builds a plugin for llc from what `gisel export` writes.

use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

use crate::Result;
use crate::workspace::{output, output_folder};

/// What makes a plugin of a class called `ExportedInfo`.
const PASS: &str = include_str!("../../../crates/workbench/src/export/file/pass.cpp");
/// Such a class, which stands for the target's after a patch.
const PATCHED: &str = include_str!("patched.cpp");
const FOR_ANY_PROCESSOR: &str = "static bool isExportedFor(const TargetSubtargetInfo &) { return true; }\n";

/// Which of the exports is tried.
#[derive(Clone, Copy)]
pub enum Form {
    /// That of `--plugin`.
    Plugin,
    /// The patch, applied as its comments say.
    Patch,
    /// The class of a whole target.
    Class,
}

/// Exports what the `options` of gisel choose, and compiles that against LLVM's headers, where a warning is an error.
/// Gives the plugin's path.
pub fn build(gisel: &str, options: &[String], form: Form, release: u32) -> Result<String> {
    let folder = output_folder("diff-llc")?;
    let name = options.last().and_then(|it| Path::new(it.split('=').next_back()?).file_stem());
    let [source, plugin] = ["cpp", "so"].map(|it| {
        folder.join(name.unwrap_or_default()).with_extension(format!("{release}.{it}")).display().to_string()
    });
    let export = |more: &[&str]| {
        output(
            &Vec::from_iter(
                [gisel, "export"].iter().chain(more).copied().chain(options.iter().map(String::as_str)),
            ),
            "",
        )
    };
    let code = match form {
        Form::Plugin => export(&["--plugin"])?,
        Form::Patch => applied(&export(&[])?) + FOR_ANY_PROCESSOR + PASS,
        Form::Class => {
            let code = export(&[])?;
            let class =
                Regex::new(r"class (\w+LegalizerInfo)")?.captures(&code).ok_or("no class was exported")?;
            format!("{code}using ExportedInfo = {};\n{FOR_ANY_PROCESSOR}{PASS}", &class[1])
        }
    };
    if fs::read_to_string(&source).ok().as_ref() == Some(&code) && Path::new(&plugin).exists() {
        return Ok(plugin);
    }
    _ = fs::remove_file(&plugin);
    fs::write(&source, code)?;

    let flags = output(&[&*format!("llvm-config-{release}"), "--cxxflags"], "")?.replace("-I/", "-isystem /");
    let compile = |more: &[&str]| {
        // Random rules compare what is always equal.
        let own = ["-DNDEBUG", "-Wall", "-Wextra", "-Werror", "-Wno-tautological-compare", "-fPIC"];
        output(
            &Vec::from_iter(
                ["c++"].into_iter().chain(flags.split_whitespace()).chain(own).chain(more.iter().copied()),
            ),
            "",
        )
    };
    // Most of the time goes into the headers, so those of the pass are compiled once.
    let header = folder.join(format!("llvm-{release}.h")).display().to_string();
    let includes = String::from_iter(PASS.split_inclusive('\n').filter(|line| line.starts_with("#include")));
    let includes = format!("// {flags}#include \"llvm/CodeGen/GlobalISel/LegalizerHelper.h\"\n{includes}");
    if fs::read_to_string(&header).ok().as_ref() != Some(&includes) {
        fs::write(&header, includes)?;
        compile(&["-x", "c++-header", &header])?;
    }
    compile(&["-include", &header, "-shared", &source, "-o", &plugin])?;
    Ok(plugin)
}

/// Does what the comments of `patch` ask for, and nothing else.
fn applied(patch: &str) -> String {
    let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
    let (mut patch, continued) = (patch.to_owned(), regex(r"(?m)^( *// .*)\n *// "));
    while continued.is_match(&patch) {
        patch = continued.replace_all(&patch, "$1 ").into_owned();
    }
    let (instruction, opcode) = (
        r"Take [^.;]* out of|\{[^}]*\} together[^.]*\. This replaces|any declaration of [^.]*",
        regex(r"G_\w+"),
    );
    let instruction = regex(instruction);
    let taken = Vec::from_iter(
        instruction.find_iter(&patch).flat_map(|it| opcode.find_iter(it.as_str())).map(|it| it.as_str()),
    );
    let copy = |it: &Captures| {
        format!("copyRules(LI.getActionDefinitionsBuilder({0}), ST, {0}, {1});", &it[1], it.get(2).is_some())
    };
    let code = regex(r"// The rules that (G_\w+)[^.]*? had go here(, with custom in the place of lower)?\.")
        .replace_all(&patch, copy);
    let (start, end) = PATCHED.split_once("// PATCH\n").expect("the patch has its place");
    let absent =
        ["legalizeByTemplate", "legalizeIntrinsicByTemplate"].into_iter().filter(|name| !code.contains(name));
    let absent = absent.map(|name| {
        format!("static std::optional<bool> {name}(LegalizerHelper &, MachineInstr &) {{ return {{}}; }}\n")
    });
    let code =
        code.replace("const TargetSubtargetInfo & /*ST*/", "const TargetSubtargetInfo &ST [[maybe_unused]]");
    format!(
        "{start}{code}{}const std::vector<unsigned> TakenOut = {{{}}};\n{end}",
        String::from_iter(absent),
        taken.join(", ")
    )
}
