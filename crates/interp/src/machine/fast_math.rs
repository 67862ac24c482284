//! What fast-math flags let an instruction do.
//!
//! With its choices open, a run marks what the flags leave free. With its choices made it ignores them,
//! but for the [liberties](crate::Environment::exploited_flags) that it is told to take.

use gisel_mir::op::*;
use gisel_mir::{Flags, FloatFormat};

use crate::{Bits, Encoding, Execution, Nondeterminism, Stop, Tolerance, Value};

/// The flags that let a floating-point instruction, taken alone, give another result.
pub const FAST_MATH: Flags = ABOUT_VALUES.union(Flags::AFN).union(Flags::ARCP);
pub(super) const ABOUT_VALUES: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);

/// A member of `tolerance` that lies as far from `nominal` as `liberties` allow.
pub(super) fn farthest(nominal: u64, tolerance: &Tolerance, exploited_flags: Flags) -> u64 {
    let format = tolerance.format;
    if format.decode(nominal) == 0.0 && exploited_flags.contains(Flags::NSZ) {
        return nominal ^ format.encode(-0.0);
    }
    let reach = tolerance.absolute.max(tolerance.ulps * format.ulp(tolerance.exact))
        - format.ulp(tolerance.exact) / 2.0;
    let displaced = tolerance.exact + if nominal & 1 == 0 { reach } else { -reach };
    let choices = tolerance
        .alternative
        .filter(|_| exploited_flags.contains(Flags::ARCP))
        .into_iter()
        .chain((reach > 0.0 && exploited_flags.contains(Flags::AFN)).then_some(displaced));
    choices.map(|value| format.encode(value)).find(|&bits| tolerance.allows(bits)).unwrap_or(nominal)
}

impl Execution<'_, '_> {
    /// Applies the flags of an instruction that only moves the bits of floats.
    pub(super) fn heed_value_flags(&mut self) -> Result<(), Stop> {
        let is_tracked = self.nondeterminism() == Nondeterminism::Tracked;
        let flags = self.flags() & if is_tracked { ABOUT_VALUES } else { self.machine.exploited_flags };
        let (ty, moves) = (self.result_type(0), [G_FNEG, G_FABS, G_FCOPYSIGN, G_SELECT]);
        let format = self.machine.mode.format_of(ty).filter(|_| moves.contains(&self.instruction.opcode));
        let Some(format) = format else { return Ok(()) };
        let result = &self.machine.slots[self.machine.at(self.instruction.results[0], self.lane)];
        let elements =
            result.elements(ty).into_iter().map(|element| heed(element, format, flags, is_tracked));
        self.set(0, Value::join(&elements.collect::<Vec<_>>()))
    }
}

fn heed(value: Value, format: FloatFormat, flags: Flags, is_tracked: bool) -> Value {
    let sign = Bits::sign_bit(format.bits());
    let (magnitude, infinity) = (value.bits().and(&sign.not()), sign.like(format.encode(f64::INFINITY)));
    let under = |flag: Flags, condition: Bits| condition.and(&flags.contains(flag).into());
    let is_vague = if value.tolerances().is_empty() { value.unknown().any() } else { false.into() };
    let is_broken = under(Flags::NNAN, infinity.ult(&magnitude).or(&is_vague))
        .or(&under(Flags::NINF, infinity.equals(&magnitude).or(&is_vague)));
    let free_sign = under(Flags::NSZ, magnitude.any().not()).select(&sign, &sign.like(0));
    let value = match () {
        _ if free_sign.is_zero() => value,
        _ if is_tracked => {
            Value::new(value.bits().clone(), value.unknown().or(&free_sign), value.is_poison())
        }
        _ => Value::new(value.bits().xor(&free_sign), value.unknown().clone(), value.is_poison()),
    };
    value.poison_if(&is_broken)
}
