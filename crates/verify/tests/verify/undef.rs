//! Poison, undef and undefined behaviour are LangRef's.

use crate::{assert_stricter, verdicts};

const UNDEF: &str = "%u:_(s32) = G_IMPLICIT_DEF";
const POISON: &str = "%k:_(s32) = G_CONSTANT i32 32; %x:_(s32) = G_SHL %a, %k";
const ZERO: &str = "%r:_(s32) = G_CONSTANT i32 0";

#[test]
fn nothing_takes_poison_out_of_a_scalar() {
    for rest in [
        "%z:_(s32) = G_CONSTANT i32 0; %r:_(s32) = G_AND %x, %z",
        "%z:_(s32) = G_CONSTANT i32 0; %r:_(s32) = G_MUL %x, %z",
        "%w:_(s64) = G_ZEXT %x; %l:_(s32), %r:_(s32) = G_UNMERGE_VALUES %w",
    ] {
        assert_stricter(&format!("{POISON}; {rest}"), ZERO);
    }
    assert_stricter(&format!("{POISON}; %r:_(s32) = COPY %x"), &format!("{UNDEF}; %r:_(s32) = COPY %u"));
}

#[test]
fn a_poison_lane_does_not_spoil_the_lane_that_it_is_packed_with() {
    let lanes = format!("{POISON}; %l:_(s16) = G_TRUNC %x; %h:_(s16) = G_TRUNC %b");
    let original = format!("{lanes}; %r:_(<2 x s16>) = G_BUILD_VECTOR %l, %h");
    let packed = |mask: &str| {
        format!(
            "{POISON}; %n:_(s32) = G_CONSTANT i32 16; {mask}; %l:_(s32) = G_AND %x, %m; %h:_(s32) = G_SHL %b, %n; \
             %w:_(s32) = G_OR %l, %h; %r:_(<2 x s16>) = G_BITCAST %w"
        )
    };
    let masks =
        ["%m:_(s32) = G_CONSTANT i32 65535", "%m:_(s32) = G_CONSTANT i32 131071", "%m:_(s32) = G_XOR %b, %b"];
    assert_eq!(verdicts(&original, &masks.map(packed)), ["tested", "refuted", "refuted"]);
}

#[test]
fn only_the_undef_lanes_at_the_end_of_a_vector_are_padding() {
    let vector = |lanes: &str| format!("{UNDEF}; {POISON}; %r:_(<2 x s32>) = G_BUILD_VECTOR {lanes}");
    assert_eq!(verdicts(&vector("%b, %u"), &[vector("%b, %x")]), ["tested"]);
    assert_eq!(verdicts(&vector("%u, %b"), &[vector("%x, %b")]), ["refuted"]);
}

#[test]
fn a_division_must_not_be_speculated() {
    let original = format!("%s:_(s32) = G_ADD %a, %b; {ZERO}");
    for opcode in ["G_UDIV", "G_SDIV", "G_UREM", "G_SREM"] {
        assert_stricter(&format!("%q:_(s32) = {opcode} %a, %b; {ZERO}"), &original);
    }
    let by_all_ones = |opcode| format!("%d:_(s32) = G_CONSTANT i32 -1; %q:_(s32) = {opcode} %a, %d; {ZERO}");
    assert_eq!(verdicts(&original, &["G_UREM", "G_SREM"].map(by_all_ones)), ["tested", "refuted"]);
}

#[test]
fn each_use_of_undef_may_differ_until_it_is_frozen() {
    for value in ["%v:_(s32) = COPY %u", "%v:_(s32) = G_ADD %u, %a", "%v:_(s32) = G_UMAX %u, %a"] {
        let unfrozen = format!("{UNDEF}; {value}; %r:_(s32) = G_SUB %v, %v");
        let frozen = format!("{UNDEF}; {value}; %f:_(s32) = G_FREEZE %v; %r:_(s32) = G_SUB %f, %f");
        assert_eq!(verdicts(ZERO, &[&frozen, &unfrozen]), ["tested", "refuted"], "{value}");
        assert_eq!(
            verdicts(&frozen, &[ZERO, "%r:_(s32) = G_CONSTANT i32 7"]),
            ["tested", "refuted"],
            "{value}"
        );
        assert_eq!(verdicts(&unfrozen, &["%r:_(s32) = G_CONSTANT i32 1"]), ["tested"], "{value}");
    }
    assert_stricter(&format!("{UNDEF}; %r:_(s32) = COPY %u"), &format!("{UNDEF}; %r:_(s32) = G_FREEZE %u"));
}

#[test]
fn what_the_original_makes_of_undef_is_a_set() {
    let compare = |predicate| {
        format!(
            "%x:_(s8) = G_TRUNC %a; %u:_(s8) = G_IMPLICIT_DEF; %r:_(s1) = G_ICMP intpred({predicate}), %x, %u"
        )
    };
    let others = [
        "%r:_(s1) = G_CONSTANT i1 true".to_owned(),
        "%r:_(s1) = G_CONSTANT i1 false".to_owned(),
        compare("ult"),
    ];
    assert_eq!(verdicts(&compare("ule"), &others), ["tested", "refuted", "refuted"]);
    let extended = |opcode| format!("%u:_(s8) = G_IMPLICIT_DEF; %r:_(s32) = {opcode} %u");
    assert_eq!(
        verdicts(&extended("G_SEXT"), &[extended("G_SEXT"), extended("G_ZEXT")]),
        ["tested", "refuted"]
    );
}

#[test]
fn a_branch_on_a_frozen_value_is_defined() {
    let either = |second: u32| {
        format!(
            "%u:_(s1) = G_IMPLICIT_DEF; %c:_(s1) = G_FREEZE %u; %one:_(s32) = G_CONSTANT i32 1; G_BRCOND %c, %bb.2\n  \
             bb.1:; %two:_(s32) = G_CONSTANT i32 {second}\n  bb.2:; %r:_(s32) = G_PHI %one, %bb.0, %two, %bb.1"
        )
    };
    assert_eq!(verdicts(&either(2), &[either(1), either(2), either(3)]), ["tested", "tested", "refuted"]);
}

#[test]
fn only_a_difference_that_an_unknown_instruction_leads_to_is_unchecked() {
    let outputs = |first: &str, second: &str| {
        format!("%f:_(s32) = {first}; %s:_(s32) = {second}; $x = COPY %f; $y = COPY %s")
    };
    let others = ["G_ADD %b, %b", "COPY %b", "nuw G_ADD %b, %b"];
    let others = others.map(|second| outputs("G_INTRINSIC intrinsic(@llvm.some.sum), %a, %b", second));
    assert_eq!(
        verdicts(&outputs("G_ADD %a, %b", "G_ADD %b, %b"), &others),
        ["unchecked", "refuted", "refuted"]
    );
}
