//! The overlay `group-ops`, against its plain definition.

use std::sync::Arc;

use gisel::interp::{Operation, Semantics, Stop, Wave};
use gisel::mir::{Function, op, parse_functions};
use gisel::verification::{Verdict, Verifier};
use gisel::{Simulator, Target};
use rayon::prelude::*;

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
    verifier.options.samples = samples;
    verifier.verify(&parse(simulator, text), &simulator.subtarget().unwrap()).unwrap().verdict
}

/// `.ci/group-ops` tries every pair of a processor and a type. Here they take turns.
#[test]
fn every_opcode_keeps_its_meaning() {
    let simulators = ["tahiti", "fiji", "gfx900"].map(simulator);
    let mut opcodes = simulators[0].subtarget().unwrap().dialect().opcodes();
    opcodes.retain(|opcode| opcode.name().starts_with("G_GROUP_"));
    assert_eq!(opcodes.len(), 8 * 3 * 2);
    opcodes.par_iter().enumerate().for_each(|(turn, opcode)| {
        let (bits, lanes) = [(16, 1), (32, 1), (64, 1), (16, 2), (16, 3)][turn % 5];
        let text = source(opcode.name(), bits, lanes);
        let verdict = verdict(&simulators[turn % 3], &text, 24);
        assert!(matches!(&verdict, Verdict::Tested(evidence) if !evidence.is_vacuous), "{verdict:?}\n{text}");
    });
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
        ("gfx900", "G_GROUP_REDUCE_FADD", "let RowMirror = 0x141"),
        ("tahiti", "G_GROUP_EXCLUSIVE_IADD", wrong_identity),
        ("fiji", "G_GROUP_REDUCE_SMIN_NON_UNIFORM", wrong_identity),
        ("gfx900", "G_GROUP_EXCLUSIVE_UMAX_NON_UNIFORM", wrong_identity),
        ("gfx900", "G_GROUP_REDUCE_FMAX_NON_UNIFORM", zero_padding),
        ("fiji", "G_GROUP_REDUCE_IADD_NON_UNIFORM", no_padding),
        ("tahiti", "G_GROUP_REDUCE_IADD_NON_UNIFORM", no_whole_wave),
        ("fiji", "G_GROUP_INCLUSIVE_IADD_NON_UNIFORM", no_whole_wave),
    ] {
        let simulator = simulator(processor).rules("fault.rules", fault);
        let verdict = verdict(&simulator, &source(opcode, 32, 1), 200);
        assert!(matches!(verdict, Verdict::Refuted(_)), "{processor} {opcode}: {fault}\n{verdict:?}");
    }
}

struct Xor;

impl Semantics for Xor {
    fn operation(&self, name: &str) -> Option<Operation> {
        (name == "G_GROUP_REDUCE_XOR").then(|| Operation::wave(reduce_xor))
    }
}

fn reduce_xor(wave: &mut Wave) -> Result<(), Stop> {
    let is_uniform = (0..wave.lanes()).all(|lane| wave.is_active(lane));
    let mut total = wave.lane(0).arg(0)?.clone();
    for lane in 1..wave.lanes() {
        let step = wave.lane(lane);
        total = step.apply(op::G_XOR, step.arg_type(0), &[&total, step.arg(0)?])?;
    }
    let result = total.poison_if(&(!is_uniform).into());
    (0..wave.lanes()).try_for_each(|lane| wave.lane(lane).set(0, result.clone()))
}

#[test]
fn a_new_operation_needs_only_rules_and_a_meaning() {
    let page = std::fs::read_to_string("../../docs/guide/group-ops.md").unwrap();
    let (_, tutorial) = page.split_once("## Add your own operation").unwrap();
    let rules: String = tutorial.split("```").skip(1).step_by(2).take(3).collect();
    let mut target = Target::amdgpu();
    target.add_semantics(Arc::new(Xor));
    let simulator =
        Simulator::new(target).cpu("fiji").builtin_rules("group-ops").unwrap().rules("xor.rules", rules);
    let verdict = verdict(&simulator, &source("G_GROUP_REDUCE_XOR", 32, 2), 24);
    assert!(matches!(&verdict, Verdict::Tested(evidence) if !evidence.is_vacuous), "{verdict:?}");
}
