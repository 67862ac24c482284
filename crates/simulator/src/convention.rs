//! Where a target keeps the values that enter and leave a function.

use gisel_mir::Type;

/// A target's registers, as far as a probe needs them.
#[derive(Clone, Copy, Debug)]
pub struct Convention {
    word_bits: u32,
    register: fn(u32, Type) -> Option<String>,
    exit: &'static str,
    address_space: u32,
}

impl Convention {
    /// `register(n, ty)` names the physical register that holds `ty` from word `n` on, if any does; one
    /// must hold a scalar of `word_bits`. `exit` is an instruction without operands that ends a function.
    pub fn new(word_bits: u32, register: fn(u32, Type) -> Option<String>, exit: &'static str) -> Convention {
        Convention { word_bits: word_bits.max(1), register, exit, address_space: 0 }
    }

    /// Names the address space of ordinary memory, which by default is 0.
    #[must_use]
    pub fn with_memory(self, address_space: u32) -> Convention {
        Convention { address_space, ..self }
    }

    /// The address space of ordinary memory.
    pub fn address_space(&self) -> u32 {
        self.address_space
    }

    /// The size of the smallest register.
    pub fn word_bits(&self) -> u32 {
        self.word_bits
    }

    /// The physical register that holds `ty` from word `first` on, if any does.
    pub fn register(&self, first: u32, ty: Type) -> Option<String> {
        (self.register)(first, ty)
    }

    /// The instruction that ends a function.
    pub fn exit(&self) -> &str {
        self.exit
    }
}

impl Default for Convention {
    /// Registers `$r0`, `$r1` and so on, which hold any type, and `RET`.
    fn default() -> Convention {
        Convention::new(Type::MAX_BITS, |first, _| Some(format!("r{first}")), "RET")
    }
}
