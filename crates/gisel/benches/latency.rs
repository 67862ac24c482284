//! What a user waits for on one small function: `cargo bench -p gisel --bench latency`.
//!
//! Each iteration is a whole process, since much of a short run goes to memory that is touched for the first time.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use criterion::{Criterion, criterion_group, criterion_main};
use gisel_random::chain;
use tempfile::TempDir;

/// Each kind of edit, as an overlay that changes the code of a [`chain`].
const EDITS: [(&str, &str); 3] = [
    ("rule", "rules G_ADD {\n  scalarize(0)\n  inherited\n}\n"),
    (
        "template",
        "rules G_ADD {\n  lower with subtract_negated\n}\n\
         expand subtract_negated(%dst, %x, %y) {\n  %zero:type(%y) = G_CONSTANT 0\n  \
         %negated:type(%y) = G_SUB %zero, %y\n  %dst = G_SUB %x, %negated\n}\n",
    ),
    // A new meaning for a built-in name has all built-in rules checked.
    ("value", "let isRegisterType(t) = inherited\nrules G_ADD {\n  scalarize(0)\n  inherited\n}\n"),
];

fn folder_with_input() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("small.mir"), chain("f", 4)).unwrap();
    folder
}

fn run(folder: &Path, line: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
    let status = command.args(line.split(' ')).current_dir(folder).stdout(Stdio::null()).status().unwrap();
    assert!(status.success(), "gisel {line}");
}

fn start_up(criterion: &mut Criterion) {
    let (folder, mut group) = (folder_with_input(), criterion.benchmark_group("start-up"));
    group.bench_function("no-rules", |bencher| bencher.iter(|| run(folder.path(), "--version")));
    for generation in ["si", "gfx9", "gfx12"] {
        let line = format!("legalize small.mir --mcpu {generation}");
        group.bench_function(generation, |bencher| bencher.iter(|| run(folder.path(), &line)));
    }
}

fn edit_loop(criterion: &mut Criterion) {
    let (folder, mut group) = (folder_with_input(), criterion.benchmark_group("edit-loop"));
    for (kind, overlay) in EDITS {
        fs::write(folder.path().join("edit.rules"), overlay).unwrap();
        for command in ["legalize", "explain", "diff"] {
            let line = format!("{command} small.mir --mcpu gfx9 --rules edit.rules");
            group.bench_function(format!("{kind}/{command}"), |bencher| {
                bencher.iter(|| run(folder.path(), &line))
            });
        }
    }
}

criterion_group!(benches, start_up, edit_loop);
criterion_main!(benches);
