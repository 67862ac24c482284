//! Cuts a function down while the tools still differ on it in the same way.

use std::mem::discriminant;

use gisel::mir::{Style, parse_functions};
use gisel_workbench::{Shrinker, without_ir};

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
    let mut first_to_differ = |candidates: &[gisel::Function]| -> Result<Option<usize>> {
        let functions = candidates.iter().enumerate().map(|(index, candidate)| {
            let mut function = candidate.clone();
            function.name = format!("shrunk{index}");
            let groups = original.function.groups.clone();
            Function { text: function.print(Style::Brief), name: function.name, groups }
        });
        let compared = tools.compare(&functions.collect::<Vec<_>>(), &original.flags)?;
        let found = compared.into_iter().enumerate().find(|(_, other)| same_way(other));
        Ok(found.map(|(place, comparison)| {
            best = Some(comparison);
            place
        }))
    };
    let subtarget = tools.gisel.subtarget(&original.flags, None)?;
    let parsed =
        parse_functions("original", &original.function.text, subtarget.dialect()).unwrap_or_default();
    // A function from a file may differ only together with its IR module.
    if let Some(start) = parsed.first().map(|function| without_ir(&Shrinker::start(function)))
        && first_to_differ(std::slice::from_ref(&start))?.is_some()
    {
        let mut shrinker = Shrinker::new(&subtarget);
        (shrinker.batch, shrinker.budget) = (CANDIDATES_A_ROUND, ROUNDS * CANDIDATES_A_ROUND);
        shrinker.shrink(start, first_to_differ)?;
    }
    Ok(best)
}
