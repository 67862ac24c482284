//! What a run leaves behind.

use std::fmt;

use gisel_mir::{AtomicOrdering, Inst, MemOperand, Opcode, Symbol, Type};

use crate::{Bits, Choice, FloatMode, Memory, Stop, Unit, Value};

/// What a run did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it ended early, if it did.
    pub stop: Option<Stop>,
    /// The writes to physical registers and the implicit uses, in order.
    pub outputs: Vec<Output>,
    /// The last value of each unit that was written, by lane.
    #[doc(hidden)]
    pub written: Vec<(Unit, usize, Value)>,
    /// The stores.
    #[doc(hidden)]
    pub memory: Memory,
    /// The loads and the stores, in order.
    #[doc(hidden)]
    pub transfers: Vec<Transfer>,
    /// The other side effects, in order.
    #[doc(hidden)]
    pub effects: Vec<Effect>,
    /// The instruction that ended the function, if one did.
    #[doc(hidden)]
    pub exit: Option<Opcode>,
    /// Whether that [halted](crate::Execution::halt) the program.
    #[doc(hidden)]
    pub has_halted: bool,
    /// The floating-point mode at the end.
    #[doc(hidden)]
    pub mode: FloatMode,
    /// In a symbolic run, the condition under which it has undefined behaviour.
    #[doc(hidden)]
    pub undefined: Bits,
    /// Whether a float that is allowed an error was the operand of another operation. Tolerances are not
    /// propagated, so the results of that operation are unknown.
    #[doc(hidden)]
    pub uses_approximation: bool,
    /// What became of undef bits where they were used or frozen.
    #[doc(hidden)]
    pub choices: Vec<Choice>,
    /// Whether several uses got the result of one choice, although each might have had its own.
    #[doc(hidden)]
    pub shares_choice: bool,
    /// How many more times a lane has left the execution mask than it has come back.
    #[doc(hidden)]
    pub disabled: Bits,
    /// Whether an instruction had an output or an effect while that was not zero.
    #[doc(hidden)]
    pub acts_while_disabled: Bits,
    /// How many instructions were executed, counting each lane.
    #[doc(hidden)]
    pub work: u64,
}

impl Outcome {
    /// The work of comparing the addresses of accesses that are terms, in steps. It grows with their square.
    pub(crate) fn alias_steps(&self) -> u64 {
        self.memory.aliased_bytes() * self.transfers.len() as u64 / 8
    }

    /// Gives the undef bits of the outputs and of memory the values that they happen to have.
    #[doc(hidden)]
    pub fn resolve_undef(&mut self) {
        let values = self.outputs.iter_mut().map(|output| &mut output.value).chain(self.memory.values_mut());
        values.for_each(|value| *value = value.choose(value.bits()));
    }
}

/// A value that leaves the function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Where it goes.
    pub place: Place,
    /// The lane whose value it is.
    pub lane: usize,
    /// The type of the register that it comes from.
    pub ty: Type,
    /// The value.
    pub value: Value,
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A physical register.
    Register(Symbol),
    /// An instruction's implicit use, counted from 0.
    Use(Opcode, usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Register(name) => write!(f, "${name}"),
            Place::Use(opcode, index) => write!(f, "{opcode} use {index}"),
        }
    }
}

/// One load or store.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// The instruction.
    pub inst: Inst,
    /// Whether it writes.
    pub is_store: bool,
    /// The address space that it reaches in the end.
    pub space: u32,
    /// The first address there.
    pub address: Bits,
    /// The number of bytes.
    pub size: u32,
    /// What the instruction says about it.
    pub operand: MemOperand,
    /// The address space of the pointer's type.
    pub pointer_space: u32,
    /// The address of the stack object that `operand` names.
    pub stack_object: Option<Bits>,
    /// Whether it loads, and `operand` says that these bytes never change.
    pub is_invariant: bool,
    /// Whether no other thread sees these bytes.
    pub is_private: bool,
    /// How many acquires came before it; none count for invariant memory.
    pub acquires: u32,
    /// The lane that did it.
    pub lane: usize,
    /// When, as for an [`Effect`].
    pub moment: u64,
}

/// A side effect that must keep its order among the others of its lane.
#[derive(Clone, Debug)]
pub struct Effect {
    /// What happened.
    pub kind: EffectKind,
    /// The lane that did it.
    pub lane: usize,
    /// What was stored, or the arguments.
    pub values: Vec<Value>,
    /// Whether no later access may move above it.
    pub acquires: bool,
    /// Whether no earlier access may move below it.
    pub releases: bool,
    /// Whether that holds of private memory too, as it does for a call.
    pub may_reach_stack: bool,
    /// How many [stores](crate::Memory::stores) came before it.
    pub stores_before: usize,
    /// The same number for all effects of one execution of an instruction.
    pub moment: u64,
}

/// The kinds of [`Effect`].
#[derive(Clone, Debug)]
pub enum EffectKind {
    /// A volatile or atomic access.
    Access(Access),
    /// A fence, a barrier, a call or an instruction with no model, by its name and symbolic operands.
    Event(Symbol),
}

/// A volatile or atomic load or store. An atomic update is one of each.
#[derive(Clone, Debug)]
pub struct Access {
    /// Whether it writes.
    pub is_store: bool,
    /// Whether it is one half of an atomic update.
    pub is_update: bool,
    /// Whether it is volatile.
    pub is_volatile: bool,
    /// Whether it may be split, because no single instruction can do it.
    pub is_divisible: bool,
    /// The address space.
    pub space: u32,
    /// The first address.
    pub address: Bits,
    /// The number of bytes.
    pub size: u32,
    /// The alignment in bytes.
    pub align: u64,
    /// The ordering, and that of a compare-exchange that fails.
    pub orderings: [AtomicOrdering; 2],
    /// The threads that it is atomic for; `None` for all.
    pub scope: Option<Symbol>,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let access = match &self.kind {
            EffectKind::Event(signature) => {
                return f.write_str(signature.as_str().split(' ').next().unwrap_or(""));
            }
            EffectKind::Access(access) => access,
        };
        f.write_str(if access.is_volatile { "a volatile " } else { "an " })?;
        if access.orderings[0] != AtomicOrdering::NotAtomic {
            write!(f, "atomic ({:?}", access.orderings[0])?;
            access.scope.iter().try_for_each(|scope| write!(f, " in {scope}"))?;
            f.write_str(") ")?;
        }
        let verb = match access {
            Access { is_update: true, .. } => "update",
            Access { is_store: true, .. } => "store",
            _ => "load",
        };
        let address = access.address.zext(64).to_u64().unwrap_or(0);
        write!(f, "{verb} of {} bytes at {}:{address:#x}", access.size, access.space)
    }
}
