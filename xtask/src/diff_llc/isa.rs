//! RISC-V's instruction sets, such as `rv32im` and `rv64gc_zbb`, in the place of processors.

use gisel_random::{Generator, ScalarMachine};

/// What llc is told about `cpu`. Only a GPU gets `triple`.
pub fn flags(triple: &str, cpu: &str) -> Vec<String> {
    let Some((word_bits, extensions)) = split(cpu) else {
        return vec![format!("-mtriple={triple}"), format!("-mcpu={cpu}")];
    };
    let mut words = extensions.split('_');
    let letters = words.next().unwrap_or_default().replace('g', "imafd");
    let features = letters.chars().map(|it| format!("+{it}")).chain(words.map(|it| format!("+{it}")));
    vec![format!("-mtriple=riscv{word_bits}"), format!("-mattr={}", Vec::from_iter(features).join(","))]
}

/// Has `generator` make programs that suit `cpu`.
pub fn adapt(generator: Generator, cpu: &str) -> Generator {
    let Some((word_bits, _)) = split(cpu) else { return generator };
    let registers = (10..32).map(|number| format!("x{number}")).collect();
    generator.with_ir(false).for_machine(ScalarMachine { word_bits, registers, exit: "PseudoRET".into() })
}

/// The size of a word, and the extensions. `None` unless `name` starts with `rv32` or `rv64`.
fn split(name: &str) -> Option<(u32, &str)> {
    [32, 64].into_iter().find_map(|bits| Some((bits, name.strip_prefix(&format!("rv{bits}"))?)))
}
