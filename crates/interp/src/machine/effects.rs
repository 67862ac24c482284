//! Records side effects, and runs the instructions that have no model.

use gisel_mir::{AtomicOrdering, MemFlags, Properties, Symbol, op};

use crate::{Access, Bits, Effect, EffectKind, Execution, Stop, Transfer, Value};

/// A pointer that an uninterpreted function returns is taken to end in so many zero bits.
const OPAQUE_ALIGNMENT_BITS: u32 = 8;
/// The first operand of a `G_FENCE` that orders in one direction only.
const ACQUIRE_FENCE: u64 = 4;
const RELEASE_FENCE: u64 = 5;

#[doc(hidden)]
impl Execution<'_, '_> {
    /// Records the effect `name`. Its result, of `width` bits, depends only on how many such effects came
    /// before. It need not depend on the `operands`, because a check compares those directly.
    pub fn effect(&mut self, name: &str, operands: Vec<Value>, width: u32) -> Value {
        let result = self.uninterpreted(name, &[], true, width);
        self.machine.opaque_effects += 1;
        self.record(EffectKind::Event(Symbol::new(name)), operands);
        result
    }

    /// The result of the uninterpreted function `name`. It may differ from lane to lane, and
    /// if it `reads_state`, after each effect.
    pub fn uninterpreted(&self, name: &str, arguments: &[Value], reads_state: bool, width: u32) -> Value {
        self.machine.hooks.announce.inspect(|announce| announce(self.instruction.inst, None));
        if width == 0 {
            return Value::default();
        }
        let moment = if reads_state { self.machine.opaque_effects } else { 0 };
        let place = [Bits::new(64, moment), Bits::new(8, self.lane as u64)];
        let bits: Vec<&Bits> = arguments.iter().map(Value::bits).chain(&place).collect();
        let is_tainted = arguments.iter().fold(Bits::from(false), |any, it| any.or(&it.unknown().any()));
        Value::from(self.machine.environment.opaque(name, &bits, width)).poison_if(&is_tainted)
    }

    /// Records a load, or a store of `stored`. Its memory operand may make it an effect too.
    pub(super) fn record_access(&mut self, transfer: Transfer, stored: Option<&Value>) {
        let Transfer { is_store, space, size, operand, .. } = transfer;
        let ((function, inst), address) = (self.source(), transfer.address.clone());
        let (operands, opcode) = (function.memory(inst), self.instruction.opcode);
        self.machine.outcome.transfers.push(transfer);
        let is_volatile = operand.flags.contains(MemFlags::VOLATILE);
        let is_update = operands.len() == 1 && opcode.is(Properties::LOAD) && opcode.is(Properties::STORE);
        let rules = self.machine.definitions.address_space(operand.address_space);
        let is_atomic = (operand.is_atomic() || is_update) && !rules.is_private;
        let is_removable = || {
            let is_unused = !is_store && function.defs(inst).all(|reg| !function.is_used(reg));
            operand.ordering == AtomicOrdering::Unordered && is_unused
        };
        if !is_volatile && (!is_atomic || is_removable()) {
            return;
        }
        let register = if is_store { self.arg_type(0) } else { self.result_type(0) };
        let is_natural = size.is_power_of_two() && operand.align() >= size.into();
        let is_plain = operand.ty.bytes() == size && (!register.is_vector() || register.bits() == 8 * size);
        let is_block = operands.len() > 1 || is_store && self.num_args() > 2 && !is_update;
        let orderings = [operand.ordering, operand.failure_ordering];
        let access = Access {
            is_store,
            is_update: is_update && is_atomic,
            is_volatile,
            is_divisible: !is_atomic && (is_block || !is_natural || !is_plain || size > rules.widest_access),
            space,
            address,
            size,
            align: operand.align(),
            orderings: if is_atomic { orderings } else { Default::default() },
            scope: operand.sync_scope.filter(|_| is_atomic),
        };
        self.record(EffectKind::Access(access), stored.into_iter().cloned().collect());
    }

    /// Runs the instruction as an uninterpreted function of its arguments, or else as an opaque effect.
    pub(crate) fn run_opaque(&mut self, is_effect: bool) -> Result<(), Stop> {
        let (machine, instruction) = (&*self.machine, self.instruction);
        let signature = instruction.signature(machine.function);
        let slots = instruction.args.iter().chain(&instruction.observed);
        let values: Vec<Value> = slots.map(|&slot| machine.slot(slot, self.lane).clone()).collect();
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
        use AtomicOrdering::*;
        let is_fence = self.instruction.opcode == op::G_FENCE;
        let (acquires, releases) = match &kind {
            EffectKind::Access(Access { orderings, is_store, .. }) => (
                !is_store && orderings.iter().any(|it| matches!(it, Acquire | AcqRel | SeqCst)),
                *is_store && orderings[0] >= Release,
            ),
            EffectKind::Event(_) => {
                let ordering = self.number(0).ok().filter(|_| is_fence);
                (ordering != Some(RELEASE_FENCE), ordering != Some(ACQUIRE_FENCE))
            }
        };
        let may_reach_stack = matches!(kind, EffectKind::Event(_)) && !is_fence && !values.is_empty();
        let (outcome, lane) = (&mut self.machine.outcome, self.lane);
        let (stores_before, moment) = (outcome.memory.num_stores(), outcome.work);
        self.machine.interference.note(acquires, releases, stores_before);
        outcome.effects.push(Effect {
            kind,
            lane,
            values,
            acquires,
            releases,
            may_reach_stack,
            stores_before,
            moment,
        });
    }
}
