//! `gisel legalize`, as a user meets it.

mod built_in_tables;
mod combines;
mod cse;
mod group_ops;
mod output;
mod own_target;
mod subtargets;

use std::fmt::Write;

/// The exit status, standard output and standard error.
fn legalize(flags: &str, stdin: &str) -> (u8, String, String) {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let args = ["legalize"].into_iter().chain(flags.split_whitespace());
    let status = gisel::cli::run(args, stdin.as_bytes(), &mut stdout, &mut stderr);
    (status, String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// A function that applies `opcode` to `sources` copies of an `s16`.
fn function(name: &str, opcode: &str, sources: usize) -> String {
    let sources = vec!["%1"; sources].join(", ");
    format!(
        "---\nname: {name}\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    %1:_(s16) = G_TRUNC %0\n    \
         %2:_(s16) = {opcode} {sources}\n    S_NOP 0, implicit %2\n...\n"
    )
}

#[test]
fn a_function_that_cannot_be_legalized_ends_the_run_as_in_llc() {
    let (status, stdout, stderr) =
        legalize("-mcpu=fiji", &(function("f", "G_ADD", 2) + &function("g", "G_FTAN", 1)));
    assert_eq!((status, &*stdout), (1, ""));
    let expected = "LLVM ERROR: unable to legalize instruction: %2:_(s16) = G_FTAN %1:_ (in function: g)";
    assert_eq!(stderr.lines().next(), Some(expected));
}

#[test]
fn without_abort_it_is_marked_and_left_alone_from_then_on() {
    let mir = function("f", "G_FTAN", 1);
    let (status, stdout, stderr) = legalize("-mcpu=fiji -global-isel-abort=0", &mir);
    assert_eq!((status, &*stderr), (0, ""));
    assert!(stdout.contains("legalized:       true\nfailedISel:      true\n"), "{stdout}");
    assert_eq!(legalize("-mcpu=fiji", &stdout), (0, stdout, String::new()));

    let remarks = |pattern| legalize(&format!("-global-isel-abort=2 -pass-remarks-missed={pattern}"), &mir).2;
    assert!(remarks("gisel.*").starts_with("remark: <unknown>:0:0: unable to legalize instruction: %2"));
    assert_eq!(remarks("inline"), "");
}

#[test]
fn llc_spellings_mean_the_same_as_ours() {
    let mir = function("f", "G_ADD", 2);
    let llc = "-mtriple=amdgcn-- -mcpu=gfx1100 -mattr -real-true16 -O0 -global-isel -run-pass=legalizer \
               -verify-machineinstrs -x mir -enable-cse-in-legalizer=0 -allow-ginsert-as-artifact -o - -";
    let ours = legalize("--mcpu gfx11 --mattr=-real-true16 -O 0", &mir);
    assert_eq!((ours.0, &ours), (0, &legalize(llc, &mir)));
}

#[test]
fn the_number_of_threads_changes_neither_output_nor_errors() {
    let generator = gisel_random::Generator::new(3);
    let mut mir: String = (0..200).map(|index| generator.program(index).text).collect();
    for status in [0, 2] {
        let flags = "-mcpu=gfx900 -global-isel-abort=0 -pass-remarks-missed=gisel --jobs";
        let [one, five] = [1, 5].map(|jobs| legalize(&format!("{flags} {jobs}"), &mir));
        assert!(one.0 == status && one == five, "{}", one.2);
        (0..50).for_each(|index| write!(mir, "{}", function(&format!("bad{index}"), "G_ADD", 1)).unwrap());
    }
}

#[test]
fn the_first_failure_is_reported_and_bad_input_after_it_is_still_found() {
    let failing: String = (0..600).map(|index| function(&format!("f{index}"), "G_FTAN", 1)).collect();
    for flags in ["--jobs 1", "--jobs 4"] {
        assert!(legalize(flags, &failing).2.contains("(in function: f0)"));
        assert_eq!(legalize(flags, &(failing.clone() + &function("bad", "G_ADD", 1))).0, 2);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_do_not_use_up_a_limited_address_space() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        (0..64).map(|index| gisel_random::chain(&format!("f{index}"), 400)).collect::<String>(),
    )
    .unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        r#"ulimit -v 600000 && "$0" legalize -mcpu=gfx900 --jobs 64 "$1""#,
        env!("CARGO_BIN_EXE_gisel"),
    ]);
    let ran = shell.arg(file.path()).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}
