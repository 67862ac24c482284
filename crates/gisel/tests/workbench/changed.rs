//! `--changed`, and the frames of probes.

use super::{Ran, gisel};

const SUBTRACTS: &str = "rules G_ADD {\n  customFor(<4 x s8>) with wrong\n  inherited\n}\n\
    expand wrong(%d, %a, %b) {\n  %d = G_SUB %a, %b\n}\n";

#[test]
fn a_sweep_of_changes_reports_the_overlays_fault_and_not_llcs() {
    let Ran(status, all, _) = gisel("verify --sweep G_ADD,G_FFLOOR --mcpu si --rules RULES", SUBTRACTS, "");
    assert!(status == 1 && all.contains("G_FFLOOR s64: refuted"), "{all}");
    let Ran(status, own, _) =
        gisel("verify --sweep G_ADD,G_FFLOOR --changed --mcpu si --rules RULES", SUBTRACTS, "");
    assert!(status == 1 && own.contains("G_ADD <4 x s8>: refuted") && !own.contains("G_FFLOOR"), "{own}");
    assert!(own.contains("0 tested, 1 refuted"), "{own}");
}

#[test]
fn a_change_that_only_a_flag_reaches_is_swept() {
    let rules =
        "expand fsqrt(%d, %x) if flag(afn) {\n  %d = G_FABS %x\n}\nexpand fsqrt(%d, %x) = inherited\n";
    let Ran(status, output, _) = gisel("verify --sweep G_FSQRT --changed --mcpu vi --rules RULES", rules, "");
    assert!(status == 1 && output.contains("likewise: afn G_FSQRT s32;"), "{output}");
}

#[test]
fn linting_changes_follows_a_rule_into_other_opcodes() {
    let rules = "rules G_UADDO {\n  unsupportedFor(s32)\n  inherited\n}\n";
    let found = gisel("lint G_ADD G_FNEG --changed --mcpu vi --rules RULES --json", rules, "").json();
    let whole = gisel("lint G_ADD G_FNEG --mcpu vi --rules RULES --json", rules, "").json();
    assert_eq!(found["findings"][0]["rule"]["file"], "my.rules");
    assert_eq!(found["findings"][0]["example"]["opcode"], "G_ADD");
    assert!((1..whole["probes"].as_u64().unwrap()).contains(&found["probes"].as_u64().unwrap()));
}

#[test]
fn linting_changes_finds_a_rule_that_changes_nothing() {
    let late = "rules G_FNEG {\n  inherited\n  lowerFor(s32)\n}\n";
    let Ran(status, output, _) = gisel("lint G_FNEG --changed --mcpu vi --rules RULES", late, "");
    assert!(status == 1 && output.contains("[hidden]") && output.contains("in 0 probes"), "{output}");
    assert_eq!(gisel("lint --changed", "", "").0, 2);
}

#[test]
fn in_memory_a_vector_of_bytes_pays_for_its_packing() {
    let count = |options: &str| {
        let result = gisel(&format!("query G_XOR {options} --mcpu gfx9 --json"), "", "").json();
        (result["frame"].as_str().unwrap().to_owned(), result["results"][0]["count"].as_u64().unwrap())
    };
    // Two loads, the operation and a store.
    assert_eq!(count("s32 --frame memory"), ("memory".to_owned(), 4));
    assert_eq!(count("s32"), ("registers".to_owned(), 1));
    let code = gisel("query G_XOR '<4 x s8>' --mcpu gfx9 --frame memory", "", "").1;
    assert!(code.contains("G_LSHR") && code.contains("G_SHL") && code.contains("frame: memory"), "{code}");
}
