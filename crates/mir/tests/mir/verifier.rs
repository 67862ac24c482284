use crate::{parse, trimmed_lines, try_parse, with_values};

// The registers are %0 s32, %1 s64, %2 s1, %3 p1, %4 p3, %5 <2 x s16>, %6 <4 x s16> and %7 s16.

#[test]
fn refuses_what_would_mislead_a_pass() {
    let cases = "
        %9:_(s32) = G_ADD %0 => G_ADD needs 2 operands, not 1
        G_ADD %0, %0 => G_ADD needs 1 result, not 0
        %9:_(s32) = G_ADD %0, 1 => G_ADD needs a register as operand 2
        %9:_(s32) = G_ADD %0, %1 => G_ADD needs the type s32, not s64, as operand 2
        %9:_(s32) = G_ADD %0, $r => a virtual register with a type
        %9 = G_ADD %0, %0 => `%9` has no type
        %9:_(s32) = G_ADD %0, %20 => `%20` is never defined
        %0:_(s32) = G_FNEG %0 => `%0` is defined twice
        %9:_(s32) = COPY %9 => made of itself
        %9:_(s32) = COPY %1 => one type, not s32 and s64
        %9:_(s32) = G_CONSTANT i64 1 => its constant's size
        %9:_(s32) = G_CONSTANT 1 => an integer such as
        %9:_(s1) = G_ICMP floatpred(oeq), %0, %0 => an `intpred(...)`
        %9:_(s1) = G_ICMP intpred(eq), %5, %5 => as many lanes in s1 as in <2 x s16>
        %9:_(s64) = G_TRUNC %0 => a narrower result
        %9:_(s64) = G_BITCAST %3 => a pointer on both sides or on neither
        %9:_(p1) = G_PTR_ADD %3, %0 => an offset of its pointer's size
        %9:_(s64) = G_MERGE_VALUES %0, %7 => pieces of one type
        %9:_(s16), %10:_(s16) = G_UNMERGE_VALUES %1 => pieces that add up to s64, not 2 of s16
        %9:_(<3 x s32>) = G_BUILD_VECTOR %0, %0 => pieces that add up
        %9:_(s32) = G_EXTRACT %1, 33 => to lie within it
        %9:_(s32) = G_EXTRACT %1, %0 => a plain number as operand 2
        %9:_(s32) = G_SEXT_INREG %0, 32 => less than its operand's
        %9:_(<2 x s16>) = G_SHUFFLE_VECTOR %5, %5, shufflemask(0, 4) => names lanes of its sources
        %9:_(s32) = G_PHI %0 => pairs of a register and a block
        %9:_(s32) = G_INTRINSIC %0 => an `intrinsic(@name)` first
        %9:_(s32) = G_LOAD %3 => one memory operand
        %9:_(s32) = G_LOAD %1 :: (load (s32)) => a pointer as its address
        %9:_(s32) = G_SEXTLOAD %3 :: (load (s32)) => wider than the memory
        G_STORE %0, %3 :: (store (s64)) => at least as large as the memory
        G_MEMCPY %3, %4, %0, 0 :: (store (s8)), (load (s8)) => the address spaces of its pointers";
    for (line, cause) in trimmed_lines(cases).into_iter().map(|case| case.split_once(" => ").unwrap()) {
        let error = try_parse(&with_values(line)).expect_err(line);
        assert!(error.message().contains(cause) && error.location().unwrap().line == 12, "{error}");
    }
}

#[test]
fn accepts_the_oddities_that_llc_accepts() {
    let cases = "
        %9:_(s32) = G_SHL %0, %9
        %9:_(s32) = G_FNEG %20(s32)
        %9:_(s32) = G_ADD %0, %0, implicit $exec
        %9:_(s32), %10:_(s32) = G_UNMERGE_VALUES %6
        %9:_(<2 x s16>) = G_SELECT %2, %5, %5
        %9:_(s1) = G_LOAD %3 :: (load (s8))
        %9:_(s32) = G_EXTRACT %3, 32";
    trimmed_lines(cases).into_iter().for_each(|line| drop(parse(&with_values(line))));
}

#[test]
fn with_liveness_tracked_every_use_needs_a_definition() {
    let tracked = |line| try_parse(&format!("tracksRegLiveness: true\n{}", with_values(line)));
    assert_eq!(tracked("NOP %20(s32)").unwrap_err().message(), "`%20` is never defined");
    assert!(tracked("NOP undef %20(s32)").is_ok());
}
