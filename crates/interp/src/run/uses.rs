//! Gives each use of an undefined value its own [choice](crate::Choice).
//!
//! A result that was computed from undef stands for a set of values too. Its first use takes it as it is, and
//! for each later use it is computed again, with new choices.

use gisel_mir::Properties;
use gisel_mir::op::*;
use rustc_hash::FxHashMap;

use super::{Run, Turn, lanes_of};
use crate::machine::{Instruction, Slot};
use crate::operation::Body;
use crate::program::Prepared;
use crate::{Operation, Stop, Value};

/// How many instructions may be computed again for one use.
const MAX_REPEATS_FOR_A_USE: usize = 24;

/// The slots whose values depend on a choice that was not frozen.
pub(super) struct Derivations<'a> {
    by_slot: FxHashMap<u32, Derivation<'a>>,
    /// How many more instructions may be computed again in this run, and for the present use.
    repeats_left: [usize; 2],
}

#[derive(Clone, Copy)]
struct Derivation<'a> {
    prepared: &'a Prepared,
    result: usize,
    /// The lanes that it ran in, which need not be those of its user.
    mask: u64,
    /// The number of the first undefined value that it made. Bits such as those of `G_ANYEXT` stay the same.
    first_undef: usize,
    is_used: bool,
}

impl Derivations<'_> {
    pub fn new(code_size: usize) -> Self {
        Derivations {
            by_slot: FxHashMap::default(),
            repeats_left: [code_size + 4 * MAX_REPEATS_FOR_A_USE, 0],
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_slot.is_empty()
    }

    pub fn contains(&self, slot: Slot) -> bool {
        self.by_slot.contains_key(&slot.index)
    }
}

impl<'a> Run<'a> {
    /// Like [`Run::compute`], for an instruction that may have such operands.
    pub(super) fn compute_with_own_uses(&mut self, prepared: &'a Prepared, mask: u64) -> Result<Turn, Stop> {
        let (operation, instruction) =
            (prepared.operation.as_ref().map_err(|&it| it)?, &prepared.instruction);
        let num_slots = self.machine.slots.len();
        self.derivations.repeats_left[1] = MAX_REPEATS_FOR_A_USE;
        let own = self.with_own_uses(prepared, mask)?;
        let is_derived = own.is_some() || instruction.args.iter().any(|&it| self.derivations.contains(it));
        let first_undef = self.machine.undefs_taken;
        let turn = self.compute(operation, own.as_ref().unwrap_or(instruction), mask)?;
        self.machine.slots.truncate(num_slots);
        if matches!(instruction.opcode, G_AND | G_OR | G_XOR | G_ADD | G_SUB) && !self.machine.is_tracked() {
            instruction.results.iter().for_each(|&slot| self.refresh(slot, mask));
        }
        for (result, slot) in instruction.results.iter().enumerate().filter(|it| it.1.physical.is_none()) {
            if is_derived && is_repeatable(prepared) {
                let derivation = Derivation { prepared, result, mask, first_undef, is_used: false };
                self.derivations.by_slot.insert(slot.index, derivation);
            } else {
                self.machine.outcome.shares_choice |= is_derived && instruction.opcode != G_FREEZE;
                self.derivations.by_slot.remove(&slot.index);
            }
        }
        Ok(turn)
    }

    /// Gives the undef bits of a result new nominal values. Those of `u - u` would otherwise always be zero.
    fn refresh(&mut self, slot: Slot, mask: u64) {
        for lane in lanes_of(mask) {
            let value = self.machine.slot(slot, lane).clone();
            if self.machine.is_open(&value) {
                let bits = value.choose(self.machine.undef(value.width()).bits()).bits().clone();
                *self.machine.slot_mut(slot, lane) = value.with_bits(bits);
            }
        }
    }

    /// The instruction, with a new slot for each argument that needs a value of its own; `None` if none does.
    fn with_own_uses(&mut self, prepared: &Prepared, mask: u64) -> Result<Option<Instruction>, Stop> {
        let mut own: Option<Instruction> = None;
        for (index, &given) in prepared.instruction.args.iter().enumerate() {
            let mut slot = self.repeat(given)?.unwrap_or(given);
            let machine = &self.machine;
            let is_choice = |lane| {
                let value = machine.slot(slot, lane);
                machine.is_open(value) && !passes_undef_on(prepared, index, value, machine.is_tracked())
            };
            if lanes_of(mask).any(is_choice) {
                let copy = self.copy_of(slot);
                for lane in lanes_of(mask) {
                    let value = self.machine.slot(slot, lane).clone();
                    *self.machine.slot_mut(copy, lane) = self.machine.choose(&value, slot.ty, false);
                }
                slot = if self.machine.makes_choices() { copy } else { slot };
            }
            if slot.index != given.index {
                own.get_or_insert_with(|| prepared.instruction.clone()).args[index] = slot;
            }
        }
        Ok(own)
    }

    /// If `slot` was derived from a choice and has been used, a slot that holds another of its values.
    fn repeat(&mut self, slot: Slot) -> Result<Option<Slot>, Stop> {
        let Some(derivation) = self.derivations.by_slot.get_mut(&slot.index) else { return Ok(None) };
        if !std::mem::replace(&mut derivation.is_used, true) {
            return Ok(None);
        }
        let Derivation { prepared, result, mask, first_undef, .. } = *derivation;
        if self.derivations.repeats_left.contains(&0) {
            self.machine.outcome.shares_choice = true;
            return Ok(None);
        }
        self.derivations.repeats_left = self.derivations.repeats_left.map(|it| it - 1);
        let mut again = self.with_own_uses(prepared, mask)?.unwrap_or_else(|| prepared.instruction.clone());
        again.results = again.results.iter().map(|&it| self.copy_of(it)).collect();
        let undefs_taken = std::mem::replace(&mut self.machine.undefs_taken, first_undef);
        self.compute(prepared.operation.as_ref().map_err(|&it| it)?, &again, mask)?;
        self.machine.undefs_taken = undefs_taken;
        Ok(Some(again.results[result]))
    }

    /// A slot that lasts until the end of the present instruction.
    fn copy_of(&mut self, slot: Slot) -> Slot {
        let (slots, lanes) = (&mut self.machine.slots, self.machine.lanes);
        let (start, index) = (slot.index as usize * lanes, (slots.len() / lanes) as u32);
        slots.extend_from_within(start..start + lanes);
        Slot { index, physical: None, ..slot }
    }
}

/// Whether the results depend on the arguments alone.
fn is_repeatable(prepared: &Prepared) -> bool {
    let Instruction { opcode, args, .. } = &prepared.instruction;
    let is_pure = match &prepared.operation {
        Ok(Operation { body: Body::Elements(_), .. }) => true,
        Ok(Operation { body: Body::Wave(_), .. }) => false,
        _ => {
            opcode.is(Properties::GENERIC) && !has_effects(prepared) && *opcode != G_FREEZE || *opcode == COPY
        }
    };
    is_pure && args.iter().all(|it| it.physical.is_none())
}

fn has_effects(prepared: &Prepared) -> bool {
    prepared.is_opaque
        || prepared.instruction.opcode.is(Properties::SIDE_EFFECTS | Properties::LOAD | Properties::STORE)
}

/// Whether the undef bits of `value`, in argument `index`, can stay undef: each of them either is dropped, or lets
/// one bit of the result be anything.
fn passes_undef_on(prepared: &Prepared, index: usize, value: &Value, is_tracked: bool) -> bool {
    let instruction = &prepared.instruction;
    match instruction.opcode {
        // An effect of the original may get any of the values, and the checker compares them as they are.
        _ if is_tracked && has_effects(prepared) => true,
        _ if !instruction.flags.is_empty() => false,
        COPY | G_BITCAST | G_FREEZE | G_TRUNC | G_ANYEXT | G_ZEXT | G_PTRTOINT | G_INTTOPTR => true,
        G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => true,
        G_EXTRACT | G_INSERT | G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR | G_SHUFFLE_VECTOR => true,
        G_AND | G_OR | G_XOR | G_LOAD | G_STORE | G_BRCOND => true,
        G_SHL | G_LSHR | G_EXTRACT_VECTOR_ELT => index == 0,
        G_INSERT_VECTOR_ELT => index < 2,
        G_SELECT => index > 0,
        // If all bits above some place are undef, so are those of the sum.
        G_ADD | G_SUB => value.elements(instruction.args[index].ty).iter().all(|element| {
            let free = element.free_bits();
            free.or(&free.neg()) == free
        }),
        _ => false,
    }
}
