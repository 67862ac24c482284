//! Each stage on its own: `cargo bench -p gisel`.

use std::hint::black_box;
use std::ops::Deref;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use gisel::mir::{Style, parse_functions};
use gisel::{Function, Query, Simulator, Subtarget, Type, op};
use gisel_random::{Generator, chain};

const GENERATIONS: [&str; 3] = ["si", "vi", "gfx9"];

fn random_programs() -> String {
    let generator = Generator::new(1);
    (0..300).map(|index| generator.program(index).text).collect()
}

fn parse(subtarget: &Subtarget, mir: &str) -> Vec<Function> {
    parse_functions("bench.mir", mir, subtarget.dialect()).unwrap()
}

/// Gives how many functions failed, which some random ones do.
fn legalize(subtarget: &Subtarget, functions: &mut [Function]) -> usize {
    let mut legalizer = subtarget.legalizer();
    functions.iter_mut().filter_map(|function| legalizer.run(function).err()).count()
}

fn text(criterion: &mut Criterion) {
    let subtarget = Simulator::amdgpu("gfx9").subtarget().unwrap();
    let mut functions = parse(&subtarget, &random_programs());
    legalize(&subtarget, &mut functions);
    let mir: String = functions.iter().map(Function::to_string).collect();
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(mir.len() as u64));
    group.bench_function("parse", |bencher| bencher.iter(|| parse(&subtarget, &mir)));
    group.bench_function("print", |bencher| {
        bencher.iter(|| functions.iter().map(|function| function.print(Style::Full).len()).sum::<usize>());
    });
}

fn legalizing(criterion: &mut Criterion) {
    let mir = random_programs();
    let mut group = criterion.benchmark_group("legalize");
    for generation in GENERATIONS {
        let subtarget = Simulator::amdgpu(generation).subtarget().unwrap();
        let functions = parse(&subtarget, &mir);
        group.throughput(Throughput::Elements(functions.iter().flat_map(Function::insts).count() as u64));
        let run = |copy: &mut Vec<Function>| legalize(&subtarget, copy);
        group.bench_function(generation, |bencher| {
            bencher.iter_batched_ref(|| functions.clone(), run, BatchSize::LargeInput);
        });
    }
}

fn rules(criterion: &mut Criterion) {
    let types = [1, 16, 24, 32, 64, 128].map(Type::scalar);
    let types =
        types.into_iter().flat_map(|element| [1, 2, 3, 4, 16].map(|lanes| Type::vector(lanes, element)));
    let opcodes = [op::G_ADD, op::G_SHL, op::G_FSQRT, op::G_SELECT, op::G_UNMERGE_VALUES];
    let queries: Vec<Query> =
        types.flat_map(|ty| opcodes.map(|opcode| Query::new(opcode, &[ty, ty]))).collect();
    for generation in GENERATIONS {
        let load = || Simulator::amdgpu(generation).subtarget().unwrap();
        let load_all =
            || Simulator::amdgpu(generation).deref().clone().reading_all_rules().subtarget().unwrap();
        criterion.benchmark_group("load").bench_function(generation, |bencher| bencher.iter(load));
        criterion.benchmark_group("load-all").bench_function(generation, |bencher| bencher.iter(load_all));
        let subtarget = load();
        let mut group = criterion.benchmark_group("query");
        group.throughput(Throughput::Elements(queries.len() as u64)).bench_function(generation, |bencher| {
            bencher.iter(|| queries.iter().for_each(|query| _ = black_box(subtarget.table().answer(query))));
        });
    }
}

/// Growth is linear if the throughput is the same at both sizes.
fn scaling(criterion: &mut Criterion) {
    let simulator = Simulator::amdgpu("si").jobs(std::num::NonZeroUsize::MIN);
    let mut group = criterion.benchmark_group("scaling");
    group.sample_size(10);
    for size in [5_000, 50_000] {
        let functions = (0..size / 5).map(|index| chain(&format!("f{index}"), 5)).collect();
        group.throughput(Throughput::Elements(size as u64));
        for (shape, mir) in [("one-block", chain("f", size)), ("many-functions", functions)] {
            group.bench_function(BenchmarkId::new(shape, size), |b| {
                b.iter(|| simulator.legalize(&mir).unwrap())
            });
        }
    }
}

criterion_group!(benches, text, legalizing, rules, scaling);
criterion_main!(benches);
