//! Opcodes and what is known about each.

pub mod op;
mod signature;

use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::Symbol;
pub use signature::Signature;

/// An operation: one of LLVM's (see [`op`]), one that a target declares, or a machine instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode(u32);

/// The description of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpcodeInfo {
    /// The name in MIR text.
    pub name: &'static str,
    /// Which operands share a type.
    pub signature: Signature,
    /// What else a pass must know.
    pub properties: Properties,
}

bitflags::bitflags! {
    /// Facts about all instructions of one opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Properties: u16 {
        /// Subject to legalization. A target's own `G_` pseudo-instructions are not.
        const GENERIC = 1;
        /// Only moves bits between types; the legalizer tries to combine it away.
        const ARTIFACT = 1 << 1;
        /// Reads memory.
        const LOAD = 1 << 2;
        /// Writes memory.
        const STORE = 1 << 3;
        /// Must stay even if its results are unused.
        const SIDE_EFFECTS = 1 << 4;
        /// Ends a block.
        const TERMINATOR = 1 << 5;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 6;
        /// Debug information: its operands do not count as uses.
        const DEBUG = 1 << 7;
    }
}

static INTERNED: boxcar::Vec<OpcodeInfo> = boxcar::Vec::new();

impl OpcodeInfo {
    /// Describes an opcode for [`Dialect::declare`](crate::Dialect::declare).
    pub fn new(name: &str, signature: Signature, properties: Properties) -> OpcodeInfo {
        OpcodeInfo { name: Symbol::new(name).as_str(), signature, properties }
    }
}

impl Opcode {
    /// A machine instruction about which nothing is known. It is carried through untouched.
    pub fn machine(name: &str) -> Opcode {
        Opcode::intern(OpcodeInfo::new(name, Signature::UNTYPED, Properties::SIDE_EFFECTS))
    }

    /// The name in MIR text.
    #[inline]
    pub fn name(self) -> &'static str {
        self.info().name
    }
}

#[doc(hidden)]
impl Opcode {
    /// The target-independent opcode called `name`, if every release has it.
    pub fn builtin(name: &str) -> Option<Opcode> {
        static BY_NAME: LazyLock<FxHashMap<&str, Opcode>> =
            LazyLock::new(|| Opcode::builtins().map(|opcode| (opcode.name(), opcode)).collect());
        BY_NAME.get(name).copied()
    }

    /// The target-independent opcodes that every release has.
    pub fn builtins() -> impl Iterator<Item = Opcode> {
        (0..op::FIRST_LATER.0).map(Opcode)
    }

    pub(crate) fn intern(info: OpcodeInfo) -> Opcode {
        static INDEX: LazyLock<Mutex<FxHashMap<OpcodeInfo, Opcode>>> = LazyLock::new(|| {
            let later = (op::FIRST_LATER.0..op::TABLE.len() as u32).map(Opcode);
            Mutex::new(later.map(|opcode| (*opcode.info(), opcode)).collect())
        });
        let mut index = INDEX.lock().unwrap_or_else(PoisonError::into_inner);
        *index.entry(info).or_insert_with(|| Opcode((op::TABLE.len() + INTERNED.push(info)) as u32))
    }

    /// A small number that is unique to this opcode, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is one of LLVM's target-independent opcodes.
    #[inline]
    pub fn is_builtin(self) -> bool {
        self.index() < op::TABLE.len()
    }

    /// The full description.
    #[inline]
    pub fn info(self) -> &'static OpcodeInfo {
        match op::TABLE.get(self.index()) {
            Some(info) => info,
            None => self.interned_info(),
        }
    }

    #[inline(never)]
    fn interned_info(self) -> &'static OpcodeInfo {
        &INTERNED[self.index() - op::TABLE.len()]
    }

    /// Which operands share a type.
    #[inline]
    pub fn signature(self) -> &'static Signature {
        &self.info().signature
    }

    /// Whether this opcode has any of `properties`.
    #[inline]
    pub fn is(self, properties: Properties) -> bool {
        self.info().properties.intersects(properties)
    }

    /// For a `G_VECREDUCE_*` opcode, the one that combines two of its lanes.
    #[inline]
    pub fn reduction_step(self) -> Option<Opcode> {
        use op::*;
        Some(match self {
            G_VECREDUCE_ADD => G_ADD,
            G_VECREDUCE_MUL => G_MUL,
            G_VECREDUCE_AND => G_AND,
            G_VECREDUCE_OR => G_OR,
            G_VECREDUCE_XOR => G_XOR,
            G_VECREDUCE_SMIN => G_SMIN,
            G_VECREDUCE_SMAX => G_SMAX,
            G_VECREDUCE_UMIN => G_UMIN,
            G_VECREDUCE_UMAX => G_UMAX,
            G_VECREDUCE_FADD | G_VECREDUCE_SEQ_FADD => G_FADD,
            G_VECREDUCE_FMUL | G_VECREDUCE_SEQ_FMUL => G_FMUL,
            G_VECREDUCE_FMIN => G_FMINNUM,
            G_VECREDUCE_FMAX => G_FMAXNUM,
            G_VECREDUCE_FMINIMUM => G_FMINIMUM,
            G_VECREDUCE_FMAXIMUM => G_FMAXIMUM,
            _ => return None,
        })
    }

    /// Whether this is one of the four `G_INTRINSIC` opcodes that call an intrinsic by name.
    #[inline]
    pub fn is_intrinsic(self) -> bool {
        use op::*;
        matches!(
            self,
            G_INTRINSIC
                | G_INTRINSIC_W_SIDE_EFFECTS
                | G_INTRINSIC_CONVERGENT
                | G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS
        )
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
