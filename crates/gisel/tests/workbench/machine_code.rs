//! LLVM IR and machine code, with a script in place of llc. `.ci/machine-code` tries the real one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::Ran;

/// Its "IR" is MIR behind `; `, and its "machine code" has one instruction for each generic one.
/// A function's name can make it misbehave, unless that function has been emptied.
const LLC: &str = r#"#!/bin/sh
case "$*" in
  --version) echo "LLVM version 22.1.8"; exit;;
  *-stop-before*) exec sed 's/^; //';;
esac
exec awk '
  function say(text) { print text | "cat >&2"; close("cat >&2") }
  /^name:/ { name = $2; gsub(/"/, "", name); count = 0; print "\t; -- Begin function " name }
  /= G_/ && name == "crashes" { say("2.\tRunning pass \047Select\047 on function \047@crashes\047"); exit 139 }
  /= G_/ && name == "mute" { exit 134 }
  /= G_/ && name == "hangs" { while (1) {} }
  /\(<2 x s16>\) = G_FSQRT/ {
    say("remark: <unknown>:0:0: cannot select: G_FSQRT (in function: " name ")")
    say("warning: Instruction selection used fallback path for " name)
  }
  /= G_/ { print "\tv_" $3; count++ }
  /^\.\.\./ { print "; -- End function\n; codeLenInByte = " 4 * count "\n; NumVgprs: 3" }'
"#;

fn function(name: &str, opcode: &str, ty: &str) -> String {
    let sources = if opcode == "G_FSQRT" { "%0" } else { "%0, %0" };
    format!(
        "; ---\n; name: {name}\n; body: |\n;   bb.0:\n;     %0:_({ty}) = COPY $vgpr0\n\
         ;     %1:_({ty}) = {opcode} {sources}\n;     $vgpr0 = COPY %1\n; ...\n"
    )
}

/// Runs `command` in a folder that has `files` and the script.
fn gisel(command: &str, files: &[(&str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    for (name, text) in [("llc", LLC)].iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    // A file that this process has had open for writing may be busy for `exec`, but a copy by `cp` is not.
    assert!(Command::new("cp").args(["llc", "run-llc"]).current_dir(&folder).status().unwrap().success());
    fs::set_permissions(folder.path().join("run-llc"), fs::Permissions::from_mode(0o755)).unwrap();
    let (subcommand, rest) = command.split_once(' ').unwrap();
    let mut gisel = Command::new(env!("CARGO_BIN_EXE_gisel"));
    gisel.args([subcommand, "--llc", "./run-llc", "--mcpu", "gfx900"]).args(shlex::split(rest).unwrap());
    let ended = gisel.current_dir(&folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran(ended.status.code().unwrap() as u8, text(ended.stdout), text(ended.stderr))
}

#[test]
fn a_missing_or_wrong_llc_is_named() {
    let files = [("a.ll", &*function("f", "G_ADD", "s32"))];
    for command in ["legalize", "explain", "run", "verify", "asm", "reduce", "diff --rules sound"] {
        let Ran(status, output, errors) = gisel(&format!("{command} a.ll --llc ./none"), &files);
        assert!(
            status == 2 && output.is_empty() && errors.contains("`./none` is not installed"),
            "{command}: {errors}"
        );
    }
    let errors = gisel("asm a.ll --llvm 23", &files).2;
    assert!(errors.contains("needs the llc of LLVM 23, but `./run-llc` is from LLVM 22"), "{errors}");
}

#[test]
fn what_breaks_llc_costs_only_itself() {
    let names = ["a", "crashes", "b", "mute", "c"];
    let ir = names.map(|name| function(name, "G_ADD", "s32")).concat()
        + &function("d", "G_FTAN", "s32").replace(", %0", "");
    let ran = gisel("asm a.ll --json", &[("a.ll", &ir)]);
    let functions = &ran.json()["functions"];
    let counts: Vec<_> = (0..6).map(|at| functions[at]["cost"]["instructions"].as_u64()).collect();
    assert_eq!((ran.0, counts), (1, vec![Some(1), None, Some(1), None, Some(1), None]));
    assert_eq!(
        functions[1]["failure"],
        json!({ "stage": "llc", "reason": "llc crashes in the pass `Select`" })
    );
    assert_eq!(functions[5]["failure"]["stage"], "legalize");
    assert_eq!(
        ran.json()["total"],
        json!({ "instructions": 3, "bytes": 12, "vgprs": 9, "sgprs": null, "scratch": null })
    );
}

#[test]
fn an_llc_that_hangs_is_ended() {
    let Ran(status, _, errors) =
        gisel("asm a.ll --llc-timeout 5", &[("a.ll", &function("hangs", "G_ADD", "s32"))]);
    assert!(status == 1 && errors.contains("`hangs` has no code: llc hangs"), "{errors}");
}

#[test]
fn a_comparison_ranks_changes_and_reports_what_cannot_be_selected() {
    let rules = "rules G_FSQRT {\n  legalFor(<2 x s16>)\n}\nrules G_ADD {\n  customFor(s32) with padded\n}\n\
        expand padded(%d, %a, %b) {\n  %n:s32 = G_XOR %a, %b\n  %d = G_SUB %a, %n\n}\n";
    let (same, longer) = (function("same", "G_SUB", "s32"), function("longer", "G_ADD", "s32"));
    let (first, second) = (same + &longer, function("root", "G_FSQRT", "<2 x s16>"));
    let files = [("in/a.ll", &*first), ("in/b.ll", &*second), ("in/c.mir", "nonsense"), ("my.rules", rules)];
    let ran = gisel("diff --asm --json --rules my.rules in", &files);
    let functions = &ran.json()["functions"];
    let summary: Vec<_> = (0..3).map(|at| json!([functions[at]["name"], functions[at]["counts"]])).collect();
    assert_eq!(json!(summary), json!([["longer", [1, 2]], ["same", [1, 1]], ["root", [8, null]]]));
    assert!(ran.0 == 2 && ran.2.contains("in/c.mir"), "{}", ran.2);

    let Ran(status, text, _) = gisel("diff --asm --code --rules my.rules in/a.ll in/b.ll", &files);
    for part in
        ["|   v_G_XOR", ">   v_G_SUB", "1 → 2 (+1)", "root fails only after: llc cannot select: G_FSQRT"]
    {
        assert!(status == 1 && text.contains(part), "{part} is not in {text}");
    }
    let probe = gisel("diff --asm --json --frame registers --rules my.rules G_ADD s32", &files).json();
    assert_eq!((&probe["frame"], &probe["functions"][0]["counts"]), (&json!("registers"), &json!([1, 2])));
}

#[test]
fn statistics_sum_a_folder_and_a_list_of_processors() {
    let (first, second) = (function("f", "G_ADD", "s32"), function("g", "G_ADD", "s32"));
    let files =
        [("in/a.ll", &*first), ("in/b.ll", &*second), ("my.rules", "rules G_ADD {\n  legalFor(s32)\n}\n")];
    let Ran(status, output, ranking) =
        gisel("legalize in --stats --mcpu fiji,gfx900 --rules my.rules", &files);
    let top: Vec<&str> = ranking.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!((status, &*output, top), (0, "", vec!["4", "my.rules:2", "legalFor(s32)"]));
    assert_eq!(gisel("legalize in", &files).0, 2);
}
