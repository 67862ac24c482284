//! The ways in which a value or a run can differ from what the original allows.

use std::fmt;

use gisel_interp::{Bits, Effect, Encoding, FloatMode, Flushing, Place, Stop, Tolerance, Transfer, Value};
use gisel_mir::{Opcode, Type, counted};

use crate::Invalid;

/// Something that the candidate does and the original does not allow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mismatch {
    /// A value is wrong.
    Value {
        /// Where it is.
        site: Site,
        /// Its type.
        ty: Type,
        /// What the original allows.
        expected: Value,
        /// What the candidate has.
        actual: Value,
    },
    /// The candidate lacks an output.
    Missing(Site),
    /// The candidate stops where the original goes on.
    Stopped(Stop),
    /// The candidate writes where the original does not.
    Extra(Site),
    /// The candidate has other side effects than the original, or has them in another order.
    Effect {
        /// What the original does next.
        expected: Behaviour,
        /// What the candidate does in its place.
        actual: Behaviour,
    },
    /// The candidate is wrong whatever its input.
    Invalid(Invalid),
    /// Something is wrong with a load or a store.
    Access(Box<Transfer>, AccessFault),
    /// The candidate does not restore the execution mask where the original does.
    ExecutionMask,
    /// This is wrong under one choice of the original's undef bits, and there is no choice under which all is right.
    UnderEveryChoice(Box<Mismatch>),
}

/// What can be wrong with a load or a store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AccessFault {
    /// It reads the byte at this address, which need not be there.
    Stray(Bits),
    /// Its memory operand names the wrong address space.
    AddressSpace,
    /// Its memory operand has the wrong offset, or the wrong base.
    Offset,
    /// Its memory operand says that memory never changes, and the original's does not.
    Invariant,
    /// It has been moved above an acquire.
    RisesAbove(Box<Effect>),
    /// It has been moved below a release.
    SinksBelow(Box<Effect>),
}

impl Mismatch {
    pub(crate) fn access(access: &Transfer, fault: AccessFault) -> Mismatch {
        Mismatch::Access(access.clone().into(), fault)
    }
}

/// A place where a value of the function can be observed.
#[derive(Clone, Debug)]
pub enum Site {
    /// An output, with its lane if a wave ran.
    Output(Place, Option<usize>),
    /// The final memory from an address on, in an address space.
    Memory(u32, Bits),
    /// Such memory at the time of an effect, when another thread or a callee may read it.
    During(Box<Site>, Box<Effect>),
    /// The address of a volatile or atomic access.
    Address(Box<Effect>),
    /// An operand of an effect, counted from 1.
    Operand(usize, Box<Effect>),
    /// What one piece of a volatile store writes.
    Stored(Box<Effect>),
}

/// The next observable thing that a function does.
#[derive(Clone, Debug)]
pub enum Behaviour {
    /// It does no more.
    Nothing,
    /// It has this side effect.
    Effect(Box<Effect>),
    /// It ends early.
    Stop(Stop),
    /// It ends with this instruction.
    Exit(Opcode),
    /// It returns in this floating-point mode.
    Return(FloatMode),
}

/// The condition under which `actual` is not among the values that `expected` allows.
pub(crate) fn violates(ty: Type, expected: &Value, actual: &Value) -> Bits {
    let defined = expected.unknown().not();
    let wrong = Bits::any_of([
        actual.unknown().and(&defined).any(),
        expected.bits().xor(actual.bits()).and(&defined).any(),
        poisons_undef(ty, expected, actual),
    ]);
    expected.tolerances().iter().fold(wrong, |wrong, tolerance| {
        let (nominal, float) = (float_in(expected, tolerance), float_in(actual, tolerance));
        let is_outside = match float.bits().to_u64() {
            Some(bits) => (!tolerance.allows(bits)).into(),
            None => float.bits().differs(nominal.bits()),
        };
        wrong.or(&is_outside).or(&float.unknown().any())
    })
}

/// Poison does not refine undef, except in padding: the undef bits of an element that has others too, and the
/// undef lanes that end a vector.
fn poisons_undef(ty: Type, expected: &Value, actual: &Value) -> Bits {
    if !actual.is_poison() || expected.is_known() {
        return false.into();
    }
    let ty = if ty.bits() == expected.width() { ty } else { Type::scalar(expected.width()) };
    let is_undef = |value: &Value| value.free_bits().not().any().not();
    let (mut is_padding, mut is_wrong) = (is_undef(expected).not(), Bits::from(false));
    for (expected, actual) in expected.elements(ty).iter().zip(actual.elements(ty)).rev() {
        is_padding = is_padding.and(&is_undef(expected));
        is_wrong = is_wrong.or(&is_undef(expected).and(&is_padding.not()).and(&actual.poison_bits().any()));
    }
    is_wrong
}

/// The error of each approximate float in `actual`, in units in the last place.
pub(crate) fn errors(expected: &Value, actual: &Value) -> impl Iterator<Item = f64> {
    expected.tolerances().iter().filter_map(|it| it.measured_error(float_in(actual, it).bits().to_u64()?))
}

/// The defined bits of `expected` that `actual` does not have.
pub(crate) fn wrong_bits(expected: &Value, actual: &Value) -> Bits {
    expected.bits().xor(actual.bits()).or(actual.unknown()).and(&expected.unknown().not())
}

/// The first float of `actual` that is outside its tolerance: that tolerance, and the float's encoding.
pub(crate) fn outside_tolerance(expected: &Value, actual: &Value) -> Option<(Tolerance, u64)> {
    expected.tolerances().iter().find_map(|&tolerance| {
        let bits = Some(float_in(actual, &tolerance)).filter(Value::is_known)?.bits().to_u64()?;
        (!tolerance.allows(bits)).then_some((tolerance, bits))
    })
}

fn float_in(value: &Value, tolerance: &Tolerance) -> Value {
    value.extract(tolerance.offset, tolerance.format.bits())
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Site::Output(place, None) => write!(f, "{place}"),
            Site::Output(place, Some(lane)) => write!(f, "{place} in lane {lane}"),
            Site::Memory(space, at) => write!(f, "memory {space}:{:#x}", at.zext(64).to_u64().unwrap_or(0)),
            Site::During(memory, effect) => write!(f, "{memory}, at the time of {effect},"),
            Site::Address(effect) => write!(f, "the address of {effect}"),
            Site::Operand(number, effect) => write!(f, "operand {number} of {effect}"),
            Site::Stored(effect) => write!(f, "what {effect} stores"),
        }
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = |flushing: Flushing| match (flushing.inputs, flushing.outputs) {
            (false, false) => "kept",
            (true, false) => "flushed in operands",
            (false, true) => "flushed in results",
            (true, true) => "flushed",
        };
        match self {
            Behaviour::Nothing => f.write_str("nothing"),
            Behaviour::Effect(effect) => effect.fmt(f),
            Behaviour::Stop(stop) => stop.fmt(f),
            Behaviour::Exit(opcode) => opcode.fmt(f),
            &Behaviour::Return(FloatMode { single, others, .. }) => {
                write!(f, "a return with denormals of 32 bits {}, and others {}", verb(single), verb(others))
            }
        }
    }
}

fn describe_access(f: &mut fmt::Formatter<'_>, access: &Transfer, fault: &AccessFault) -> fmt::Result {
    let place = |address: &Bits| format!("{}:{:#x}", access.space, address.zext(64).to_u64().unwrap_or(0));
    let (verb, operand) = (if access.is_store { "store" } else { "load" }, &access.operand);
    write!(f, "the {verb} of {} at {} ", counted(access.size as usize, "byte"), place(&access.address))?;
    match fault {
        AccessFault::Stray(address) => {
            write!(
                f,
                "reads {}, which may not be there: the original touches no aligned block that has it",
                place(address)
            )
        }
        AccessFault::AddressSpace => {
            let (named, actual) = (operand.address_space, access.pointer_space);
            write!(f, "has a memory operand of address space {named}, but a pointer into {actual}")
        }
        AccessFault::Offset => {
            write!(f, "is not at offset {} from the base that its memory operand names", operand.offset)
        }
        AccessFault::Invariant => {
            f.write_str("takes memory to be invariant, which the original does not promise")
        }
        AccessFault::RisesAbove(effect) => write!(f, "has been moved above {effect}"),
        AccessFault::SinksBelow(effect) => write!(f, "has been moved below {effect}"),
    }
}

/// A few lines, with both results.
impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (site, ty, expected, actual) = match self {
            Mismatch::Missing(site) => return write!(f, "{site} is missing"),
            Mismatch::Stopped(stop) => return write!(f, "the legalized code meets {stop}"),
            Mismatch::Extra(site) => return write!(f, "{site} is written, which the original leaves alone"),
            Mismatch::Access(access, fault) => return describe_access(f, access, fault),
            Mismatch::ExecutionMask => {
                return f.write_str("the execution mask is not restored where the original restores it");
            }
            Mismatch::UnderEveryChoice(one) => {
                return write!(f, "{one}\n  nothing else that the original can make of undef agrees either");
            }
            Mismatch::Invalid(reason) => return reason.fmt(f),
            Mismatch::Effect { expected, actual } => {
                return write!(f, "an effect is wrong\n  expected {expected}\n  actual   {actual}");
            }
            Mismatch::Value { site, ty, expected, actual } => (site, *ty, expected, actual),
        };
        let show = |value: &Value| {
            if matches!(site, Site::Memory(..)) { value.display_bytes() } else { value.display(ty) }
        };
        write!(f, "{site} is wrong\n  expected {}\n  actual   {}", show(expected), show(actual))?;
        let Some((tolerance, bits)) = outside_tolerance(expected, actual) else {
            // A digit with any undefined bit prints as `?`, which could hide the wrong bit.
            let first = wrong_bits(expected, actual).trailing_zeros().to_u64().unwrap_or(0) as u32;
            if first < expected.width() && !expected.is_known() {
                let bit = |value: &Value| value.extract(first, 1).to_string().replace("0x", "");
                write!(f, "\n  bit {first} is {}, not {}", bit(actual), bit(expected))?;
            }
            return Ok(());
        };
        let (Tolerance { format, exact, ulps, absolute, .. }, error) = (tolerance, tolerance.error(bits));
        if exact.is_nan() && format.decode(bits).is_nan() {
            return f.write_str("\n  this NaN is not among those that the original may give");
        }
        write!(f, "\n  as {}: {:.9e} for {exact:.9e}", format.name(), format.decode(bits))?;
        match () {
            _ if !error.is_finite() || !tolerance.is_approximate() => Ok(()),
            _ if absolute > 0.0 => write!(f, ", where an error of {absolute:.2e} is allowed"),
            _ => write!(f, ", off by {error:.1} ULP where {ulps} are allowed"),
        }
    }
}
