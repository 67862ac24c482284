//! Chooses the release of LLVM.

use gisel_mir::Diagnostic;

use crate::syntax::Item;
use crate::{Result, unknown_name};

/// The releases that `items` declare and do not refuse, oldest first. `chosen` must be among them.
pub(super) fn releases(items: &[Item], chosen: Option<u32>, is_open: bool) -> Result<Vec<u32>> {
    let mut releases = Vec::new();
    for item in items {
        match *item {
            Item::Release(number, _) => releases.push(number),
            Item::RefuseRelease(..) if is_open => {}
            Item::RefuseRelease(number, ref reason) if chosen == Some(number) => {
                return Err(Diagnostic::new(format!("LLVM {number} is not simulated: {reason}")));
            }
            Item::RefuseRelease(number, _) => releases.retain(|&other| other != number),
            _ => {}
        }
    }
    releases.sort_unstable();
    releases.dedup();
    match chosen.filter(|chosen| !releases.contains(chosen)) {
        Some(unknown) => {
            let known: Vec<String> = releases.iter().map(u32::to_string).collect();
            Err(unknown_name("release of LLVM", &unknown.to_string(), known.iter().map(String::as_str)))
        }
        None => Ok(releases),
    }
}
