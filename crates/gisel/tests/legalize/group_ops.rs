//! The overlay `group-ops`, against its plain definition.

use gisel::mir::{Function, parse_functions};
use gisel::verification::{Verdict, Verifier};
use gisel::Simulator;
use rayon::prelude::*;

const PROCESSORS: [&str; 3] = ["tahiti", "fiji", "gfx900"];

/// The verifier takes its masks in turn: all lanes, one, alternate ones, and three random kinds.
const ONE_OF_EACH_MASK: u64 = 6;

fn simulator(processor: &str) -> Simulator {
    Simulator::amdgpu(processor).builtin_rules("group-ops").unwrap()
}

/// A function that applies `opcode` to `lanes` values of `bits` bits.
fn source(opcode: &str, bits: u32, lanes: u32) -> String {
    let ty = |bits| if lanes == 1 { format!("s{bits}") } else { format!("<{lanes} x s{bits}>") };
    let registers: Vec<_> = (0..lanes * bits.div_ceil(32)).map(|index| format!("vgpr{index}")).collect();
    let (narrow, widen) = if bits == 16 { ("G_TRUNC", "G_ZEXT") } else { ("COPY", "COPY") };
    let (wide, ty, registers) = (ty(bits.max(32)), ty(bits), registers.join("_"));
    format!(
        "name: f
body: |
  bb.0:
    %0:_({wide}) = COPY ${registers}
    %1:_({ty}) = {narrow} %0
    %2:_({ty}) = {opcode} %1
    %3:_({wide}) = {widen} %2
    ${registers} = COPY %3"
    )
}

fn parse(simulator: &Simulator, text: &str) -> Function {
    parse_functions("test.mir", text, simulator.subtarget().unwrap().dialect()).unwrap().remove(0)
}

fn verdict(simulator: &Simulator, text: &str, samples: u64) -> Verdict {
    let mut verifier = Verifier::new(simulator.target());
    verifier.options.samples = Some(samples);
    verifier.verify(&parse(simulator, text), &simulator.subtarget().unwrap()).unwrap().verdict
}

fn opcodes() -> Vec<&'static str> {
    let all = simulator("tahiti").subtarget().unwrap().dialect().opcodes();
    all.iter().map(|opcode| opcode.name()).filter(|name| name.starts_with("G_GROUP_")).collect()
}

#[test]
fn every_operation_kind_and_type_keeps_its_meaning() {
    let opcodes = opcodes();
    assert_eq!(opcodes.len(), 8 * 3 * 2);
    for processor in PROCESSORS {
        let simulator = simulator(processor);
        opcodes.par_iter().for_each(|opcode| {
            for (bits, lanes) in [16, 32, 64].into_iter().flat_map(|bits| (1..=4).map(move |lanes| (bits, lanes))) {
                let text = source(opcode, bits, lanes);
                let verdict = verdict(&simulator, &text, ONE_OF_EACH_MASK);
                let is_tested = matches!(&verdict, Verdict::Tested(evidence) if !evidence.is_vacuous);
                assert!(is_tested, "{processor}: {verdict:?}\n{text}");
            }
        });
    }
}

#[test]
fn planted_faults_are_refuted() {
    let no_padding = "expand group_padding(%dst) {\n %dst = G_IMPLICIT_DEF\n}";
    let zero_padding = "expand group_padding(%dst) {\n %dst = G_FCONSTANT 0.0\n}";
    let wrong_identity = "expand group_identity(%dst) {\n %dst = G_CONSTANT 1\n}";
    let wrong_swizzle = "expand swizzle(%dst, %x, pattern) {
        %dst = G_INTRINSIC_CONVERGENT @llvm.amdgcn.ds.swizzle, %x, pattern - 1
    }";
    let no_whole_wave = "let UniformForms = GroupOpcodes";
    let other_order = "expand across_wave(%dst, %x) = scan_by_shifts";
    for (processor, opcode, fault) in [
        ("tahiti", "G_GROUP_REDUCE_IADD", wrong_swizzle),
        ("tahiti", "G_GROUP_INCLUSIVE_UMIN_NON_UNIFORM", wrong_swizzle),
        ("fiji", "G_GROUP_REDUCE_IADD", "let HalfRowMirror = 0x140"),
        ("fiji", "G_GROUP_INCLUSIVE_IADD", "let OddRows = 0xf"),
        ("gfx900", "G_GROUP_EXCLUSIVE_SMAX", "let WaveShift = 0x111"),
        ("gfx900", "G_GROUP_INCLUSIVE_FADD", other_order),
        ("tahiti", "G_GROUP_EXCLUSIVE_IADD", wrong_identity),
        ("fiji", "G_GROUP_REDUCE_SMIN_NON_UNIFORM", wrong_identity),
        ("gfx900", "G_GROUP_EXCLUSIVE_UMAX_NON_UNIFORM", wrong_identity),
        ("gfx900", "G_GROUP_REDUCE_FMAX_NON_UNIFORM", zero_padding),
        ("fiji", "G_GROUP_REDUCE_IADD_NON_UNIFORM", no_padding),
        ("tahiti", "G_GROUP_REDUCE_IADD_NON_UNIFORM", no_whole_wave),
        ("fiji", "G_GROUP_INCLUSIVE_IADD_NON_UNIFORM", no_whole_wave),
    ] {
        let simulator = simulator(processor).rules("fault.rules", fault);
        let verdict = verdict(&simulator, &source(opcode, 32, 1), 20 * ONE_OF_EACH_MASK);
        assert!(matches!(verdict, Verdict::Refuted(_)), "{processor} {opcode}: {fault}\n{verdict:?}");
    }
}
