//! `gisel verify --sweep`: every opcode on every type of the universe.

use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_legalizer::FailureKind;
use gisel_mir::{Function, Opcode};
use gisel_rules::Query;
use gisel_simulator::Subtarget;
use gisel_workbench::verification::{Report, Verdict, Verifier};
use gisel_workbench::{Probe, Universe};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::changed::Baseline;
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
    let mut verifier = *verifier;
    verifier.exhaustive = args.exhaustive.then_some(&|_, _| {});
    let (progress, done) = (show::progress_bar(io), AtomicUsize::new(0));
    let check = |query: &Query| {
        let findings = Probe::new(subtarget, query)
            .map_or(Vec::new(), |probe| check(probe, query, subtarget, &verifier, &baseline));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, queries.len());
        findings
    };
    let findings: Vec<Finding> =
        args.jobs.install(|| queries.par_iter().with_max_len(16).flat_map(check).collect())?;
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
    baseline.report(io)?;
    Ok(tally)
}

/// What a sweep finds for one probe and its variants; `None` for one that is not legalized.
pub fn verdicts(
    probe: Probe,
    query: &Query,
    subtarget: &Subtarget,
    verifier: &Verifier,
) -> Vec<Option<Verdict>> {
    let findings = check(probe, query, subtarget, verifier, &Baseline::default());
    findings.into_iter().map(|finding| finding.outcome.ok().map(|report| report.verdict)).collect()
}

/// Checks the probe, and if that passes its variants.
fn check(
    probe: Probe,
    query: &Query,
    subtarget: &Subtarget,
    verifier: &Verifier,
    baseline: &Baseline,
) -> Vec<Finding> {
    let check = |function: &Function, title: String| {
        let outcome = verifier.verify(function, subtarget);
        let is_unsupported = outcome.as_ref().is_err_and(|failure| !is_fault_of_rules(failure.kind));
        let source =
            outcome.as_ref().ok().and_then(|it| it.verdict.refutation()).map(|_| function.to_string());
        let outcome = outcome.map_err(|failure| match failure.kind {
            FailureKind::Cycle => "the rules loop".to_owned(),
            _ => failure.summary,
        });
        Finding { opcode: query.opcode, title, outcome, source, is_unsupported }
    };
    let check = |function: &Function, title: String| {
        let finding = baseline.changes(function, subtarget).then(|| check(function, title));
        finding.filter(|it| !baseline.is_known(function, &it.outcome, verifier))
    };
    let plain = check(&probe.function, query.to_string());
    if plain
        .iter()
        .any(|it| !matches!(it.outcome, Ok(Report { verdict: Verdict::Tested(_) | Verdict::Proved, .. })))
    {
        return Vec::from_iter(plain);
    }
    let variants = probe.variants(query).into_iter().map(|(title, variant)| check(&variant.function, title));
    [plain].into_iter().chain(variants).flatten().collect()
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
