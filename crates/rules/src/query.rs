//! What a table is asked, and what it answers.

use std::fmt;

use gisel_mir::{AtomicOrdering, MemOperand, Opcode, Symbol, Type};

use crate::expr::DeferredId;

/// All that rules may know about an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// The opcode.
    pub opcode: Opcode,
    /// The type of each type index; [`Type::NONE`] past the last.
    pub types: [Type; 3],
    /// The memory access, if there is one.
    pub memory: Option<MemDesc>,
}

/// All that rules may know about a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemDesc {
    /// The type in memory.
    pub ty: Type,
    /// The alignment in bits.
    pub align_bits: u64,
    /// The atomic ordering.
    pub ordering: AtomicOrdering,
}

/// A rule of one [`Table`](crate::Table). Ids rise in the order in which rules were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId {
    /// How many rules that are not deferred come no later than it. So it sorts as if none were.
    pub(crate) rank: u32,
    /// Its block, if that is deferred.
    pub(crate) owner: Option<DeferredId>,
    /// Its place among the rules of that block, or else among all others.
    pub(crate) index: u32,
}

gisel_mir::named_enum! {
    /// What to do with an instruction.
    pub enum Action {
        Legal "legal" "Keep it.",
        WidenScalar "widenScalar" "Compute on a wider scalar or element.",
        NarrowScalar "narrowScalar" "Compute on narrower pieces.",
        FewerElements "fewerElements" "Split a vector.",
        MoreElements "moreElements" "Pad a vector.",
        Bitcast "bitcast" "Compute on another type of the same size.",
        Lower "lower" "Express it with other generic instructions.",
        Libcall "libcall" "Call a library function.",
        Custom "custom" "Do what the target says.",
        Unsupported "unsupported" "Give up, because a rule says so or cannot be evaluated.",
        NotFound "notFound" "Give up, because no rule matches.",
    }
}

/// The outcome of a [`Query`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// What to do.
    pub action: Action,
    /// The type index that the action changes.
    pub type_index: usize,
    /// The type that it changes to; [`Type::NONE`] if the action has none.
    pub new_type: Type,
    /// The template or recipe that the rule names after `with`.
    pub with: Option<Symbol>,
    /// The rule that matched.
    pub rule: Option<RuleId>,
}

impl RuleId {
    /// The rule at `index` among those that were read while loading.
    pub(crate) fn loaded(index: usize) -> RuleId {
        RuleId { rank: index as u32 + 1, owner: None, index: index as u32 }
    }
}

impl Query {
    /// A query without a memory access. Types past the third are ignored.
    #[inline]
    pub fn new(opcode: Opcode, types: &[Type]) -> Query {
        let types = std::array::from_fn(|index| types.get(index).copied().unwrap_or_default());
        Query { opcode, types, memory: None }
    }

    /// The same query about an instruction that accesses `memory`.
    #[must_use]
    pub fn with_memory(self, memory: MemDesc) -> Query {
        Query { memory: Some(memory), ..self }
    }
}

impl From<&MemOperand> for MemDesc {
    fn from(memory: &MemOperand) -> MemDesc {
        MemDesc { ty: memory.ty, align_bits: memory.align().saturating_mul(8), ordering: memory.ordering }
    }
}

#[doc(hidden)]
impl Answer {
    /// An answer that changes no type and comes from no rule.
    pub const fn new(action: Action) -> Answer {
        Answer { action, type_index: 0, new_type: Type::NONE, with: None, rule: None }
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.opcode)?;
        for (index, ty) in self.types.iter().enumerate().filter(|(_, ty)| ty.is_valid()) {
            write!(f, "{} {ty}", if index == 0 { "" } else { "," })?;
        }
        let Some(memory) = self.memory else { return Ok(()) };
        match memory.ordering {
            AtomicOrdering::NotAtomic => f.write_str(" ("),
            AtomicOrdering::Monotonic => f.write_str(" (atomic "),
            other => write!(f, " ({other} "),
        }?;
        write!(f, "memory {}, align {})", memory.ty, memory.align_bits / 8)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.action)?;
        if self.new_type.is_valid() {
            write!(f, " type {} to {}", self.type_index, self.new_type)?;
        }
        self.with.map_or(Ok(()), |name| write!(f, " with {name}"))
    }
}
