//! Which subtargets treat a query alike. The comparison is that of `diff`.

use std::sync::Arc;

use gisel_legalizer::Legalizer;
use gisel_simulator::Subtarget;
use serde::Serialize;

use crate::{Probe, QueryChange, Variant};

#[derive(Serialize)]
pub(super) struct Likeness {
    /// For each subtarget, the place of the first that does not differ from it.
    classes: Vec<usize>,
    /// The title of a probe on which some differ, although they agree on the plain one.
    #[serde(skip_serializing_if = "Option::is_none")]
    telling: Option<String>,
}

impl Likeness {
    /// `variants` are the probes of one query. There is a legalizer for each subtarget.
    pub fn new<'v>(
        variants: impl IntoIterator<Item = &'v Variant>,
        subtargets: &[Arc<Subtarget>],
        legalizers: &mut [Legalizer],
    ) -> Likeness {
        let (mut classes, mut telling) = (vec![0; subtargets.len()], None);
        for variant in variants {
            let has_peer =
                |place: usize| classes.iter().filter(|&&class| class == classes[place]).count() > 1;
            let run = |(place, legalizer)| {
                let probe = has_peer(place).then(|| Probe::of(&subtargets[place], variant).ok()).flatten();
                probe.map(|probe| probe.run_unrecorded(legalizer))
            };
            let outcomes = Vec::from_iter(legalizers.iter_mut().enumerate().map(run));
            let are_alike = |a: usize, b: usize| match (&outcomes[a], &outcomes[b]) {
                _ if classes[a] != classes[b] => false,
                (Some(x), Some(y)) => {
                    !QueryChange::between([&subtargets[a], &subtargets[b]], variant, [x, y]).differs()
                }
                (x, y) => x.is_none() == y.is_none(),
            };
            let finer =
                Vec::from_iter((0..classes.len()).map(|b| (0..b).find(|&a| are_alike(a, b)).unwrap_or(b)));
            if finer != classes && !variant.is_plain() {
                telling.get_or_insert_with(|| variant.to_string());
            }
            classes = finer;
        }
        Likeness { classes, telling }
    }

    pub fn has_difference(&self) -> bool {
        self.classes.iter().any(|&class| class != 0)
    }
}
