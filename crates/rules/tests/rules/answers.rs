//! What each rule matches and answers.

use gisel_mir::{AtomicOrdering, Type, op};
use gisel_rules::{Action, MemDesc};

use crate::{answer, load, query, rows};

/// A rule, the types of a `G_SHL`, and the answer; `-` if the rule does not match.
const CASES: &str = "
legalFor(s32, s64)                           | s64, s8             | legal
legalFor(s32, s64)                           | s16, s32            | -
legalFor((s32, s8))                          | s32, s16            | -
lowerFor(([s32, s64], s8), (s1, s1))         | s64, s8             | lower
customFor(has(fast), s32)                    | s32, s32            | -
customFor(has(16-bit), s32) with by_hand     | s32, s32            | custom with by_hand
legalForCartesianProduct([s16, s32])         | s16, s32            | legal
legalForCartesianProduct([s16, s32])         | s16, s8             | -
unsupportedForCartesianProduct(s8, (s1, p3)) | s8, p3              | unsupported
libcallIf(isOdd)                             | s7, s8              | libcall
minScalar(1, s32)                            | s8, s16             | widenScalar type 1 to s32
minScalar(0, s64)                            | p3, s8              | -
minScalar(0, s64)                            | <2 x s8>, s8        | -
maxScalarIf(size(1) == 8, 0, s32)            | s64, s8             | narrowScalar type 0 to s32
clampScalar(0, s16, s32)                     | s24, s8             | -
clampScalar(0, s16, s32)                     | s33, s8             | narrowScalar type 0 to s32
minScalarOrElt(0, s16)                       | <3 x s8>, s8        | widenScalar type 0 to <3 x s16>
clampScalarOrElt(0, s8, s16)                 | p3, s8              | narrowScalar type 0 to s16
widenScalarToNextPow2(0, 32)                 | s8, s8              | -
widenScalarToNextPow2(0, 32)                 | s7, s8              | widenScalar type 0 to s32
widenScalarToNextPow2(0)                     | s65, s8             | widenScalar type 0 to s128
widenScalarOrEltToNextPow2(0)                | <2 x s24>, s8       | widenScalar type 0 to <2 x s32>
widenScalarOrEltToNextPow2OrMinSize(0, 32)   | s8, s8              | widenScalar type 0 to s32
widenScalarToNextMultipleOf(0, 32)           | s65, s8             | widenScalar type 0 to s96
widenScalarToNextMultipleOf(0, 32)           | s96, s8             | -
scalarSameSizeAs(1, 0)                       | p3, s64             | narrowScalar type 1 to s32
scalarSameSizeAs(1, 0)                       | <2 x s16>, s8       | widenScalar type 1 to s16
legalForTypeWithAnyImm(s32)                  | s32, s8             | legal
narrowScalar(0, changeTo(0, s16))            | s64, s8             | narrowScalar type 0 to s16
minScalarEltSameAsIf(true, 1, 0)             | <2 x p3>, <2 x s8>  | widenScalar type 1 to <2 x s32>
minScalarEltSameAsIf(false, 1, 0)            | s32, s8             | -
maxScalarEltSameAsIf(true, 0, 1)             | <2 x s32>, <2 x s8> | narrowScalar type 0 to <2 x s8>
maxScalarEltSameAsIf(true, 1, 0)             | <2 x s32>, <2 x s8> | -
widenVectorEltsToVectorMinSize(0, 64)        | <4 x s8>, s8        | widenScalar type 0 to <4 x s16>
widenVectorEltsToVectorMinSize(0, 64)        | s8, s8              | -
widenScalarOrEltToNextMultipleOf(0, 16)      | <2 x s17>, s8       | widenScalar type 0 to <2 x s32>
widenScalarIf(true, widenScalarOrEltToNextMultipleOf(1, 16)) | s8, s33 | widenScalar type 1 to s48
legalIf(typeTupleInSet(1, 0, 1, (s8, s32, s8))) | s32, s8          | legal
legalIf(typeTupleInSet(0, 1, 1, (s8, s32, s8))) | s32, s8          | -
legalIf(vectorElementCountIsGreaterThan(0, 2)) | <3 x s8>, s8      | legal
legalIf(vectorElementCountIsGreaterThan(0, 2)) | <2 x s8>, s8      | -
legalIf(vectorElementCountIsLessThanOrEqualTo(0, 2)) | <2 x s8>, s8 | legal
legalIf(vectorElementCountIsLessThanOrEqualTo(0, 2)) | s8, s8      | -
legalIf(predNot(isVector(0)))                | s8, s8              | legal
scalarize(0)                                 | <3 x p3>, s8        | fewerElements type 0 to p3
clampMaxNumElements(0, s16, 2)               | <3 x s16>, s8       | fewerElements type 0 to <2 x s16>
clampMaxNumElements(0, s16, 1)               | <3 x s16>, s8       | fewerElements type 0 to s16
clampMaxNumElements(0, s16, 2)               | <3 x s32>, s8       | -
clampMaxNumElementsStrict(0, s16, 2)         | <3 x s16>, s8       | moreElements type 0 to <4 x s16>
clampMaxNumElementsStrict(0, s16, 2)         | <4 x s16>, s8       | fewerElements type 0 to <2 x s16>
clampMaxNumElementsStrict(0, s16, 2)         | s16, s8             | -
clampNumElements(0, <4 x s8>, <8 x s8>)      | <2 x s8>, s8        | moreElements type 0 to <4 x s8>
clampNumElements(0, <4 x s8>, <8 x s8>)      | <9 x s8>, s8        | fewerElements type 0 to <8 x s8>
moreElementsToNextPow2(0)                    | <5 x s8>, s8        | moreElements type 0 to <8 x s8>
narrowScalarFor(s64, changeTo(0, 1))         | s64, s8             | narrowScalar type 0 to s8
bitcastIf(isVector(0), changeTo(0, scalar(size(0))))       | <4 x s8>, s8 | bitcast type 0 to s32
widenScalarIf(false, changeTo(0, scalar(0)))               | s8, s8       | -
legalIf(1 + 2 * 3 == 7 && 1 << 2 + 1 == 8 && 6 & 3 == 2)   | s8, s8       | legal
legalIf((type(0), type(1)) in [(s8, s1), (s8, s16)])       | s8, s16      | legal
legalIf(opcode in (G_ADD, G_SHL) && !(type(0) in []))      | s8, s8       | legal
legalIf(any(isScalar(0), 1 / 0 == 1))                      | s8, s8       | legal
legalIf(prevPow2(24) + alignTo(33, 32) + divCeil(9, 8) + log2(9) == 85) | s8, s8 | legal
";

#[test]
fn each_rule_answers() {
    for case @ [rule, types, expected] in rows(CASES) {
        let table = load(&format!("rules G_SHL {{ {rule} }}"));
        assert_eq!(answer(&table, &format!("G_SHL {types}")).replace("notFound", "-"), expected, "{case:?}");
    }
}

#[test]
fn memory_rows_compare_size_and_least_alignment() {
    let table =
        load("rules G_LOAD {\n legalForTypesWithMemDesc((s32, p3, s16, 16))\n lowerIfMemSizeNotPow2()\n}");
    let action = |ty, align_bits| {
        let memory = MemDesc { ty, align_bits, ordering: AtomicOrdering::NotAtomic };
        table.answer(&query(&table, "G_LOAD s32, p3").with_memory(memory)).action
    };
    assert_eq!(action(Type::vector(2, Type::S8), 32), Action::Legal);
    assert_eq!(action(Type::S16, 8), Action::NotFound);
    assert_eq!(action(Type::scalar(24), 32), Action::Lower);
}

#[test]
fn a_fault_in_a_rule_stops_the_query_and_is_explained() {
    let table = load("rules G_ADD {\n legalIf(64 / (size(0) - 8) == 8)\n lower()\n}");
    assert_eq!(answer(&table, "G_ADD s16"), "legal");
    assert_eq!(answer(&table, "G_ADD s8"), "unsupported");
    let error = table.try_rule(table.rules(op::G_ADD)[0], &query(&table, "G_ADD s8")).outcome.unwrap_err();
    assert_eq!((error.message(), error.location().unwrap().column), ("division by zero", 10));
}

#[test]
fn rules_say_why_they_do_not_match_and_what_they_looked_at() {
    let table = load(
        "let isWhole(t) = isScalar(t) && size(t) % 32 == 0
         rules G_SHL {
           legalFor(s32, s64)
           lowerIf(isWhole(1))
           maxScalar(0, s64)
           minScalar(0, s64)
         }",
    );
    let query = query(&table, "G_SHL s48, s40");
    let reasons: Vec<_> = table.rules(op::G_SHL).iter().map(|&rule| table.why_not(rule, &query)).collect();
    assert_eq!(
        reasons.iter().map(Option::as_deref).collect::<Vec<_>>(),
        [
            Some("matches only s32, s64"),
            Some("in `isWhole(1)`, `size(t) % 32 == 0` is false: the left side is 8"),
            Some("type 0 is s48, not a scalar wider than s64"),
            None,
        ]
    );
    let indices: Vec<_> =
        table.rules(op::G_SHL).iter().map(|&rule| table.try_rule(rule, &query).indices).collect();
    assert_eq!(indices, [0b01, 0b10, 0b01, 0b01]);
}

#[test]
fn llvms_predicates_on_an_access() {
    use AtomicOrdering::*;
    for (condition, bits, ordering, holds) in [
        ("memSizeInBytesNotPow2(0)", 24, NotAtomic, true),
        ("memSizeInBytesNotPow2(0)", 7, NotAtomic, false),
        ("memSizeNotByteSizePow2(0)", 7, NotAtomic, true),
        ("memSizeNotByteSizePow2(0)", 16, NotAtomic, false),
        ("typePairAndMemDescInSet(0, 1, 0, (s32, p3, s16, 16))", 16, NotAtomic, true),
        ("typePairAndMemDescInSet(0, 1, 0, (s32, p3, s16, 32))", 16, NotAtomic, false),
        ("typePairAndMemDescInSet(1, 0, 0, (s32, p3, s16, 16))", 16, NotAtomic, false),
        ("atomicOrderingAtLeastOrStrongerThan(0, Monotonic)", 32, Unordered, false),
        ("atomicOrderingAtLeastOrStrongerThan(0, Monotonic)", 32, Release, true),
        ("atomicOrderingAtLeastOrStrongerThan(0, Acquire)", 32, Release, false),
        ("atomicOrderingAtLeastOrStrongerThan(0, Release)", 32, Acquire, false),
        ("atomicOrderingAtLeastOrStrongerThan(0, Acquire)", 32, AcqRel, true),
    ] {
        let table = load(&format!("rules G_LOAD {{ legalIf({condition}) }}"));
        let memory = MemDesc { ty: Type::scalar(bits), align_bits: 16, ordering };
        let action = table.answer(&query(&table, "G_LOAD s32, p3").with_memory(memory)).action;
        assert_eq!(action == Action::Legal, holds, "{condition} on {bits} bits, {ordering:?}");
    }
}
