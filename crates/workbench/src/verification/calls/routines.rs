//! What the routines compute, as the C standard and libgcc's manual say.

use gisel_mir::op::*;
use gisel_mir::{
    Builder, CType, Dst, Function, Inst, MemFlags, MemOperand, Operand, Predicate, Properties, Reg, Routine,
    Type,
};

pub(super) const INT_BITS: u32 = 32;

/// `routine` as it is declared. LLVM takes libgcc's count of zeros to be as wide as its operand, but it is an `int`.
pub(super) fn as_declared(routine: &Routine) -> Routine {
    let result =
        if routine.name.starts_with("__clz") { Some(CType::Signed(INT_BITS)) } else { routine.result };
    Routine { result, ..routine.clone() }
}

/// Builds what `routine` stands for, and gives its results.
pub(super) fn compute(builder: &mut Builder, routine: &Routine, sources: &[Reg]) -> Option<Vec<Reg>> {
    if let (Some((relation, _)), &[a, b]) = (routine.relation, sources) {
        return Some(vec![compare(builder, relation, a, b)]);
    }
    let types = routine.result.iter().chain(&routine.stored);
    let results: Vec<Dst> =
        types.map(|result| Some(Type::scalar(result.bits()?).into())).collect::<Option<_>>()?;
    let mut operands: Vec<Operand> = sources.iter().map(|&reg| reg.into()).collect();
    // `G_MEMCPY` and its like have one more operand, which says whether it is a tail call.
    operands.resize(routine.opcode.signature().num_operands() - results.len(), Operand::Imm(0));
    let inst = builder.inst(routine.opcode, &results, &operands);
    describe_accesses(builder.function, inst, Type::S8, sources)
        .then(|| builder.function.defs(inst).collect())
}

/// The address that `memcpy` and its like return.
pub(super) fn block_address(routine: &Routine, sources: &[Reg]) -> Option<Reg> {
    sources.first().copied().filter(|_| matches!(routine.opcode, G_MEMCPY | G_MEMMOVE | G_MEMSET))
}

/// Gives `inst` its memory operands, for a store and then for a load. False if an address is no pointer.
pub(super) fn describe_accesses(function: &mut Function, inst: Inst, ty: Type, addresses: &[Reg]) -> bool {
    let sides = [(Properties::STORE, MemFlags::STORE), (Properties::LOAD, MemFlags::LOAD)];
    let sides = sides.into_iter().filter(|&(property, _)| function.is(inst, property)).zip(addresses);
    let accesses = sides.map(|((_, flags), &address)| {
        let pointer = function.ty(address);
        pointer.is_pointer().then(|| MemOperand::new(flags, ty, 1, pointer.address_space()))
    });
    accesses.collect::<Option<Vec<_>>>().map(|accesses| function.set_memory(inst, &accesses)).is_some()
}

/// The routines for an order give a negative number, zero or a positive one, and for a NaN the sign that makes
/// their relation fail. The others only tell zero from the rest. No more is promised, so the remaining bits are
/// noise that is taken from the operands.
fn compare(builder: &mut Builder, relation: Predicate, a: Reg, b: Reg) -> Reg {
    use Predicate::*;
    let int = Type::scalar(INT_BITS);
    let choose = |builder: &mut Builder, predicate: Predicate, then: Reg, otherwise: Reg| {
        let test = builder.inst(G_FCMP, &[Type::S1.into()], &[predicate.into(), a.into(), b.into()]);
        builder.value(G_SELECT, int, &[builder.function.reg(test, 0), then, otherwise])
    };
    let [zero, one] = [0, 1].map(|value| builder.constant(int, value));
    let mixed = builder.value(G_XOR, Type::scalar(builder.function.ty(a).bits()), &[a, b]);
    let noise =
        builder.value(if builder.function.ty(a).bits() > INT_BITS { G_TRUNC } else { COPY }, int, &[mixed]);
    if matches!(relation, FOeq | FUne | FUno) {
        let nonzero = builder.value(G_UMAX, int, &[noise, one]);
        return choose(builder, if relation == FUno { FOrd } else { FOeq }, zero, nonzero);
    }
    let halved = builder.value(G_LSHR, int, &[noise, one]);
    let positive = builder.value(G_UMAX, int, &[halved, one]);
    let negative = builder.value(G_SUB, int, &[zero, positive]);
    let unequal =
        choose(builder, if matches!(relation, FOlt | FOle) { FOlt } else { FUlt }, negative, positive);
    choose(builder, FOeq, zero, unequal)
}
