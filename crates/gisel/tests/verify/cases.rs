//! Wrong rules that must be caught, and input as people paste it. `cases/list.txt` has the right results.

use std::path::Path;
use std::process::{Command, Stdio};

use regex_lite::RegexBuilder;

fn program(words: &str) -> Command {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verify/cases");
    let (words, input) = words.split_once(" < ").map_or((words, None), |(words, input)| (words, Some(input)));
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
    command.args(words.split_whitespace().skip(1)).current_dir(&folder);
    command
        .stdin(input.map_or(Stdio::null(), |input| std::fs::File::open(folder.join(input)).unwrap().into()));
    command
}

/// The exit status, and the output followed by the errors.
fn run(words: &str) -> (i32, String) {
    let ended = program(words).output().unwrap();
    (ended.status.code().unwrap(), String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap())
}

#[test]
fn each_case_has_its_right_result() {
    let cases = include_str!("cases/list.txt").lines().filter(|line| !line.starts_with('#'));
    let wrong = cases.filter_map(|case| {
        let [status, pattern, command] = case.split(" ;; ").collect::<Vec<_>>()[..] else { panic!("{case}") };
        // Testing alone must find these, and the tests need no solver.
        let (actual, output) = run(&command.replace(" --prove", ""));
        let pattern = RegexBuilder::new(pattern).case_insensitive(true).build().unwrap();
        (actual.to_string() != status || !pattern.is_match(&output))
            .then(|| format!("{case}\nexit {actual}: {output}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status =
        program("gisel verify addafn.mir --against addafn.after.mir").stdout(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_solver_that_hangs_or_dies_proves_nothing() {
    let prove = "gisel verify solver.mir --against solver.after.mir --samples 10 --prove --timeout 1";
    for (flags, status, cause) in [
        ("--z3 ./z3-hangs.sh", 0, "proof unknown: the solver ran out of time"),
        ("--z3 ./z3-hangs.sh --strict", 1, "z3 ran out of time on 1 question"),
        ("--z3 ./z3-dies.sh", 1, "z3 broke down on 1 question"),
    ] {
        let (actual, output) = run(&format!("{prove} {flags}"));
        assert!(actual == status && output.contains(cause) && output.contains("0 proved"), "{output}");
    }
}
