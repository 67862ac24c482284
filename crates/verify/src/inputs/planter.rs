//! Puts drawn bits where a run looks for them.
//!
//! What a load reads is drawn like a register, but its address is known only once the original runs. So the
//! original runs in an environment that decides on each byte, and each opaque result, when it is first asked.

use std::cell::RefCell;
use std::ops::Range;

use gisel_interp::{Bits, Environment, Hooks, Inputs, Outcome, Program, Settings, Unit};
use gisel_mir::Inst;
use rustc_hash::FxHashMap;

use super::Layout;

/// Gets how often an instruction has run before, and a range of the layout, and gives those bits.
pub(crate) type Source<'a> = &'a dyn Fn(usize, Range<u32>) -> Bits;

pub(crate) struct Planter<'a> {
    layout: &'a Layout,
    source: Source<'a>,
    /// Answers for all else.
    rest: &'a dyn Environment,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    runs: FxHashMap<Inst, usize>,
    /// The instruction that is reading, the bits that are left for it, and the address of the first.
    reader: Option<(Inst, Range<u32>, Option<u64>)>,
    bytes: FxHashMap<(u32, u64), Bits>,
    results: FxHashMap<u64, Bits>,
}

impl<'a> Planter<'a> {
    pub fn new(layout: &'a Layout, source: Source<'a>, rest: &'a dyn Environment) -> Planter<'a> {
        Planter { layout, source, rest, state: RefCell::default() }
    }

    pub fn run(&self, original: &Program, settings: Settings) -> Outcome {
        let announce = |inst: Inst, address: Option<&Bits>| {
            let state = &mut *self.state.borrow_mut();
            let goes_on =
                address.is_none() && state.reader.as_ref().is_some_and(|it| it.0 == inst && !it.1.is_empty());
            if !goes_on {
                *state.runs.entry(inst).or_default() += 1;
                let bits = self.layout.taken.get(&inst).cloned();
                state.reader = bits.map(|bits| (inst, bits, address.and_then(|it| it.zext(64).to_u64())));
            }
        };
        let outcome =
            original.run_with_hooks(self, settings, Hooks { announce: Some(&announce), ..Hooks::default() });
        self.state.borrow_mut().reader = None;
        outcome
    }

    /// Adds what has been planted, which must be numbers, to `inputs`.
    pub fn harvest(self) -> impl FnOnce(&mut Inputs) + use<> {
        let State { bytes, results, .. } = self.state.into_inner();
        move |inputs| {
            inputs
                .memory
                .extend(bytes.into_iter().filter_map(|(place, it)| Some((place, it.to_u64()? as u8))));
            inputs
                .opaque_results
                .extend(results.iter().filter_map(|(&key, it)| Some((key, it.to_int()?.into_owned()))));
        }
    }
}

impl Environment for Planter<'_> {
    fn register(&self, unit: Unit, lane: usize) -> Bits {
        self.rest.register(unit, lane)
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        let Some(at) = address.zext(64).to_u64() else { return self.rest.byte(space, address) };
        let State { runs, reader, bytes, .. } = &mut *self.state.borrow_mut();
        let drawn = || {
            let (inst, bits, first) = reader.as_ref()?;
            let index = at.checked_sub((*first)?).filter(|&index| index < bits.len() as u64 / 8)?;
            let start = bits.start + 8 * index as u32;
            Some((self.source)(runs[inst] - 1, start..start + 8))
        };
        bytes
            .entry((space, at))
            .or_insert_with(|| drawn().unwrap_or_else(|| self.rest.byte(space, address)))
            .clone()
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        self.rest.undef_bits(index, width)
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let unplanted = || self.rest.opaque(name, arguments, width);
        if name == Inputs::OTHER_THREADS || arguments.iter().any(|it| it.to_int().is_none()) {
            return unplanted();
        }
        let State { runs, reader, results, .. } = &mut *self.state.borrow_mut();
        let drawn = reader.as_mut().filter(|it| it.1.len() >= width as usize).map(|(inst, bits, _)| {
            bits.start += width;
            (self.source)(runs[inst] - 1, bits.start - width..bits.start)
        });
        results
            .entry(Inputs::opaque_key(name, arguments))
            .or_insert_with(|| drawn.unwrap_or_else(unplanted))
            .zext(width)
    }
}
