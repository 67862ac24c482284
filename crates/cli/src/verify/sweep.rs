//! `gisel verify --sweep`: every opcode on every type of the universe.

use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_legalizer::FailureKind;
use gisel_mir::Opcode;
use gisel_rules::Query;
use gisel_simulator::Subtarget;
use gisel_workbench::verification::{Report, Verdict, Verifier};
use gisel_workbench::{Probe, Universe};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::changed::Baseline;
use super::clauses::Clauses;
use super::output::{Reproducer, Tally};
use super::{Args, Outcome};
use crate::io::{Io, Result};
use crate::show;

/// The effort spent on one probe. Each rule is reached by many, so it can be less than for a file.
pub const SAMPLES: u64 = 300;
pub const WORK: u64 = 20_000;
pub const COLUMN_WORK: u64 = 1 << 19;

/// How many of the instructions that share a fault are listed.
const LISTED: usize = 4;

/// One instruction of the sweep, and what came of it.
struct Finding {
    opcode: Opcode,
    title: String,
    outcome: Outcome,
    /// The probe's text, if it is refuted.
    source: Option<String>,
    /// Whether the rules only lack a way to legalize it, which is a matter for `lint`.
    is_unsupported: bool,
}

struct Sweep<'a> {
    subtarget: &'a Subtarget,
    verifier: &'a Verifier<'a>,
    baseline: Baseline,
    clauses: Clauses,
}

pub fn run(
    names: &[String],
    args: &Args,
    subtarget: &Subtarget,
    verifier: &Verifier,
    io: &mut Io,
) -> Result<Tally> {
    let universe = Universe::new(subtarget);
    let opcodes = if names.is_empty() {
        universe.opcodes()
    } else {
        names.iter().map(|name| show::opcode(subtarget.dialect(), name)).collect::<Result<_>>()?
    };
    let queries: Vec<Query> =
        args.jobs.install(|| opcodes.par_iter().flat_map(|&opcode| universe.queries(opcode)).collect())?;
    let baseline = Baseline::new(args)?;
    let clauses = Clauses::new(subtarget, baseline.subtarget());
    let mut verifier = *verifier;
    verifier.exhaustive = args.exhaustive.then_some(&|_, _| {});
    let sweep = Sweep { subtarget, verifier: &verifier, baseline, clauses };
    let (progress, done) = (show::progress_bar(io), AtomicUsize::new(0));
    let check = |query: &Query| {
        let findings =
            Probe::new(subtarget, query).map_or(Vec::new(), |probe| sweep.with_variants(probe, query));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, queries.len());
        findings
    };
    let mut findings: Vec<Finding> =
        args.jobs.install(|| queries.par_iter().with_max_len(16).flat_map(check).collect())?;
    if names.is_empty() {
        findings.extend(sweep.intrinsics());
    }
    drop(progress);

    let (mut tally, mut groups) = (Tally::default(), IndexMap::<String, Vec<&Finding>>::new());
    let (findings, unsupported): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| !finding.is_unsupported);
    for finding in findings {
        tally.count(&finding.outcome);
        cause(finding).into_iter().for_each(|cause| groups.entry(cause).or_default().push(finding));
    }
    let reproducer = Reproducer::new("-".as_ref(), true, &args.subtarget);
    for group in groups.values() {
        let Finding { title, outcome, source, .. } = group[0];
        write!(io.stdout, "{title}: {}", reproducer.describe("probe", outcome))?;
        source.iter().try_for_each(|source| write!(io.stdout, " <<'EOF'\n{source}EOF"))?;
        let listed: Vec<&str> =
            group.iter().skip(1).take(LISTED).map(|finding| finding.title.as_str()).collect();
        match group.len() - 1 - listed.len() {
            _ if listed.is_empty() => writeln!(io.stdout)?,
            0 => writeln!(io.stdout, "\n  likewise: {}", listed.join("; "))?,
            more => writeln!(io.stdout, "\n  likewise: {}; and {more} more", listed.join("; "))?,
        }
    }
    writeln!(io.stdout, "{tally}; {} more are not supported by the rules", unsupported.len())?;
    tally.left_out = sweep.baseline.report(io)? + sweep.clauses.report(subtarget, names.is_empty(), io);
    Ok(tally)
}

/// What a sweep finds for one probe and its variants; `None` for one that is not legalized.
pub fn verdicts(
    probe: Probe,
    query: &Query,
    subtarget: &Subtarget,
    verifier: &Verifier,
) -> Vec<Option<Verdict>> {
    let sweep = Sweep { subtarget, verifier, baseline: Baseline::default(), clauses: Clauses::default() };
    let findings = sweep.with_variants(probe, query);
    findings.into_iter().map(|finding| finding.outcome.ok().map(|report| report.verdict)).collect()
}

impl Sweep<'_> {
    /// Checks the probe, and if that passes its variants.
    fn with_variants(&self, probe: Probe, query: &Query) -> Vec<Finding> {
        let plain = self.check(&probe, query.to_string());
        let passes = |it: &Finding| {
            matches!(it.outcome, Ok(Report { verdict: Verdict::Tested(_) | Verdict::Proved, .. }))
        };
        if !plain.iter().all(passes) {
            return Vec::from_iter(plain);
        }
        let variants = probe.variants(query).into_iter().map(|(title, variant)| self.check(&variant, title));
        [plain].into_iter().chain(variants).flatten().collect()
    }

    /// Checks the intrinsics that an overlay expands. Their types are guessed, so a failure means nothing.
    fn intrinsics(&self) -> impl Iterator<Item = Finding> {
        let probes = Probe::of_overlaid_intrinsics(self.subtarget).into_iter();
        probes.filter_map(|(title, probe)| self.check(&probe, title)).filter(|it| it.outcome.is_ok())
    }

    /// `None` if the baseline answers for the probe.
    fn check(&self, probe: &Probe, title: String) -> Option<Finding> {
        let (function, subtarget) = (&probe.function, self.subtarget);
        let runs_new_clause = self.clauses.note(function, subtarget);
        self.baseline.changes(function, subtarget).then_some(())?;
        let outcome = self.verifier.verify(function, subtarget);
        let is_unsupported = outcome.as_ref().is_err_and(|failure| !is_fault_of_rules(failure.kind));
        let source =
            outcome.as_ref().ok().and_then(|it| it.verdict.refutation()).map(|_| function.to_string());
        let outcome = outcome.map_err(|failure| match failure.kind {
            FailureKind::Cycle => "the rules loop".to_owned(),
            _ => failure.summary,
        });
        let is_known = !runs_new_clause && self.baseline.is_known(function, &outcome, self.verifier);
        (!is_known).then(|| Finding {
            opcode: function.opcode(probe.inst),
            title,
            outcome,
            source,
            is_unsupported,
        })
    }
}

fn is_fault_of_rules(kind: FailureKind) -> bool {
    matches!(
        kind,
        FailureKind::Cycle | FailureKind::TooLarge | FailureKind::BadTemplate | FailureKind::BadRecipe
    )
}

/// What a finding has in common with others of its kind; `None` if it passes.
fn cause(finding: &Finding) -> Option<String> {
    let Ok(Report { verdict, blame, .. }) = &finding.outcome else {
        return Some(format!("{} fails", finding.opcode));
    };
    match (verdict, blame) {
        (Verdict::Proved | Verdict::Tested(_), _) => None,
        (_, Some(blame)) => {
            Some(format!("{} {} {:?} {:?}", verdict.name(), blame.opcode, blame.rule, blame.expansion))
        }
        (verdict, None) => Some(format!("{} {}", finding.opcode, verdict.name())),
    }
}
