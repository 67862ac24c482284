//! Checks the rules themselves, on the probes of a [`Plan`].

use std::sync::atomic::{AtomicBool, Ordering};

use gisel_rules::Branch;
use gisel_simulator::{Subtarget, Target};
use indexmap::IndexMap;

use super::sweeper::{Fate, Sweeper};
use super::{Checked, Report, Tally, Verifier};
use crate::{Coverage, Plan, PlannedProbe, Progress, Scope, in_parallel};

/// What [`Verifier::sweep`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sweep {
    /// The verdicts.
    pub tally: Tally,
    /// The probes that do not pass, grouped by their cause.
    pub faults: Vec<Vec<Checked>>,
    /// How many more probes the rules have no way to legalize, and had none without the user's overlays.
    pub unsupported: usize,
    /// How many more go wrong without the rules that the sweep is about too, and so say nothing about those.
    pub wrong_before: usize,
    /// Which of the user's branches were checked.
    pub coverage: Coverage,
}

impl Sweep {
    /// Whether the [tally](Tally::passes) and the [coverage](Coverage::passes) pass.
    pub fn passes(&self, strictly: bool) -> bool {
        self.tally.passes(strictly) && self.coverage.passes(strictly)
    }
}

impl<'a> Verifier<'a> {
    /// A verifier that spends less on each function than [`Verifier::new`]. In a sweep, many probes reach each rule.
    pub fn for_sweep(target: &'a Target) -> Verifier<'a> {
        let mut verifier = Verifier::new(target);
        (verifier.options.samples, verifier.options.work) = (300, 20_000);
        (verifier.options.exhaustive_work, verifier.options.column_work) = (20_000, 1 << 19);
        Verifier { emphasis: 16, ..verifier }
    }

    fn emphatic(mut self) -> Verifier<'a> {
        let options = &mut self.options;
        for amount in [&mut options.samples, &mut options.work, &mut options.column_work] {
            *amount = amount.saturating_mul(self.emphasis);
        }
        self
    }

    /// Checks the plain probe of each query in `scope`, and the variants of those that have no fault.
    pub fn sweep<'s>(
        &self,
        subtarget: &'s Subtarget,
        scope: impl Into<Scope<'s>>,
        progress: Progress,
    ) -> Sweep {
        let scope = scope.into();
        let plan = Plan::new(subtarget, scope, progress);
        let (emphatic, firsts, has_fault) =
            (self.emphatic(), plan.first_of_each_way(), AtomicBool::new(false));
        let sweeper = |planned: &PlannedProbe| {
            let is_first = planned.variant().is_some_and(|variant| firsts.contains(&variant));
            Sweeper {
                verifier: if is_first { &emphatic } else { self },
                plan: &plan,
                only_changed: scope.only_changed,
            }
        };
        // What a guess at a built-in intrinsic computes says nothing about the rules.
        let families =
            Vec::from_iter(plan.families.iter().filter(|it| !(it[0].is_guess() && it[0].is_standard)));
        let check = |family: &&Vec<PlannedProbe>| {
            let (mut fates, mut checked) = (Vec::new(), Vec::<Branch>::new());
            for (place, planned) in family.iter().enumerate() {
                if scope.until_fault && has_fault.load(Ordering::Relaxed) {
                    break;
                }
                let Some(fate) = sweeper(planned).check(planned) else { continue };
                checked.extend(planned.branches.iter().filter(|&&branch| fate.covers(branch)));
                let (is_fault, is_plain) = (fate.is_fault(), planned.is_plain());
                let is_unsupported = matches!(fate, Fate::Unsupported);
                has_fault.fetch_or(is_fault, Ordering::Relaxed);
                fates.push(fate);
                if is_plain && is_fault {
                    checked.extend(family[place..].iter().flat_map(|other| &other.branches));
                    break;
                }
                if is_plain && is_unsupported && family.iter().all(|other| other.branches == planned.branches)
                {
                    break;
                }
            }
            (fates, checked)
        };
        let (fates, checked): (Vec<_>, Vec<_>) = in_parallel(&families, progress, check).into_iter().unzip();

        let mut sweep = Sweep { coverage: plan.coverage(checked.concat()), ..Sweep::default() };
        let mut faults = IndexMap::<_, Vec<Checked>>::new();
        for fate in fates.into_iter().flatten() {
            match fate {
                Fate::Unsupported => sweep.unsupported += 1,
                Fate::WrongBefore { is_harmless } => {
                    sweep.wrong_before += 1;
                    sweep.tally.harmless += usize::from(is_harmless);
                }
                Fate::Checked(opcode, checked) => {
                    sweep.tally.add(&checked);
                    if !checked.passes() {
                        let report = checked.outcome.as_ref().ok();
                        let (opcode, rule, expansion) =
                            report.and_then(Report::culprit).unwrap_or((opcode, None, None));
                        let kind = (report.map(|it| it.verdict.name()), checked.failure().map(|it| it.kind));
                        let cause = (kind, opcode, rule.map(str::to_owned), expansion);
                        faults.entry(cause).or_default().push(*checked);
                    }
                }
            }
        }
        sweep.faults = faults.into_values().collect();
        sweep.tally.left_out = sweep.wrong_before;
        sweep
    }
}
