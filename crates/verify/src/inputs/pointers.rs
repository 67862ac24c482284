//! Draws pointers that are as aligned as their accesses say, and whose accesses often overlap.

use fastrand::Rng;
use gisel_interp::Bits;
use gisel_mir::op::*;
use gisel_mir::{Function, Reg};

/// How many instructions may lie between a pointer that is an input and an access through it.
const MAX_DEPTH: usize = 32;

/// One access, as seen from the input that its address is computed from.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The constant part of its distance from there.
    offset: i64,
    size: u64,
    align: u64,
}

/// Each access whose address leads back to a register that `is_input`, with that register.
pub(super) fn reaches(function: &Function, is_input: &dyn Fn(Reg) -> bool) -> Vec<(Reg, Reach)> {
    let mut found = Vec::new();
    for inst in function.insts() {
        let pointers = function.source_regs(inst).skip(usize::from(function.opcode(inst) == G_STORE));
        let pointers = pointers.filter(|&reg| function.ty(reg).is_pointer());
        let length = function.source_regs(inst).nth(2).and_then(|reg| function.constant(reg)?.to_u64());
        for (pointer, access) in pointers.zip(function.memory(inst)) {
            let size = length
                .filter(|_| function.num_defs(inst) == 0)
                .unwrap_or(access.ty.bytes().into())
                .clamp(1, 1 << 16);
            // The operand's own offset says how far the access lies from its base's alignment.
            let reach = |(root, offset): (Reg, i64)| {
                let whole =
                    Reach { offset: offset.wrapping_sub(access.offset), size: 1, align: access.base_align };
                [(root, Reach { offset, size, align: access.align() }), (root, whole)]
            };
            found.extend(root_of(function, pointer, is_input).into_iter().flat_map(reach));
        }
    }
    found
}

fn root_of(function: &Function, mut reg: Reg, is_input: &dyn Fn(Reg) -> bool) -> Option<(Reg, i64)> {
    let mut offset = 0i64;
    for _ in 0..MAX_DEPTH {
        if is_input(reg) {
            return Some((reg, offset));
        }
        let inst = function.def(reg)?;
        if function.opcode(inst) == G_PTR_ADD {
            offset = offset.wrapping_add(
                function.constant(function.reg(inst, 2)).and_then(|it| it.to_i64()).unwrap_or(0),
            );
        }
        reg = function.source_regs(inst).find(|&reg| function.ty(reg).is_pointer())?;
    }
    None
}

/// `other`, moved so that one of its accesses and one of those in `own` have bytes in common.
pub(super) fn overlapping(rng: &mut Rng, other: &Bits, theirs: &[Reach], own: &[Reach]) -> Bits {
    let mut pick =
        |all: &[Reach]| rng.choice(all).copied().unwrap_or(Reach { offset: 0, size: 16, align: 1 });
    let (theirs, own) = (pick(theirs), pick(own));
    let shift = if rng.bool() { 0 } else { rng.i64(1 - own.size as i64..theirs.size as i64) };
    other.add(&signed(theirs.offset.wrapping_sub(own.offset).wrapping_add(shift), other.width()))
}

/// `address`, rounded down until the strictest of the accesses in `own` is aligned, and at least to `least`.
pub(super) fn aligned(address: &Bits, own: &[Reach], least: u64) -> Bits {
    let strictest = own.iter().filter(|it| it.align > least).max_by_key(|it| it.align);
    let (offset, align) = strictest.map_or((0, least), |it| (it.offset, it.align));
    let offset = signed(offset, address.width());
    address.add(&offset).and(&address.like(align).neg()).sub(&offset)
}

fn signed(value: i64, width: u32) -> Bits {
    Bits::new(64, value as u64).sext(width)
}
