//! What templates can ask about any value, and say about themselves.

use gisel_mir::{ApInt, Dst, Flags, Operand, Reg, op};

use crate::rewriter::{Hooks, Regs, Rewriter};
use crate::{Outcome, Unable, require};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.step("llc_cannot", |rw, _, _| {
        rw.llc_cannot("its lowering does not cover this case");
        Ok(Regs::new())
    });
    hooks.step("reissue", reissue).step("unshared_constant", unshared_constant);
    hooks.fact("optimizesForSize", |rw, _| {
        let has = |attribute| rw.header.ir().is_some_and(|ir| ir.attribute(attribute).is_some());
        Some((has("optsize") || has("minsize")).into())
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

/// The instruction at hand on other operands, as an edit in place would leave it: with its flags and
/// memory operands, and with no constant folding or CSE.
fn reissue(rw: &mut Rewriter<'_>, results: &[Dst], sources: &[Operand]) -> Outcome<Regs> {
    let old = rw.subject.ok_or(Unable::NO_RECIPE)?;
    let is_alike = results.len() == rw.num_defs(old) && sources.len() == rw.sources(old).len();
    require(is_alike, "reissue takes as many results and sources as the instruction has")?;
    let new = rw.emit_fresh(rw.opcode(old), results, sources, rw.flags(old));
    let memory = rw.memory(old).to_vec();
    if !memory.is_empty() {
        rw.function_mut().set_memory(new, &memory);
    }
    gisel_mir::verify_inst(rw, rw.table().dialect(), new).map_err(|fault| Unable::because(fault.message))?;
    Ok(rw.defs(new).collect())
}

/// A new `G_CONSTANT`, even if an equal one exists.
fn unshared_constant(rw: &mut Rewriter<'_>, results: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let (&[result], &[Operand::Imm(value)]) = (results, arguments) else {
        return Err(Unable::because("unshared_constant takes one number and gives one register"));
    };
    let ty = result.ty(rw);
    require(ty.is_scalar(), "unshared_constant gives a scalar")?;
    let value = rw.function_mut().make_int(&ApInt::from_signed(ty.bits(), value.into()));
    let new = rw.emit_fresh(op::G_CONSTANT, results, &[value], Flags::empty());
    Ok(rw.defs(new).collect())
}

fn possible_ones(rw: &Rewriter<'_>, reg: Reg) -> ApInt {
    rw.analysis().known_bits(reg).max()
}
