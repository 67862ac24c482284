//! What other threads do to memory.
//!
//! Each volatile or atomic load may find a new value. A plain load may find one after each acquire, unless the
//! function has stored there itself and not released that since. Both functions of a comparison meet the same
//! changes, as the results of an uninterpreted function.

use gisel_mir::{AtomicOrdering, MemFlags};

use crate::{Bits, Execution, Inputs, Memory, Transfer, Value};

/// How far a run has synchronized with other threads.
#[derive(Default)]
pub(crate) struct Interference {
    /// How many acquires there have been.
    pub acquires: u32,
    /// How many stores came before the last release, and how many of those an acquire has followed.
    released: usize,
    handed_over: usize,
    /// For each byte, how many volatile or atomic loads have read it. That does not depend on how they are split.
    reads: Memory,
}

impl Interference {
    /// Notes an effect that follows so many `stores`.
    pub fn note(&mut self, acquires: bool, releases: bool, stores: usize) {
        self.released = if releases { stores } else { self.released };
        if acquires {
            (self.acquires, self.handed_over) = (self.acquires + 1, self.released);
        }
    }
}

impl Execution<'_, '_> {
    /// What `load` finds, if this run would leave `value` there.
    pub(super) fn after_other_threads(&mut self, load: &Transfer, value: Value) -> Value {
        let (Transfer { space, operand, .. }, machine) = (load, &mut *self.machine);
        let is_shared =
            operand.flags.contains(MemFlags::VOLATILE) || operand.ordering > AtomicOrdering::Unordered;
        let is_safe = load.is_private || machine.settings.is_alone || !is_shared && load.acquires == 0;
        if is_safe || Memory::is_stack(&load.address).to_u64() == Some(1) {
            return value;
        }
        let change = |at: u32| {
            let (address, state) =
                (load.address.add(&load.address.like(at.into())), &mut machine.interference);
            let (time, is_own) = if is_shared {
                let count = state.reads.read(&Inputs::default(), *space, &address, 1).bits().clone();
                state.reads.write(*space, address.clone(), count.add(&count.like(1)).into(), 0);
                (count.zext(32), false.into())
            } else {
                let is_own = machine.outcome.memory.is_written_since(state.handed_over, *space, &address, 1);
                (Bits::new(32, u64::from(load.acquires) << 8), is_own)
            };
            let arguments = [&address.zext(64), &Bits::new(32, (*space).into()).concat(&time)];
            let change = machine.environment.opaque(Inputs::OTHER_THREADS, &arguments, 9);
            (change.bit(8).and(&is_own.not()), change.extract(0, 8))
        };
        let changes = Vec::from_iter((0..load.size).map(change));
        if changes.iter().all(|(is_changed, _)| is_changed.is_zero()) {
            return value;
        }
        let byte = |((is_changed, new), at): ((Bits, Bits), u32)| {
            Value::from(is_changed).select(&new.into(), &value.extract(8 * at, 8))
        };
        changes.into_iter().zip(0..).map(byte).collect()
    }
}
