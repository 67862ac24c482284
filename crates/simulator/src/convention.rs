//! Where a target keeps the values that enter and leave a function.

use gisel_mir::{Symbol, Type};
use gisel_rules::CallingConvention;

/// A target's registers, as far as a probe needs them.
#[derive(Clone, Copy, Debug)]
pub struct Convention {
    word_bits: u32,
    registers: Registers,
    exit: &'static str,
    address_space: u32,
}

#[derive(Clone, Copy, Debug)]
enum Registers {
    Computed(fn(u32, Type) -> Option<String>),
    /// Names with spaces between, which are used again from the start if need be. Each holds one
    /// word, or with `any_type` one value. No names mean `r0`, `r1` and so on.
    Listed {
        names: Symbol,
        any_type: bool,
    },
}

impl Convention {
    /// `register(n, ty)` names the physical register that holds `ty` from word `n` on, if any does; one
    /// must hold a scalar of `word_bits`. `exit` is an instruction without operands that ends a function.
    pub fn new(word_bits: u32, register: fn(u32, Type) -> Option<String>, exit: &'static str) -> Convention {
        Convention {
            word_bits: word_bits.max(1),
            registers: Registers::Computed(register),
            exit,
            address_space: 0,
        }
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

    /// This convention, with what the rules say in its place.
    pub(crate) fn overridden_by(mut self, rules: &CallingConvention) -> Convention {
        let listed = if rules.inputs.is_empty() { &rules.arguments.words } else { &rules.inputs };
        if rules.word_bits.is_some() || !listed.is_empty() {
            let names = listed.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(" ");
            self.registers =
                Registers::Listed { names: Symbol::new(&names), any_type: rules.word_bits.is_none() };
            self.word_bits = rules.word_bits.unwrap_or(Type::MAX_BITS);
        }
        Convention { exit: rules.exit.map_or(self.exit, Symbol::as_str), ..self }
    }

    /// The size of the smallest register.
    pub fn word_bits(&self) -> u32 {
        self.word_bits
    }

    /// The physical register that holds `ty` from word `first` on, if any does.
    pub fn register(&self, first: u32, ty: Type) -> Option<String> {
        match self.registers {
            Registers::Computed(register) => register(first, ty),
            Registers::Listed { names, any_type } => {
                let name = names.as_str().split_whitespace().cycle().nth(first as usize);
                let fits = any_type || ty.bits() == self.word_bits && !ty.is_vector();
                fits.then(|| name.map_or_else(|| format!("r{first}"), str::to_owned))
            }
        }
    }

    /// The instruction that ends a function.
    pub fn exit(&self) -> &str {
        self.exit
    }
}

impl Default for Convention {
    /// Registers `$r0`, `$r1` and so on, which hold any type, and `RET`.
    fn default() -> Convention {
        Convention::new(Type::MAX_BITS, |first, _| Some(format!("r{first}")), CallingConvention::PLAIN_EXIT)
    }
}
