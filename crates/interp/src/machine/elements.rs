//! Applies an operation to each element of an instruction's operands.

use gisel_mir::{Opcode, ScalarKind, Type};
use smallvec::SmallVec;

use crate::element::{Context, Domain, Elementwise, Packing};
use crate::{Execution, FAST_MATH, Settings, Stop, Tolerance, Unsupported, Value};

/// A bit for each of `types` that is `bf16`, the first lowest.
fn bfloats(types: impl DoubleEndedIterator<Item = Type>) -> u32 {
    types.rfold(0, |bits, ty| bits << 1 | u32::from(ty.kind() == ScalarKind::BFloat))
}

impl Execution<'_, '_> {
    /// The result of a generic opcode that works element by element, such as `G_FADD`, on
    /// arguments of type `ty`. It gets this instruction's flags.
    pub fn apply(&self, opcode: Opcode, ty: Type, args: &[&Value]) -> Result<Value, Stop> {
        self.apply_cast(opcode, ty, ty, args)
    }

    /// The same for an opcode such as `G_FPEXT`, from the type `from` to the type `to`.
    pub(crate) fn apply_cast(
        &self,
        opcode: Opcode,
        from: Type,
        to: Type,
        args: &[&Value],
    ) -> Result<Value, Stop> {
        let Some(operation) = self.machine.definitions.elementwise(opcode) else {
            return Err(Stop::Unsupported(Unsupported::NotElementwise(self.instruction.name, opcode)));
        };
        if args.iter().any(|arg| arg.width() != from.bits()) {
            return Err(self.malformed());
        }
        let bfloats = bfloats([to].into_iter().chain(args.iter().map(|_| from)));
        let context = self.context(opcode.name(), [to.element_bits(), 0], bfloats);
        Ok(self.each_element(&context, &operation, to.lanes(), args, |_| from)?.0)
    }

    #[inline]
    pub(crate) fn run_elements(&mut self, operation: &Elementwise) -> Result<(), Stop> {
        let (ty, slots) = (self.result_type(0), &self.instruction.args);
        let types = [ty].into_iter().chain(slots.iter().map(|slot| slot.ty));
        let bfloats = if operation.domain == Domain::Float { bfloats(types) } else { 0 };
        let widths = [ty.element_bits(), self.result_type(1).element_bits()];
        let context = self.context(self.instruction.name, widths, bfloats);
        if self.may_rearrange(operation) {
            return self.run_rearranged(operation, &context);
        }
        let args: SmallVec<[_; 4]> = slots.iter().map(|&slot| self.machine.slot(slot, self.lane)).collect();
        let (first, second) =
            self.each_element(&context, operation, ty.lanes(), &args, |index| self.arg_type(index))?;
        let uses_approximation =
            args.into_iter().any(|arg| arg.tolerances().iter().any(Tolerance::has_choice));
        self.machine.outcome.uses_approximation |= uses_approximation;
        self.set(0, first)?;
        second.map_or(Ok(()), |second| self.set(1, second))
    }

    /// Gives each argument its share of the result.
    pub(crate) fn run_packed(&mut self, operation: &Elementwise) -> Result<(), Stop> {
        let width = self.result_type(0).bits() / self.num_args().max(1) as u32;
        let context = self.context(self.instruction.name, [width, 0], 0);
        let part =
            |index| Ok(self.each_element(&context, operation, 1, &[self.arg(index)?], |_| Type::NONE)?.0);
        self.set(0, (0..self.num_args()).map(part).collect::<Result<Value, Stop>>()?)
    }

    #[inline]
    fn context(&self, name: &'static str, widths: [u32; 2], bfloats: u32) -> Context {
        let (machine, flags, predicate) = (&*self.machine, self.flags(), self.instruction.predicate);
        let (mode, is_tracked) = (machine.outcome.mode, machine.is_tracked());
        let Settings { approximation, exploited_flags, .. } = machine.settings;
        let exploited_flags = exploited_flags & flags & FAST_MATH;
        // Only the code that comes out of the legalizer computes on packed lanes.
        let packing = match machine.packs_lanes && !is_tracked {
            false => Packing::None,
            true if self.instruction.has_mask => Packing::Masked,
            true => Packing::Lanes,
        };
        Context {
            name,
            flags,
            predicate,
            widths,
            bfloats,
            mode,
            is_tracked,
            packing,
            approximation,
            exploited_flags,
        }
    }

    #[inline]
    fn each_element(
        &self,
        context: &Context,
        operation: &Elementwise,
        count: u32,
        args: &[&Value],
        arg_type: impl Fn(usize) -> Type,
    ) -> Result<(Value, Option<Value>), Stop> {
        let evaluate = |args: &[&Value]| operation.evaluate(context, args).ok_or_else(|| self.malformed());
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
