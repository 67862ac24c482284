//! What a target adds to generic MIR.

use rustc_hash::FxHashMap;

use crate::{Opcode, OpcodeInfo, Type};

/// The pointer sizes and opcodes that MIR text is read with.
#[derive(Clone, Debug)]
pub struct Dialect {
    default_space: AddressSpace,
    spaces: FxHashMap<u32, AddressSpace>,
    declared: FxHashMap<&'static str, Opcode>,
}

#[derive(Clone, Copy, Debug)]
struct AddressSpace {
    pointer_bits: u32,
    integral: bool,
}

impl Default for Dialect {
    /// LLVM's own opcodes, and 64-bit pointers everywhere.
    fn default() -> Dialect {
        Dialect {
            default_space: AddressSpace { pointer_bits: 64, integral: true },
            spaces: FxHashMap::default(),
            declared: FxHashMap::default(),
        }
    }
}

impl Dialect {
    /// Describes one address space, or with `None` all that have no description of their own.
    /// A pointer that is not `integral` must not be computed with as an integer.
    pub fn set_address_space(&mut self, space: Option<u32>, pointer_bits: u32, integral: bool) {
        let description = AddressSpace { pointer_bits, integral };
        match space {
            Some(space) => drop(self.spaces.insert(space, description)),
            None => self.default_space = description,
        }
    }

    /// The type of a pointer into `space`.
    pub fn pointer(&self, space: u32) -> Type {
        Type::pointer(space, self.space(space).pointer_bits)
    }

    /// The address spaces that have a description of their own, in no order.
    pub fn address_spaces(&self) -> impl Iterator<Item = u32> {
        self.spaces.keys().copied()
    }

    /// Whether pointers into `space` may be treated as integers.
    pub fn is_integral(&self, space: u32) -> bool {
        self.space(space).integral
    }

    /// Makes an opcode known by name.
    pub fn declare(&mut self, info: OpcodeInfo) -> Opcode {
        let opcode = Opcode::intern(info);
        self.declared.insert(info.name, opcode);
        opcode
    }

    /// The built-in or declared opcode called `name`.
    pub fn opcode(&self, name: &str) -> Option<Opcode> {
        Opcode::builtin(name).or_else(|| self.declared.get(name).copied())
    }

    /// Every known opcode: LLVM's in table order, then the declared ones by name.
    pub fn opcodes(&self) -> Vec<Opcode> {
        let mut declared: Vec<Opcode> = self.declared.values().copied().collect();
        declared.sort_by_key(|opcode| opcode.name());
        Opcode::builtins().chain(declared).collect()
    }

    fn space(&self, space: u32) -> AddressSpace {
        self.spaces.get(&space).copied().unwrap_or(self.default_space)
    }
}
