//! Compares the tools on `.mir` files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gisel::mir::{Document, Module};
use gisel_filecheck::{RunLine, Script, Source};
use rayon::prelude::*;

use super::{Comparison, Function, Tools};
use crate::{Result, workspace};

/// The options of a RUN line that bear on legalization.
const KEPT_FLAGS: [&str; 7] =
    ["mtriple", "mcpu", "mattr", "O", "amdhsa-code-object-version", "allow-ginsert", "target-abi"];

pub fn compare(tools: &Tools, paths: &[PathBuf], cpus: &[String]) -> Result<Vec<Comparison>> {
    let files = workspace::mir_files(paths)?;
    let results = files.par_iter().map(|path| compare_file(tools, path, cpus));
    Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compare_file(tools: &Tools, path: &Path, cpus: &[String]) -> Result<Vec<Comparison>> {
    let mir = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let module = Module::split(&path.display().to_string(), &*mir)?;
    let groups = vec![path.file_name().unwrap_or_default().display().to_string()];
    let function =
        |it: &Document| Function { name: it.name().into(), text: it.print(), groups: groups.clone() };
    let functions: Vec<Function> = module.documents().iter().map(function).collect();
    // These stand in for the IR module when a function is taken out of its file.
    let cpu = module.documents().iter().find_map(|it| it.ir()?.attribute("target-cpu"));
    let own = [module.ir().triple().map(|it| format!("-mtriple={it}")), cpu.map(|it| format!("-mcpu={it}"))];
    let mut comparisons = Vec::new();
    for flags in configurations(&mir, cpus) {
        let [llc, gisel] =
            [&tools.llc, &tools.gisel].map(|tool| tool.legalize_file(&mir, &functions, &flags));
        let shown = if flags.is_empty() { own.iter().flatten().cloned().collect() } else { flags };
        for ((function, llc), gisel) in functions.iter().cloned().zip(llc?).zip(gisel?) {
            comparisons.push(Comparison { function, flags: shown.clone(), llc, gisel });
        }
    }
    Ok(comparisons)
}

/// A file runs once for each of `cpus`, or once for each RUN line, or once with no flags.
fn configurations(mir: &str, cpus: &[String]) -> BTreeSet<Vec<String>> {
    if !cpus.is_empty() {
        return cpus.iter().map(|cpu| super::flags(cpu)).collect();
    }
    let script = Script::parse(Source::new("test", mir), &["llc", "llc-22", "llc-23", "gisel"], "temporary");
    let calls =
        script.iter().flat_map(Script::lines).flat_map(RunLine::tools).filter(|(tool, _)| *tool != "gisel");
    let is_kept = |word: &&String| {
        word.starts_with('-') && KEPT_FLAGS.iter().any(|flag| word.trim_start_matches('-').starts_with(flag))
    };
    let found: BTreeSet<Vec<String>> =
        calls.map(|(_, args)| args.iter().filter(is_kept).cloned().collect()).collect();
    if found.is_empty() { BTreeSet::from([Vec::new()]) } else { found }
}
