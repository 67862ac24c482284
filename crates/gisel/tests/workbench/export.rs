//! `gisel export`. CI also compiles its plugins, and compares the real llc with gisel.

use crate::{Ran, gisel};

/// The exported code, with each run of blanks as one space.
fn export(options: &str, rules: &str) -> String {
    let Ran(status, code, errors) =
        gisel(&format!("export --mcpu gfx900 --rules RULES {options}"), rules, "");
    assert_eq!(status, 0, "{errors}");
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(code: &str, parts: &[&str]) {
    for part in parts {
        assert!(code.contains(part), "no `{part}` in\n{code}");
    }
}

#[test]
fn rules_become_chains_with_named_types_and_accessors() {
    let rules = "rules G_ADD, G_SUB {\n  legalFor(has(vop3p), <2 x s16>)\n  lowerIf(isVector(0) && sizeIs(0, 64))\n  inherited\n}";
    assert_has(
        &export("", rules),
        &[
            "const GCNSubtarget &ST",
            "const LLT V2S16 = LLT::fixed_vector(2, S16);",
            "getActionDefinitionsBuilder({G_ADD, G_SUB}) .legalFor(ST.hasVOP3PInsts(), {V2S16}) .lowerIf(all(isVector(0), sizeIs(0, 64)));",
        ],
    );
    assert_has(&export("--plugin", rules), &["const bool FeatureVop3p = ST.checkFeatures(\"+vop3p\");"]);
}

#[test]
fn a_branch_that_this_processor_does_not_take_is_exported_too() {
    let code = export("", "if has(gfx950-insts) { rules G_MUL { minScalar(0, s64) } }");
    assert_has(
        &code,
        &["if (ST.hasGFX950Insts()) { Rules.minScalar(0, S64); } else { // The rules that G_MUL had"],
    );
}

#[test]
fn an_integer_gets_a_type_that_holds_it() {
    let cases = [
        ("size(0) + 64 < 100", "return Query.Types[0].getSizeInBits() + 64 < 100;"),
        ("size(0) - 64 < 0", "int64_t(Query.Types[0].getSizeInBits()) - 64 < 0"),
        ("size(0) * 0x7fffffff > 5", "int64_t(Query.Types[0].getSizeInBits()) * 0x7fffffff > 5"),
        ("bit(size(0)) > 5", "(WideInt(1) << int64_t(Query.Types[0].getSizeInBits())) > 5"),
        ("lowBits(64) >> 1 == 0x7fffffffffffffff", ".alwaysLegal()"),
    ];
    for (condition, code) in cases {
        assert_has(&export("", &format!("rules G_ADD {{ legalIf({condition}) }}")), &[code]);
    }
}

#[test]
fn a_group_of_llvms_is_parted_for_its_release() {
    let parted =
        "declares {G_FLOG2, G_FEXP2} together. Take G_FEXP2 out of that list; // G_FLOG2 keeps its rules.";
    let rules = "rules G_FEXP2 {\n  legalFor(s8)\n  inherited\n}";
    assert_has(&export("", rules), &[parted]);
    assert_has(&export("--llvm 23", rules), &["This replaces any declaration of G_FEXP2."]);
}

#[test]
fn opcodes_share_a_declaration_only_if_they_inherit_the_same_rules() {
    let code = export("", "rules G_ADD, G_SUB, G_MUL {\n  legalFor(s8)\n  inherited\n}");
    assert_has(&code, &["Builder({G_ADD, G_SUB}).legalFor({S8});", "Builder(G_MUL).legalFor({S8});"]);
    assert_has(
        &export("", "rules G_ADD, G_MUL { legalFor(s8) }"),
        &["Builder({G_ADD, G_MUL})", "G_SUB // keeps"],
    );
}

#[test]
fn a_template_becomes_a_function_on_the_builder() {
    let rules = "rules G_FNEG { customFor(s32) with flip }
        expand flip(%dst, %x) if !flag(nnan) {
          %b:i32 = G_CONSTANT highBits(1)
          %dst = inherit G_OR %x, %b
        }";
    let code = export("", rules);
    assert_has(
        &code,
        &[
            "auto [Dst, X] = MI.getFirst2Regs(); if (!MI.getFlag(MachineInstr::FmNoNans)) {",
            "B.buildConstant(S32, APInt::getHighBitsSet(32, 1)), MI.getFlags()); MI.eraseFromParent(); return true; } return false;",
            "case G_FNEG: return legalizeFlip(Helper, MI);",
        ],
    );
    assert!(!code.contains("gisel-legalizer") && export("--plugin", rules).contains("\"gisel-legalizer\""));
    assert_has(&export("--llvm 23", rules), &["const LLT I32 = LLT::integer(32);"]);
}

#[test]
fn an_edit_names_its_opcodes_and_leaves_the_rest_to_llvm() {
    let code = export("", "expand fdiv_f64(%dst, %x, %y) {\n  %dst = G_FMUL %x, %y\n}");
    assert_has(
        &code,
        &["`fdiv_f64` (", "G_FDIV.", "if (XTy == S32) return std::nullopt;", "return legalizeFdivF64("],
    );
    let code = export("", "let isWideS16Vector(t) = inherited && lanes(t) > 4");
    assert_has(
        &code,
        &["`isWideS16Vector` (", "static bool isWideS16Vector", "getActionDefinitionsBuilder("],
    );
}

#[test]
fn a_lowering_is_generic_unless_it_needs_the_back_end() {
    let lowering =
        |line| format!("lower G_FPOWI with mine\nexpand mine(%dst, %x, %n) {{\n  %dst = {line}\n}}");
    let generic = export("", &lowering("G_FNEG %x"));
    assert_has(
        &generic,
        &[
            "LegalizerHelper::lowerMine(MachineInstr &MI)",
            "MIRBuilder.buildFNeg(Dst, X);",
            "return Legalized;",
        ],
    );
    assert!(!generic.contains("addRules"));
    let own = export("", &lowering("G_INTRINSIC @llvm.amdgcn.rcp, %x"));
    assert_has(
        &own,
        &["with custom in the place of lower", "case G_FPOWI: return legalizeMine(Helper, MI);"],
    );
}

#[test]
fn a_comment_cannot_swallow_the_next_line() {
    let code = export("", "rules G_ADD {\n  # a path: c:\\\n  legalFor(s8)\n}");
    assert_has(&code, &["// a path: c: .legalFor({S8})"]);
}

#[test]
fn the_overlays_and_targets_of_gisel_export_within_80_columns() {
    let target = concat!("--target ", env!("CARGO_MANIFEST_DIR"), "/../../targets/riscv/rules/riscv.rules");
    let overlays = [
        "--rules sound --mcpu tahiti",
        "--rules sound --llvm 23 --plugin",
        "--rules lean",
        "--rules sound --target riscv64",
    ];
    for options in overlays.into_iter().chain([target]) {
        let Ran(status, code, errors) = gisel(&format!("export {options}"), "", "");
        assert_eq!(status, 0, "{options}: {errors}");
        assert_eq!(code.lines().find(|line| line.len() > 80 && !line.starts_with("//")), None, "{options}");
    }
}

#[test]
fn what_the_cpp_leaves_out_is_named_in_it_and_in_a_warning() {
    let cases = [
        (
            "rules G_FABS { custom() with mine }\nexpand mine(%d, %x) if neverNull(%x) = unchanged",
            "`neverNull`",
            2,
        ),
        (
            "\nrules G_MUL { customFor(s8) with mine }\nexpand mine(%d, %a, %b) = class_from_bits",
            "`class_from_bits`",
            3,
        ),
        ("let ExtendsPaddedLoads = true", "`let ExtendsPaddedLoads = true`", 1),
        ("\nlet MaxRegisterSize = 512", "the effect of `MaxRegisterSize`", 2),
        (
            "rules G_ADD { legal() }\ndisable combine unmerge-of-undef",
            "`disable combine unmerge-of-undef`",
            2,
        ),
    ];
    for (rules, what, line) in cases {
        let Ran(status, code, errors) = gisel("export --mcpu gfx900 --rules RULES", rules, "");
        assert_eq!(status, 0, "{errors}");
        assert_has(&errors, &["warning: the C++ leaves out", what, &format!("my.rules:{line}:")]);
        assert_has(&code, &["It leaves out the following", what]);
    }
}

#[test]
fn what_has_no_cpp_is_refused_by_name_and_line() {
    let cases = [
        (
            "--plugin",
            "rules G_FABS { custom() with mine }\nexpand mine(%d, %x) if neverNull(%x) = unchanged",
            "`neverNull`",
            2,
        ),
        ("", "rules G_SHL { minScalar(1, type(0)) }", "depends on the query", 1),
        ("", "rules G_FABS { custom() with mine }\n\nexpand mine(%d, %x) = mine", "hands over to itself", 3),
        (
            "",
            "rules G_ADD { legalIf(isDeep(size(0))) }\nlet isDeep(n) = n == 1 || isDeep(n - 1)",
            "recursive",
            2,
        ),
    ];
    for (options, rules, what, line) in cases {
        let Ran(status, code, errors) =
            gisel(&format!("export --mcpu gfx900 --rules RULES {options}"), rules, "");
        assert_eq!((status, &*code), (2, ""), "{rules}");
        assert_has(&errors, &["cannot export", what, &format!("my.rules:{line}:")]);
    }
}
