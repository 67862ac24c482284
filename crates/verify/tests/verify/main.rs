//! Pairs of functions whose verdicts follow from reasoning.

mod bulk;
mod effects;
mod memory;
mod sameness;
mod undef;

use gisel_interp::Generic;
use gisel_mir::{ApInt, Dialect, Function, parse_functions};
use gisel_verify::{Checker, Proof, Refutation, Reply, Solver, TestOptions, Unproved, Verdict};

/// `body` computes `%r` from `%a` and `%b` of 32 bits, and the pointer `%p`.
fn function(body: &str) -> Function {
    let exit = if body.contains("%r:") { "RET implicit %r" } else { "RET" };
    let body = format!("%a:_(s32) = COPY $a; %b:_(s32) = COPY $b; %p:_(p1) = COPY $p; {body}; {exit}");
    let text = format!("name: f\nbody: |\n  bb.0:\n    {}", body.replace("; ", "\n    "));
    let parsed = parse_functions("test.mir", &text, &Dialect::default());
    parsed.unwrap_or_else(|error| panic!("{error}")).remove(0)
}

fn test(original: &str, candidate: &str) -> Verdict {
    let mut options = TestOptions::default();
    (options.samples, options.column_work) = (500, 0);
    Checker::new(&function(original), &function(candidate), &Generic).test(&options)
}

fn verdicts<const N: usize>(original: &str, candidates: &[impl AsRef<str>; N]) -> [&'static str; N] {
    candidates.each_ref().map(|candidate| test(original, candidate.as_ref()).name())
}

#[track_caller]
fn refutation(original: &str, candidate: &str) -> Refutation {
    let Verdict::Refuted(refutation) = test(original, candidate) else { panic!("it is not refuted") };
    *refutation
}

/// `second` refines `first`, and not the other way round.
#[track_caller]
fn assert_stricter(first: &str, second: &str) {
    assert_eq!([test(first, second).name(), test(second, first).name()], ["tested", "refuted"]);
}

#[test]
fn a_candidate_may_define_what_the_original_leaves_undefined() {
    assert_stricter("%r:_(s32) = nuw G_ADD %a, %b", "%r:_(s32) = G_ADD %a, %b");
    assert_stricter("%r:_(s64) = G_ANYEXT %a", "%r:_(s64) = G_SEXT %a");
    let reload = "%r:_(s32) = G_LOAD %p :: (invariant load (s32)); G_STORE %a, %p :: (store (s32))";
    assert_stricter(reload, &reload.replace("invariant ", ""));
    assert_stricter("%r:_(s32) = G_CTLZ_ZERO_UNDEF %a", "%r:_(s32) = G_CTLZ %a");
    assert_stricter("%r:_(s32) = G_FPTOSI %a", "%r:_(s32) = G_FPTOSI_SAT %a");
    assert_stricter(
        "%r:_(s32) = G_LOAD %p :: (load (s32), align 8)",
        "%r:_(s32) = G_LOAD %p :: (load (s32), align 4)",
    );
}

#[test]
fn floats_are_exact_but_for_nans_and_flags() {
    let negated = "%d:_(s32) = G_FSUB %b, %a; %r:_(s32) = G_FNEG %d";
    let mismatch = refutation("%r:_(s32) = G_FSUB %a, %b", negated).mismatch;
    assert_eq!(mismatch.to_string(), "RET use 0 is wrong\n  expected 0x00000000\n  actual   0x80000000");
    assert_eq!(test("%r:_(s32) = nsz G_FSUB %a, %b", negated).name(), "tested");
    let by_inverse =
        "%one:_(s32) = G_FCONSTANT float 1.0; %i:_(s32) = G_FDIV %one, %b; %r:_(s32) = G_FMUL %a, %i";
    assert_eq!(test("%r:_(s32) = G_FDIV %a, %b", by_inverse).name(), "refuted");
    assert_eq!(test("%r:_(s32) = arcp G_FDIV %a, %b", by_inverse).name(), "tested");
}

#[test]
fn the_candidate_is_held_to_its_own_flags() {
    for (flag, rest) in [
        ("nnan", "G_FADD %a, %b"),
        ("ninf", "G_FMUL %a, %b"),
        ("nsz", "G_FSUB %a, %b"),
        ("nnan", "G_FNEG %a"),
        ("nsz", "G_FABS %a"),
        ("arcp", "G_FDIV %a, %b"),
        ("afn", "G_FSQRT %a"),
        ("afn", "G_FLOG %a"),
    ] {
        assert_stricter(&format!("%r:_(s32) = {flag} {rest}"), &format!("%r:_(s32) = {rest}"));
    }
    let chain = "%m:_(s32) = contract G_FMUL %a, %b; %r:_(s32) = contract G_FADD %m, %a";
    assert_stricter(chain, &chain.replace("contract ", ""));
    assert_stricter("%r:_(s32) = G_SHL %a, %b", "%s:_(s32) = G_SHL %a, %b; %r:_(s32) = G_FREEZE %s");
    // Only a NaN or the other operand will do, even for a signalling NaN.
    let zeroed = "%m:_(s32) = G_FMINNUM %a, %b; %s:_(s1) = G_IS_FPCLASS %a, 1; %z:_(s32) = G_CONSTANT i32 0; \
                  %r:_(s32) = G_SELECT %s, %z, %m";
    assert_eq!(test("%r:_(s32) = G_FMINNUM %a, %b", zeroed).name(), "refuted");
}

#[test]
fn an_approximation_is_held_to_its_bound() {
    let off_by = |ulps: u32| {
        let nudged = format!(
            "%e:_(s32) = G_FEXP2 %a; %k:_(s32) = G_CONSTANT i32 {ulps}; %n:_(s32) = G_ADD %e, %k; \
             %ok:_(s1) = G_IS_FPCLASS %e, 256; %r:_(s32) = G_SELECT %ok, %n, %e"
        );
        test("%r:_(s32) = G_FEXP2 %a", &nudged)
    };
    let Verdict::Tested(evidence) = off_by(1) else { panic!("OpenCL allows 3 ULP") };
    assert!(evidence.worst_ulps.is_some_and(|ulps| (1.0..=2.5).contains(&ulps)), "{evidence}");
    assert_eq!(off_by(4).name(), "refuted");
}

#[test]
fn few_input_bits_are_all_tried() {
    let narrow = "%x:_(s12) = G_TRUNC %a";
    let wrong_once = "%k:_(s12) = G_CONSTANT i12 77; %m:_(s12) = G_MUL %x, %k; %c:_(s1) = G_ICMP intpred(eq), %m, %one; \
                      %r:_(s12) = G_SELECT %c, %one, %x";
    let original = format!("{narrow}; %r:_(s12) = COPY %x");
    assert_eq!(test(&original, &original).to_string(), "tested on 4096 inputs, exhaustively");
    let case = refutation(&original, &format!("{narrow}; %one:_(s12) = G_CONSTANT i12 1; {wrong_once}")).case;
    assert_eq!(case.inputs.registers[&"a".into()][0].low_u64() * 77 % 4096, 1);
}

#[test]
fn stores_are_compared_by_what_memory_ends_up_with() {
    let whole = "G_STORE %a, %p :: (store (s16), align 1)";
    let in_bytes = |offset: u32| {
        format!(
            "%k:_(s32) = G_CONSTANT i32 8; %h:_(s32) = G_LSHR %a, %k; %o:_(s64) = G_CONSTANT i64 {offset}; \
             %q:_(p1) = G_PTR_ADD %p, %o; G_STORE %h, %q :: (store (s8)); G_STORE %a, %p :: (store (s8))"
        )
    };
    assert_eq!(test(whole, &in_bytes(1)).name(), "tested");
    assert_eq!(test(whole, &in_bytes(2)).name(), "refuted");
    assert_eq!(test(whole, "G_STORE %a, %p :: (store (s24), align 1)").name(), "refuted");
}

#[test]
fn an_empty_check_says_so() {
    let reason = |body: &str| test(body, body).to_string();
    assert_eq!(
        reason("%r:_(s32) = G_IMPLICIT_DEF"),
        "tested on 24 inputs, exhaustively, though no output is defined"
    );
    assert_eq!(
        test("%r:_(s32) = G_READCYCLECOUNTER", "%r:_(s32) = COPY %a").to_string(),
        "unchecked: no model of G_READCYCLECOUNTER"
    );
    let shifted = |opcode: &str| format!("%e:_(s32) = {opcode} %a; %r:_(s32) = G_FADD %e, %b");
    assert_eq!(test(&shifted("G_FEXP"), &shifted("G_FEXP")).name(), "tested");
    assert_eq!(
        test(&shifted("G_FEXP"), &shifted("G_FEXP2")).to_string(),
        "unchecked: the original uses an approximate result as an operand, and too many inputs were inconclusive"
    );
    assert_eq!(
        reason("%q:_(p1) = G_IMPLICIT_DEF; G_STORE %a, %q :: (store (s32))"),
        "unchecked: on every input tried, the original meets undefined behaviour: an access through poison or an undefined pointer"
    );
}

#[test]
fn only_unsat_is_a_proof() {
    struct Canned(Reply);
    impl Solver for Canned {
        fn run(&self, _: &str) -> Reply {
            self.0.clone()
        }
    }
    let (original, candidate) = (function("%r:_(s32) = G_ADD %a, %b"), function("%r:_(s32) = G_OR %a, %b"));
    let prove =
        |reply| Checker::new(&original, &candidate, &Generic).prove(&Canned(reply), &TestOptions::default());
    assert!(matches!(prove(Reply::Unsat), Proof::Holds));
    for reply in [Reply::OutOfTime, Reply::OutOfMemory, Reply::BrokeDown(String::new()), Reply::Sat(vec![])] {
        assert!(matches!(prove(reply.clone()), Proof::Unknown(_)), "{reply:?}");
    }
    let model = |a| Reply::Sat(vec![ApInt::new(32, a), ApInt::new(32, 1), ApInt::zero(64)]);
    assert!(matches!(prove(model(1)), Proof::Fails(_)));
    assert!(matches!(prove(model(2)), Proof::Unknown(Unproved::DependsOnOpaque)), "it does not replay");
}
