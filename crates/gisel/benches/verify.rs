//! The checker on small kernels, by testing and with z3: `cargo bench -p gisel --bench verify`.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use gisel::Simulator;
use gisel::mir::parse_functions;
use gisel::verification::{Verifier, Z3};

fn verify(criterion: &mut Criterion) {
    let simulator = Simulator::amdgpu("gfx900");
    let subtarget = simulator.subtarget().unwrap();
    let functions = parse_functions("kernels.mir", include_str!("kernels.mir"), subtarget.dialect()).unwrap();
    let has_z3 =
        Z3::on_a_budget("z3").inspect_err(|_| eprintln!("There is no z3, so proofs are not measured."));

    let mut group = criterion.benchmark_group("verify");
    group.sample_size(10);
    for function in &functions {
        let check = |z3: Option<&Z3>| {
            let mut verifier = Verifier::new(simulator.target());
            verifier.solver = z3.map(|z3| z3 as _);
            assert!(verifier.verify(function, &subtarget).unwrap().verdict.passes());
        };
        group
            .bench_function(BenchmarkId::new("test", &function.name), |bencher| bencher.iter(|| check(None)));
        if has_z3.is_ok() {
            // A solver remembers its answers, so each run gets a new one.
            group.bench_function(BenchmarkId::new("prove", &function.name), |bencher| {
                bencher.iter_with_setup(|| Z3::on_a_budget("z3").unwrap(), |z3| check(Some(&z3)));
            });
        }
    }
}

criterion_group!(benches, verify);
criterion_main!(benches);
