//! Finds the register that already holds a range of bits, by climbing through artifacts.

use gisel_mir::op::*;
use gisel_mir::{Inst, Reg};

use super::{Attempt, Combine};
use crate::rewriter::{Regs, Rewriter};

/// A search, or several in a row.
pub(super) struct Search {
    may_create_undef: bool,
    /// The deepest source operand seen that held exactly the bits.
    best: Option<Reg>,
}

impl Search {
    pub fn new(attempt: &Attempt<'_, '_>) -> Search {
        Search { may_create_undef: attempt.may(Combine::UnmergeOfUndef).is_some(), best: None }
    }

    /// Another register with the bits of `reg`. Its type may differ.
    pub fn elsewhere(&mut self, rw: &mut Rewriter<'_>, reg: Reg) -> Option<Reg> {
        self.best = None;
        self.climb(rw, reg).filter(|&found| found != reg)
    }

    /// The unmerge from which the bits of `reg` come, and which of its results they are.
    pub fn unmerged(&mut self, rw: &mut Rewriter<'_>, reg: Reg) -> Option<(Inst, usize)> {
        let found = self.climb(rw, reg)?;
        rw.def_site(found).filter(|&(def, _)| rw.opcode(def) == G_UNMERGE_VALUES)
    }

    /// This may build a shorter `G_BUILD_VECTOR` or an undefined value, and so move the rewriter.
    fn climb(&mut self, rw: &mut Rewriter<'_>, mut reg: Reg) -> Option<Reg> {
        let mut wanted = rw.ty(reg);
        let (mut offset, bits) = (0, wanted.bits());
        // The deepest unmerge result that holds exactly the bits. It counts only if nothing else does.
        let mut unmerged = None;
        let mut through_unmerge = false;
        while let Some((def, holder)) = rw.origin(reg) {
            let source = |index: u32| rw.reg(def, 1 + index as usize);
            let (next, next_offset) = match rw.opcode(def) {
                G_UNMERGE_VALUES => {
                    let part_bits = rw.ty(holder).bits();
                    if offset == 0 && bits == part_bits {
                        unmerged = Some(holder);
                    }
                    through_unmerge = true;
                    offset += rw.def_site(holder)?.1 as u32 * part_bits;
                    reg = rw.source_regs(def).next()?;
                    continue;
                }
                G_TRUNC if rw.ty(source(0)).is_scalar() => (source(0), offset),
                G_ANYEXT | G_ZEXT | G_SEXT if rw.ty(source(0)).is_scalar() => (source(0), offset),
                G_CONCAT_VECTORS => {
                    let part_bits = rw.ty(source(0)).bits();
                    (source(offset / part_bits), offset % part_bits)
                }
                G_INSERT => {
                    let start = rw.imm(def, 3) as u32;
                    let end = start + rw.ty(source(1)).bits();
                    if offset + bits <= start || end <= offset {
                        (source(0), offset)
                    } else if start <= offset && offset + bits <= end {
                        (source(1), offset - start)
                    } else {
                        return unmerged.or(self.best.filter(|_| through_unmerge));
                    }
                }
                G_BUILD_VECTOR => return lanes_of(rw, def, offset, bits).or(self.best).or(unmerged),
                G_IMPLICIT_DEF if rw.ty(holder).matches(wanted) => return Some(holder),
                G_IMPLICIT_DEF if self.may_create_undef => {
                    rw.stand_before(def);
                    return Some(rw.undef(wanted));
                }
                _ => break,
            };
            if next_offset + bits > rw.ty(next).bits() {
                break;
            }
            if rw.ty(next).bits() == bits && rw.opcode(def) != G_TRUNC {
                self.best = Some(next);
            }
            (reg, offset, wanted) = (next, next_offset, rw.ty(next));
        }
        self.best.or(unmerged)
    }
}

/// The whole lanes of the `G_BUILD_VECTOR` `vector` that make up the range.
fn lanes_of(rw: &mut Rewriter<'_>, vector: Inst, offset: u32, bits: u32) -> Option<Reg> {
    let element = rw.operand_type(vector, 1);
    if !offset.is_multiple_of(element.bits()) || !bits.is_multiple_of(element.bits()) {
        return None;
    }
    let (first, count) = (offset / element.bits(), bits / element.bits());
    if count == 1 {
        return Some(rw.reg(vector, 1 + first as usize));
    }
    if count == rw.operand_type(vector, 0).lanes() {
        return Some(rw.reg(vector, 0));
    }
    let ty = element.with_lanes(count);
    rw.is_legal(G_BUILD_VECTOR, &[ty, element]).then(|| {
        let lanes: Regs = rw.source_regs(vector).skip(first as usize).take(count as usize).collect();
        rw.stand_before(vector);
        rw.merge(ty, &lanes)
    })
}
