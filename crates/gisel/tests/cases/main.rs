//! The command line, as a shell meets it. Each line of a `list.txt` or `with-llc.txt` is a test of its own.
//!
//! A line is `STATUS ;; PATTERN ;; COMMAND`. bash runs the command in a copy of the list's folder. It must exit with that
//! status, and the pattern must occur in its output or its errors. The lists that need llc or z3 run with
//! `--ignored`. From the others z3 is hidden, so that their verdicts are the same on every machine.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use regex_lite::Regex;
use walkdir::WalkDir;

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for list in WalkDir::new("tests/cases").sort_by_file_name().into_iter().map(|it| it.unwrap().into_path())
    {
        let needs_llc = list.ends_with("with-llc.txt") || list.ends_with("with-llc-23.txt");
        let text = if needs_llc || list.ends_with("list.txt") { fs::read_to_string(&list) } else { continue };
        for (case, number) in text.unwrap().lines().zip(1..).filter(|it| it.0.starts_with(char::is_numeric)) {
            let (folder, case) = (list.with_file_name(""), case.to_owned());
            let trial =
                Trial::test(format!("{}:{number}", list.display()), move || run(&folder, &case, needs_llc));
            trials.push(trial.with_ignored_flag(needs_llc || !cfg!(unix)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run(folder: &Path, case: &str, has_z3: bool) -> Result<(), Failed> {
    let [status, pattern, command] = case.splitn(3, " ;; ").collect::<Vec<_>>()[..] else {
        return Err("expected STATUS ;; PATTERN ;; COMMAND".into());
    };
    let (copy, programs) =
        (tempfile::tempdir()?, PathBuf::from(env!("CARGO_BIN_EXE_gisel")).with_file_name(""));
    let hider = if has_z3 { "" } else { concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/without-z3:") };
    let script =
        format!("exec 2>&1; cp -R \"$0\"/. \"$1\" && cd \"$1\" || exit 99; PATH=$2:$3$PATH\n{command}");
    let mut bash = Command::new("bash");
    bash.args(["-o", "pipefail", "-c", &script]).args([folder, copy.path(), &programs, hider.as_ref()]);
    let ended = bash.stdin(Stdio::null()).output()?;
    let output = String::from_utf8_lossy(&ended.stdout);
    match ended.status.code() == Some(status.parse()?) && Regex::new(pattern)?.is_match(&output) {
        true => Ok(()),
        false => Err(format!("{case}\n{}\n{output}", ended.status).into()),
    }
}
