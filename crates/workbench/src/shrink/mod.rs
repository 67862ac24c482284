//! Cuts a function down while it keeps showing a fault.
//!
//! It edits text, so that it works even where gisel's parser is at fault. An edit that breaks the
//! function costs nothing: the test rejects it, and it is not taken.

mod edits;
mod listing;

use std::collections::HashSet;
use std::hash::BuildHasher;

use gisel_simulator::Subtarget;
pub use listing::Listing;
use rustc_hash::FxBuildHasher;

/// How to search for a smaller function.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Shrinker<'s> {
    /// It knows the sizes of types, and the registers that new inputs come from.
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

    /// The smallest descendant of `start` that was found to show the fault, and whether the budget was
    /// enough to try all its edits. `first_faulty` gives the place of the first candidate that shows it.
    pub fn shrink<E>(
        &self,
        start: Listing,
        mut first_faulty: impl FnMut(&[Listing]) -> Result<Option<usize>, E>,
    ) -> Result<(Listing, bool), E> {
        let (mut best, mut tried, mut budget) = (start, HashSet::new(), self.budget);
        loop {
            let smaller = {
                let is_new =
                    |it: &Listing| it.size() < best.size() && tried.insert(FxBuildHasher.hash_one(it));
                let mut candidates = edits::of(&best, self.subtarget).filter(is_new);
                loop {
                    let mut batch: Vec<Listing> = candidates.by_ref().take(self.batch.max(1)).collect();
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
