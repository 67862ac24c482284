//! `gisel verify --sweep`: every opcode on every type of the universe.

use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::op::*;
use gisel_mir::{Flags, Function, Opcode, Predicate};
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

/// How many of the instructions that share a fault are listed.
const LISTED: usize = 4;

/// One instruction of the sweep, and what came of it.
struct Finding {
    opcode: Opcode,
    title: String,
    outcome: Outcome,
    /// The probe's text, if it is refuted.
    source: Option<String>,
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
    let (progress, done) = (show::progress_bar(io), AtomicUsize::new(0));
    let check = |query: &Query| {
        let findings = Probe::new(subtarget, query)
            .map_or(Vec::new(), |probe| check(probe, query, subtarget, verifier, &baseline));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, queries.len());
        findings
    };
    let findings: Vec<Finding> =
        args.jobs.install(|| queries.par_iter().with_max_len(16).flat_map(check).collect())?;
    drop(progress);

    // What the rules do not support is a matter for `lint`.
    let (mut tally, mut groups) = (Tally::default(), IndexMap::<String, Vec<&Finding>>::new());
    let (findings, unsupported): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.outcome.is_ok());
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

/// Checks the probe, and if that passes its variants.
fn check(
    probe: Probe,
    query: &Query,
    subtarget: &Subtarget,
    verifier: &Verifier,
    baseline: &Baseline,
) -> Vec<Finding> {
    let check = |function: &Function, title: String| {
        let outcome = verifier.verify(function, subtarget).map_err(|failure| failure.summary);
        let is_refuted = matches!(outcome, Ok(Report { verdict: Verdict::Refuted(_), .. }));
        Finding { opcode: query.opcode, title, outcome, source: is_refuted.then(|| function.to_string()) }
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
    let flagged = flags(query.opcode).iter().map(|&flags| {
        let mut function = probe.function.clone();
        function.set_flags(probe.inst, flags);
        check(&function, format!("{} {query}", flags.keywords().collect::<Vec<_>>().join(" ")))
    });
    let own = probe.function.predicate(probe.inst).filter(|_| query.types[0].lanes() <= 2);
    let others = Predicate::ALL
        .iter()
        .filter(|&&it| own.is_some_and(|own| own != it && own.is_float() == it.is_float()));
    let compared = others.map(|&predicate| {
        let mut function = probe.function.clone();
        function.set_operand(probe.inst, 1, predicate);
        check(&function, format!("{query} {predicate}"))
    });
    [plain].into_iter().chain(flagged).chain(compared).flatten().collect()
}

/// The flags that change what an instruction promises, or how it is expanded.
fn flags(opcode: Opcode) -> &'static [Flags] {
    const FINITE: Flags = Flags::NNAN.union(Flags::NINF);
    match opcode {
        G_ADD | G_SUB | G_MUL | G_SHL | G_TRUNC => &[Flags::NUW, Flags::NSW],
        G_UDIV | G_SDIV | G_LSHR | G_ASHR => &[Flags::EXACT],
        G_OR => &[Flags::DISJOINT],
        G_ZEXT | G_UITOFP => &[Flags::NNEG],
        G_ICMP => &[Flags::SAMESIGN],
        G_FDIV | G_FSQRT | G_FEXP | G_FEXP2 | G_FEXP10 | G_FLOG | G_FLOG2 | G_FLOG10 | G_FSIN | G_FCOS
        | G_FPOW => &[Flags::AFN, FINITE],
        G_FFLOOR | G_FCEIL | G_INTRINSIC_ROUND | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM
        | G_FFREXP => &[FINITE],
        _ => &[],
    }
}

/// What a finding has in common with others of its kind; `None` if it passes.
fn cause(finding: &Finding) -> Option<String> {
    let Report { verdict, blame, .. } = finding.outcome.as_ref().ok()?;
    match (verdict, blame) {
        (Verdict::Proved | Verdict::Tested(_), _) => None,
        (_, Some(blame)) => Some(format!("{} {:?} {:?}", blame.opcode, blame.rule, blame.expansion)),
        (verdict, None) => Some(format!("{} {}", finding.opcode, verdict.name())),
    }
}
