//! The column evaluator against a plain loop over the same operations: `cargo bench -p gisel --bench exhaustive`.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gisel::Simulator;
use gisel::mir::parse_functions;
use gisel::verification::{Verdict, Verifier};

/// The 2^24 floats from 0.5 up to 2.
const FIRST: u32 = 0x3f00_0000;
const COUNT: u32 = 1 << 24;
const ROOT: &str = "name: root
body: |
  bb.0:
    %word:_(s32) = COPY $vgpr0
    %low:_(s24) = G_TRUNC %word
    %offset:_(s32) = G_ZEXT %low
    %first:_(s32) = G_CONSTANT i32 1056964608
    %x:_(s32) = G_ADD %first, %offset
    %root:_(s32) = G_FSQRT %x
    $vgpr0 = COPY %root
";

/// llc's expansion, with the hardware's estimate rounded up or down.
fn expansion(x: f32, rounds_up: bool) -> f32 {
    let is_tiny = x < 2f32.powi(-96);
    let square = if is_tiny { x * 2f32.powi(32) } else { x };
    let exact = f64::from(square).sqrt();
    let (nearest, excess) = (exact as f32, f64::from(exact as f32) - exact);
    let moved = |float: f32, ulps: i32| f32::from_bits(float.to_bits().wrapping_add_signed(ulps));
    let estimate =
        moved(nearest, i32::from(rounds_up && excess < 0.0) - i32::from(!rounds_up && excess > 0.0));
    let residual = |ulps| (f64::from(square) - f64::from(moved(estimate, ulps)) * f64::from(estimate)) as f32;
    let root = if residual(1) > 0.0 {
        moved(estimate, 1)
    } else if residual(-1) <= 0.0 {
        moved(estimate, -1)
    } else {
        estimate
    };
    let root = if is_tiny { root * 2f32.powi(-16) } else { root };
    if square == 0.0 || square == f32::INFINITY { square } else { root }
}

fn square_root(criterion: &mut Criterion) {
    let simulator = Simulator::amdgpu("gfx900");
    let subtarget = simulator.subtarget().unwrap();
    let function = parse_functions("root.mir", ROOT, subtarget.dialect()).unwrap().remove(0);
    let mut verifier = Verifier::new(simulator.target());
    verifier.options.samples = 1;
    verifier.exhaustive = Some(&|_, _| {});
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();

    let mut group = criterion.benchmark_group("exhaustive");
    group.sample_size(10).throughput(Throughput::Elements(COUNT.into()));
    group.bench_function("columns", |bencher| {
        bencher.iter(|| {
            let verdict = one_thread.install(|| verifier.verify(&function, &subtarget)).unwrap().verdict;
            assert!(matches!(verdict, Verdict::Tested(evidence) if evidence.inputs == u64::from(COUNT)));
        });
    });
    group.bench_function("plain-loop", |bencher| {
        let is_wrong = |x: f32| (expansion(x, false) != x.sqrt()) | (expansion(x, true) != x.sqrt());
        let inputs = || black_box(FIRST..FIRST + COUNT).map(f32::from_bits);
        bencher.iter(|| assert_eq!(inputs().filter(|&x| is_wrong(x)).count(), 0));
    });
}

criterion_group!(benches, square_root);
criterion_main!(benches);
