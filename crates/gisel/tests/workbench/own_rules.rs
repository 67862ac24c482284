//! A user's rule does what it would do in LLVM, or says that it could not.

use crate::{Ran, gisel};

/// `gisel legalize` of the probe of `query`.
fn legalize(query: &str, rules: &str) -> Ran {
    gisel("legalize --mcpu gfx900 --rules RULES", rules, &gisel(&format!("query {query} --mir"), "", "").1)
}

#[test]
fn every_tool_marks_what_llc_cannot_do() {
    let rules = "rules G_UDIV { lower() }";
    let ran = legalize("G_UDIV s32", rules);
    assert!(ran.0 == 0 && ran.1.contains("G_AMDGPU_RCP_IFLAG"), "{}", ran.1);
    assert!(
        ran.2.starts_with("warning: my.rules:1: llc cannot carry out `lower` on G_UDIV s32"),
        "{}",
        ran.2
    );
    assert_eq!(legalize("G_UDIV s32", "rules G_UDIV { custom() }").2, "");

    let probe = gisel("query G_UDIV s32 --mir", "", "").1;
    for command in ["explain -", "query G_UDIV s32", "lint G_UDIV"] {
        let shown = |rules| gisel(&format!("{command} --mcpu gfx900 --rules RULES"), rules, &probe).1;
        assert!(shown(rules).contains("llc cannot") && !shown("").contains("llc cannot"), "{command}");
    }
}

#[test]
fn a_template_can_ask_for_constants_and_known_bits() {
    let holds = |guard: &str| {
        let rules =
            format!("rules G_UREM {{ custom() with ask }}\nexpand ask(%d, %a, %b) if {guard} = unchanged");
        let mir = "name: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    %1:_(s64) = G_ZEXT %0\n    \
                   %2:_(s64) = G_CONSTANT i64 -8\n    %3:_(s64) = G_UREM %1, %2\n    S_NOP 0, implicit %3";
        let ran = gisel("legalize --mcpu gfx900 --rules RULES", &rules, mir);
        assert!(ran.0 < 2, "{}", ran.2);
        ran.0 == 0
    };
    assert!(holds("knownLeadingZeros(%a) == 32 && knownTrailingZeros(%a) == 0 && knownSignBits(%a) == 32"));
    assert!(holds("constantValue(%b) == -8 && knownTrailingZeros(%b) == 3 && knownSignBits(%b) == 61"));
    assert!(!holds("known(constantValue(%a))") && !holds("knownLeadingZeros(%b) > 0"));
}
