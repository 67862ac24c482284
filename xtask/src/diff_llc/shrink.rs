//! Cuts a function down while the tools still differ on it in the same way.

use std::mem::discriminant;

use gisel::Simulator;
use gisel::workbench::{Listing, Shrinker};

use super::{Comparison, Function, Tools};
use crate::Result;

const ROUNDS: usize = 12;
const CANDIDATES_A_ROUND: usize = 40;

pub fn shrink(tools: &Tools, original: &Comparison) -> Result<Option<Comparison>> {
    let same_way = |other: &Comparison| {
        other.differs()
            && discriminant(&other.llc) == discriminant(&original.llc)
            && discriminant(&other.gisel) == discriminant(&original.gisel)
    };
    let mut best = None;
    let mut first_to_differ = |candidates: &[Listing]| -> Result<Option<usize>> {
        let functions = candidates.iter().enumerate().map(|(index, listing)| {
            let name = format!("shrunk{index}");
            Function { text: listing.document(&name), name, groups: original.function.groups.clone() }
        });
        let compared = tools.compare(&functions.collect::<Vec<_>>(), &original.flags)?;
        let found = compared.into_iter().enumerate().find(|(_, other)| same_way(other));
        Ok(found.map(|(place, comparison)| {
            best = Some(comparison);
            place
        }))
    };
    // A function from a file may differ only together with its IR module.
    let start = Listing::read(&original.function.text);
    if first_to_differ(std::slice::from_ref(&start))?.is_some() {
        // The last release reads the types of all.
        let simulator = Simulator::amdgpu("gfx900");
        let subtarget = simulator.later_releases().last().unwrap_or(simulator.clone()).subtarget()?;
        let mut shrinker = Shrinker::new(&subtarget);
        (shrinker.batch, shrinker.budget) = (CANDIDATES_A_ROUND, ROUNDS * CANDIDATES_A_ROUND);
        shrinker.shrink(start, first_to_differ)?;
    }
    Ok(best)
}
