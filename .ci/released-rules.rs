//! Checks that what a release's overlays could include, call or override is still there.
//! `.ci/compatibility` runs it in a copy of that release.

use std::collections::BTreeSet;
use std::path::Path;

use gisel::{Simulator, Target};
use regex::Regex;

/// Adds each rule file below `root`, by the name under which an overlay includes it.
fn read_all(root: &Path, folder: &Path, files: &mut Vec<(String, String)>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_all(root, &path, files);
        } else {
            let name = path.strip_prefix(root).unwrap().display().to_string();
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
}

/// The files, lets and templates, each of the last two with its number of parameters.
fn names(files: &[(&str, &str)]) -> BTreeSet<String> {
    let definition = Regex::new(r"(?m)^(let|expand) (\w+)(?:\(([^)]*)\))?").unwrap();
    let definitions = files.iter().flat_map(|(_, text)| definition.captures_iter(text)).map(|found| {
        let parameters = found.get(3).map_or("", |list| list.as_str()).split_terminator(',').count();
        format!("{} {}/{parameters}", &found[1], &found[2])
    });
    definitions.chain(files.iter().map(|(name, _)| format!("include {name}"))).collect()
}

fn main() {
    let (root, mut files) = (Path::new("targets/amdgpu/rules"), Vec::new());
    read_all(root, root, &mut files);
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
    let (released, present) = (names(&files), names(gisel_amdgpu::RULE_FILES));
    assert!(released.len() > 300);
    assert_eq!(Vec::from_iter(released.difference(&present)), Vec::<&String>::new(), "these are gone");

    // The released tables name every released recipe, step and fact.
    let mut target = Target::from_files("amdgcn", &files, "amdgpu.rules");
    gisel_amdgpu::register(target.hooks_mut());
    let simulator = Simulator::new(target);
    for processor in ["si", "ci", "vi", "gfx9", "gfx90a", "gfx950", "gfx10", "gfx11", "gfx12"] {
        let loaded = simulator.clone().cpu(processor).subtarget();
        loaded.unwrap_or_else(|error| panic!("{processor}: {error}"));
    }
}
