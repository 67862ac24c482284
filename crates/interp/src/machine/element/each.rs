//! Applies an operation to each element of an instruction's operands.

use gisel_mir::{Opcode, ScalarKind, Type};
use smallvec::SmallVec;

use super::Context;
use crate::machine::FAST_MATH;
use crate::semantics::{Body, Domain};
use crate::{Execution, Operation, Stop, Value, generic};

fn bfloats(types: impl DoubleEndedIterator<Item = Type>) -> u32 {
    types.rfold(0, |bits, ty| bits << 1 | u32::from(ty.kind() == ScalarKind::BFloat))
}

impl Execution<'_, '_> {
    /// The result of a generic opcode that works element by element, such as `G_FADD`, on
    /// arguments of type `ty`. It gets this instruction's flags.
    pub fn apply(&self, opcode: Opcode, ty: Type, args: &[&Value]) -> Result<Value, Stop> {
        self.apply_between(opcode, ty, ty, args)
    }

    /// The same for an opcode such as `G_FPEXT`, from the type `from` to the type `to`.
    pub(crate) fn apply_between(
        &self,
        opcode: Opcode,
        from: Type,
        to: Type,
        args: &[&Value],
    ) -> Result<Value, Stop> {
        let operation = generic::operation(opcode).filter(|it| matches!(it.body, Body::Elements(..)));
        let operation = operation.ok_or_else(|| self.unsupported(&format!("as {opcode}")))?;
        if args.iter().any(|arg| arg.width() != from.bits()) {
            return Err(self.malformed());
        }
        let bfloats = bfloats([to].into_iter().chain(args.iter().map(|_| from)));
        let context = self.context(opcode.name(), [to.element_bits(), 0], bfloats);
        Ok(self.each_element(&context, &operation, to.lanes(), args, |_| from)?.0)
    }

    #[inline]
    pub(in crate::machine) fn run_elements(&mut self, operation: &Operation) -> Result<(), Stop> {
        let (machine, ty) = (&*self.machine, self.result_type(0));
        let (mut name, mut kinds) = ("", 0);
        if matches!(operation.body, Body::Elements(Domain::Float, _)) {
            kinds = bfloats([ty].into_iter().chain(self.instruction.args.iter().map(|slot| slot.ty)));
            name = machine.program.name(self.instruction);
        }
        let context = self.context(name, [ty.element_bits(), self.result_type(1).element_bits()], kinds);
        let args: SmallVec<[&Value; 4]> =
            self.instruction.args.iter().map(|&slot| &machine.slots[machine.at(slot, self.lane)]).collect();
        let (first, second) =
            self.each_element(&context, operation, ty.lanes(), &args, |index| self.arg_type(index))?;
        let uses_approximation =
            args.iter().any(|arg| arg.tolerances().iter().any(|l| l.is_approximate() && l.exact.is_finite()));
        drop(args);
        self.machine.outcome.uses_approximation |= uses_approximation;
        self.set(0, first)?;
        second.map_or(Ok(()), |second| self.set(1, second))
    }

    #[inline]
    fn context(&self, name: &'static str, widths: [u32; 2], bfloats: u32) -> Context {
        let (machine, flags, predicate) = (&*self.machine, self.flags(), self.instruction.predicate);
        let (mode, nondeterminism, approximation) =
            (machine.mode, machine.settings.nondeterminism, machine.approximation);
        let exploited_flags = flags & machine.exploited_flags & FAST_MATH;
        Context {
            name,
            flags,
            predicate,
            widths,
            bfloats,
            mode,
            nondeterminism,
            approximation,
            exploited_flags,
        }
    }

    #[inline]
    fn each_element(
        &self,
        context: &Context,
        operation: &Operation,
        count: u32,
        args: &[&Value],
        arg_type: impl Fn(usize) -> Type,
    ) -> Result<(Value, Option<Value>), Stop> {
        let evaluate = |args: &[&Value]| context.evaluate(operation, args).ok_or_else(|| self.malformed());
        if context.widths[0] == 0
            || count > 1 && (0..args.len()).any(|i| ![1, count].contains(&arg_type(i).lanes()))
        {
            return Err(self.malformed());
        }
        if count == 1 {
            return evaluate(args);
        }
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for index in 0..count {
            let elements: Vec<Value> =
                args.iter().enumerate().map(|(i, arg)| arg.element(arg_type(i), index)).collect();
            let (first, second) = evaluate(&elements.iter().collect::<SmallVec<[&Value; 4]>>())?;
            firsts.push(first);
            seconds.extend(second);
        }
        Ok((Value::join(&firsts), (!seconds.is_empty()).then(|| Value::join(&seconds))))
    }
}
