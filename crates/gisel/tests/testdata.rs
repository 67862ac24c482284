//! Runs `gisel check` on each file of `testdata`, as a test of its own.

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

fn main() -> std::process::ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let files = WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let trials = files.filter(|path| path.extension().is_some_and(|it| it == "mir")).map(|path| {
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
