//! Seeded random generic MIR for AMDGPU, valid by construction.
//!
//! A program is a chain of operations, each fed by the one before. Its inputs are live-in registers,
//! constants and undefined values; its results go to registers, to memory or to implicit uses.
//!
//! ```
//! let generator = gisel_random::Generator::new(7).only(&["G_FSQRT", "G_ATOMICRMW_*"])?;
//! let program = generator.program(0);
//! assert!(program.text.contains("name: f0"));
//! assert!(program.text.contains(program.operations[0]));
//! # Ok::<(), String>(())
//! ```

mod builder;
mod chain;
mod machine;
mod module;
mod operations;
mod shapes;
mod types;

use fastrand::Rng;

use crate::builder::Builder;
pub use crate::chain::chain;
pub use crate::machine::ScalarMachine;
pub use crate::module::file;
use crate::operations::Operation;
pub use crate::types::pointer;

/// An endless, reproducible series of programs.
#[derive(Clone)]
pub struct Generator {
    seed: u64,
    operations: Vec<Operation>,
    max_length: usize,
    is_typed: bool,
    has_ir: bool,
    machine: Option<ScalarMachine>,
}

/// One function.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its name: `f` and its index.
    pub name: String,
    /// A whole YAML document. Documents can be joined into one `.mir` file.
    pub text: String,
    /// The opcodes and intrinsics of the chain, without the casts around it.
    pub operations: Vec<&'static str>,
}

impl Generator {
    /// Chains of up to six of any operation.
    pub fn new(seed: u64) -> Generator {
        let operations = operations::all().collect();
        Generator { seed, operations, max_length: 6, is_typed: false, has_ir: false, machine: None }
    }

    /// Keeps only the named opcodes and intrinsics. Case and `G_` do not matter; a final `*` is a wildcard.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Generator, String> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        if let Some(unknown) = names.iter().find(|name| !self.operations.iter().any(|o| o.is_called(name))) {
            let known: Vec<&str> = self.operations().collect();
            return Err(format!("`{unknown}` is not generated; the operations are {}", known.join(" ")));
        }
        self.operations
            .retain(|operation| names.is_empty() || names.iter().any(|name| operation.is_called(name)));
        Ok(self)
    }

    /// Limits the length of a chain. 1 gives single operations.
    #[must_use]
    pub fn max_length(self, max_length: usize) -> Generator {
        Generator { max_length: max_length.max(1), ..self }
    }

    /// Gives scalars the kinds of LLVM 23, as in `i32` and `f16`.
    #[must_use]
    pub fn typed(self, is_typed: bool) -> Generator {
        Generator { is_typed, ..self }
    }

    /// Gives each program a calling convention and attributes, which [`file()`] puts in an IR module.
    #[must_use]
    pub fn with_ir(self, has_ir: bool) -> Generator {
        Generator { has_ir, ..self }
    }

    /// Makes programs for `machine` instead of AMDGPU, and keeps only the operations that suit it.
    #[must_use]
    pub fn for_machine(mut self, machine: ScalarMachine) -> Generator {
        self.operations.retain(|operation| ScalarMachine::can_run(operation.name));
        Generator { machine: Some(machine), ..self }
    }

    /// The opcodes and intrinsics that it draws from.
    pub fn operations(&self) -> impl Iterator<Item = &'static str> {
        self.operations.iter().map(|operation| operation.name)
    }

    /// The program with this index. It depends on nothing but the index and the generator's settings.
    pub fn program(&self, index: u64) -> Program {
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(!index).u64(..));
        let length = if rng.bool() { 1 } else { rng.usize(1..=self.max_length) };
        let mut builder = Builder::new(rng.fork(), self.is_typed, self.machine.clone());
        let mut operations = Vec::new();
        let mut last = None;
        for _ in 0..length {
            let fits =
                |o: &&Operation| last.is_none_or(|value: builder::Value| builder.accepts(o.domain, value.ty));
            let weighted = self.operations.iter().filter(fits).flat_map(|o| std::iter::repeat_n(o, o.weight));
            let Some(operation) = rng.choice(Vec::from_iter(weighted)) else { break };
            let first = last.unwrap_or_else(|| builder.any(operation.domain));
            last = (operation.shape)(&mut builder, operation.name, first);
            operations.push(operation.name);
        }
        let name = format!("f{index}");
        let mut text = builder.finish(&name);
        if self.has_ir {
            text.insert_str("---\n".len(), &module::definition(&mut rng, &name, self.is_typed));
        }
        Program { text, name, operations }
    }
}
