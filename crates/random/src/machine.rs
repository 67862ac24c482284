//! Programs for a processor that has no vectors, and registers of one size.

use gisel_mir::Type;

use crate::builder::{Builder, Value, list};

/// A processor for [`Generator::for_machine`](crate::Generator::for_machine). Its pointers fill a register.
#[derive(Clone, Debug)]
pub struct ScalarMachine {
    /// The size of a register.
    pub word_bits: u32,
    /// The registers that inputs and results may use, without their `$`. There must be one.
    pub registers: Vec<String>,
    /// The instruction that ends a function.
    pub exit: String,
}

/// The starts of the names of operations that need vectors, address spaces or a GPU.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    "llvm.", "G_BITCAST", "G_BUILD_VECTOR", "G_CONCAT", "G_EXTRACT_VECTOR", "G_INSERT_VECTOR", "G_SHUFFLE",
    "G_VECREDUCE", "G_ADDRSPACE_CAST", "G_ATOMICRMW_F", "G_ATOMICRMW_U", "G_SBFX", "G_UBFX", "G_STRICT", "G_FMAD",
    "G_FMINNUM_IEEE", "G_FMAXNUM_IEEE", "G_INTRINSIC_FPTRUNC_ROUND",
];

impl ScalarMachine {
    pub(crate) fn can_run(operation: &str) -> bool {
        !LEFT_OUT.iter().any(|start| operation.starts_with(start))
    }

    pub(crate) fn pointer(&self) -> Type {
        Type::pointer(0, self.word_bits)
    }

    /// The type that takes the place of `ty`, which was drawn for a GPU.
    pub(crate) fn adapt(&self, ty: Type) -> Type {
        if ty.has_pointers() { self.pointer() } else { ty.element() }
    }

    /// A value from live-in registers.
    pub(crate) fn input(&self, b: &mut Builder, ty: Type) -> Value {
        let (word, count) = (Type::scalar(self.word_bits), ty.bits().div_ceil(self.word_bits));
        if ty.bits() == self.word_bits {
            return b.live_in(ty, self.register(b.num_live_ins()));
        }
        let parts: Vec<Value> = (0..count).map(|_| self.input(b, word)).collect();
        let whole = match parts[..] {
            [only] => only,
            _ => b.glue(Type::scalar(count * self.word_bits), format_args!("G_MERGE_VALUES {}", list(parts))),
        };
        if whole.ty == ty { whole } else { b.glue(ty, format_args!("G_TRUNC {whole}")) }
    }

    /// Ends the function, with `results` in registers.
    pub(crate) fn finish(&self, b: &mut Builder, results: &[Value]) {
        let mut words = Vec::new();
        for &(mut value) in results {
            let padded = value.ty.bits().next_multiple_of(self.word_bits);
            if padded > value.ty.bits() {
                let opcode = b.one_of(&["G_ANYEXT", "G_ANYEXT", "G_ZEXT", "G_SEXT"]);
                value = b.glue(Type::scalar(padded), format_args!("{opcode} {value}"));
            }
            if padded == self.word_bits {
                words.push(value);
                continue;
            }
            let parts: Vec<Value> =
                (0..padded / self.word_bits).map(|_| b.reserve(Type::scalar(self.word_bits))).collect();
            b.define(&parts, format_args!("G_UNMERGE_VALUES {value}"));
            words.extend(parts);
        }
        let mut kept = Vec::new();
        for (index, word) in words.into_iter().enumerate() {
            if index < self.registers.len() {
                b.effect(format_args!("{} = COPY {word}", self.register(index)));
                kept.push(format!("implicit {}", self.register(index)));
            } else {
                kept.push(format!("implicit {word}"));
            }
        }
        b.effect(format!("{} {}", self.exit, list(kept)).trim_end());
    }

    fn register(&self, index: usize) -> String {
        format!("${}", self.registers[index % self.registers.len()])
    }
}
