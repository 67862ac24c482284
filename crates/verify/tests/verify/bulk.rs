//! Inputs by the column.

use fastrand::Rng;
use gisel_interp::{
    Bits, Encoding, Environment, Formula, Generic, Inputs, Nondeterminism, Program, Settings, Tape, Unit,
};
use gisel_mir::{ApInt, Function};
use gisel_verify::{Checker, TestOptions, Verdict};

use crate::function;

struct Variables(Formula);

impl Environment for Variables {
    fn register(&self, unit: Unit, _: usize) -> Bits {
        self.0.uninterpreted(unit.name.as_str(), &[], unit.width)
    }

    fn byte(&self, _: u32, _: &Bits) -> Bits {
        Bits::zero(8)
    }

    fn undef_bits(&self, _: usize, width: u32) -> Bits {
        Bits::zero(width)
    }
}

#[test]
fn a_tape_computes_what_single_runs_do() {
    let halves = "%x:_(<2 x s16>) = G_BITCAST %a; %y:_(<2 x s16>) = G_BITCAST %b";
    let wide = "%x:_(s64) = G_MERGE_VALUES %a, %b; %y:_(s64) = G_MERGE_VALUES %b, %a";
    let words = "%x:_(s32) = COPY %a; %y:_(s32) = COPY %b";
    let operations = [
        "G_FADD %x, %y",
        "G_FDIV %x, %y",
        "G_FMA %x, %y, %x",
        "G_FSQRT %x",
        "G_FMINNUM %x, %y",
        "G_FMAXNUM_IEEE %x, %y",
        "G_FMINIMUM %x, %y",
        "G_FFLOOR %x",
        "G_FEXP2 %x",
        "G_FCANONICALIZE %x",
        "G_FLDEXP %x, %y",
        "G_FPTOSI %x",
        "G_SMULH %x, %y",
        "G_SDIV %x, %y",
        "G_FSHL %x, %y, %x",
        "G_SADDSAT %x, %y",
        "G_CTLZ %x",
        "G_SMULFIXSAT %x, %y, 5",
    ];
    let tests = ["G_FCMP floatpred(ule), %x, %y", "G_IS_FPCLASS %x, 411", "G_ICMP intpred(slt), %x, %y"];
    let (mut rng, mut settings) = (Rng::with_seed(1), Settings::default());
    settings.nondeterminism = Nondeterminism::Resolved;
    for (operands, ty, condition) in
        [(halves, "<2 x s16>", "<2 x s1>"), (words, "s32", "s1"), (wide, "s64", "s1")]
    {
        for (ty, operation) in
            operations.map(|it| (ty, it)).into_iter().chain(tests.map(|it| (condition, it)))
        {
            let function = function(&format!("{operands}; %r:_({ty}) = {operation}"));
            let (program, variables) = (Program::new(&function, &Generic), Variables(Formula::for_columns()));
            let result = program.run(&variables, settings).outputs[0].value.bits().clone();
            let operands = ["a", "b"].map(|name| variables.0.uninterpreted(name, &[], 32));
            let tape = Tape::new(&variables.0, &operands, &[result]).unwrap();
            let mut columns = tape.columns();
            let edges = [0, 1, 0x8000_0000, 0x7f80_0000, 0x7f80_0001, 0x7ff0_0000, 0x7c00_7c01, u32::MAX];
            let mut draw = || if rng.bool() { rng.u32(..) } else { edges[rng.usize(..8)] }.into();
            (0..2).for_each(|index| columns.variable(index).fill_with(&mut draw));
            columns.run().unwrap();
            for row in 0..gisel_interp::Columns::ROWS {
                let mut inputs = Inputs::default();
                for (index, name) in ["a", "b"].into_iter().enumerate() {
                    let value = ApInt::new(32, columns.variable(index)[row].into());
                    inputs.registers.insert(name.into(), vec![value]);
                }
                // A division by zero has no result.
                let Some(alone) = program.run(&inputs, settings).outputs.pop() else { continue };
                // Where a single run chooses among the NaNs, a tape gives the preferred one.
                let gives_float = operation.starts_with("G_F")
                    && !["G_FPTOSI", "G_FSHL"].iter().any(|it| operation.starts_with(it));
                let format = alone.ty.float_format().filter(|_| gives_float);
                let lanes = alone.value.elements(alone.ty).into_iter().map(|lane| {
                    match (format, lane.bits().to_u64()) {
                        (Some(format), Some(bits)) => lane.bits().like(format.encode(format.decode(bits))),
                        _ => lane.bits().clone(),
                    }
                });
                assert_eq!(
                    Some(columns.result(0)[row]),
                    Bits::from_iter(lanes).to_u64(),
                    "{ty} {operation} {inputs:?}"
                );
            }
        }
    }
}

fn exhaustively(original: &Function, candidate: &Function, samples: u64) -> Verdict {
    let mut options = TestOptions::default();
    options.samples = samples;
    Checker::new(original, candidate, &Generic).test_exhaustively(&options, &|_, _| {})
}

#[test]
fn an_exhaustive_check_finds_the_one_wrong_input() {
    let root = "%n:_(s20) = G_TRUNC %a; %f:_(s32) = G_UITOFP %n; %s:_(s32) = G_FSQRT %f";
    let original = function(&format!("{root}; %r:_(s32) = COPY %s"));
    let needle = function(&format!(
        "{root}; %k:_(s20) = G_CONSTANT i20 77777; %m:_(s20) = G_MUL %n, %k; %c:_(s1) = G_ICMP intpred(eq), %m, %j; \
         %r:_(s32) = G_SELECT %c, %f, %s"
    ).replace("%k:", "%j:_(s20) = G_CONSTANT i20 1; %k:"));
    assert_eq!(exhaustively(&original, &original, 50).to_string(), "tested on 1048576 inputs, exhaustively");
    let verdict = exhaustively(&original, &needle, 50);
    let wrong =
        verdict.refutation().expect("77777 has an inverse").case.inputs.registers[&"a".into()][0].low_u64();
    assert_eq!(wrong * 77777 % (1 << 20), 1);
}

#[test]
fn columns_hold_an_approximation_to_its_bound() {
    let exponential = "%n:_(s17) = G_TRUNC %a; %i:_(s32) = G_ZEXT %n; %one:_(s32) = G_CONSTANT i32 1065353216; \
                       %x:_(s32) = G_OR %i, %one; %e:_(s32) = G_FEXP2 %x";
    let original = function(&format!("{exponential}; %r:_(s32) = COPY %e"));
    let verdict = |ulps: u32| {
        let candidate = function(&format!(
            "{exponential}; %k:_(s32) = G_CONSTANT i32 77777; %j:_(s32) = G_CONSTANT i32 4660; \
             %m:_(s32) = G_MUL %i, %k; %low:_(s17) = G_TRUNC %m; %h:_(s32) = G_ZEXT %low; \
             %c:_(s1) = G_ICMP intpred(eq), %h, %j; %u:_(s32) = G_CONSTANT i32 {ulps}; \
             %off:_(s32) = G_ADD %e, %u; %r:_(s32) = G_SELECT %c, %off, %e"
        ));
        exhaustively(&original, &candidate, 10)
    };
    let Verdict::Tested(evidence) = verdict(2) else { panic!("2 units are within the bound of 3") };
    assert!((1.5..=2.5).contains(&evidence.worst_ulps.unwrap()));
    assert!(verdict(4).refutation().is_some());
}
