//! Narrowing `G_SEXT_INREG`.

use gisel_mir::Flags;
use gisel_mir::op::*;

use super::{TypeChange, replace_by_parts, split_source};
use crate::{Outcome, Rewriter, Unable, quirks};

pub(super) fn narrow(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, to, .. } = change;
    let kept = u32::try_from(rw.imm(inst, 2)).map_err(|_| Unable::because("the width is out of range"))?;
    if kept < to.element_bits() {
        rw.edit(inst, |rw| {
            rw.cast_source(inst, 1, to, G_TRUNC);
            rw.cast_result(inst, 0, to, G_SEXT);
        });
        return Ok(());
    }
    Unable::require(to.is_scalar(), "the extended field is no narrower than the narrow lanes")?;
    let mut parts = split_source(rw, change)?;
    let (signed, rest) = (((kept - 1) / to.bits()) as usize, kept % to.bits());
    let needs_fill = signed + 1 < parts.len();
    let top = (needs_fill || !rw.is_switched_on(quirks::SKIPS_UNUSED_VALUES))
        .then(|| rw.constant(to, to.bits() - 1));
    Unable::require(signed < parts.len(), "the extended field is wider than the value")?;
    if rest > 0 {
        parts[signed] =
            rw.value(G_SEXT_INREG, to, &[parts[signed].into(), i64::from(rest).into()], Flags::empty());
    }
    if let Some(top) = top.filter(|_| needs_fill) {
        let fill = rw.op(G_ASHR, to, &[parts[signed], top]);
        parts[signed + 1..].fill(fill);
    }
    replace_by_parts(rw, inst, &parts)
}
