//! What a target adds to generic MIR.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostic::suggestion;
use crate::{Diagnostic, Opcode, OpcodeInfo, Spelling, Symbol, Type};

/// The pointer sizes and opcodes that MIR text is read with.
#[derive(Clone, Debug)]
pub struct Dialect {
    default_space: AddressSpace,
    spaces: FxHashMap<u32, AddressSpace>,
    declared: FxHashMap<&'static str, Opcode>,
    intrinsics: Option<Arc<dyn IntrinsicNames>>,
    spelling: Arc<Spelling>,
    vector_refusal: Option<Symbol>,
    is_open: bool,
    pub(crate) assumed_attributes: Arc<[(String, String)]>,
}

/// The intrinsics that a target has.
pub trait IntrinsicNames: Send + Sync + RefUnwindSafe {
    /// The intrinsic that `name` stands for, without a type suffix. `None` if there is none.
    fn resolve(&self, name: Symbol) -> Option<Symbol>;

    /// The names that are worth suggesting, in order.
    fn names(&self) -> &[String];
}

impl fmt::Debug for dyn IntrinsicNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntrinsicNames").finish_non_exhaustive()
    }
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
            intrinsics: None,
            spelling: Spelling::shared_default(),
            vector_refusal: None,
            is_open: false,
            assumed_attributes: Arc::default(),
        }
    }
}

impl Dialect {
    /// The type of a pointer into `space`.
    pub fn pointer(&self, space: u32) -> Type {
        Type::pointer(space, self.space(space).pointer_bits)
    }

    /// The built-in or declared opcode called `name`.
    pub fn opcode(&self, name: &str) -> Option<Opcode> {
        Opcode::builtin(name).or_else(|| self.declared.get(name).copied())
    }
}

#[doc(hidden)]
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

    /// The address spaces that have a description of their own, in no order.
    pub fn address_spaces(&self) -> impl Iterator<Item = u32> {
        self.spaces.keys().copied()
    }

    /// Whether pointers into `space` may be treated as integers.
    pub fn is_integral(&self, space: u32) -> bool {
        self.space(space).integral
    }

    /// Refuses every function that has a vector type, as not simulated for this `reason`.
    pub fn refuse_vectors(&mut self, reason: &str) {
        self.vector_refusal = Some(format!("vectors are not simulated: {reason}").as_str().into());
    }

    /// The message with which vectors are refused, if they are.
    pub fn vector_refusal(&self) -> Option<&'static str> {
        self.vector_refusal.map(Symbol::as_str)
    }

    /// Makes it read what it does not know, as a later release may write it: an opcode, a flag or an intrinsic is then
    /// an unknown operation, and an unknown type fails only its function.
    pub fn open(&mut self) {
        self.is_open = true;
    }

    /// Whether it is [open](Self::open).
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// This dialect, reading only what it knows.
    #[must_use]
    pub fn closed(&self) -> Dialect {
        Dialect { is_open: false, ..self.clone() }
    }

    /// Makes an opcode known by name.
    pub fn declare(&mut self, info: OpcodeInfo) -> Opcode {
        let opcode = Opcode::intern(info);
        self.declared.insert(info.name, opcode);
        opcode
    }

    /// Prints `opcode` as `name` from now on. Both names are read.
    pub fn rename(&mut self, opcode: Opcode, name: Symbol) {
        self.declared.insert(name.as_str(), opcode);
        self.spelling_mut().rename(opcode, name);
    }

    /// How the release writes MIR.
    #[inline]
    pub fn spelling(&self) -> &Arc<Spelling> {
        &self.spelling
    }

    /// The same, to change it.
    pub fn spelling_mut(&mut self) -> &mut Spelling {
        Arc::make_mut(&mut self.spelling)
    }

    /// Gives the IR attribute `key` to every function that lacks it, as some of llc's options do.
    pub fn assume_attribute(&mut self, key: &str, value: &str) {
        let earlier = self.assumed_attributes.iter().cloned();
        self.assumed_attributes = earlier.chain([(key.to_owned(), value.to_owned())]).collect();
    }

    /// Every known opcode: LLVM's in table order, then the declared ones by name.
    pub fn opcodes(&self) -> Vec<Opcode> {
        let own_names = self.declared.iter().filter(|(name, opcode)| opcode.name() == **name);
        let mut declared: Vec<Opcode> = own_names.map(|(_, &opcode)| opcode).collect();
        declared.sort_by_key(|opcode| opcode.name());
        Opcode::builtins().chain(declared).collect()
    }

    /// Says which intrinsics exist. Until then every name does.
    pub fn set_intrinsics(&mut self, intrinsics: Arc<dyn IntrinsicNames>) {
        self.intrinsics = Some(intrinsics);
    }

    /// The intrinsic that `name` stands for, or else the error that `place` makes of a message, with advice.
    pub(crate) fn intrinsic(
        &self,
        name: Symbol,
        place: impl FnOnce(String) -> Diagnostic,
    ) -> Result<Symbol, Diagnostic> {
        let Some(intrinsics) = &self.intrinsics else { return Ok(name) };
        intrinsics.resolve(name).or(self.is_open.then_some(name)).ok_or_else(|| {
            let (name, known) = (name.as_str(), intrinsics.names().iter().map(String::as_str));
            // The last words may be types, which are no part of any name.
            let mut stems = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0)).take(6);
            let advice = stems.find_map(|stem| suggestion(stem, known.clone()));
            let own = "an intrinsic of your own needs an `intrinsic` line in a rule file";
            place(format!("unknown intrinsic `{name:.100}`"))
                .with_help(advice.unwrap_or_else(|| own.to_owned()))
        })
    }

    fn space(&self, space: u32) -> AddressSpace {
        self.spaces.get(&space).copied().unwrap_or(self.default_space)
    }
}
