//! What may be read, what memory operands may claim, and what accesses may be moved across.

use crate::verdicts;

const LOAD: &str = "%r:_(s32) = G_LOAD %p :: (load (s32), addrspace 1)";
const STORE: &str = "G_STORE %a, %p :: (store (s32), addrspace 1)";
const ACQUIRE: &str = "G_FENCE 4, 1";
const RELEASE: &str = "G_FENCE 5, 1";

#[test]
fn a_load_is_widened_only_within_its_alignment() {
    let narrow =
        |how: &str, align| format!("%r:_(s96) = G_LOAD %p :: ({how}load (s96), align {align}, addrspace 1)");
    let wide =
        |how, align| narrow(how, align).replace("96", "128").replace("%r", "%w") + "; %r:_(s96) = G_TRUNC %w";
    for how in ["", "dereferenceable "] {
        assert_eq!(verdicts(&narrow(how, 16), &[wide(how, 16)]), ["tested"]);
        assert_eq!(verdicts(&narrow(how, 8), &[wide(how, 8)]), ["tested"]);
        assert_eq!(verdicts(&narrow(how, 4), &[wide(how, 4)]), ["refuted"]);
    }
}

#[test]
fn only_a_dereferenceable_load_is_speculated() {
    let guarded = |early: &str, late: &str| {
        format!(
            "%c:_(s1) = G_TRUNC %a; {early}G_BRCOND %c, %bb.2\n  bb.1:; {late}G_BR %bb.2\n  bb.2:; %r:_(s32) = G_PHI %b, %bb.0, %v, %bb.1"
        )
    };
    for (how, verdict) in [("", "refuted"), ("dereferenceable ", "tested")] {
        let load = format!("%v:_(s32) = G_LOAD %p :: ({how}load (s32), addrspace 1); ");
        assert_eq!(verdicts(&guarded("", &load), &[guarded(&load, "")]), [verdict]);
        assert_eq!(verdicts(&guarded("", &load.replace(how, "")), &[guarded(&load, "")]), ["refuted"]);
        let invariant = load.replace("load (", "invariant load (");
        assert_eq!(
            verdicts(&guarded("", &invariant.replace(how, "")), &[guarded(&invariant, "")]),
            ["refuted"]
        );
    }
}

#[test]
fn a_memory_operand_tells_the_truth() {
    let second = |operand: &str| {
        format!(
            "%o:_(s64) = G_CONSTANT i64 4; %q:_(p1) = G_PTR_ADD %p, %o; %r:_(s32) = G_LOAD %q :: ({operand})"
        )
    };
    let true_one = "load (s32) from @table + 4, addrspace 1";
    let others = [
        "load (s32), addrspace 1",
        "load (s32) from @table, addrspace 1",
        "load (s32) from @table + 4, addrspace 3",
        "invariant load (s32) from @table + 4, addrspace 1",
    ];
    assert_eq!(verdicts(&second(true_one), &others.map(second)), ["tested", "refuted", "refuted", "refuted"]);
}

#[test]
fn an_access_may_only_sink_below_an_acquire_and_rise_above_a_release() {
    for access in [LOAD, STORE] {
        let (above, below) = (|fence| format!("{access}; {fence}"), |fence| format!("{fence}; {access}"));
        assert_eq!(verdicts(&above(ACQUIRE), &[below(ACQUIRE)]), ["tested"], "{access}");
        assert_eq!(verdicts(&below(RELEASE), &[above(RELEASE)]), ["tested"], "{access}");
        let (flag, call) =
            ("%f:_(p1) = COPY $f", "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.some.call), %b");
        let acquiring = format!("{flag}; %v:_(s32) = G_LOAD %f :: (load acquire (s32), addrspace 1)");
        let releasing = format!("{flag}; G_STORE %b, %f :: (store release (s32), addrspace 1)");
        for fence in [ACQUIRE, &acquiring, call] {
            assert_eq!(
                verdicts(&format!("{fence}; {access}"), &[format!("{access}; {fence}")]),
                ["refuted"],
                "{fence}"
            );
        }
        for fence in [RELEASE, &releasing, call] {
            assert_eq!(
                verdicts(&format!("{access}; {fence}"), &[format!("{fence}; {access}")]),
                ["refuted"],
                "{fence}"
            );
        }
    }
}

#[test]
fn other_threads_change_what_was_released_and_what_is_shared() {
    let forwarded = |between: &str, load: &str| {
        let both = |result: &str| {
            format!(
                "{STORE}; {between}; %v:_(s32) = G_LOAD %p :: ({load} (s32), addrspace 1); %r:_(s32) = COPY {result}"
            )
        };
        verdicts(&both("%v"), &[both("%a")])[0]
    };
    assert_eq!(forwarded(&format!("{RELEASE}; {ACQUIRE}"), "load"), "refuted");
    assert_eq!([RELEASE, ACQUIRE].map(|fence| forwarded(fence, "load")), ["tested"; 2]);
    assert_eq!(["volatile load", "load monotonic"].map(|load| forwarded(RELEASE, load)), ["refuted"; 2]);
    let twice = |result: &str| {
        format!(
            "{}; {ACQUIRE}; {}; %r:_(s32) = COPY {result}",
            LOAD.replace("%r", "%v"),
            LOAD.replace("%r", "%w")
        )
    };
    assert_eq!(verdicts(&twice("%w"), &[twice("%w"), twice("%v")]), ["tested", "refuted"]);
}

#[test]
fn a_fence_may_only_get_stronger() {
    assert_eq!(
        verdicts(ACQUIRE, &["G_FENCE 7, 1", "G_FENCE 6, 1", RELEASE]),
        ["tested", "tested", "refuted"]
    );
}

#[test]
fn the_pieces_of_a_volatile_access_touch_each_byte_once() {
    let pieces = |offset: u32, size: u32| {
        format!(
            "%l:_(s16) = G_LOAD %p :: (volatile load (s16), align 1, addrspace 1); %o:_(s64) = G_CONSTANT i64 {offset}; \
             %q:_(p1) = G_PTR_ADD %p, %o; %h:_(s{size}) = G_LOAD %q :: (volatile load (s{size}), align 1, addrspace 1)"
        )
    };
    let whole = "%w:_(s24) = G_LOAD %p :: (volatile load (s24), align 1, addrspace 1)";
    assert_eq!(verdicts(whole, &[pieces(2, 8), pieces(1, 16)]), ["tested", "refuted"]);
}

#[test]
fn pointers_overlap_at_the_offsets_that_the_code_uses() {
    for offset in [64, -4096, 1_000_000] {
        let load = format!(
            "%q:_(p1) = COPY $q; %o:_(s64) = G_CONSTANT i64 {offset}; %s:_(p1) = G_PTR_ADD %q, %o; {}",
            LOAD.replace("%p", "%s")
        );
        assert_eq!(
            verdicts(&format!("{STORE}; {load}"), &[format!("{load}; {STORE}")]),
            ["refuted"],
            "{offset}"
        );
    }
}

#[test]
fn what_is_loaded_or_returned_is_aimed_at_the_constants() {
    for source in ["G_LOAD %p :: (load (s32), addrspace 1)", "G_READCYCLECOUNTER"] {
        let compare = |predicate| {
            format!(
                "%v:_(s32) = {source}; %k:_(s32) = G_CONSTANT i32 1000; %r:_(s1) = G_ICMP intpred({predicate}), %v, %k"
            )
        };
        assert_eq!(verdicts(&compare("ult"), &[compare("ule")]), ["refuted"], "{source}");
    }
}
