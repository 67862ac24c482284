//! Operands of instructions.

use crate::{Block, Float, OperandFlags, Predicate, Reg, StackSlot, Symbol, WideFormat};

/// One operand. An instruction lists its results first, then its sources, then implicit registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    /// A virtual or physical register.
    Reg(Reg),
    /// A plain number, such as the offset of `G_EXTRACT`.
    Imm(i64),
    /// A typed integer, `i32 7`.
    Int(IntConstant),
    /// A typed float, `half 0xH3C00`.
    Float(Float),
    /// A float of more than 64 bits, by its encoding.
    WideFloat(WideFormat, IntConstant),
    /// A branch target.
    Block(Block),
    /// `intpred(eq)` or `floatpred(olt)`.
    Predicate(Predicate),
    /// `intrinsic(@llvm.fabs)`. The name has no `@`.
    Intrinsic(Symbol),
    /// `shufflemask(1, undef)`.
    ShuffleMask(ShuffleMask),
    /// `@name + offset`. The name has no `@`, and keeps its quotes if it has any.
    Global(Symbol, i64),
    /// `%stack.0`.
    Stack(StackSlot),
    /// Anything that legalization never reads, as it was written.
    Verbatim(Symbol),
}

const _: () = assert!(size_of::<Operand>() == 16);

/// A handle from [`Function::make_int`](crate::Function::make_int). Equal values have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntConstant {
    pub(super) width: u32,
    /// The value up to 64 bits, and beyond that its place in the function's pool.
    pub(super) halves: [u32; 2],
}

impl IntConstant {
    /// The size in bits.
    pub fn width(self) -> u32 {
        self.width
    }
}

/// A handle from [`Function::make_shuffle_mask`](crate::Function::make_shuffle_mask).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShuffleMask(pub(super) u32);

/// The rare decorations of an operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OperandAttrs {
    /// The keywords before a register.
    pub flags: OperandFlags,
    /// For a register, the text after its name, such as `.sub0`. For any other operand, what
    /// stands inside `target-flags(...)` before it.
    pub text: Option<Symbol>,
}

impl OperandAttrs {
    /// Attributes with these flags and this text.
    pub fn new(flags: OperandFlags, text: Option<Symbol>) -> OperandAttrs {
        OperandAttrs { flags, text }
    }
}

impl Operand {
    /// The register, if this is one.
    #[inline]
    pub fn as_reg(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    /// The plain number, if this is one.
    pub fn as_imm(self) -> Option<i64> {
        if let Operand::Imm(value) = self { Some(value) } else { None }
    }

    /// The block, if this is one.
    pub fn as_block(self) -> Option<Block> {
        if let Operand::Block(block) = self { Some(block) } else { None }
    }
}

macro_rules! conversions {
    ($($variant:ident($payload:ty)),+) => {$(
        impl From<$payload> for Operand {
            #[inline]
            fn from(payload: $payload) -> Operand {
                Operand::$variant(payload)
            }
        }
    )+};
}

conversions!(Reg(Reg), Imm(i64), Float(Float), Block(Block), Predicate(Predicate), Stack(StackSlot));
