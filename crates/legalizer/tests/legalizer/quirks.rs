//! Each of llc's quirks shows by default, and goes with its switch.

use gisel_legalizer::Hooks;
use gisel_mir::{Type, op};

use crate::legalize;

/// Stands in for the prelude's template that a switch calls.
const TEMPLATES: &str = "expand saturate_by_selects(%dst, %x) {\n  %dst = G_FPTOSI %x\n}\n";

/// A switch, an opcode, its rules, a text, and how often that stands in the output with the switch off and on.
/// The input is on the next line. `; ` is a line break.
const CASES: &str = "\
DropsPoisonFlags | G_ADD | legalFor(s32); minScalar(0, s32) | nuw | 1 | 0
%0:_(s16) = COPY $r0; %9:_(s16) = nuw G_ADD %0, %0; RET %9

DropsFastMathFlags | G_FNEG | legalFor(<4 x s16>); moreElementsToNextPow2(0) | nnan | 1 | 0
%0:_(<3 x s16>) = COPY $r0; %9:_(<3 x s16>) = nnan G_FNEG %0; RET %9

KeepsFloatClasses | G_IS_FPCLASS | legalFor((s1, s32)); minScalar(1, s32) | G_FPEXT | 1 | 0
%0:_(s16) = COPY $r0; %9:_(s1) = G_IS_FPCLASS %0(s16), 3; RET %9

SaturatesAtFullWidth | G_FPTOSI_SAT | legalFor((s32, s16)); maxScalar(0, s32) | G_FPTOSI_SAT | 1 | 0
%0:_(s16) = COPY $r0; %9:_(s64) = G_FPTOSI_SAT %0(s16); RET %9

MasksKnownZeros | G_ADD | legalFor(s32) | G_AND | 0 | 1
%0:_(s8) = COPY $r0; %1:_(s32) = G_ZEXT %0; %2:_(s32) = G_OR %1, %1; %3:_(s16) = G_TRUNC %2; %9:_(s32) = G_ZEXT %3; RET %9

ExtendsPaddedLoads | G_ZEXTLOAD | legalIf(memSize == 8); lower() with split_load | G_ZEXTLOAD | 0 | 1
%0:_(p0) = COPY $r0; %9:_(s32) = G_ZEXTLOAD %0 :: (load (s4)); RET %9

LowersNaturalAccesses | G_STORE | legalIf(memSize == 16); lower() with split_store | G_STORE | fails | 2
%0:_(p0) = COPY $r0; %1:_(s32) = COPY $r1; G_STORE %1, %0 :: (store (s32))

HeedsBothVolatileSides | G_MEMCPY | lower() with inline_memcpy | G_STORE | 2 | 4
%0:_(p0) = COPY $r0; %1:_(s32) = G_CONSTANT i32 15; G_MEMCPY %0, %0, %1(s32), 0 :: (volatile store (s8)), (load (s8))

SharesInBlockOperations | G_MEMMOVE | lower() with inline_memmove | G_PTR_ADD | 2 | 1
%0:_(p0) = COPY $r0; %1:_(s32) = G_CONSTANT i32 16; G_MEMMOVE %0, %0, %1(s32), 0 :: (store (s8)), (load (s8))

SharesSwapAmount | G_BSWAP | legalFor(s32); minScalar(0, s32) | COPY %1 | 1 | 0
%0:_(s16) = COPY $r0; %1:_(s32) = G_CONSTANT i32 16; %9:_(s16) = G_BSWAP %0; RET %9, %1

SkipsUnusedValues | G_SMULO | lower() with mulo_by_mulh | i32 0; RET | 0 | 1
%0:_(s32) = COPY $r0; %8:_(s32), %9:_(s1) = G_SMULO %0, %0; RET %8, %9; %1:_(s32) = G_CONSTANT i32 0; RET %1

KeepsFunnelAmountType | G_FSHL | legalIf(type(0) == <4 x s16>); moreElementsToNextPow2(0) | (<4 x s32>) = | 0 | 1
%0:_(<3 x s16>) = COPY $r0; %1:_(<3 x s32>) = COPY $r1; %9:_(<3 x s16>) = G_FSHL %0, %0, %1(<3 x s32>); RET %9

MeasuresOneLane | G_SMULO | lower() with mulo_by_mulh | i16 15 | 0 | 1
%0:_(<2 x s16>) = COPY $r0; %8:_(<2 x s16>), %9:_(<2 x s1>) = G_SMULO %0, %0; RET %8, %9

KeepsReductionFlags | G_VECREDUCE_FADD | scalarize(1) | nnan G_FADD | 0 | 1
%0:_(<2 x s32>) = COPY $r0; %9:_(s32) = nnan G_VECREDUCE_FADD %0(<2 x s32>); RET %9

RefusesUnevenBitcasts | G_BITCAST | lower() with bitcast_by_parts | G_BITCAST | 0 | fails
%0:_(<2 x s48>) = COPY $r0; %1:_(<3 x s32>) = G_BITCAST %0; %7:_(s32), %8:_(s32), %9:_(s32) = G_UNMERGE_VALUES %1; RET %7

RefusesMixedLanes | G_EXTRACT | lower() with extract_by_parts | (p0) = COPY | 1 | fails
%0:_(<2 x s32>) = COPY $r0; %9:_(p0) = G_EXTRACT %0, 32; RET %9

ChecksLaneIndex | G_EXTRACT_VECTOR_ELT | lower() with access_lane_in_memory | G_LOAD | 0 | 1
%0:_(<2 x s32>) = COPY $r0; %1:_(s32) = G_CONSTANT i32 2; %9:_(s32) = G_EXTRACT_VECTOR_ELT %0, %1; RET %9

DescribesReloadedVector | G_INSERT_VECTOR_ELT | lower() with access_lane_in_memory | from %stack.0 | 0 | 1
%0:_(<2 x s32>) = COPY $r0; %1:_(s32) = COPY $r1; %9:_(<2 x s32>) = G_INSERT_VECTOR_ELT %0, %1, %1; RET %9

AlignsLanesByStride | G_EXTRACT_VECTOR_ELT | lower() with access_lane_in_memory | (s48), align 2 | 0 | 1
%0:_(<2 x s48>) = COPY $r0; %1:_(s32) = COPY $r1; %9:_(s48) = G_EXTRACT_VECTOR_ELT %0, %1; RET %9

ScalesExtractOffsets | G_EXTRACT | legalIf(type(0) == s32); minScalarOrElt(1, s32) | s32>), 32 | 0 | 1
%0:_(<2 x s24>) = COPY $r0; %9:_(s24) = G_EXTRACT %0, 24; RET %9

KeepsTruncatingStores | G_STORE | legalIf(type(0) == <2 x s32>); minScalarOrElt(0, s32) | store (<2 x s8>) | 0 | 1
%0:_(p0) = COPY $r0; %1:_(<2 x s16>) = COPY $r1; G_STORE %1, %0 :: (store (<2 x s8>))

SplitsVectorExponents | G_FPOWI | legalIf(type(0) == s32); scalarize(0) | G_UNMERGE_VALUES | 1 | 2
%0:_(<2 x s32>) = COPY $r0; %1:_(<2 x s32>) = COPY $r1; %9:_(<2 x s32>) = G_FPOWI %0, %1; RET %9

FoldsConversionsByLane | G_FREEZE | legalIf(type(0) == s32); lower() with convert | half | 0 | 1
%0:_(<2 x s16>) = COPY $r0; %9:_(<2 x s16>) = G_FREEZE %0; RET %9

CastsBetweenKinds | G_BITCAST | alwaysLegal() | G_BITCAST | 0 | 1
%0:_(f32) = COPY $r0; %1:_(i16) = G_TRUNC %0; %9:_(i32) = G_ANYEXT %1; RET %9";

#[test]
fn each_switch_turns_its_quirk_off() {
    let mut hooks = Hooks::default();
    hooks.recipe("convert", |rw, inst| {
        let one = rw.constant(Type::S16, 1);
        rw.op(op::G_SITOFP, rw.reg(inst, 0), &[one]);
        rw.erase(inst);
        Ok(())
    });
    for case in CASES.split("\n\n") {
        let columns: Vec<&str> = case.split(['|', '\n']).map(str::trim).collect();
        let [switch, opcode, rules, text, off, on, insts] = columns[..] else {
            panic!("malformed case: {case}")
        };
        let rules = format!("{TEMPLATES}rules {opcode} {{\n  {}\n}}", rules.replace("; ", "\n  "));
        let rules = rules + if insts.contains("(f32)") { "\nenable spelling typed-scalars" } else { "" };
        let outputs = [String::new(), format!("let {switch} = true\n")]
            .map(|set| legalize(&(set + &rules), &hooks, insts));
        let count = |output: &String| output.matches(&text.replace("; ", "\n    ")).count().to_string();
        let counts = outputs.each_ref().map(|output| output.as_ref().map_or("fails".to_owned(), count));
        assert_eq!(counts, [off, on], "{switch}: {outputs:?}");
    }
}

#[test]
fn each_switch_is_tested_and_in_the_manual() {
    let manual = include_str!("../../../../docs/reference/llc-faults.md");
    let declarations = include_str!("../../src/quirks.rs").split(": bool = \"").skip(1);
    let switches: Vec<&str> = declarations.filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!(switches, CASES.split("\n\n").flat_map(|case| case.split(' ').next()).collect::<Vec<_>>());
    switches.iter().for_each(|switch| assert!(manual.contains(&format!("\n| `{switch}` |")), "{switch}"));
}
