//! Lint finds each kind of planted fault, and its example shows that fault.

use serde_json::Value;

use crate::gisel;

/// The exit status, and the findings that point into the overlay and that no mark allows.
fn findings(opcode: &str, rules: &str) -> (u8, Vec<Value>) {
    let ran = gisel(&format!("lint {opcode} --mcpu vi --rules RULES --json"), rules, "");
    let is_own = |finding: &&Value| finding["rule"]["file"] == "my.rules" && finding["severity"] != "allowed";
    (ran.0, ran.json()["findings"].as_array().unwrap().iter().filter(is_own).cloned().collect())
}

/// Checks that the only error is of `kind`, on `line`. Gives what legalizing its example reports.
fn plant(opcode: &str, rules: &str, kind: &str, line: usize) -> String {
    let (status, mut found) = findings(opcode, rules);
    // A block without `inherited` also loses the other types.
    found.retain(|it| it["severity"] == "error" && (it["kind"] != "regression" || kind == "regression"));
    let places: Vec<String> =
        found.iter().map(|it| format!("{} {}", it["kind"], it["rule"]["line"])).collect();
    assert_eq!((status, places), (1, vec![format!("\"{kind}\" {line}")]), "{found:#?}");
    gisel("legalize --mcpu vi --rules RULES --verify-machineinstrs", rules, found[0]["mir"].as_str().unwrap())
        .2
}

#[test]
fn a_hidden_rule() {
    plant("G_FNEG", "rules G_FNEG {\n scalarize(0)\n legalFor(<2 x s16>)\n inherited\n}", "hidden", 3);
    plant("G_FNEG", "rules G_FNEG {\n inherited\n legalFor(<3 x s64>)\n}", "hidden", 3);
}

#[test]
fn a_rule_that_several_earlier_ones_hide_together() {
    let rules = "rules G_AND {\n legalFor(s32)\n legalFor(s64)\n unsupportedFor(s32, s64)\n inherited\n}";
    plant("G_AND", rules, "hidden", 4);
}

#[test]
fn a_cycle_in_one_opcode() {
    let rules =
        "rules G_XOR {\n maxScalar(0, s16)\n inherited\n}\nrules G_XOR {\n minScalar(0, s32)\n inherited\n}";
    assert!(plant("G_FNEG", &format!("{rules}{NEGATE_BY_XOR}"), "cycle", 6).contains("the rules loop"));
}

const NEGATE_BY_XOR: &str = "
    rules G_FNEG { lowerFor(s32) with flip }
    expand flip(%dst, %x) {
      %sign:s32 = G_CONSTANT bit(31)
      %dst = G_XOR %x, %sign
    }";

#[test]
fn a_cycle_across_opcodes() {
    let rules = "rules G_FNEG { lowerFor(s32) with subtract }
        rules G_FSUB { lowerFor(s32) with negate }
        expand subtract(%dst, %x) {
          %zero:s32 = G_FCONSTANT -0.0
          %dst = G_FSUB %zero, %x
        }
        expand negate(%dst, %x, %y) {
          %negated:s32 = G_FNEG %y
          %dst = G_FADD %x, %negated
        }";
    let report = plant("G_FNEG", rules, "cycle", 2);
    assert!(report.contains("my.rules:1") && report.contains("my.rules:2"), "{report}");
}

/// The instruction must not be a CSE hit for its own replacement.
#[test]
fn a_template_that_builds_what_it_replaces() {
    for body in ["%d = G_XOR %a, %b", "%t:s32 = G_XOR %a, %b\n %d = G_ADD %t, %b"] {
        let rules =
            format!("rules G_XOR {{ lowerFor(s32) with again }}\nexpand again(%d, %a, %b) {{\n {body}\n}}");
        assert!(plant("G_FNEG", &(rules + NEGATE_BY_XOR), "cycle", 1).contains("the rules loop"));
    }
}

#[test]
fn an_action_that_makes_no_progress() {
    let rules = "rules G_AND {\n widenScalarIf(typeIs(0, s64), changeTo(0, s32))\n inherited\n}";
    assert!(plant("G_AND", rules, "no-progress", 2).contains("cannot turn s64 into s32"));
}

#[test]
fn an_action_that_has_no_recipe() {
    assert!(
        plant(
            "G_FSIN",
            "rules G_FSIN {\n narrowScalarFor(s64, changeTo(0, s32))\n inherited\n}",
            "no-recipe",
            2
        )
        .contains("no recipe")
    );
    assert!(plant("G_FTAN", "rules G_FTAN { lowerFor(s32) }", "no-recipe", 1).contains("no recipe"));
}

#[test]
fn an_ill_typed_expansion() {
    let rules = "rules G_FNEG { customFor(s32, s64) with flip }
        expand flip(%dst, %x) {
          %sign:s32 = G_CONSTANT bit(31)
          %dst = G_XOR %x, %sign
        }";
    assert!(plant("G_FNEG", rules, "ill-typed", 1).contains("G_XOR needs the type s64"));
}

#[test]
fn a_rule_that_cannot_be_evaluated() {
    let rules = "rules G_AND {\n legalIf(64 / (size(0) - 32) == 2)\n inherited\n}";
    assert!(plant("G_AND", rules, "invalid", 2).contains("division by zero"));
}

#[test]
fn a_fault_at_a_type_outside_the_universe() {
    plant("G_AND", "rules G_AND {\n lowerFor(<7 x s40>)\n inherited\n}", "no-recipe", 2);
    plant("G_AND", "rules G_AND {\n lowerIf(size(0) == 53)\n inherited\n}", "no-recipe", 2);
}

#[test]
fn warnings_and_allowed_findings_do_not_fail() {
    let (status, found) = findings(
        "G_SMULFIX",
        "rules G_SMULFIX {\n legalFor(s32)\n legalFor(s32) allow(hidden, \"twice\")\n}",
    );
    let kinds: Vec<&str> = found.iter().map(|finding| finding["kind"].as_str().unwrap()).collect();
    assert_eq!((status, kinds), (0, vec!["unsupported"]));
}

#[test]
fn losing_what_worked_is_an_error_that_only_a_mark_of_ones_own_accepts() {
    let rules = "rules G_FNEG {\n unsupportedFor(s64) MARK\n inherited\n}";
    assert!(plant("G_FNEG", &rules.replace("MARK", ""), "regression", 2).contains("unable to legalize"));
    assert_eq!(findings("G_FNEG", &rules.replace("MARK", "allow(regression, \"no doubles\")")).0, 0);
}

#[test]
fn a_type_index_that_no_rule_looks_at() {
    let (_, found) = findings("G_SHL", "rules G_SHL {\n legalFor(s32)\n}");
    assert!(found.iter().any(|it| it["kind"] == "unchecked" && it["severity"] == "warning"), "{found:#?}");
}

#[test]
fn a_cycle_that_needs_a_flag() {
    let rules = "rules G_FNEG { customFor(s32) with again }
        expand again(%d, %x) if flag(nsz) {
          %d = inherit G_FNEG %x
        }
        expand again(%d, %x) = unchanged";
    assert!(plant("G_FNEG", rules, "cycle", 1).contains("the rules loop"));
}

#[test]
fn overriding_an_inherited_rule_is_no_fault() {
    assert_eq!(findings("G_FSQRT", "rules G_FSQRT {\n legalIf(isScalar(0))\n inherited\n}"), (0, Vec::new()));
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
