//! Undefined bits, poison, memory and control flow.

use gisel_interp::{FloatMode, Generic, Nondeterminism, Semantics, Settings};
use gisel_mir::{ApInt, Function};

use crate::{inputs, run_with};

/// `body` has `%a` and `%b` of 32 bits, and the pointer `%p`.
fn run(body: &str, values: &[u128]) -> String {
    let mut settings = Settings::default();
    settings.step_limit = 1000;
    run_with(&with_inputs(body), &inputs(values), &Generic, settings)
}

fn with_inputs(body: &str) -> String {
    format!("%a:_(s32) = COPY $a; %b:_(s32) = COPY $b; %p:_(p1) = COPY $c; {body}")
}

const ANYEXT: &str = "%n:_(s16) = G_TRUNC %a; %x:_(s32) = G_ANYEXT %n";

#[test]
fn undefined_bits_spread_no_further_than_they_can() {
    let after =
        |opcode, b| run(&format!("{ANYEXT}; %r:_(s32) = {opcode} %x, %b; RET implicit %r"), &[0x1234, b]);
    assert_eq!(after("G_ADD", 1), "0x????1235");
    assert_eq!(after("G_AND", 0x0f00_ffff), "0x0?001234");
    assert_eq!(after("G_OR", 0xff00_0000), "0xff??1234");
    assert_eq!(after("G_XOR", 0xff00_0000), "0x????1234");
    assert_eq!(after("G_SHL", 8), "0x??123400");
    assert_eq!(after("G_LSHR", 8), "0x00????12");
    assert_eq!(after("G_ASHR", 8), "0x??????12");
    // An operation that can give poison is taken to do so once an operand is undefined.
    assert_eq!(after("exact G_UDIV", 3), "poison");
    assert_eq!(after("G_UDIV", 3), "undef");
}

#[test]
fn a_resolved_run_takes_the_given_undef_bits() {
    let (mut inputs, mut settings) = (inputs(&[0x1234]), Settings::default());
    (inputs.undef_bits, settings.nondeterminism) = (vec![ApInt::new(8, 0xab)], Nondeterminism::Resolved);
    let body = format!(
        "{ANYEXT}; %s:_(s32) = G_SHL %a, %a; %f:_(s32) = G_FREEZE %s; RET implicit %x, implicit %s, implicit %f"
    );
    assert_eq!(run_with(&with_inputs(&body), &inputs, &Generic, settings), "0xabab1234 poison 0xabababab");
}

#[test]
fn poison_stays_in_its_element_and_its_arm() {
    let shift = "%v:_(<2 x s16>) = G_BITCAST %a; %w:_(<2 x s16>) = G_BITCAST %b; %r:_(<2 x s16>) = G_SHL %v, %w; RET implicit %r";
    assert_eq!(run(shift, &[0x0001_0001, 0x0010_000f]), "<0x8000, poison>");
    let select =
        "%s:_(s32) = G_SHL %a, %a; %c:_(s1) = G_TRUNC %b; %r:_(s32) = G_SELECT %c, %s, %a; RET implicit %r";
    assert_eq!(run(select, &[32, 0]), "0x00000020");
    assert_eq!(run(select, &[32, 1]), "poison");
    let pick = "%v:_(<2 x s16>) = G_BITCAST %a; %r:_(s16) = G_EXTRACT_VECTOR_ELT %v, %b; RET implicit %r";
    assert_eq!(run(pick, &[0x2222_1111, 1]), "0x2222");
    assert_eq!(run(pick, &[0x2222_1111, 2]), "poison");
}

#[test]
fn memory_is_little_endian_and_by_address_space() {
    let body = "G_STORE %a, %p :: (store (s24), align 1, addrspace 1)
        %word:_(s32) = G_LOAD %p :: (load (s32), align 1, addrspace 1)
        %half:_(s32) = G_SEXTLOAD %p :: (load (s16), align 1, addrspace 1)
        %byte:_(s32) = G_LOAD %p :: (load (s8), addrspace 1)
        %i:_(s64) = G_PTRTOINT %p; %q:_(p3) = G_INTTOPTR %i
        %other:_(s32) = G_LOAD %q :: (load (s32), align 1, addrspace 3)
        RET implicit %word, implicit %half, implicit %byte, implicit %other";
    assert_eq!(run(body, &[0x1122_8344, 0, 0x101]), "0x00228344 0xffff8344 0x??????44 0x00000000");
}

#[test]
fn a_load_outside_its_range_is_poison() {
    let body = "G_STORE %a, %p :: (store (s32), addrspace 1)
        %r:_(s32) = G_LOAD %p :: (load (s32), !range !{i32 -2, i32 3}, addrspace 1); RET implicit %r";
    assert_eq!([0xffff_fffe, 2, 3].map(|value| run(body, &[value])), ["0xfffffffe", "0x00000002", "poison"]);
}

#[test]
fn atomics_give_the_old_value() {
    let access = ":: (load store monotonic monotonic (s32), addrspace 1)";
    let body = format!(
        "%x:_(s32) = G_ATOMICRMW_SUB %p, %a :: (load store monotonic (s32), addrspace 1)
         %y:_(s32), %ok:_(s1) = G_ATOMIC_CMPXCHG_WITH_SUCCESS %p, %b, %a {access}
         %z:_(s32) = G_LOAD %p :: (load (s32), addrspace 1); RET implicit %x, implicit %y, implicit %ok, implicit %z"
    );
    assert_eq!(run(&body, &[1, 0xffff_ffff]), "0x00000000 0xffffffff 0x1 0x00000001");
    assert_eq!(run(&body, &[1, 5]), "0x00000000 0xffffffff 0x0 0xffffffff");
}

#[test]
fn bad_accesses_are_undefined_behaviour() {
    let load = "%r:_(s32) = G_LOAD %p :: (load (s32), align 2, addrspace 1); RET implicit %r";
    assert_eq!(run(load, &[0, 0, 1]), "undefined behaviour: a misaligned access");
    assert_eq!(
        run(load, &[0, 0, u128::MAX - 1]),
        "undefined behaviour: an access past the end of the address space"
    );
    let stack = "%s:_(p5) = G_FRAME_INDEX %stack.0; %o:_(s64) = G_ZEXT %a; %q:_(p5) = G_PTR_ADD %s, %o
        G_STORE %a, %q :: (store (s8), addrspace 5); RET implicit %a";
    assert_eq!(run(stack, &[3]), "0x00000003");
    assert_eq!(run(stack, &[4]), "undefined behaviour: an access past the end of a stack object");
}

#[test]
fn phis_move_together_and_loops_have_a_limit() {
    let swaps = "%one:_(s32) = G_CONSTANT i32 1
        bb.1:
        %x:_(s32) = G_PHI %one, %bb.0, %y, %bb.1; %y:_(s32) = G_PHI %b, %bb.0, %x, %bb.1
        %left:_(s32) = G_PHI %a, %bb.0, %less, %bb.1; %less:_(s32) = G_SUB %left, %one
        %again:_(s1) = G_ICMP intpred(ugt), %left, %one; G_BRCOND %again, %bb.1
        bb.2:
        RET implicit %x, implicit %y";
    assert_eq!(run(swaps, &[3, 7]), "0x00000001 0x00000007");
    assert_eq!(run(swaps, &[4, 7]), "0x00000007 0x00000001");
    assert_eq!(run(swaps, &[1000, 7]), "no end within the limit of 1000 steps");
}

#[test]
fn what_has_no_meaning_is_named() {
    assert_eq!(run("G_BRINDIRECT %p", &[]), "no model of G_BRINDIRECT");
    assert_eq!(
        run("%n:_(s24) = G_TRUNC %a; %r:_(s24) = G_FADD %n, %n", &[]),
        "no model of G_FADD with these operands"
    );
}

#[test]
fn a_conversion_rounds_in_the_direction_that_it_names() {
    let convert = |x: f32, direction| {
        let body = format!("%r:_(s16) = G_INTRINSIC_FPTRUNC_ROUND %a, {direction}; RET implicit %r");
        run(&body, &[x.to_bits().into()])
    };
    let ties = [0, 1, 2, 3, 4].map(|direction| convert(-2049.0, direction));
    assert_eq!(ties, ["0xe800", "0xe800", "0xe800", "0xe801", "0xe801"]);
    let overflows = [0, 1, 2, 3].map(|direction| convert(1e9, direction));
    assert_eq!(overflows, ["0x7bff", "0x7c00", "0x7c00", "0x7bff"]);
}

#[test]
fn a_mode_flushes_denormals() {
    struct Flushing;
    impl Semantics for Flushing {
        fn float_mode(&self, _: &Function) -> Option<FloatMode> {
            let mut mode = FloatMode::default();
            mode.single.outputs = true;
            Some(mode)
        }
    }
    let (body, mut settings) =
        (with_inputs("%r:_(s32) = G_FMUL %a, %b; RET implicit %r"), Settings::default());
    settings.nondeterminism = Nondeterminism::Resolved;
    let minus_half_of_least_normal = inputs(&[0x0080_0000, 0xbf00_0000]);
    assert_eq!(run_with(&body, &minus_half_of_least_normal, &Generic, settings), "0x80400000");
    assert_eq!(run_with(&body, &minus_half_of_least_normal, &Flushing, settings), "0x80000000");
}
