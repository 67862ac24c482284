//! Records side effects, and runs the instructions that have no model.

use gisel_mir::{AtomicOrdering, MemFlags, Properties, Symbol};

use crate::{Access, Bits, Effect, EffectKind, Execution, Stop, Value};

/// A pointer that an uninterpreted function returns is taken to end in so many zero bits.
const OPAQUE_ALIGNMENT_BITS: u32 = 8;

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
        if width == 0 {
            return Value::default();
        }
        let moment = if reads_state { self.machine.opaque_effects } else { 0 };
        let place = [Bits::new(64, moment), Bits::new(8, self.lane as u64)];
        let bits: Vec<&Bits> = arguments.iter().map(Value::bits).chain(&place).collect();
        let is_tainted = arguments.iter().fold(Bits::from(false), |any, it| any.or(&it.unknown().any()));
        Value::from(self.machine.environment.opaque(name, &bits, width)).poison_if(&is_tainted)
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
            address: address.clone(),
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
        let outcome = &mut self.machine.outcome;
        let (stores_before, moment) = (outcome.memory.num_stores(), outcome.work);
        outcome.effects.push(Effect { kind, lane: self.lane, values, stores_before, moment });
    }
}
