//! Which bytes two runs write and read, and what they leave there.

use std::collections::BTreeMap;

use gisel_interp::{Bits, Memory, Transfer, Value};
use gisel_mir::{MemFlags, Type};

use super::{Check, Findings, Pair};
use crate::{AccessFault, Mismatch, Site};

/// No alignment promises more than the smallest page.
const LARGEST_BLOCK: u64 = 4096;

/// An address space, a first address, and a number of bytes.
pub(super) type Range = (u32, Bits, u32);

impl Pair<'_> {
    /// Compares the memory at the end. The stack is gone by then.
    pub(super) fn final_memory(&self, findings: &mut Findings) -> Check {
        let memories = [&self.original.memory, &self.candidate.memory];
        let ranges = self.to_look_at(memories.iter().flat_map(|memory| memory.stores()));
        ranges.iter().try_for_each(|range| {
            self.bytes(memories, range, &Memory::is_stack(&range.1), &|it| it, findings)
        })?;
        if memories[0].stores().eq(memories[1].stores()) {
            return Ok(());
        }
        ranges.iter().try_for_each(|(space, start, size)| {
            addresses(start, *size).try_for_each(|address| self.both_write(*space, address, findings))
        })
    }

    /// The ranges of `stores`, or one byte in each address space that stands for them all.
    fn to_look_at<'s>(&self, stores: impl Iterator<Item = (u32, &'s Bits, u32)>) -> Vec<Range> {
        let ranges: Vec<Range> = stores.map(|(space, start, size)| (space, start.clone(), size)).collect();
        // Stores at known distances from one another need no search for the last to each byte.
        let base = |(space, start, _): &Range| {
            (*space, start.to_int().is_none().then(|| start.base_and_offset()[0].clone()))
        };
        let is_apart = || ranges.iter().any(|it| base(it) != base(&ranges[0]) || it.2 > LARGEST_BLOCK as u32);
        let Some(any_address) = self.any_address.filter(|_| is_apart()) else { return ranges };
        let spaces: BTreeMap<u32, u32> =
            ranges.iter().map(|(space, start, _)| (*space, start.width())).collect();
        spaces.into_iter().map(|(space, width)| (space, any_address(width), 1)).collect()
    }

    /// Compares a range of two memories, unless it `is_exempt`. `when` says at what time that is.
    pub(super) fn bytes(
        &self,
        memories: [&Memory; 2],
        &(space, ref address, size): &Range,
        is_exempt: &Bits,
        when: &dyn Fn(Site) -> Site,
        findings: &mut Findings,
    ) -> Check {
        if is_exempt.to_u64() == Some(1) {
            return Ok(());
        }
        let [expected, actual] = memories.map(|memory| memory.read(self.environment, space, address, size));
        let actual = Value::from(is_exempt.clone()).select(&expected.bits().clone().into(), &actual);
        findings.compare(
            || when(Site::Memory(space, address.clone())),
            Type::vector(size, Type::S8),
            &expected,
            &actual,
        )
    }

    /// Even storing the value that is there already can undo another thread's store.
    fn both_write(&self, space: u32, address: Bits, findings: &mut Findings) -> Check {
        let [expected, actual] =
            [self.original, self.candidate].map(|it| it.memory.is_written(space, &address, 1));
        let differs = expected.xor(&actual).and(&Memory::is_stack(&address).not());
        if differs.is_zero() {
            return Ok(());
        }
        let is_definite =
            self.original.memory.read(self.environment, space, &address, 1).unknown().not().any();
        let site = || Site::Memory(space, address.clone());
        findings.forbid(&differs.and(&actual), || Mismatch::Extra(site()))?;
        findings.forbid(&differs.and(&expected).and(&is_definite), || Mismatch::Missing(site()))
    }

    /// Checks that the candidate reads no byte that might not be there.
    pub(super) fn reads(&self, findings: &mut Findings) -> Check {
        let (blocks, mut last_hit) = (Vec::from_iter(self.original.transfers.iter().map(aligned_block)), 0);
        for read in self.candidate.transfers.iter().filter(|it| !it.is_store) {
            let contains =
                |(space, start, size): &Range, address: &Bits, length: u32| match size.checked_sub(length) {
                    Some(room) if *space == read.space => {
                        address.zext(start.width()).sub(start).is_below(u64::from(room) + 1)
                    }
                    _ => false.into(),
                };
            // Both runs mostly go through memory in the same order.
            let mut in_turn = (last_hit..blocks.len()).chain(0..last_hit);
            if let Some(hit) =
                in_turn.find(|&at| contains(&blocks[at], &read.address, read.size).to_u64() == Some(1))
            {
                last_hit = hit;
                continue;
            }
            let is_safe = Memory::is_stack(&read.address).or(&self.is_dereferenceable(read));
            for address in addresses(&read.address, read.size).filter(|_| is_safe.to_u64() != Some(1)) {
                let is_known = Bits::any_of(blocks.iter().map(|block| contains(block, &address, 1)));
                findings.forbid(&is_known.or(&is_safe).not(), || {
                    Mismatch::access(read, AccessFault::Stray(address))
                })?;
            }
        }
        Ok(())
    }

    /// Whether to believe that `read` is `dereferenceable`. A load that was widened has only inherited the flag.
    fn is_dereferenceable(&self, read: &Transfer) -> Bits {
        let has_flag = |it: &Transfer| it.operand.flags.contains(MemFlags::DEREFERENCEABLE);
        let is_skipped = |inst| self.original.transfers.iter().all(|it| it.inst != inst);
        if !self.promises.implicit.contains(&read.inst)
            && !self.promises.backing(&read.operand).any(is_skipped)
        {
            return false.into();
        }
        Bits::any_of(self.original.transfers.iter().filter(|it| has_flag(it)).map(|it| overlap(it, read)))
            .not()
    }
}

/// Whether two accesses have a byte in common.
pub(super) fn overlap(a: &Transfer, b: &Transfer) -> Bits {
    if a.space == b.space {
        Memory::overlap((&a.address, a.size), (&b.address, b.size))
    } else {
        false.into()
    }
}

/// The bytes of an access, rounded out to its alignment. If one byte of such a block is there, all are.
pub(super) fn aligned_block(access: &Transfer) -> Range {
    let (address, block) = (&access.address, access.operand.base_align.clamp(1, LARGEST_BLOCK));
    let before = if access.operand.align() >= block { 0 } else { access.operand.offset as u64 % block };
    let size = (before + u64::from(access.size)).next_multiple_of(block);
    (access.space, address.sub(&address.like(before)), size as u32)
}

fn addresses(start: &Bits, size: u32) -> impl Iterator<Item = Bits> {
    (0..size).map(|at| start.add(&start.like(at.into())))
}
