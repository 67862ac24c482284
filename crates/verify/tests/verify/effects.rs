//! Effects are a part of what a function means.

use crate::verdicts;

#[test]
fn an_atomic_keeps_its_ordering_and_its_scope() {
    let store = |how: &str| format!("G_STORE %a, %p :: (store {how} (s32))");
    let others = ["release", "seq_cst", "monotonic", "", "syncscope(\"agent\") release"].map(store);
    assert_eq!(verdicts(&store("release"), &others), ["tested", "tested", "refuted", "refuted", "refuted"]);
}

#[test]
fn a_volatile_access_is_split_only_if_no_instruction_can_do_it() {
    let whole = |align: u32| format!("G_STORE %a, %p :: (volatile store (s16), align {align})");
    let bytes = "%k:_(s32) = G_CONSTANT i32 8; %h:_(s32) = G_LSHR %a, %k; %o:_(s64) = G_CONSTANT i64 1; \
                 %q:_(p1) = G_PTR_ADD %p, %o; G_STORE %a, %p :: (volatile store (s8)); G_STORE %h, %q :: (volatile store (s8))";
    assert_eq!(verdicts(&whole(1), &[bytes, &bytes.replacen("volatile ", "", 1)]), ["tested", "refuted"]);
    assert_eq!(verdicts(&whole(2), &[bytes, &format!("{0}; {0}", whole(2))]), ["refuted"; 2]);
}

#[test]
fn a_store_does_not_pass_a_fence() {
    let (store, fence) = ("G_STORE %a, %p :: (store (s32))", "G_FENCE 7, 1");
    let fenced = format!("{store}; {fence}");
    let others = [&fenced, &format!("{fence}; {store}"), &format!("{store}; G_FENCE 4, 1"), store];
    assert_eq!(verdicts(&fenced, &others), ["tested", "refuted", "refuted", "refuted"]);
}

#[test]
fn a_store_of_what_is_there_already_counts() {
    let load = "%r:_(s32) = G_LOAD %p :: (load (s32))";
    assert_eq!(verdicts(load, &[&format!("{load}; G_STORE %r, %p :: (store (s32))")]), ["refuted"]);
}

#[test]
fn a_trap_is_neither_lost_nor_added() {
    assert_eq!(verdicts("G_TRAP", &["G_TRAP", "%c:_(s32) = COPY %a"]), ["tested", "refuted"]);
    assert_eq!(verdicts("%r:_(s32) = COPY %a", &["%r:_(s32) = COPY %a; G_TRAP"]), ["refuted"]);
}
