//! `gisel reduce`.

use super::{Ran, gisel};

/// `OPCODE` stands among instructions and blocks that have nothing to do with it.
const LONG: &str = "name: long
body: |
  bb.0:
    %0:_(s64) = COPY $vgpr0_vgpr1
    %1:_(s64) = COPY $vgpr2_vgpr3
    %2:_(s64) = G_XOR %0, %1
    %3:_(s1) = G_ICMP intpred(eq), %2, %1
    G_BRCOND %3, %bb.2
  bb.1:
    %4:_(s64) = G_ADD %2, %0
  bb.2:
    %5:_(s64) = G_PHI %2, %bb.0, %4, %bb.1
    %6:_(s64) = nsw OPCODE %5, %1
    %7:_(s64) = G_XOR %6, %0
    $vgpr0_vgpr1 = COPY %7
    SI_RETURN implicit $vgpr0_vgpr1
";

fn reduce(opcode: &str, rules: &str) -> String {
    let Ran(status, output, errors) =
        gisel("reduce - --mcpu fiji --rules RULES", rules, &LONG.replace("OPCODE", opcode));
    assert_eq!(status, 0, "{errors}");
    let code: Vec<&str> =
        output.lines().filter(|line| !line.starts_with('#') && line.contains("= G_")).collect();
    assert!(code.len() == 1 && code[0].contains(opcode) && !output.contains("bb.1"), "{output}");
    assert!(output.contains("-mcpu=fiji -run-pass=legalizer"), "{output}");
    output
}

#[test]
fn a_failure_keeps_its_instruction() {
    let small = reduce("G_SMULH", "");
    assert!(
        small.contains("# actual: unable to legalize") && small.contains("built-in rules have this fault")
    );
    assert_eq!(gisel("legalize --mcpu fiji", "", &small).0, 1);
}

#[test]
fn a_loop_keeps_looping() {
    let rules = "rules G_AND {\n  minScalar(0, s128)\n  maxScalar(0, s64)\n}\n";
    let small = reduce("G_AND", rules);
    assert!(gisel("legalize --mcpu fiji --rules RULES", rules, &small).2.contains("loop"), "{small}");
}

#[test]
fn a_refutation_keeps_inputs_that_differ() {
    // This is right whenever the operands are equal.
    let rules =
        "rules G_SUB {\n  customFor(s64) with wrong\n}\nexpand wrong(%d, %a, %b) {\n  %d = G_XOR %a, %b\n}\n";
    let small = reduce("G_SUB", rules);
    assert!(small.contains("expected 0x") && small.contains("needs the rules of --rules"), "{small}");
    assert!(gisel("verify - --mcpu fiji --rules RULES", rules, &small).1.contains("1 refuted"));
}

#[test]
fn a_sound_function_is_refused() {
    let Ran(status, _, errors) = gisel("reduce - --mcpu fiji", "", &LONG.replace("OPCODE", "G_AND"));
    assert!(status == 2 && errors.contains("nothing to reduce"), "{errors}");
}
