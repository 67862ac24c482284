//! `gisel check`, as a user meets it.

use std::fs;

const ADD: &str = "---
name: add
body: |
  bb.0:
    %0:_(s32) = COPY $vgpr0
    %1:_(s16) = G_TRUNC %0
    %2:_(s16) = G_ADD %1, %1
    S_NOP 0, implicit %2
...
";

/// The exit status, the messages and the file's text afterwards.
fn check(flags: &str, text: &str) -> (u8, String, String) {
    let folder = tempfile::Builder::new().prefix("a folder").tempdir().unwrap();
    let path = folder.path().join("test.mir");
    fs::write(&path, text).unwrap();
    let args = ["check", folder.path().to_str().unwrap()].into_iter().chain(flags.split_whitespace());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = gisel::cli::run(args, b"", &mut stdout, &mut stderr);
    (status, String::from_utf8([stdout, stderr].concat()).unwrap(), fs::read_to_string(path).unwrap())
}

fn run_lines(lines: &[(&str, &str)]) -> String {
    let line = |(flags, prefixes): &(&str, &str)| {
        format!("# RUN: llc -run-pass=legalizer {flags} %s | FileCheck %s --check-prefixes={prefixes}\n")
    };
    lines.iter().map(line).collect()
}

#[test]
fn the_example_in_the_docs_passes() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/filecheck.md");
    let docs = fs::read_to_string(page).unwrap();
    let (status, messages, _) = check("", docs.split("```").nth(1).unwrap());
    assert_eq!((status, &*messages), (0, "RUN lines: 2 passed, 0 failed, in 1 file\n"));
}

#[test]
fn a_prefix_selects_its_lines() {
    let test = run_lines(&[("-mcpu=si", "SI"), ("-mcpu=vi", "VI")])
        + "# SI: (s32) = G_ADD\n# VI: (s64) = G_ADD\n"
        + ADD;
    let (status, messages, _) = check("", &test);
    assert!(
        status == 1 && messages.contains("# VI: (s64) = G_ADD") && messages.contains("(s16) = G_ADD"),
        "{messages}"
    );
    assert_eq!(check("--prefix SI", &test).1, "RUN lines: 1 passed, 0 failed, 1 skipped, in 1 file\n");
    assert_eq!(check("--prefix VI", &test).0, 1);
    assert_eq!(check("--prefix GFX9", &test).0, 2);
}

#[test]
fn rules_reach_every_line() {
    let test =
        "# RUN: llc -mcpu=si %s | FileCheck %s\n# RUN: gisel legalize --mcpu si - < %s | FileCheck %s\n\
                # CHECK: (s32) = G_FSQRT\n"
            .to_owned()
            + &ADD.replace("G_ADD %1, %1", "G_FSQRT %1");
    assert!(check("", &test).1.contains("0 passed, 2 failed"));
    assert_eq!(check("--rules native-sqrt", &test).0, 0);
}

#[test]
fn what_checks_nothing_is_an_error() {
    for test in ["", "# RUN: gisel check %s\n", &run_lines(&[("-mcpu=si", "SI")])] {
        assert_eq!(check("", &(test.to_owned() + ADD)).0, 2, "{test}");
    }
}

#[test]
fn blessing_shares_prefixes_and_is_stable() {
    let xor = ADD.replace("add", "add_not").replace("G_ADD", "G_XOR");
    let test = run_lines(&[("-mcpu=vi", "GCN,VI"), ("-mcpu=gfx9", "GCN,GFX9")]) + ADD + &xor;
    for newline in ["\n", "\r\n"] {
        let (status, messages, blessed) = check("--bless", &test.replace('\n', newline));
        assert_eq!(status, 0, "{messages}");
        for line in
            ["GCN-LABEL: name: add", "GCN-LABEL: name: add_not", "GCN-NEXT: S_NOP 0, implicit [[XOR]](s16)"]
        {
            assert!(blessed.contains(&format!("    ; {line}{newline}")), "{blessed}");
        }
        assert!(blessed.ends_with(&format!("# GFX9: {{{{.*}}}}{newline}")), "{blessed}");
        assert_eq!(check("--bless", &blessed).2, blessed);
        assert_eq!(check("", &blessed.replace("G_XOR %1", "G_OR %1")).0, 1);
    }
}

#[test]
fn blessing_keeps_checks_of_messages() {
    let test = run_lines(&[("-global-isel-abort=0", "MIR")])
        + "# RUN: not llc %s 2>&1 | FileCheck %s\n# CHECK: unable to legalize\n"
        + &ADD.replace("G_ADD %1, %1", "G_FTAN %1");
    let (status, messages, blessed) = check("--bless", &test);
    assert_eq!(status, 0, "{messages}");
    assert!(
        blessed.contains("# CHECK: unable to legalize\n") && blessed.contains("; MIR: failedISel: true\n")
    );
}

#[test]
fn a_blessing_that_fails_leaves_the_file_alone() {
    let conflict = run_lines(&[("-mcpu=si", "GCN"), ("-mcpu=vi", "GCN")]) + "# GCN: old\n" + ADD;
    for test in [conflict.clone(), conflict.replace("G_ADD", "G_NOTHING")] {
        let (status, _, after) = check("--bless", &test);
        assert!(status != 0 && after == test);
    }
}

#[test]
fn blessing_rewrites_only_what_is_stale_in_the_layout_of_llvms_tests() {
    let blessed = run_lines(&[("-mcpu=si", "SI"), ("-mcpu=vi", "VI")])
        + "---
name: one_block
body: |
  bb.0:
    liveins: $vgpr0

    ; SI-LABEL: name: one_block
    ; SI: liveins: $vgpr0
    ; SI-NEXT: {{  $}}
    ; SI-NEXT: [[COPY:%[0-9]+]]:_(s32) = COPY $vgpr0
    ; SI-NEXT: [[BUILD_VECTOR:%[0-9]+]]:_(<2 x s32>) = G_BUILD_VECTOR [[COPY]](s32), [[COPY]](s32)
    ; SI-NEXT: S_NOP 0, implicit [[BUILD_VECTOR]](<2 x s32>)
    ;
    ; VI-LABEL: name: one_block
    ; VI: G_BUILD_VECTOR
    %0:_(s32) = COPY $vgpr0
    %1:_(<2 x s32>) = G_BUILD_VECTOR %0, %0
    S_NOP 0, implicit %1
...
---
name: two_blocks
body: |
  ; SI-LABEL: name: two_blocks
  ; SI: bb.0:
  ; SI-NEXT:   successors: %bb.1(0x80000000)
  ; SI-NEXT: {{  $}}
  ; SI-NEXT:   G_BR %bb.1
  ; SI-NEXT: {{  $}}
  ; SI-NEXT: bb.1:
  ;
  ; VI-LABEL: name: two_blocks
  ; VI: bb.1:
  bb.0:
    G_BR %bb.1
  bb.1:
...
";
    assert_eq!(
        check("--bless", &blessed),
        (0, "RUN lines: 2 passed, 0 failed, in 1 file\n".into(), blessed.clone())
    );
    for (fresh, stale) in
        [("(s32) = COPY $vgpr0\n    ;", "(s16) = COPY $vgpr0\n    ;"), ("NEXT:   G_BR", "NEXT: G_OR")]
    {
        let (status, messages, restored) = check("--bless", &blessed.replace(fresh, stale));
        assert!(status == 0 && messages.contains("rewrote"), "{messages}");
        assert_eq!(restored, blessed);
    }
}

#[test]
fn a_numbered_llc_means_that_release() {
    let typed = |llc: &str| {
        format!("# RUN: {llc} -mcpu=gfx900 %s | FileCheck %s\n# CHECK: (i16) = G_ADD\n")
            + &ADD.replace("(s", "(i")
    };
    assert_eq!(["llc-23", "llc-22", "llc"].map(|llc| check("", &typed(llc)).0), [0, 1, 0]);
    // Both releases read this function, but only 23 has dropped G_EXTRACT.
    let extract = |llc: &str| {
        format!(
            "# RUN: {llc} -mcpu=gfx900 %s | FileCheck %s\n# CHECK: G_EXTRACT\n---\nname: f\nbody: |\n  bb.0:\n    "
        ) + "%0:_(s64) = COPY $vgpr0_vgpr1\n    %1:_(s32) = G_EXTRACT %0, 32\n    S_NOP 0, implicit %1\n"
    };
    assert_eq!(["llc-22", "llc-23", "llc-7"].map(|llc| check("", &extract(llc)).0), [0, 1, 2]);
}
