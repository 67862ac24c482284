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
fn rules_become_chains_with_named_types_and_features() {
    let rules = "rules G_ADD, G_SUB {\n  legalFor(has(vop3p), <2 x s16>)\n  lowerIf(isVector(0) && sizeIs(0, 64))\n  inherited\n}";
    assert_has(
        &export("", rules),
        &[
            "const bool HasVop3p = ST.checkFeatures(\"+vop3p\");",
            "const LLT V2S16 = LLT::fixed_vector(2, S16);",
            "getActionDefinitionsBuilder({G_ADD, G_SUB}) .legalFor(HasVop3p, {V2S16}) .lowerIf(all(isVector(0), sizeIs(0, 64)));",
        ],
    );
}

#[test]
fn a_branch_that_this_processor_does_not_take_is_exported_too() {
    let code = export("", "if has(gfx12-insts) { rules G_MUL { minScalar(0, s64) } }");
    assert_has(&code, &["if (HasGfx12Insts) { Rules .minScalar(0, S64); } else { // The target's own rules"]);
}

#[test]
fn a_size_is_signed_where_it_can_go_below_zero() {
    let code = export("", "rules G_ADD { legalIf(size(0) - 64 < 0) }");
    assert_has(&code, &["int64_t(Query.Types[0].getSizeInBits()) - 64 < 0"]);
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
            "if (!MI.getFlag(MachineInstr::FmNoNans)) { Register BVal = B.buildConstant(S32, highBits(",
            "B.buildOr(Dst, X, BVal, MI.getFlags()); MI.eraseFromParent(); return true; } return false;",
            "if (Query.Types[0] == S32) return legalizeFlip(Helper, MI);",
        ],
    );
    assert!(!code.contains("gisel-legalizer") && export("--plugin", rules).contains("\"gisel-legalizer\""));
    assert_has(&export("--llvm 23", rules), &["const LLT I32 = LLT::integer(32);"]);
}

#[test]
fn a_comment_cannot_swallow_the_next_line() {
    let code = export("", "rules G_ADD {\n  # a path: c:\\\n  legalFor(s8)\n}");
    assert_has(&code, &["// a path: c: .legalFor({S8})"]);
}

#[test]
fn what_has_no_cpp_is_refused_by_name_and_line() {
    let cases = [
        (
            "rules G_SELECT { custom() with mine }\nexpand mine(%d, %c, %a, %b) {\n  %d = call splat_by_shuffle(%a)\n}",
            "`splat_by_shuffle`, which is written in Rust",
            3,
        ),
        (
            "rules G_FABS { custom() with mine }\nexpand mine(%d, %x) if neverDenormal(%x) = unchanged",
            "`neverDenormal`",
            2,
        ),
        ("rules G_BSWAP {\n  lower() with bswap_by_shifts\n}", "`bswap_by_shifts`", 2),
        ("\nlet FloatTypes = s32", "a new `FloatTypes`", 2),
        ("let ExtendsPaddedLoads = true", "a new `ExtendsPaddedLoads`", 1),
        ("expand complement(%d, %x) {\n  %d = %x\n}", "a new `complement`", 1),
        ("rules G_ADD { legal() }\ndisable combine unmerge-of-undef", "a switch of a combine", 2),
        ("rules G_SHL { minScalar(1, type(0)) }", "depends on the query", 1),
        ("rules G_FSQRT { lower() }", "llc cannot", 1),
    ];
    for (rules, what, line) in cases {
        let Ran(status, code, errors) = gisel("export --mcpu gfx900 --rules RULES", rules, "");
        assert_eq!((status, &*code), (2, ""), "{rules}");
        assert_has(&errors, &["cannot export", what, &format!("my.rules:{line}:")]);
    }
}
