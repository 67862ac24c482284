//! RISC-V's instruction sets, such as `rv32im` and `rv64gc_zbb`, in the place of processors.

use gisel_random::ScalarMachine;

/// What llc is told about an instruction set, and the machine that programs are made for.
pub struct Isa {
    pub flags: Vec<String>,
    pub machine: ScalarMachine,
}

impl Isa {
    /// `None` unless `name` starts with `rv32` or `rv64`.
    pub fn named(name: &str) -> Option<Isa> {
        let (word_bits, extensions) =
            [32, 64].into_iter().find_map(|bits| Some((bits, name.strip_prefix(&format!("rv{bits}"))?)))?;
        let mut words = extensions.split('_');
        let letters = words.next().unwrap_or_default().replace('g', "imafd");
        let features = letters.chars().map(String::from).chain(words.map(String::from));
        let features: Vec<String> = features.map(|feature| format!("+{feature}")).collect();
        let registers = (10..32).map(|number| format!("x{number}")).collect();
        Some(Isa {
            flags: vec![format!("-mtriple=riscv{word_bits}"), format!("-mattr={}", features.join(","))],
            machine: ScalarMachine { word_bits, registers, exit: "PseudoRET".into() },
        })
    }
}
