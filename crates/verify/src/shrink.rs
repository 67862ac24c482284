//! Makes a failing input small enough to read.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gisel_interp::{Bits, Environment, Inputs, Unit};
use gisel_mir::{ApInt, Symbol};

use crate::testing::Finding;
use crate::{Case, Checker, Mismatch, Refutation, TestOptions};

impl Checker<'_> {
    /// Clears whatever the failure does not need, coarsest first, until the work is spent.
    pub(crate) fn shrink(&self, mut case: Case, mismatch: Mismatch, options: &TestOptions) -> Refutation {
        let recorder = Recorder { inputs: &case.inputs, bytes: RefCell::default() };
        self.trial(&recorder, case.mask);
        (case.inputs.memory, case.inputs.memory_seed) = (recorder.bytes.take(), None);

        let mut search = Search {
            checker: self,
            best: Refutation { case, mismatch },
            work_left: options.work.min(TestOptions::default().work),
        };
        let _ = search.attempt(|case| case.inputs.garbage.clear())
            || search.attempt(|case| case.inputs.garbage = vec![ApInt::ones(64)]);
        search.memory();
        for lane in 0..if search.best.case.mask.is_some() { 64 } else { 0 } {
            search.attempt(|case| {
                case.mask = case.mask.map(|mask| if mask == 1 << lane { mask } else { mask & !(1 << lane) })
            });
        }
        let mut names: Vec<Symbol> = search.best.case.inputs.registers.keys().copied().collect();
        names.sort_by_key(|name| name.as_str());
        names.retain(|name| !search.attempt(|case| drop(case.inputs.registers.remove(name))));
        names.iter().for_each(|&name| search.register(name));
        search.memory();
        search.best
    }
}

struct Search<'a> {
    checker: &'a Checker<'a>,
    best: Refutation,
    work_left: u64,
}

impl Search<'_> {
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
        let trial = self.checker.trial(&case.inputs, case.mask);
        self.work_left = self.work_left.saturating_sub(trial.work + case.inputs.memory.len() as u64 + 1);
        let Finding::Differs(mismatch) = trial.finding else { return false };
        self.best = Refutation { case, mismatch };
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

/// Notes the bytes that a run reads, so that they can be listed in place of a seed.
struct Recorder<'a> {
    inputs: &'a Inputs,
    bytes: RefCell<BTreeMap<(u32, u64), u8>>,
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

    fn garbage(&self, index: usize, width: u32) -> Bits {
        self.inputs.garbage(index, width)
    }
}
