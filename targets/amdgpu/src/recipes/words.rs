//! `G_EXTRACT` and `G_INSERT` of whole registers, as unmerges and merges.

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, Reg, Type};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.replacement("extract_words", extract).replacement("insert_words", insert);
}

fn extract(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    Unable::unless(rw.opcode(inst) == G_EXTRACT)?;
    let (result, source) = (rw.reg(inst, 0), rw.reg(inst, 1));
    let words = word_range(rw, source, result, rw.imm(inst, 2))?;
    match rw.unmerge(Type::I32, source)[words] {
        [word] if rw.ty(result).is_pointer() => _ = rw.op(G_INTTOPTR, result, &[word]),
        [word] => rw.replace_uses(result, word),
        ref several => _ = rw.merge(result, several),
    }
    Ok(())
}

fn insert(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    Unable::unless(rw.opcode(inst) == G_INSERT)?;
    let [result, container, field] = [0, 1, 2].map(|index| rw.reg(inst, index));
    let covered = word_range(rw, container, field, rw.imm(inst, 3))?;
    let mut words = rw.unmerge(Type::I32, container);
    let inserted = match covered.len() {
        1 if rw.ty(field).is_pointer() => Regs::from_slice(&[rw.op(G_PTRTOINT, Type::I32, &[field])]),
        1 => Regs::from_slice(&[field]),
        _ => rw.unmerge(Type::I32, field),
    };
    words[covered].copy_from_slice(&inserted);
    rw.merge(result, &words);
    Ok(())
}

/// The words of `whole` that `field` covers from bit `offset` on.
fn word_range(rw: &Rewriter<'_>, whole: Reg, field: Reg, offset: i64) -> Outcome<std::ops::Range<usize>> {
    let [whole, field, offset] =
        [rw.ty(whole).bits() as usize, rw.ty(field).bits() as usize, offset as usize];
    let are_words = [whole, field, offset].iter().all(|bits| bits % 32 == 0);
    require(are_words && offset + field <= whole, "the field is not whole registers")?;
    Ok(offset / 32..(offset + field) / 32)
}
