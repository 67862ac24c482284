//! The libcall action: a call of a library routine takes the place of an instruction.

mod call;

use gisel_mir::op::*;
use gisel_mir::{CType, Dst, Inst, Predicate, Reg, Routine, Type};

use crate::{FailureKind, Outcome, Regs, Rewriter, Unable, choices};

pub(crate) fn apply(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    if rw.is_switched_on(choices::LACKS_LIBRARY) {
        return Err(Unable::of(FailureKind::NoRecipe, "the target has no library to call"));
    }
    let (results, sources): (Regs, Regs) = (rw.defs(inst).collect(), rw.source_regs(inst).collect());
    match rw.predicate(inst).filter(|_| rw.opcode(inst) == G_FCMP) {
        Some(relation) => compare(rw, inst, relation, results[0], &sources)?,
        None => compute(rw, inst, &results, &sources)?,
    }
    rw.erase(inst);
    Ok(())
}

fn compute(rw: &mut Rewriter<'_>, inst: Inst, results: &[Reg], sources: &[Reg]) -> Outcome {
    let gives_results = |routine: &Routine| suits(rw, routine.result.iter().chain(&routine.stored), results);
    call::build(rw, find(rw, inst, gives_results)?, results, sources)
}

/// Seven relations have a routine. The others are the opposite of one, or need two.
fn compare(rw: &mut Rewriter<'_>, inst: Inst, relation: Predicate, result: Reg, sources: &[Reg]) -> Outcome {
    use Predicate::*;
    let test = |rw: &mut Rewriter<'_>, wanted: Predicate, is_negated: bool, result: Dst| {
        let routine = find(rw, inst, |routine| routine.relation.is_some_and(|(its, _)| its == wanted))?;
        let (_, sign) = routine.relation.ok_or(Unable::NO_RECIPE)?;
        let order = rw.new_reg(Type::I32);
        call::build(rw, routine, &[order], sources)?;
        let zero = rw.constant(Type::I32, 0);
        Ok(rw.compare(if is_negated { sign.inverse() } else { sign }, result, order, zero))
    };
    match relation {
        FOeq | FUne | FOge | FOlt | FOle | FOgt | FUno => test(rw, relation, false, result.into())?,
        FUlt | FUge | FUgt | FUle | FOrd => test(rw, relation.inverse(), true, result.into())?,
        FUeq | FOne => {
            let (ty, is_negated) = (rw.ty(result), relation == FOne);
            let both = [test(rw, FOeq, is_negated, ty.into())?, test(rw, FUno, is_negated, ty.into())?];
            rw.op(if is_negated { G_AND } else { G_OR }, result, &both)
        }
        _ => {
            return Err(Unable::because("no routine makes a comparison that is always true or always false"));
        }
    };
    Ok(())
}

/// The routine for the opcode and the sources of `inst` that `is_wanted`.
fn find<'t>(rw: &Rewriter<'t>, inst: Inst, is_wanted: impl Fn(&Routine) -> bool) -> Outcome<&'t Routine> {
    let sources: Regs = rw.source_regs(inst).collect();
    let mut candidates =
        rw.table().convention().routines().filter(|routine| routine.opcode == rw.opcode(inst)).peekable();
    if candidates.peek().is_none() {
        return Err(Unable::of(FailureKind::NoRecipe, "there is no library routine for this opcode"));
    }
    let found =
        candidates.find(|routine| suits(rw, routine.parameters.iter(), &sources) && is_wanted(routine));
    found.ok_or_else(|| Unable::because("there is no library routine for these types"))
}

fn suits<'t>(rw: &Rewriter<'_>, types: impl Iterator<Item = &'t CType>, values: &[Reg]) -> bool {
    types.zip(values).all(|(wanted, &value)| match wanted.bits() {
        Some(bits) => rw.ty(value).is_scalar() && rw.ty(value).bits() == bits,
        None => !rw.ty(value).is_vector(),
    })
}
