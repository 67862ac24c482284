//! What is known to be right from its text, or from its terms, with no solver.

use gisel_interp::{Generic, Operation, Semantics};
use gisel_verify::{Checker, Proof, Reply, Solver, TestOptions, is_same};

use crate::function;

struct NoAnswer;

impl Solver for NoAnswer {
    fn run(&self, _: &str) -> Reply {
        Reply::OutOfTime
    }
}

fn holds(original: &str, candidate: &str, semantics: &dyn Semantics) -> bool {
    let (original, candidate) = (function(original), function(candidate));
    Checker::new(&original, &candidate, semantics).check(&NoAnswer, &TestOptions::default()).name()
        == "proved"
}

const ONE: &str = "%one:_(s32) = G_CONSTANT i32 1";

/// A loop that doubles `%a` or not, with `places` for more instructions: on entry, in the arm, and at the join.
fn diamond([entry, arm, join]: [&str; 3]) -> String {
    let lines = format!(
        "{entry}; bb.1:; %i:_(s32) = G_PHI %a, %bb.0, %r, %bb.3; %c:_(s1) = G_TRUNC %i; G_BRCOND %c, %bb.3; \
         bb.2:; {arm}; G_STORE %i, %p :: (store (s32), addrspace 1); bb.3:; {join}; %r:_(s32) = G_ADD %i, %one; \
         %more:_(s1) = G_ICMP intpred(ult), %r, %b; G_BRCOND %more, %bb.1; bb.4:"
    );
    lines.replace("; ;", ";").trim_start_matches("; ").to_owned()
}

#[test]
fn constants_may_move_and_copies_may_come() {
    let original = diamond([ONE, "", ""]);
    let same = |candidate: &str| is_same(&function(&original), &function(candidate));
    assert!(same(&diamond(["", "", ONE])));
    assert!(same(&diamond(["%k:_(s32) = G_CONSTANT i32 1", "", "%one:_(s32) = COPY %k"])));
    assert!(holds(&original, &diamond(["", "", ONE]), &Generic));

    assert!(!same(&diamond(["", ONE, ""])), "one path does not define it");
    assert!(!same(&diamond(["%k:_(s32) = G_CONSTANT i32 1", "%one:_(s32) = COPY %k", ""])));
    assert!(!same(&diamond(["%k:_(s1) = G_CONSTANT i1 1", "", "%one:_(s32) = G_ANYEXT %k"])));
    let edits = [
        ("i32 1", "i32 2"),
        ("G_ADD", "nuw G_ADD"),
        ("G_ADD %i", "G_ADD %a"),
        ("(ult)", "(ule)"),
        ("%r, %bb.3", "%i, %bb.3"),
        ("addrspace 1", "align 8, addrspace 1"),
        ("COPY $a", "COPY $c"),
    ];
    for (old, new) in edits {
        let text = function(&original).to_string().replace("(s32), %bb", ", %bb");
        assert!(text.contains(old), "{old} in {text}");
        let edited =
            gisel_mir::parse_functions("test.mir", &text.replace(old, new), &Default::default()).unwrap();
        assert!(!is_same(&function(&original), &edited[0]), "{new}");
    }
}

#[test]
fn dead_code_may_go_but_not_come() {
    let [plain, divides, loads] = [
        "%d:_(s32) = COPY %a",
        "%d:_(s32) = G_UDIV %a, %b",
        "%d:_(s32) = G_LOAD %p :: (volatile load (s32))",
    ]
    .map(|dead| function(&format!("{dead}; %r:_(s32) = G_ADD %a, %b; G_STORE %r, %p :: (store (s32))")));
    assert_eq!(
        [is_same(&divides, &plain), is_same(&plain, &divides), is_same(&loads, &plain)],
        [true, false, false]
    );
}

#[test]
fn a_header_that_differs_is_not_the_same() {
    let (original, mut candidate) = (function(ONE), function(ONE));
    candidate.header.set("legalized", "true");
    assert!(is_same(&original, &candidate));
    candidate.header.set("machineFunctionInfo.mode.ieee", "false");
    assert!(!is_same(&original, &candidate));
}

#[test]
fn packing_and_widening_need_no_solver() {
    let original =
        "%x:_(<2 x s16>) = G_BITCAST %a; %y:_(<2 x s16>) = G_BITCAST %b; %r:_(<2 x s16>) = G_ADD %x, %y";
    let packed = "%k:_(s32) = G_CONSTANT i32 16; %m:_(s32) = G_CONSTANT i32 65535; %s:_(s32) = G_ADD %a, %b; \
                  %x:_(s32) = G_LSHR %a, %k; %y:_(s32) = G_LSHR %b, %k; %t:_(s32) = G_ADD %x, %y; \
                  %low:_(s32) = G_AND %s, %m; %high:_(s32) = G_SHL %t, %k; %r:_(s32) = G_OR %low, %high";
    assert!(holds(original, packed, &Generic));
    let carries = function(&packed.replace("i32 65535", "i32 131071"));
    let proof =
        Checker::new(&function(original), &carries, &Generic).prove(&NoAnswer, &TestOptions::default());
    assert!(matches!(proof, Proof::Unknown(_)));
}

struct Lanes;

impl Semantics for Lanes {
    fn operation(&self, name: &str) -> Option<Operation> {
        (name == "first").then(|| {
            Operation::wave(|wave| {
                let value = wave.lane(wave.mask().trailing_zeros() as usize).arg(0)?.clone();
                (0..wave.lanes()).try_for_each(|lane| wave.lane(lane).set(0, value.clone()))
            })
        })
    }
}

#[test]
fn what_crosses_lanes_must_be_the_same_in_every_lane() {
    let reading = |value: &str| format!("%v:_(s32) = {value}; %r:_(s32) = G_INTRINSIC intrinsic(@first), %v");
    assert!(holds(&reading("G_ADD %a, %b"), &reading("G_ADD %b, %a"), &Lanes));
    let verdict = |original: &str, candidate: &str| {
        Checker::new(&function(original), &function(candidate), &Lanes).test(&TestOptions::default()).name()
    };
    assert_eq!(verdict(&reading("G_ADD %a, %b"), &reading("G_SUB %a, %b")), "refuted");
    // Only a wave shows that the result is the constant.
    let constant = reading("G_CONSTANT i32 5");
    assert_eq!(
        verdict(&constant, &(constant.replace("%r:", "%unused:") + "; %r:_(s32) = COPY %v")),
        "tested"
    );
}
