//! Refinement: whether the outcome of one run is among those that another allows.

mod effects;
mod findings;
mod footprint;
mod operands;
mod order;
mod promises;

pub(crate) use findings::{Check, Findings, Reading, nominal};
use gisel_interp::{Bits, Environment, Outcome, Output, Place, Stop, Value};
use gisel_mir::Type;
pub(crate) use promises::Promises;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Behaviour, Mismatch, Site};

/// The two outcomes of one input.
pub(crate) struct Pair<'a> {
    pub original: &'a Outcome,
    pub candidate: &'a Outcome,
    pub environment: &'a dyn Environment,
    pub is_wave: bool,
    pub promises: &'a Promises,
    /// Gives a variable of some width, which stands for every address. Without it, each store is looked at.
    pub any_address: Option<&'a dyn Fn(u32) -> Bits>,
}

impl Pair<'_> {
    /// Compares all that can be observed.
    pub fn compare(&self, findings: &mut Findings) -> Check {
        self.ends_alike()?;
        self.registers(findings)?;
        let fences = self.effects(findings)?;
        // Once the program has trapped, only the handler sees its registers and its mode.
        if self.original.stop.is_none() {
            self.no_other_registers()?;
            self.modes(findings)?;
        }
        self.final_memory(findings)?;
        self.reads(findings)?;
        self.memory_operands(findings)?;
        self.order(&fences, findings)
    }

    /// Compares the floating-point mode and the execution mask.
    fn modes(&self, findings: &mut Findings) -> Check {
        let (original, candidate) = (self.original, self.candidate);
        if original.mode != candidate.mode {
            let [expected, actual] = [original, candidate].map(|it| Behaviour::Return(it.mode));
            return Err(Mismatch::Effect { expected, actual }.into());
        }
        let misses_work = candidate.acts_while_disabled.and(&original.acts_while_disabled.not());
        findings.forbid(&original.disabled.differs(&candidate.disabled).or(&misses_work), || {
            Mismatch::ExecutionMask
        })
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
        let is_restored = |unit, lane, value: &Value| *value == self.environment.register(unit, lane).into();
        let mut written = self.candidate.written.iter();
        let extra = written.find(|(unit, lane, value)| {
            !known.contains(&(unit.name, *lane)) && !is_restored(*unit, *lane, value)
        });
        let site = extra.map(|&(unit, lane, _)| self.site(Place::Register(unit.name), lane));
        site.map_or(Ok(()), |site| Err(Mismatch::Extra(site).into()))
    }

    fn site(&self, place: Place, lane: usize) -> Site {
        Site::Output(place, self.is_wave.then_some(lane))
    }

    /// Compares the outputs and the final registers.
    pub fn registers(&self, findings: &mut Findings) -> Check {
        let mut show = |expected: &Output, actual: &Output| {
            let actual = actual.value.zext(expected.value.width());
            findings.compare(
                || self.site(expected.place, expected.lane),
                expected.ty,
                &expected.value,
                &actual,
            )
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
            findings.compare(
                || self.site(Place::Register(unit.name), *lane),
                Type::scalar(unit.width),
                expected,
                &actual,
            )
        })
    }
}
