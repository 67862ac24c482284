//! Simplifies a failing input. If a float is wrong, it first looks for an input that makes the error obvious.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gisel_interp::{Approximation, Bits, Environment, Inputs, Unit};
use gisel_mir::{ApInt, Symbol};

use crate::checker::{Effort, Finding};
use crate::example::WrongFloat;
use crate::inputs::Sampler;
use crate::{Case, Checker, Mismatch, Refutation, TestOptions};

/// Floats whose results a reader knows, the most familiar first.
const PLAIN_FLOATS: [f64; 9] = [1.0, 2.0, 3.0, 10.0, 0.5, 1.5, -1.0, -2.0, 100.0];
/// A relative error that shows in the first three digits.
const GLARING_ERROR: f64 = 0.01;
/// How many more inputs are tried in search of a larger error.
const FURTHER_CASES: u64 = 200;
/// An example names its inputs if they are no more than these.
const NAMED_FLOATS: usize = 4;

impl Checker<'_> {
    /// Clears whatever part of the input the failure does not need, largest first, within a budget of work.
    pub(crate) fn shrink(
        &self,
        case: Case,
        mismatch: Mismatch,
        options: &TestOptions,
        effort: Effort,
    ) -> Box<Refutation> {
        let mut search = Search {
            checker: self,
            effort,
            best: Refutation { case, mismatch, example: None },
            work_left: options.work.min(TestOptions::default().work),
            least_error: 0.0,
        };
        let mut sampler = Sampler::new(self, options.seed, 0);
        let is_plain = search.larger_error(&mut sampler);

        let case = &mut search.best.case;
        let recorder =
            Recorder { inputs: &case.inputs, bytes: RefCell::default(), results: RefCell::default() };
        self.trial_in(&recorder, case.settings(), effort);
        (case.inputs.memory, case.inputs.opaque_results) = (recorder.bytes.take(), recorder.results.take());
        (case.inputs.memory_seed, case.inputs.opaque_seed) = (None, None);
        if !search.attempt(|case| case.inputs.opaque_results.clear()) {
            for key in search.best.case.inputs.opaque_results.clone().keys() {
                search.attempt(|case| _ = case.inputs.opaque_results.remove(key));
            }
        }
        for bit in 0..u8::BITS {
            search.attempt(|case| case.flushes &= !(1 << bit));
        }
        for approximation in [Approximation::Nearest, Approximation::Low, Approximation::High] {
            if search.attempt(|case| case.approximation = approximation) {
                break;
            }
        }
        for flag in search.best.case.exploited_flags {
            search.attempt(|case| case.exploited_flags -= flag);
        }
        let _ = search.attempt(|case| case.inputs.undef_bits.clear())
            || search.attempt(|case| case.inputs.undef_bits = vec![ApInt::ones(64)]);
        search.memory();
        for lane in 0..if search.best.case.mask.is_some() { 64 } else { 0 } {
            search.attempt(|case| {
                case.mask = case.mask.map(|mask| if mask == 1 << lane { mask } else { mask & !(1 << lane) })
            });
        }
        let mut names: Vec<Symbol> = search.best.case.inputs.registers.keys().copied().collect();
        names.sort_by_key(|name| name.as_str());
        names.retain(|name| !search.attempt(|case| drop(case.inputs.registers.remove(name))));
        if !is_plain {
            names.iter().for_each(|&name| search.register(name));
        }
        search.memory();
        let floats = Some(sampler.floats_of(&search.best.case)).filter(|floats| floats.len() <= NAMED_FLOATS);
        let wrong = WrongFloat::of(&search.best.mismatch, &self.original);
        search.best.example = wrong.map(|it| it.describe(&floats.unwrap_or_default()));
        Box::new(search.best)
    }
}

struct Search<'a> {
    checker: &'a Checker<'a>,
    effort: Effort<'a>,
    best: Refutation,
    work_left: u64,
    /// A case on which a float is less wrong than this is not kept.
    least_error: f64,
}

impl Search<'_> {
    /// Looks for familiar floats on which the error is obvious, and tells whether it found some. Otherwise
    /// it takes the input with the largest error. Later edits must not make the error much smaller.
    fn larger_error(&mut self, sampler: &mut Sampler) -> bool {
        let Some(first) = self.error_of(&self.best.mismatch) else { return false };
        let pairs = PLAIN_FLOATS.into_iter().flat_map(|second| PLAIN_FLOATS.map(|first| [first, second]));
        // The input that was found may be a plain one already.
        let is_glaring = first >= GLARING_ERROR && !sampler.floats_of(&self.best.case).is_empty();
        self.least_error = GLARING_ERROR;
        if pairs.into_iter().any(|floats| {
            let plain = sampler.with_floats(&self.best.case, floats);
            (is_glaring || plain != self.best.case) && self.attempt(|case| *case = plain)
        }) {
            self.least_error = self.error_of(&self.best.mismatch).unwrap_or(0.0) * (1.0 - GLARING_ERROR);
            return true;
        }
        let mut largest = first;
        for index in 0..FURTHER_CASES {
            self.least_error = 2.0 * largest;
            let mut further = sampler.case(index);
            further.exploited_flags = self.best.case.exploited_flags;
            if largest < GLARING_ERROR && self.attempt(|case| *case = further) {
                largest = self.error_of(&self.best.mismatch).unwrap_or(largest);
            }
        }
        self.least_error = largest / 2.0;
        false
    }

    fn error_of(&self, mismatch: &Mismatch) -> Option<f64> {
        WrongFloat::of(mismatch, &self.checker.original).map(WrongFloat::relative_error)
    }

    /// Keeps `edit` if the case still fails, and tells whether it does.
    fn attempt(&mut self, edit: impl FnOnce(&mut Case)) -> bool {
        if self.work_left == 0 {
            return false;
        }
        let mut case = self.best.case.clone();
        edit(&mut case);
        if case == self.best.case {
            return true;
        }
        let trial = self.checker.trial(&case, self.effort);
        self.work_left = self.work_left.saturating_sub(trial.work + case.inputs.memory.len() as u64 + 1);
        let Finding::Differs(mismatch) = trial.finding else { return false };
        if self.error_of(&mismatch).unwrap_or(0.0) < self.least_error {
            return false;
        }
        self.best = Refutation { case, mismatch, example: None };
        true
    }

    fn memory(&mut self) {
        self.attempt(|case| case.inputs.memory.clear());
        for place in self.best.case.inputs.memory.clone().keys() {
            self.attempt(|case| _ = case.inputs.memory.remove(place));
        }
    }

    fn register(&mut self, name: Symbol) {
        let mut edit = |edit: &dyn Fn(&mut Vec<ApInt>)| {
            self.attempt(|case| case.inputs.registers.get_mut(&name).into_iter().for_each(edit))
        };
        edit(&|lanes| lanes.truncate(1));
        let lanes = self.best.case.inputs.registers[&name].clone();
        let width = lanes[0].width();
        let sizes =
            [width, 32, 8, 1].into_iter().filter(|&size| size == width || size < width && lanes.len() == 1);
        for (size, lane) in sizes.flat_map(|size| (0..lanes.len()).map(move |lane| (size, lane))) {
            for offset in (0..width).step_by(size as usize).rev() {
                self.attempt(|case| {
                    if let Some(lanes) = case.inputs.registers.get_mut(&name) {
                        lanes[lane] = lanes[lane].insert(offset, &ApInt::zero(size));
                    }
                });
            }
        }
    }
}

/// Notes the bytes and the opaque results that a run reads, so that they can be listed in place of a seed.
struct Recorder<'a> {
    inputs: &'a Inputs,
    bytes: RefCell<BTreeMap<(u32, u64), u8>>,
    results: RefCell<BTreeMap<u64, ApInt>>,
}

impl Environment for Recorder<'_> {
    fn register(&self, unit: Unit, lane: usize) -> Bits {
        self.inputs.register(unit, lane)
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        let byte = self.inputs.byte(space, address);
        if let (Some(address), Some(byte)) = (address.zext(64).to_u64(), byte.to_u64()) {
            self.bytes.borrow_mut().insert((space, address), byte as u8);
        }
        byte
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        self.inputs.undef_bits(index, width)
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let result = self.inputs.opaque(name, arguments, width);
        let entry = result.to_int().map(|it| (Inputs::opaque_key(name, arguments), it.into_owned()));
        self.results.borrow_mut().extend(entry);
        result
    }
}
