//! The instructions that only move the bits of floats, such as `G_FNEG` and `G_SELECT`, and their fast-math flags.
//!
//! A run that tracks nondeterminism marks the bits that the flags allow to change. One that resolves it
//! ignores the flags, except for those that it is told to [exploit](crate::Settings::exploited_flags).

use gisel_mir::op::*;
use gisel_mir::{Flags, FloatFormat};

use crate::{Bits, Encoding, Execution, Stop, Value};

const VALUE_FLAGS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);

impl Execution<'_, '_> {
    /// Applies `nnan`, `ninf` and `nsz` to the result, if this is such an instruction.
    #[inline]
    pub(crate) fn apply_value_flags(&mut self) -> Result<(), Stop> {
        let moves = matches!(self.instruction.opcode, G_FNEG | G_FABS | G_FCOPYSIGN | G_SELECT | G_PHI);
        if moves && !matches!(self.instruction.opcode, G_SELECT | G_PHI) {
            self.keep_tolerances()?;
        }
        if !moves || !self.flags().intersects(VALUE_FLAGS) {
            return Ok(());
        }
        let (machine, ty) = (&*self.machine, self.result_type(0));
        let Some(format) = machine.outcome.mode.format_of(ty) else { return Ok(()) };
        let flags =
            self.flags() & if machine.is_tracked() { VALUE_FLAGS } else { machine.settings.exploited_flags };
        let elements = machine.slot(self.instruction.results[0], self.lane).elements(ty).into_iter();
        self.set(0, Value::from_iter(elements.map(|it| apply(it, format, flags, machine.is_tracked()))))
    }

    /// Gives the result of an instruction that only sets the sign what is known of the floats in its operand.
    fn keep_tolerances(&mut self) -> Result<(), Stop> {
        let (operand, ty) = (self.arg(0)?, self.result_type(0));
        if operand.tolerances().is_empty() {
            return Ok(());
        }
        let results = self.machine.slot(self.instruction.results[0], self.lane).elements(ty);
        let keep = |(operand, result): (Value, Value)| {
            let &[mut set] = operand.tolerances() else { return result };
            match self.instruction.opcode {
                _ if set.format.bits() != result.width() || result.is_poison() => return result,
                G_FNEG => set = set.negated(),
                _ if !set.is_nan() => return result,
                _ if result.unknown().sign().is_zero() => {
                    set.nans.is_negative = result.bits().sign().to_u64().map(|sign| sign == 1);
                }
                _ => set.nans.is_negative = None,
            }
            Value::with_tolerance(result.bits().clone(), set)
        };
        self.set(0, Value::from_iter(operand.elements(ty).into_iter().zip(results).map(keep)))
    }
}

fn apply(value: Value, format: FloatFormat, flags: Flags, is_tracked: bool) -> Value {
    let sign = Bits::sign_bit(format.bits());
    let (magnitude, infinity) = (value.bits().and(&sign.not()), sign.like(format.encode(f64::INFINITY)));
    let under = |flag: Flags, condition: Bits| condition.and(&flags.contains(flag).into());
    let may_be_anything = if value.tolerances().is_empty() { value.unknown().any() } else { false.into() };
    let is_violated = under(Flags::NNAN, infinity.ult(&magnitude).or(&may_be_anything))
        .or(&under(Flags::NINF, infinity.equals(&magnitude).or(&may_be_anything)));
    let zero_sign = under(Flags::NSZ, magnitude.any().not()).select(&sign, &sign.like(0));
    let flipped = value.bits().xor(&zero_sign);
    let value = if is_tracked { value.unknown_in(&zero_sign) } else { value.with_bits(flipped) };
    value.poison_if(&is_violated)
}
