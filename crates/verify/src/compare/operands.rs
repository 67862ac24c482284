//! Whether the candidate's memory operands tell the truth. Later passes select and reorder accesses by them.

use gisel_interp::{Bits, Memory, Transfer};
use gisel_mir::{Inst, MemBase};
use rustc_hash::FxHashMap;

use super::footprint::{aligned_block, overlap};
use super::{Check, Findings, Pair};
use crate::{AccessFault, Mismatch};

/// In a run on numbers, so many accesses of each instruction are checked. Each may take a search of all others.
const ACCESSES_OF_AN_INSTRUCTION: usize = 4;

impl Pair<'_> {
    pub(super) fn memory_operands(&self, findings: &mut Findings) -> Check {
        self.sample(&self.candidate.transfers).try_for_each(|access| {
            findings.forbid(&self.misnames_space(access), || {
                Mismatch::access(access, AccessFault::AddressSpace)
            })?;
            findings
                .forbid(&self.misstates_offset(access), || Mismatch::access(access, AccessFault::Offset))?;
            findings
                .forbid(&self.adds_invariance(access), || Mismatch::access(access, AccessFault::Invariant))
        })
    }

    /// The accesses of the first lane: all of them for a proof, and otherwise the first of each instruction.
    pub(super) fn sample<'t>(&self, accesses: &'t [Transfer]) -> impl Iterator<Item = &'t Transfer> {
        let (mut counts, takes_all) = (FxHashMap::<Inst, usize>::default(), self.any_address.is_some());
        accesses.iter().filter(|it| it.lane == accesses[0].lane).filter(move |access| {
            let count = counts.entry(access.inst).or_default();
            *count += 1;
            takes_all || *count <= ACCESSES_OF_AN_INSTRUCTION
        })
    }

    /// The address space must be the pointer's, or what the original says of the same bytes.
    fn misnames_space(&self, access: &Transfer) -> Bits {
        let named = access.operand.address_space;
        if named == access.pointer_space {
            return false.into();
        }
        let alike = self
            .original
            .transfers
            .iter()
            .filter(|it| (it.space, it.operand.address_space) == (access.space, named));
        let is_near = |(_, start, size)| Memory::overlap((&access.address, access.size), (&start, size));
        Bits::any_of(alike.map(aligned_block).map(is_near)).not()
    }

    /// The address less the offset must be that of the stack object, or what the original gives for the same value.
    fn misstates_offset(&self, access: &Transfer) -> Bits {
        let base_of =
            |it: &Transfer| it.address.sub(&Bits::new(64, it.operand.offset as u64).sext(it.address.width()));
        let misses_object = |it: &Transfer| Some(base_of(it).differs(it.stack_object.as_ref()?));
        let given = &self.original.transfers;
        if let Some(misses) = misses_object(access) {
            let is_excused = || Bits::any_of(given.iter().filter_map(misses_object));
            return if misses.is_zero() { misses } else { misses.and(&is_excused().not()) };
        }
        let mut same_base = given.iter().filter(|it| it.operand.base == access.operand.base).peekable();
        if access.operand.base == MemBase::Unknown || same_base.peek().is_none() {
            return false.into();
        }
        Bits::any_of(same_base.map(|it| base_of(it).equals(&base_of(access).zext(it.address.width())))).not()
    }

    /// Whether an invariant load stands for one of the original's that is not.
    fn adds_invariance(&self, access: &Transfer) -> Bits {
        if !access.is_invariant || self.promises.implicit.contains(&access.inst) {
            return false.into();
        }
        let loads = |is_invariant: bool| {
            let kind =
                self.original.transfers.iter().filter(|it| !it.is_store && it.is_invariant == is_invariant);
            Bits::any_of(kind.map(|it| overlap(it, access)))
        };
        let is_new = loads(true).not();
        if is_new.is_zero() { is_new } else { is_new.and(&loads(false)) }
    }
}
