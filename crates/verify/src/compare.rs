//! Refinement: whether one run keeps the promises of another.

use std::fmt;

use gisel_interp::{
    Bits, Encoding, Environment, Flushing, Memory, Outcome, Output, Place, Stop, Tolerance, Value,
};
use gisel_mir::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// A way in which the candidate breaks a promise of the original.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mismatch {
    /// A value is wrong.
    Value {
        /// Where it is.
        site: Site,
        /// Its type.
        ty: Type,
        /// What the original promises.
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
    /// The candidate does something else than the original, or does it out of turn.
    Effect {
        /// What the original does, in words; `None` if it does no more.
        expected: Option<String>,
        /// What the candidate does in its place.
        actual: Option<String>,
    },
    /// The candidate is wrong whatever its input, for this reason.
    Invalid(String),
}

/// Something that a function leaves behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Site {
    /// An output, with its lane if a wave ran.
    Output(Place, Option<usize>),
    /// The memory from an address on, in an address space.
    Memory(u32, Bits),
    /// A part of an effect, in words.
    Effect(String),
}

/// The two outcomes of one input.
pub(crate) struct Pair<'a> {
    pub original: &'a Outcome,
    pub candidate: &'a Outcome,
    pub environment: &'a dyn Environment,
    pub is_wave: bool,
}

/// Is shown each value that the original leaves, beside the candidate's.
pub(crate) type Visitor<'v> = dyn FnMut(Site, Type, &Value, &Value) -> Result<(), Box<Mismatch>> + 'v;

impl Pair<'_> {
    /// Shows `visit` all that the original leaves, but for its final memory.
    pub fn state_and_effects(&self, visit: &mut Visitor) -> Result<(), Box<Mismatch>> {
        self.ends_alike()?;
        self.registers(visit)?;
        self.effects(visit)?;
        // Once the program has trapped, only the handler sees its registers and its mode.
        if self.original.stop.is_none() {
            self.no_other_registers()?;
            self.same_mode()?;
        }
        Ok(())
    }

    fn ends_alike(&self) -> Result<(), Box<Mismatch>> {
        let (original, candidate) = (self.original, self.candidate);
        let ending = |outcome: &Outcome| match (&outcome.stop, outcome.exit) {
            (Some(stop), _) => Some(stop.to_string()),
            (None, exit) => exit.map(|exit| exit.to_string()),
        };
        match (&original.stop, &candidate.stop) {
            (expected, Some(stop)) if expected.as_ref() != Some(stop) => {
                Err(Mismatch::Stopped(stop.clone()).into())
            }
            (Some(Stop::Trap), None) if candidate.has_halted => Ok(()),
            (Some(_), Some(_)) => Ok(()),
            (None, None) if original.exit == candidate.exit => Ok(()),
            _ => Err(Mismatch::Effect { expected: ending(original), actual: ending(candidate) }.into()),
        }
    }

    fn no_other_registers(&self) -> Result<(), Box<Mismatch>> {
        let known: FxHashSet<_> =
            self.original.written.iter().map(|(unit, lane, _)| (unit.name, *lane)).collect();
        match self.candidate.written.iter().find(|(unit, lane, _)| !known.contains(&(unit.name, *lane))) {
            Some((unit, lane, _)) => {
                Err(Mismatch::Extra(Site::Output(Place::Register(unit.name), self.is_wave.then_some(*lane)))
                    .into())
            }
            None => Ok(()),
        }
    }

    fn same_mode(&self) -> Result<(), Box<Mismatch>> {
        let describe = |outcome: &Outcome| {
            let verb = |flushing: Flushing| match (flushing.inputs, flushing.outputs) {
                (false, false) => "kept",
                (true, false) => "flushed in operands",
                (false, true) => "flushed in results",
                (true, true) => "flushed",
            };
            let (single, others) = (verb(outcome.mode.single), verb(outcome.mode.others));
            Some(format!("a return with denormals of 32 bits {single}, and others {others}"))
        };
        if self.original.mode == self.candidate.mode {
            return Ok(());
        }
        Err(Mismatch::Effect { expected: describe(self.original), actual: describe(self.candidate) }.into())
    }

    /// Shows `visit` the outputs and the final registers.
    fn registers(&self, visit: &mut Visitor) -> Result<(), Box<Mismatch>> {
        let site = |place, lane| Site::Output(place, self.is_wave.then_some(lane));
        let mut show = |expected: &Output, actual: &Output| {
            let actual = actual.value.zext(expected.value.width());
            visit(site(expected.place, expected.lane), expected.ty, &expected.value, &actual)
        };
        let (expected, actual) = (&self.original.outputs, &self.candidate.outputs);
        let key = |output: &Output| (output.place, output.lane);
        if expected.iter().map(key).eq(actual.iter().map(key)) {
            return expected.iter().zip(actual).try_for_each(|(expected, actual)| show(expected, actual));
        }
        let mut by_place: FxHashMap<_, [Vec<&Output>; 2]> = FxHashMap::default();
        for (side, outputs) in [expected, actual].into_iter().enumerate() {
            outputs.iter().for_each(|output| by_place.entry(key(output)).or_default()[side].push(output));
        }
        for output in expected {
            match by_place.remove(&key(output)) {
                Some([expected, actual]) if expected.len() == actual.len() => {
                    expected.iter().zip(actual).try_for_each(|(expected, actual)| show(expected, actual))?;
                }
                Some(_) if matches!(output.place, Place::Use(..)) => {
                    return Err(Mismatch::Missing(site(output.place, output.lane)).into());
                }
                // A register that is written in another way is judged by what it ends up with.
                _ => {}
            }
        }
        let written: FxHashMap<_, _> =
            self.candidate.written.iter().map(|(unit, lane, value)| ((unit.name, *lane), value)).collect();
        self.original.written.iter().try_for_each(|(unit, lane, expected)| {
            let untouched = || self.environment.register(*unit, *lane).into();
            let actual =
                written.get(&(unit.name, *lane)).map_or_else(untouched, |value| value.zext(unit.width));
            visit(site(Place::Register(unit.name), *lane), Type::scalar(unit.width), expected, &actual)
        })
    }

    /// What either run stored to.
    pub fn stores(&self) -> impl Iterator<Item = (u32, &Bits, u32)> {
        self.original.memory.stores().chain(self.candidate.memory.stores())
    }

    /// Shows `visit` a range of the final memory. The stack is gone by then.
    pub fn memory(
        &self,
        space: u32,
        address: &Bits,
        size: u32,
        visit: &mut Visitor,
    ) -> Result<(), Box<Mismatch>> {
        let memories = [&self.original.memory, &self.candidate.memory];
        self.bytes(memories, (space, address, size), &Memory::is_stack(address), visit)
    }

    /// Shows `visit` a range of two memories, unless it `is_exempt`.
    pub fn bytes(
        &self,
        memories: [&Memory; 2],
        (space, address, size): (u32, &Bits, u32),
        is_exempt: &Bits,
        visit: &mut Visitor,
    ) -> Result<(), Box<Mismatch>> {
        if is_exempt.to_u64() == Some(1) {
            return Ok(());
        }
        let [expected, actual] = memories.map(|memory| memory.read(self.environment, space, address, size));
        let actual = Value::from(is_exempt.clone()).select(&expected.bits().clone().into(), &actual);
        visit(Site::Memory(space, address.clone()), Type::vector(size, Type::S8), &expected, &actual)
    }

    /// Whether only the candidate writes the byte at `address`, and whether only the original writes
    /// something definite there. Even a store of what is there already can undo another thread's.
    pub fn lone_writes(&self, space: u32, address: &Bits) -> [Bits; 2] {
        let [expected, actual] =
            [self.original, self.candidate].map(|it| it.memory.is_written(space, address));
        let differs = expected.xor(&actual).and(&Memory::is_stack(address).not());
        if differs.is_zero() {
            return [false.into(), false.into()];
        }
        let is_definite =
            self.original.memory.read(self.environment, space, address, 1).unknown().not().any();
        [differs.and(&actual), differs.and(&expected).and(&is_definite)]
    }

    /// Checks that both runs, which are on numbers, write the same bytes.
    pub fn same_footprint(&self) -> Result<(), Box<Mismatch>> {
        if self.original.memory.stores().eq(self.candidate.memory.stores()) {
            return Ok(());
        }
        for (space, start, size) in self.stores() {
            for address in (0..size).map(|at| start.add(&start.like(at.into()))) {
                match self.lone_writes(space, &address).map(|it| !it.is_zero()) {
                    [true, _] => return Err(Mismatch::Extra(Site::Memory(space, address)).into()),
                    [_, true] => return Err(Mismatch::Missing(Site::Memory(space, address)).into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// The condition under which `actual` is not among the values that `expected` allows.
pub(crate) fn violates(expected: &Value, actual: &Value) -> Bits {
    // An undefined bit is some bit, which poison is not.
    let spoils = if expected.is_poison() { false.into() } else { actual.unknown().any() };
    expected.tolerances().iter().fold(wrong_bits(expected, actual).any().or(&spoils), |wrong, tolerance| {
        let (nominal, float) = (float_in(expected, tolerance), float_in(actual, tolerance));
        let is_outside = match float.bits().to_u64() {
            Some(bits) => (!tolerance.allows(bits)).into(),
            None => float.bits().differs(nominal.bits()),
        };
        wrong.or(&is_outside).or(&float.unknown().any())
    })
}

/// The error of each approximate float in `actual`, in units in the last place.
pub(crate) fn errors(expected: &Value, actual: &Value) -> impl Iterator<Item = f64> {
    expected
        .tolerances()
        .iter()
        .filter_map(|tolerance| tolerance.measured_error(float_in(actual, tolerance).bits().to_u64()?))
}

pub(crate) fn wrong_bits(expected: &Value, actual: &Value) -> Bits {
    expected.bits().xor(actual.bits()).or(actual.unknown()).and(&expected.unknown().not())
}

fn float_in(value: &Value, tolerance: &Tolerance) -> Value {
    value.extract(tolerance.offset, tolerance.format.bits())
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Site::Output(place, None) => write!(f, "{place}"),
            Site::Output(place, Some(lane)) => write!(f, "{place} in lane {lane}"),
            Site::Effect(text) => f.write_str(text),
            Site::Memory(space, address) => {
                write!(f, "memory {space}:{:#x}", address.zext(64).to_u64().unwrap_or(0))
            }
        }
    }
}

/// A few lines, with both results.
impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (site, ty, expected, actual) = match self {
            Mismatch::Missing(site) => return write!(f, "{site} is missing"),
            Mismatch::Stopped(stop) => return write!(f, "the legalized code meets {stop}"),
            Mismatch::Extra(site) => return write!(f, "{site} is written, which the original leaves alone"),
            Mismatch::Invalid(reason) => return f.write_str(reason),
            Mismatch::Effect { expected, actual } => {
                let [expected, actual] = [expected, actual].map(|it| it.as_deref().unwrap_or("nothing"));
                return write!(f, "an effect is wrong\n  expected {expected}\n  actual   {actual}");
            }
            Mismatch::Value { site, ty, expected, actual } => (site, *ty, expected, actual),
        };
        let show = |value: &Value| {
            if matches!(site, Site::Memory(..)) { value.display_bytes() } else { value.display(ty) }
        };
        write!(f, "{site} is wrong\n  expected {}\n  actual   {}", show(expected), show(actual))?;
        let wrong_float = expected.tolerances().iter().find_map(|tolerance| {
            let float = float_in(actual, tolerance);
            float
                .bits()
                .to_u64()
                .filter(|&bits| float.is_known() && !tolerance.allows(bits))
                .map(|bits| (tolerance, bits))
        });
        let Some((tolerance, bits)) = wrong_float else {
            // A digit that is fixed only in part shows nothing.
            let first = wrong_bits(expected, actual).trailing_zeros().to_u64().unwrap_or(0) as u32;
            let is_hidden = first < expected.width() && !expected.is_known();
            let bit = |value: &Value| value.extract(first, 1).to_string().replace("0x", "");
            return if is_hidden {
                write!(f, "\n  bit {first} is {}, not {}", bit(actual), bit(expected))
            } else {
                Ok(())
            };
        };
        let (value, error) = (tolerance.format.decode(bits), tolerance.error(bits));
        write!(f, "\n  as {}: {value:.9e} for {:.9e}", tolerance.format.name(), tolerance.exact)?;
        match () {
            _ if !error.is_finite() || !tolerance.is_approximate() => Ok(()),
            _ if tolerance.absolute > 0.0 => {
                write!(f, ", where an error of {:.2e} is allowed", tolerance.absolute)
            }
            _ => write!(f, ", off by {error:.1} ULP where {} are allowed", tolerance.ulps),
        }
    }
}
