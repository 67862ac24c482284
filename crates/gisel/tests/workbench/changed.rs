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

#[test]
fn a_sweep_owns_up_to_a_clause_that_no_probe_runs() {
    let rules = |guard: &str| {
        format!(
            "rules G_FNEG {{\n  customFor(s32) with own\n  inherited\n}}\n\
             expand own(%d, %x) {guard} {{\n  %d = call with_constant(G_XOR, %x, 1 << 31)\n}}\nexpand own(%d, %x) = unchanged\n"
        )
    };
    let sweep = |guard| {
        gisel(
            "verify --sweep G_FNEG --strict --samples 9 --mcpu vi --rules sound --rules RULES",
            &rules(guard),
            "",
        )
    };
    let Ran(status, _, warnings) = sweep("if knownLeadingZeros(%x) > 0");
    assert!(
        status == 1 && warnings.contains("no probe runs this clause") && warnings.contains("my.rules:5"),
        "{warnings}"
    );
    let Ran(status, output, warnings) = sweep("if !flag(nsz)");
    assert!(status == 0 && warnings.is_empty(), "{output}{warnings}");
}

#[test]
fn a_wrong_cure_for_a_fault_of_llcs_is_refuted() {
    let rules = "expand floor_f64(%d, %x) {\n  %d = G_FNEG %x\n}\n";
    let Ran(status, output, _) =
        gisel("verify --sweep G_FFLOOR --changed --mcpu si --rules RULES", rules, "");
    assert!(status == 1 && output.contains("G_FFLOOR s64: refuted"), "{output}");
}

#[test]
fn a_sweep_reaches_intrinsics_immediates_and_kinds() {
    let cases = [
        (
            "",
            "intrinsic llvm.amdgcn.rsq.clamp with own\nexpand own(%d, %x) { %d = G_FNEG %x }",
            "rsq.clamp on s32: refuted",
        ),
        (
            "G_CONSTANT",
            "rules G_CONSTANT {\n  customFor(s64) with own\n  inherited\n}\n\
             expand own(%d, %n) {\n  %low:s32 = G_CONSTANT imm(%n)\n  %d = G_SEXT %low\n}",
            ": refuted",
        ),
        (
            "G_FMUL --llvm 23",
            "rules G_FMUL {\n  customIf(isScalar(0) && hasBFloatKind(0)) with own\n  inherited\n}\n\
             expand own(%d, %x, %y) { %d = G_FADD %x, %y }",
            "G_FMUL bf16: refuted",
        ),
    ];
    for (subject, rules, finding) in cases {
        let Ran(status, output, errors) =
            gisel(&format!("verify --sweep {subject} --changed --mcpu gfx900 --rules RULES"), rules, "");
        assert!(status == 1 && output.contains(finding), "{output}{errors}");
    }
}

#[test]
fn a_diff_of_files_sees_other_code_of_the_same_length() {
    let mir = "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = G_FABS %0\n$vgpr0 = COPY %1";
    let rules = "rules G_FABS { custom() with own }\nexpand own(%d, %x) { %d = G_FNEG %x }";
    let Ran(_, output, _) = gisel("diff - --mcpu vi --rules RULES", rules, mir);
    assert!(output.contains("0 of 1 function changed in length, and 1 in code alone"), "{output}");
}
