//! What a run does that other threads, devices or callees can see, besides its final state.

use std::fmt;

use gisel_mir::{AtomicOrdering, MemFlags, Properties, Symbol};

use crate::{Bits, Execution, Stop, Value};

/// An address that comes from an unknown function is taken to end in so many zeros.
const OPAQUE_ALIGNMENT_BITS: u32 = 8;

/// Something whose place among the other effects of its lane matters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Effect {
    /// What happened.
    pub kind: EffectKind,
    /// The lane that did it.
    pub lane: usize,
    /// What was stored, or the arguments.
    pub values: Vec<Value>,
    /// How many [stores](crate::Memory::stores) came before it.
    pub stores_before: usize,
    /// The same number for all effects of one execution of an instruction.
    pub moment: u64,
}

/// The kinds of [`Effect`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EffectKind {
    /// A volatile or atomic access.
    Access(Access),
    /// A fence, a barrier, a call or an instruction with no model, by its name and symbolic operands.
    Event(Symbol),
}

/// A volatile or atomic load or store. An atomic update is one of each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    /// Whether it writes.
    pub is_store: bool,
    /// Whether it is one half of an atomic update.
    pub is_update: bool,
    /// Whether it is volatile.
    pub is_volatile: bool,
    /// Whether no one instruction can do it, so that it may be done in pieces.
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

impl Execution<'_, '_> {
    /// Records the effect `name`. Its result, of `width` bits, depends on its place among the other
    /// effects alone, as its `operands` are compared anyway.
    pub fn effect(&mut self, name: &str, operands: Vec<Value>, width: u32) -> Value {
        let result = self.uninterpreted(name, &[], true, width);
        self.machine.opaque_effects += 1;
        self.record(EffectKind::Event(Symbol::new(name)), operands);
        result
    }

    /// The result of a function of which only the name is known. It may differ from lane to lane, and
    /// if it `reads_state`, after each effect.
    pub fn uninterpreted(&self, name: &str, arguments: &[Value], reads_state: bool, width: u32) -> Value {
        if width == 0 {
            return Value::default();
        }
        let moment = if reads_state { self.machine.opaque_effects } else { 0 };
        let place = [Bits::new(64, moment), Bits::new(8, self.lane as u64)];
        let bits: Vec<&Bits> = arguments.iter().map(Value::bits).chain(&place).collect();
        let is_spoilt = arguments.iter().fold(Bits::from(false), |any, it| any.or(&it.unknown().any()));
        Value::from(self.machine.environment.opaque(name, &bits, width)).poison_if(&is_spoilt)
    }

    /// Records a load, or a store of `stored`, if the instruction's memory operand makes it an effect.
    pub(super) fn record_access(&mut self, space: u32, address: &Bits, size: u32, stored: Option<&Value>) {
        let ((function, inst), is_store) = (self.source(), stored.is_some());
        let (operands, opcode) = (function.memory(inst), self.instruction.opcode);
        let direction = if is_store { MemFlags::STORE } else { MemFlags::LOAD };
        let own = operands.iter().find(|operand| operand.flags.contains(direction));
        let Some(operand) = own.or(operands.first()) else { return };
        let is_volatile = operand.flags.contains(MemFlags::VOLATILE);
        let is_update = operands.len() == 1 && opcode.is(Properties::LOAD) && opcode.is(Properties::STORE);
        let rules = self.machine.program.semantics.address_space(operand.address_space).unwrap_or_default();
        let is_atomic = (operand.is_atomic() || is_update) && !rules.is_private;
        let is_idle = || {
            let is_unused = !is_store && function.defs(inst).all(|reg| !function.is_used(reg));
            operand.ordering == AtomicOrdering::Unordered && is_unused
        };
        if !is_volatile && (!is_atomic || is_idle()) {
            return;
        }
        let register = if is_store { self.arg_type(0) } else { self.result_type(0) };
        let is_natural = size.is_power_of_two() && operand.align() >= size.into();
        let is_plain = operand.ty.bytes() == size && (!register.is_vector() || register.bits() == 8 * size);
        let is_block = operands.len() > 1 || is_store && self.num_args() > 2 && !is_update;
        let access = Access {
            is_store,
            is_update: is_update && is_atomic,
            is_volatile,
            is_divisible: !is_atomic && (is_block || !is_natural || !is_plain || size > rules.widest_access),
            space,
            address: address.clone(),
            size,
            align: operand.align(),
            orderings: if is_atomic {
                [operand.ordering, operand.failure_ordering]
            } else {
                Default::default()
            },
            scope: operand.sync_scope.filter(|_| is_atomic),
        };
        self.record(EffectKind::Access(access), stored.into_iter().cloned().collect());
    }

    /// Runs the instruction as an unknown function of its arguments, or else as an unknown effect.
    pub(crate) fn run_opaque(&mut self, is_effect: bool) -> Result<(), Stop> {
        let (machine, instruction) = (&*self.machine, self.instruction);
        let signature = machine.program.signature(instruction);
        let slots = instruction.args.iter().chain(&instruction.observed);
        let values: Vec<Value> =
            slots.map(|&slot| machine.slots[machine.at(slot, self.lane)].clone()).collect();
        let arguments = if is_effect { &[] } else { &values[..] };
        for index in 0..self.num_results() {
            let ty = self.result_type(index);
            let width = if ty.is_valid() { ty.bits() } else { 64 };
            let mut value = self.uninterpreted(&format!("{signature} {index}"), arguments, is_effect, width);
            if ty.is_pointer() && value.bits().formula().is_none() && width > OPAQUE_ALIGNMENT_BITS {
                value = value.insert(0, &Bits::zero(OPAQUE_ALIGNMENT_BITS).into());
            }
            self.set(index, value)?;
        }
        if is_effect {
            self.effect(signature.as_str(), values, 0);
        }
        Ok(())
    }

    fn record(&mut self, kind: EffectKind, values: Vec<Value>) {
        let outcome = &mut self.machine.outcome;
        let (stores_before, moment) = (outcome.memory.num_stores(), outcome.work);
        outcome.effects.push(Effect { kind, lane: self.lane, values, stores_before, moment });
    }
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
        let verb = if access.is_update {
            "update"
        } else if access.is_store {
            "store"
        } else {
            "load"
        };
        let address = access.address.zext(64).to_u64().unwrap_or(0);
        write!(f, "{verb} of {} bytes at {}:{address:#x}", access.size, access.space)
    }
}
