//! Compares the tools on `.mir` files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Comparison, Function, Tools, outcome};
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
    let (names, texts): (Vec<&str>, Vec<&str>) = outcome::documents(&mir).unzip();
    let group = path.file_name().unwrap_or_default().display().to_string();
    let mut comparisons = Vec::new();
    for flags in configurations(&mir, cpus) {
        let llc = tools.llc.legalize_file(&mir, &names, &flags)?;
        let gisel = tools.gisel.legalize_file(&mir, &names, &flags)?;
        let flags = if flags.is_empty() { module_flags(&mir) } else { flags };
        for (index, (llc, gisel)) in llc.into_iter().zip(gisel).enumerate() {
            let function = Function {
                name: names[index].into(),
                text: texts[index].into(),
                groups: vec![group.clone()],
            };
            comparisons.push(Comparison { function, flags: flags.clone(), llc, gisel });
        }
    }
    Ok(comparisons)
}

/// A file runs once for each of `cpus`, or once for each RUN line, or once with no flags.
fn configurations(mir: &str, cpus: &[String]) -> BTreeSet<Vec<String>> {
    if !cpus.is_empty() {
        return cpus
            .iter()
            .map(|cpu| vec!["-mtriple=amdgcn-amd-amdhsa".into(), format!("-mcpu={cpu}")])
            .collect();
    }
    let run_lines = mir.lines().filter_map(|line| {
        let command = line.strip_prefix('#')?.trim_start().strip_prefix("RUN:")?.trim_start();
        let arguments = command.strip_prefix("not ").unwrap_or(command).split_once(' ');
        let (_, arguments) = arguments.filter(|(tool, _)| tool.split('-').next() == Some("llc"))?;
        let is_kept = |word: &String| {
            word.starts_with('-')
                && KEPT_FLAGS.iter().any(|flag| word.trim_start_matches('-').starts_with(flag))
        };
        Some(shlex::split(arguments.split('|').next()?)?.into_iter().filter(is_kept).collect())
    });
    let found: BTreeSet<Vec<String>> = run_lines.collect();
    if found.is_empty() { BTreeSet::from([Vec::new()]) } else { found }
}

/// The flags that stand in for the IR module when a function is taken out of its file.
fn module_flags(mir: &str) -> Vec<String> {
    let flag =
        |(flag, key): (&str, &str)| Some(format!("-{flag}={}", mir.split_once(key)?.1.split('"').next()?));
    [("mtriple", "target triple = \""), ("mcpu", "\"target-cpu\"=\"")].into_iter().filter_map(flag).collect()
}
