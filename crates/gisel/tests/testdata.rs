//! Runs `gisel check` on each file of `testdata`, as a test of its own.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let trials = mir_files(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || {
            let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
            match gisel::cli::run([Path::new("check"), &path], b"", &mut stdout, &mut stderr) {
                0 => Ok(()),
                _ => Err(String::from_utf8_lossy(&[stdout, stderr].concat()).into()),
            }
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn mir_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { mir_files(&path) } else { vec![path] });
    let mut files: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|e| e == "mir")).collect();
    files.sort();
    files
}
