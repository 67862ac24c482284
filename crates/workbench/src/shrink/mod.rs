//! Cuts a function down while it keeps showing a fault.
//!
//! An edit that breaks the function costs nothing: the test rejects it, and it is not taken.

mod edits;

use std::hash::BuildHasher;

use gisel_mir::{Function, MemBase, Properties, Style};
use gisel_simulator::Subtarget;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// The parts of a header that legalization can read, besides the stack objects.
const KEPT_KEYS: [&str; 2] = ["fixedStack", "machineFunctionInfo"];

/// How to search for a smaller function.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Shrinker<'s> {
    /// It knows the registers that new inputs come from.
    pub subtarget: &'s Subtarget,
    /// How many candidates the test gets at once.
    pub batch: usize,
    /// How many candidates are tried in all.
    pub budget: usize,
}

impl<'s> Shrinker<'s> {
    /// A shrinker that tries up to 5,000 candidates, one at a time.
    pub fn new(subtarget: &'s Subtarget) -> Shrinker<'s> {
        Shrinker { subtarget, batch: 1, budget: 5000 }
    }

    /// `function` with only what legalization can read of its header. The search starts best from this.
    pub fn start(function: &Function) -> Function {
        let mut function = function.clone();
        let mut dropped = function.header.paths();
        dropped.retain(|path| !path.contains('.') && !KEPT_KEYS.contains(&&**path));
        dropped.iter().for_each(|key| function.header.remove(key));
        function.header.set("tracksRegLiveness", "true");
        function.live_ins.clear();
        function
    }

    /// The smallest descendant of `start` that was found to show the fault, and whether the budget was
    /// enough to try all its edits. `first_faulty` gives the place of the first candidate that shows it.
    pub fn shrink<E>(
        &self,
        start: Function,
        mut first_faulty: impl FnMut(&[Function]) -> Result<Option<usize>, E>,
    ) -> Result<(Function, bool), E> {
        let (mut best, mut tried, mut budget) = (start, FxHashSet::default(), self.budget);
        loop {
            let smaller = {
                let (limit, _) = measure(&best);
                let is_new = |candidate: &Function| {
                    let (size, hash) = measure(candidate);
                    size < limit && tried.insert(hash)
                };
                let mut candidates = edits::of(&best, self.subtarget).filter(is_new);
                loop {
                    let mut batch: Vec<Function> = candidates.by_ref().take(self.batch.max(1)).collect();
                    if batch.is_empty() || budget == 0 {
                        break Err(batch.is_empty());
                    }
                    budget = budget.saturating_sub(batch.len());
                    if let Some(place) = first_faulty(&batch)? {
                        break Ok(batch.swap_remove(place));
                    }
                }
            };
            match smaller {
                Ok(smaller) => best = smaller,
                Err(is_complete) => return Ok((best, is_complete)),
            }
        }
    }
}

/// The size of `function`, in which inputs count least, and a hash of its text.
fn measure(function: &Function) -> ([usize; 3], u64) {
    let (text, computed) =
        (function.print(Style::Brief), function.insts().filter(|&inst| !edits::is_input(function, inst)));
    ([computed.count(), function.insts().count(), text.len()], FxBuildHasher.hash_one(text))
}

/// `function` without the names of IR values, IR blocks and metadata, which need an IR module.
pub fn without_ir(function: &Function) -> Function {
    let mut bare = function.clone();
    function.blocks().iter().for_each(|&block| bare.block_mut(block).label = None);
    bare.stack.values_mut().for_each(|object| object.name = None);
    for inst in function.insts() {
        let mut accesses = function.memory(inst).to_vec();
        for access in &mut accesses {
            (access.alias_metadata, access.range) = (None, None);
            if let MemBase::Value(_) = access.base {
                access.base = MemBase::Unknown;
            }
        }
        bare.set_memory(inst, &accesses);
        bare.set_trailer(inst, None);
        if function.is(inst, Properties::DEBUG) {
            bare.remove(inst);
        }
    }
    bare
}
