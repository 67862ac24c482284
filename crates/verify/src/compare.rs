//! Refinement: whether the outcome of one run is among those that another allows.

use gisel_interp::{Bits, Environment, Memory, Outcome, Output, Place, Stop, Value};
use gisel_mir::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Behaviour, Mismatch, Site};

pub(crate) type Check<T = ()> = Result<T, Box<Mismatch>>;

/// The two outcomes of one input.
pub(crate) struct Pair<'a> {
    pub original: &'a Outcome,
    pub candidate: &'a Outcome,
    pub environment: &'a dyn Environment,
    pub is_wave: bool,
}

/// Gets each observable value of the original, beside the candidate's. It checks numbers at once, and
/// collects a condition for terms.
pub(crate) type Visitor<'v> = dyn FnMut(Site, Type, &Value, &Value) -> Check + 'v;

impl Pair<'_> {
    /// Shows `visit` all observable values except the final memory.
    pub fn state_and_effects(&self, visit: &mut Visitor) -> Check {
        self.ends_alike()?;
        self.registers(visit)?;
        self.effects(visit)?;
        // Once the program has trapped, only the handler sees its registers and its mode.
        if self.original.stop.is_none() {
            self.no_other_registers()?;
            if self.original.mode != self.candidate.mode {
                let [expected, actual] = [self.original, self.candidate].map(|it| Behaviour::Return(it.mode));
                return Err(Mismatch::Effect { expected, actual }.into());
            }
        }
        Ok(())
    }

    fn ends_alike(&self) -> Check {
        let (original, candidate) = (self.original, self.candidate);
        let ending = |it: &Outcome| {
            it.stop.map(Behaviour::Stop).or(it.exit.map(Behaviour::Exit)).unwrap_or(Behaviour::Nothing)
        };
        match (original.stop, candidate.stop) {
            (expected, Some(stop)) if expected != Some(stop) => Err(Mismatch::Stopped(stop).into()),
            (Some(Stop::Trap), None) if candidate.has_halted => Ok(()),
            (Some(_), Some(_)) => Ok(()),
            (None, None) if original.exit == candidate.exit => Ok(()),
            _ => Err(Mismatch::Effect { expected: ending(original), actual: ending(candidate) }.into()),
        }
    }

    fn no_other_registers(&self) -> Check {
        let known: FxHashSet<_> =
            self.original.written.iter().map(|(unit, lane, _)| (unit.name, *lane)).collect();
        let extra =
            self.candidate.written.iter().find(|(unit, lane, _)| !known.contains(&(unit.name, *lane)));
        let site = extra.map(|&(unit, lane, _)| self.site(Place::Register(unit.name), lane));
        site.map_or(Ok(()), |site| Err(Mismatch::Extra(site).into()))
    }

    fn site(&self, place: Place, lane: usize) -> Site {
        Site::Output(place, self.is_wave.then_some(lane))
    }

    /// Shows `visit` the outputs and the final registers.
    fn registers(&self, visit: &mut Visitor) -> Check {
        let mut show = |expected: &Output, actual: &Output| {
            let actual = actual.value.zext(expected.value.width());
            visit(self.site(expected.place, expected.lane), expected.ty, &expected.value, &actual)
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
                    return Err(Mismatch::Missing(self.site(output.place, output.lane)).into());
                }
                // A register that the two write a different number of times is compared by its final value.
                _ => {}
            }
        }
        let written: FxHashMap<_, _> =
            self.candidate.written.iter().map(|(unit, lane, value)| ((unit.name, *lane), value)).collect();
        self.original.written.iter().try_for_each(|(unit, lane, expected)| {
            let untouched = || self.environment.register(*unit, *lane).into();
            let actual =
                written.get(&(unit.name, *lane)).map_or_else(untouched, |value| value.zext(unit.width));
            visit(self.site(Place::Register(unit.name), *lane), Type::scalar(unit.width), expected, &actual)
        })
    }

    /// What either run stored to.
    pub fn stores(&self) -> impl Iterator<Item = (u32, &Bits, u32)> {
        self.original.memory.stores().chain(self.candidate.memory.stores())
    }

    /// Shows `visit` a range of the final memory. The stack is gone by then.
    pub fn memory(&self, space: u32, address: &Bits, size: u32, visit: &mut Visitor) -> Check {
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
    ) -> Check {
        if is_exempt.to_u64() == Some(1) {
            return Ok(());
        }
        let [expected, actual] = memories.map(|memory| memory.read(self.environment, space, address, size));
        let actual = Value::from(is_exempt.clone()).select(&expected.bits().clone().into(), &actual);
        visit(Site::Memory(space, address.clone()), Type::vector(size, Type::S8), &expected, &actual)
    }

    /// Whether only the candidate writes the byte at `address`, and whether only the original writes
    /// a defined value there. Even storing the value that is there already can undo another thread's store.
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
    pub fn same_footprint(&self) -> Check {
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
