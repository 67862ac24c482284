//! What each standard probe uses of a table. An edit that changes none of it cannot change the probe's code.

use std::sync::{Arc, Mutex, PoisonError};

use gisel_legalizer::{Footprint, Legalizer, LegalizerOptions};
use gisel_rules::Edit;
use gisel_simulator::{Choice, Subtarget};
use rustc_hash::FxHashMap;

use crate::parallel::sweep;
use crate::{Probe, Progress, Variant};

/// For how many subtargets they are kept.
const MOST_SUBTARGETS: usize = 16;

/// What the probes use of the rules under an overlay. Kept from one sweep to the next through a
/// [`Scope`](crate::Scope), it spares legalizing the probes that the overlay cannot reach. It serves one target.
#[derive(Debug, Default)]
pub struct Footprints(Mutex<Vec<(Key, Records)>>);

type Key = (u64, Choice, LegalizerOptions);
/// By the plain variant; `None` if that has no probe.
type Records = FxHashMap<Variant, Option<Arc<Record>>>;

/// What became of one query's plain probe and of its usual variants.
#[derive(Debug)]
pub(crate) struct Record {
    footprint: Footprint,
    /// Whether the plain probe is legalized.
    pub works: bool,
    /// Whether any of them is not.
    pub has_failure: bool,
}

impl Footprints {
    /// The record of each of `plain` on `subtarget`.
    pub(crate) fn records(
        &self,
        subtarget: &Subtarget,
        plain: &[&Variant],
        progress: Progress,
    ) -> Vec<Option<Arc<Record>>> {
        let key = (
            subtarget.table().fingerprint(),
            subtarget.simulator().choice().clone(),
            subtarget.options().clone(),
        );
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept()
            .iter()
            .find(|it| it.0 == key)
            .map(|(_, known)| Vec::from_iter(plain.iter().map(|&it| known.get(it).cloned())));
        let known = known.unwrap_or_else(|| vec![None; plain.len()]);
        let missing = Vec::from_iter(plain.iter().zip(&known).filter(|it| it.1.is_none()).map(|it| *it.0));
        let made = Record::of_each(subtarget, &missing, progress);

        let mut kept = kept();
        let place = kept.iter().position(|it| it.0 == key);
        let mut entry = place.map_or_else(|| (key, Records::default()), |place| kept.remove(place));
        entry.1.extend(missing.into_iter().cloned().zip(made.iter().cloned()));
        kept.insert(0, entry);
        kept.truncate(MOST_SUBTARGETS);
        let mut made = made.into_iter();
        known.into_iter().map(|known| known.or_else(|| made.next()).flatten()).collect()
    }
}

impl Record {
    pub fn of_each(
        subtarget: &Subtarget,
        plain: &[&Variant],
        progress: Progress,
    ) -> Vec<Option<Arc<Record>>> {
        let of = |legalizer: &mut Legalizer, plain: &&Variant| {
            Some(Record::new(subtarget, legalizer, plain).map(Arc::new))
        };
        sweep(plain, progress, || subtarget.legalizer(), of)
    }

    fn new(subtarget: &Subtarget, legalizer: &mut Legalizer, plain: &Variant) -> Option<Record> {
        let works = legalizer.run(&mut Probe::of(subtarget, plain).ok()?.function).is_ok();
        let mut record = Record { footprint: legalizer.footprint().clone(), works, has_failure: !works };
        for mut probe in plain.usual_others().iter().filter_map(|other| Probe::of(subtarget, other).ok()) {
            record.has_failure |= legalizer.run(&mut probe.function).is_err();
            let (all, more) = (&mut record.footprint, legalizer.footprint());
            add_missing(&mut all.queries, &more.queries);
            add_missing(&mut all.expansions, &more.expansions);
            all.has_intrinsics |= more.has_intrinsics;
        }
        Some(record)
    }

    /// Whether `edit` has a say in anything that the probes have used.
    pub fn is_reached_by(&self, edit: &Edit) -> bool {
        let Footprint { queries, expansions, has_intrinsics } = &self.footprint;
        *has_intrinsics && edit.has_intrinsic_lines()
            || expansions.iter().any(|&name| edit.changes_template(name))
            || queries.iter().any(|query| edit.touches(query))
    }
}

/// The two lists are mostly alike, and in the same order.
fn add_missing<T: Copy + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for (place, item) in more.iter().enumerate() {
        if all.get(place) != Some(item) && !all.contains(item) {
            all.push(*item);
        }
    }
}
