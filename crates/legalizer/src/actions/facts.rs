//! What templates can ask about any value, and say about themselves.

use gisel_mir::{ApInt, Operand, Reg};

use crate::rewriter::{Hooks, Regs, Rewriter};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.step("llc_cannot", |rw, _, _| {
        rw.llc_cannot("its lowering does not cover this case");
        Ok(Regs::new())
    });
    let mut fact = |name, of: fn(&Rewriter<'_>, Reg) -> Option<i128>| {
        hooks.fact(name, move |rw, operands| match *operands {
            [Operand::Reg(reg)] if rw.ty(reg).is_valid() => of(rw, reg),
            _ => None,
        });
    };
    fact("constantValue", |rw, reg| rw.traced_constant(reg)?.to_i64().map(i128::from));
    fact("knownLeadingZeros", |rw, reg| Some(possible_ones(rw, reg).leading_zeros().into()));
    fact("knownTrailingZeros", |rw, reg| Some(possible_ones(rw, reg).trailing_zeros().into()));
    fact("knownSignBits", |rw, reg| Some(rw.analysis().sign_bits(reg).into()));
}

fn possible_ones(rw: &Rewriter<'_>, reg: Reg) -> ApInt {
    rw.analysis().known_bits(reg).max()
}
