//! Checks the rules themselves: every opcode on every type of the universe.

use std::sync::Arc;

use gisel_legalizer::FailureKind;
use gisel_mir::{Diagnostic, Opcode};
use gisel_rules::Query;
use gisel_simulator::{Subtarget, Target, Unlegalized};
use gisel_verify::Verdict;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::clauses::Clauses;
use super::{Checked, NotLegalized, Report, Tally, Verifier};
use crate::changed::{is_broken_by_users_rules, is_changed, runs_users_rules};
use crate::{Probe, Progress, Scope, Universe, in_parallel};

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
    /// How many changed probes go wrong at the same step without the last overlay, and so say nothing about it.
    pub wrong_before: usize,
    /// A warning for each template clause of the overlays that no probe runs.
    pub missed_clauses: Vec<Diagnostic>,
}

/// What came of one probe.
enum Fate {
    Checked(Opcode, Box<Checked>),
    Unsupported,
    WrongBefore { runs_users_rules: bool },
}

struct Sweeper<'a> {
    subtarget: &'a Subtarget,
    verifier: &'a Verifier<'a>,
    /// The subtarget without the last overlay, if only what that changes is checked.
    before: Option<Arc<Subtarget>>,
    clauses: Clauses,
}

impl<'a> Verifier<'a> {
    /// A verifier that spends less on each function than [`Verifier::new`]. In a sweep, many probes reach each rule.
    pub fn for_sweep(target: &'a Target) -> Verifier<'a> {
        let mut verifier = Verifier::new(target);
        (verifier.options.samples, verifier.options.work) = (300, 20_000);
        (verifier.options.exhaustive_work, verifier.options.column_work) = (20_000, 1 << 19);
        verifier
    }

    /// Checks the probe of each query in `scope`, and of those that pass the variants too.
    pub fn sweep<'s>(&self, subtarget: &Subtarget, scope: impl Into<Scope<'s>>, progress: Progress) -> Sweep {
        let (Scope { opcodes, only_changed }, universe) = (scope.into(), Universe::new(subtarget));
        let (is_whole, before) =
            (opcodes.is_empty(), only_changed.then(|| subtarget.before_last_overlay()).flatten());
        let opcodes = if is_whole { universe.opcodes() } else { opcodes.to_vec() };
        let queries: Vec<Query> = opcodes.par_iter().flat_map(|&opcode| universe.queries(opcode)).collect();
        let clauses = Clauses::new(subtarget, before.as_deref());
        let sweeper = Sweeper { subtarget, verifier: self, clauses, before };
        let fates = in_parallel(&queries, progress, |query| sweeper.with_variants(query));
        let intrinsics = if is_whole { sweeper.intrinsics() } else { Vec::new() };

        let (mut sweep, mut faults) = (Sweep::default(), IndexMap::<_, Vec<Checked>>::new());
        for fate in fates.into_iter().flatten().chain(intrinsics) {
            match fate {
                Fate::Unsupported => sweep.unsupported += 1,
                Fate::WrongBefore { runs_users_rules } => {
                    sweep.wrong_before += 1;
                    sweep.tally.hiding_users_rules += usize::from(runs_users_rules);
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
        sweep.missed_clauses = sweeper.clauses.missed(subtarget, is_whole);
        sweep.tally.left_out = sweep.wrong_before + sweep.missed_clauses.len();
        sweep
    }

    /// What a sweep finds for the probe of `query` and its variants; `None` for one that is not legalized.
    pub(crate) fn verdicts(&self, subtarget: &Subtarget, query: &Query) -> Vec<Option<Verdict>> {
        let sweeper = Sweeper { subtarget, verifier: self, before: None, clauses: Clauses::default() };
        let verdict =
            |fate| if let Fate::Checked(_, it) = fate { it.outcome.ok().map(|it| it.verdict) } else { None };
        sweeper.with_variants(query).into_iter().map(verdict).collect()
    }
}

impl Sweeper<'_> {
    fn with_variants(&self, query: &Query) -> Vec<Fate> {
        let Ok(probe) = Probe::new(self.subtarget, query) else { return Vec::new() };
        let plain = self.check(&probe, &query.to_string());
        let passes = plain.iter().all(|fate| matches!(fate, Fate::Checked(_, it) if it.passes()));
        let variants = if passes { probe.variants(query) } else { Vec::new() };
        plain
            .into_iter()
            .chain(variants.iter().filter_map(|(title, variant)| self.check(variant, title)))
            .collect()
    }

    /// Checks the intrinsics that an overlay expands. Their types are guessed, so no failure but a loop means anything.
    fn intrinsics(&self) -> Vec<Fate> {
        let probes = Probe::of_overlaid_intrinsics(self.subtarget);
        let is_meaningful = |fate: &Fate| match fate {
            Fate::Checked(_, it) => it.failure().is_none_or(|failure| failure.kind == FailureKind::Cycle),
            fate => !matches!(fate, Fate::Unsupported),
        };
        probes.iter().filter_map(|(title, probe)| self.check(probe, title)).filter(is_meaningful).collect()
    }

    /// `None` if the last overlay does not change the probe, and only what it changes is checked.
    fn check(&self, probe: &Probe, title: &str) -> Option<Fate> {
        let (function, subtarget) = (&probe.function, self.subtarget);
        let runs_new_clause = self.clauses.note(function, subtarget);
        if let Some(before) = &self.before
            && !is_changed(&mut before.legalizer(), &mut subtarget.legalizer(), function)
        {
            return None;
        }
        let outcome = self.verifier.verify(function, subtarget);
        if let Err(Unlegalized { kind, .. }) = outcome
            && !Unlegalized::is_fault_of_rules(kind)
            && !is_broken_by_users_rules(function, subtarget, kind)
        {
            return Some(Fate::Unsupported);
        }
        let report = outcome.as_ref().ok();
        if let (Some(before), Some(culprit), false) =
            (&self.before, report.and_then(Report::culprit), runs_new_clause)
            && self.verifier.verify(function, before).is_ok_and(|old| old.culprit() == Some(culprit))
        {
            return Some(Fate::WrongBefore { runs_users_rules: runs_users_rules(function, subtarget) });
        }
        let source = report.and_then(|it| it.verdict.refutation()).map(|_| function.to_string());
        let checked = Checked::new(title, outcome.map_err(NotLegalized::Failed), || {
            runs_users_rules(function, subtarget)
        });
        Some(Fate::Checked(function.opcode(probe.inst), Box::new(Checked { source, ..checked })))
    }
}
