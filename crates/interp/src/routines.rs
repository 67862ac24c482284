//! What library routines compute. A call is replaced by the generic instruction that it stands for,
//! so tests and proofs need no second definition.

use std::borrow::Cow;
use std::cmp::Ordering;

use gisel_mir::op::*;
use gisel_mir::{
    Builder, CType, Dst, Function, Inst, MemFlags, MemOperand, Operand, OperandFlags, Position, Properties,
    Reg, Routine, Type,
};
use rustc_hash::FxHashSet;

/// `function` with generic instructions in place of its calls of [library routines](Routine).
///
/// If a physical register has to survive a call, the function is returned unchanged and its calls have no
/// model, because it is not known which registers a callee preserves.
pub fn without_calls(function: &Function) -> Cow<'_, Function> {
    let mut calls = Vec::new();
    for &block in function.blocks() {
        let insts: Vec<Inst> = function.block_insts(block).collect();
        calls.extend((0..insts.len()).filter_map(|place| Call::find(function, &insts, place)));
    }
    if calls.is_empty() || keeps_registers_across(function, &calls) {
        return Cow::Borrowed(function);
    }
    let mut plain = function.clone();
    match calls.iter().try_for_each(|call| call.replace(&mut plain)) {
        Some(()) => Cow::Owned(plain),
        None => Cow::Borrowed(function),
    }
}

/// A call, and the instructions that pass its arguments and results.
struct Call {
    inst: Inst,
    name: &'static str,
    /// The value in each register that it reads.
    arguments: Vec<Reg>,
    /// For each register that it writes, the value that is copied from it, if any.
    results: Vec<Option<Reg>>,
    /// Those copies, and the moves of the stack pointer.
    frame: Vec<Inst>,
}

impl Call {
    fn find(function: &Function, block: &[Inst], place: usize) -> Option<Call> {
        let inst = block[place];
        let name = function.operands(inst).iter().find_map(|operand| match operand {
            Operand::Verbatim(text) => text.as_str().strip_prefix('&'),
            _ => None,
        })?;
        let copy = |inst: Inst| match (function.opcode(inst), function.operands(inst)) {
            (COPY, &[Operand::Reg(to), Operand::Reg(from)]) => Some((inst, to, from)),
            _ => None,
        };
        let (uses, defs) = (implicit(function, inst, false), implicit(function, inst, true));
        let (mut arguments, mut results, mut frame) =
            (vec![None; uses.len()], vec![None; defs.len()], Vec::new());

        for (copy, to, from) in block[..place].iter().rev().map_while(|&inst| copy(inst)) {
            let Some(index) = uses.iter().position(|&reg| reg == to).filter(|&it| arguments[it].is_none())
            else {
                break;
            };
            arguments[index] = Some(from);
            frame.push(copy);
        }
        let is_plain = |inst: Inst| function.opcode(inst).is_builtin();
        let before = block[..place].iter().copied().rfind(|&inst| !is_plain(inst));
        let after = block.get(place + 1).copied().filter(|&inst| is_stack_adjustment(function, inst));
        frame.extend(before.filter(|&inst| is_stack_adjustment(function, inst)).into_iter().chain(after));
        for (copy, to, from) in block[place + 1 + after.iter().len()..].iter().map_while(|&inst| copy(inst)) {
            let Some(index) = defs.iter().position(|&reg| reg == from).filter(|&it| results[it].is_none())
            else {
                break;
            };
            results[index] = Some(to);
            frame.push(copy);
        }
        Some(Call { inst, name, arguments: arguments.into_iter().flatten().collect(), results, frame })
    }

    /// `None` if the routine is unknown, or the registers do not suit it.
    fn replace(&self, function: &mut Function) -> Option<()> {
        let part = self.results.iter().flatten().next().map(|&reg| function.ty(reg));
        // A `long` is as wide as the register that it comes back in, and at least 32 bits.
        let named = Routine::all().iter().filter(|routine| routine.name == self.name);
        let result_bits = |routine: &Routine| routine.result.and_then(CType::bits).unwrap_or(0);
        let routine =
            named.min_by_key(|routine| result_bits(routine).abs_diff(part.map_or(0, Type::bits)))?;
        let copies = || self.arguments.iter().chain(self.results.iter().flatten());
        copies().all(|&reg| function.ty(reg).is_valid() && !function.ty(reg).is_vector()).then_some(())?;
        for &inst in &self.frame {
            if function.block_of(inst).is_some() {
                function.remove(inst);
            }
        }

        let mut builder = Builder { function, position: Position::Before(self.inst) };
        let mut rest = &self.arguments[..];
        let sources = routine.parameters.iter().map(|&parameter| gather(&mut builder, &mut rest, parameter));
        let sources: Vec<Reg> = sources.collect::<Option<_>>()?;
        (rest.len() == routine.stored.len()).then_some(())?;
        let values = compute(&mut builder, routine, &sources)?;
        let (returned, stored) = values.split_at(routine.result.iter().len());
        for (&value, &address) in stored.iter().zip(rest) {
            let store = builder.inst(G_STORE, &[], &[value.into(), address.into()]);
            let access = access(builder.function, MemFlags::STORE, builder.function.ty(value), address)?;
            builder.function.set_memory(store, &[access]);
        }
        if let (&[value], Some(part)) = (returned, part) {
            scatter(&mut builder, value, part, &self.results)?;
        }
        function.remove(self.inst);
        Some(())
    }
}

fn implicit(function: &Function, inst: Inst, is_def: bool) -> Vec<Reg> {
    let is_wanted = |index| {
        function.operand_attrs(inst, index).flags.contains(OperandFlags::IMPLICIT)
            && function.is_def(inst, index) == is_def
    };
    let operands = function.operands(inst).iter().enumerate();
    operands.filter(|&(index, _)| is_wanted(index)).filter_map(|(_, operand)| operand.as_reg()).collect()
}

/// A machine instruction with only numbers, and one register that it both reads and writes.
fn is_stack_adjustment(function: &Function, inst: Inst) -> bool {
    let (uses, defs) = (implicit(function, inst, false), implicit(function, inst, true));
    !function.opcode(inst).is_builtin()
        && function.explicit_operands(inst).iter().all(|operand| operand.as_imm().is_some())
        && matches!(uses[..], [only] if defs.contains(&only))
}

/// Whether a physical register may be written before a call, or come from outside, and be needed after it.
fn keeps_registers_across(function: &Function, calls: &[Call]) -> bool {
    let frames: FxHashSet<Inst> = calls.iter().flat_map(|call| call.frame.iter().copied()).collect();
    let calls: FxHashSet<Inst> = calls.iter().map(|call| call.inst).collect();
    let reached: Vec<_> =
        function.blocks().iter().flat_map(|&block| &function.block(block).successors).collect();
    function.blocks().iter().any(|&block| {
        let (mut may_follow_call, mut written) = (reached.iter().any(|(to, _)| *to == block), Vec::new());
        let mut own = function.block_insts(block).filter(|inst| !frames.contains(inst));
        own.any(|inst| {
            if calls.contains(&inst) {
                may_follow_call = true;
                return !written.is_empty();
            }
            let operands = function.operands(inst).iter().enumerate();
            let registers =
                operands.filter_map(|(index, it)| Some((it.as_reg()?, function.is_def(inst, index))));
            let (defs, uses): (Vec<_>, Vec<_>) =
                registers.filter(|&(reg, _)| function.is_physical(reg)).partition(|&(_, is_def)| is_def);
            let reads_old = uses.iter().any(|(reg, _)| !written.contains(reg));
            written.extend(defs.into_iter().map(|(reg, _)| reg));
            may_follow_call && reads_old && !function.opcode(inst).is(Properties::DEBUG)
        })
    })
}

/// Takes the registers of one parameter off the front of `rest`.
fn gather(builder: &mut Builder, rest: &mut &[Reg], parameter: CType) -> Option<Reg> {
    let part = builder.function.ty(*rest.first()?);
    let bits = parameter.bits().unwrap_or(part.bits());
    let parts = rest.split_off(..bits.div_ceil(part.bits()) as usize)?;
    let whole = match *parts {
        [only] => only,
        _ if parts.iter().any(|&reg| builder.function.ty(reg).bits() != part.bits()) => return None,
        _ => builder.value(G_MERGE_VALUES, Type::scalar(part.bits() * parts.len() as u32), parts),
    };
    let is_padded = builder.function.ty(whole).bits() > bits;
    Some(if is_padded { builder.value(G_TRUNC, Type::scalar(bits), &[whole]) } else { whole })
}

/// Gives `value` to the last of `results`, in registers of type `part`. The bits above it are undefined.
fn scatter(builder: &mut Builder, value: Reg, part: Type, results: &[Option<Reg>]) -> Option<()> {
    let bits = builder.function.ty(value).bits();
    let count = bits.div_ceil(part.bits());
    let (others, own) = results.split_at(results.len().checked_sub(count as usize)?);
    others.iter().all(Option::is_none).then_some(())?;
    let padded = Type::scalar(count * part.bits());
    let whole = if padded.bits() > bits { builder.value(G_ANYEXT, padded, &[value]) } else { value };
    let parts: Vec<Dst> = own.iter().map(|reg| reg.map_or(part.into(), Dst::Reg)).collect();
    builder.inst(if count == 1 { COPY } else { G_UNMERGE_VALUES }, &parts, &[whole.into()]);
    Some(())
}

/// Builds what `routine` stands for, and gives its results.
fn compute(builder: &mut Builder, routine: &Routine, sources: &[Reg]) -> Option<Vec<Reg>> {
    let mut operands: Vec<Operand> = sources.iter().map(|&reg| reg.into()).collect();
    if let Some((relation, sign)) = routine.relation {
        operands.insert(0, relation.into());
        let comparison = builder.inst(G_FCMP, &[Type::S1.into()], &operands);
        let [yes, no] = [true, false].map(|holds| {
            let orders = [Ordering::Less, Ordering::Greater, Ordering::Equal];
            let order = orders.into_iter().find(|&order| sign.holds(Some(order)) == holds);
            builder.constant(Type::S32, order.map_or(0, |order| order as i128))
        });
        let holds = builder.function.reg(comparison, 0);
        return Some(vec![builder.value(G_SELECT, Type::S32, &[holds, yes, no])]);
    }
    let types = routine.result.iter().chain(&routine.stored);
    let results: Vec<Dst> =
        types.map(|result| Some(Type::scalar(result.bits()?).into())).collect::<Option<_>>()?;
    // `G_MEMCPY` and its like have one more operand, which says whether it is a tail call.
    operands.resize(routine.opcode.signature().num_operands() - results.len(), Operand::Imm(0));
    let inst = builder.inst(routine.opcode, &results, &operands);
    let sides = [(Properties::STORE, MemFlags::STORE), (Properties::LOAD, MemFlags::LOAD)];
    let sides = sides.into_iter().filter(|&(property, _)| routine.opcode.is(property)).zip(sources);
    let accesses = sides.map(|((_, flags), &address)| access(builder.function, flags, Type::S8, address));
    let accesses: Vec<MemOperand> = accesses.collect::<Option<_>>()?;
    builder.function.set_memory(inst, &accesses);
    Some(builder.function.defs(inst).collect())
}

fn access(function: &Function, flags: MemFlags, ty: Type, address: Reg) -> Option<MemOperand> {
    let pointer = function.ty(address);
    pointer.is_pointer().then(|| MemOperand::new(flags, ty, 1, pointer.address_space()))
}
