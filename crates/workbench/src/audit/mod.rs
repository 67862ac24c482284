//! Checks a real llc, pass by pass.
//!
//! A *bench* runs one llc on a *batch* of functions: a file, some probes or some mutants. Each pass's output is checked
//! against its input. A check that fails gives a *suspect*, and suspects with one cause make a [`Finding`].

mod batch;
mod bench;
mod cause;
mod change;
mod findings;
mod known;
mod mutate;
mod reduce;
mod results;
mod symptom;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::{Diagnostic, Opcode, Properties};
use gisel_rules::{Query, unknown_name};
use gisel_simulator::{Build, Simulator, Subtarget};
use rayon::prelude::*;
pub use results::{Audit, Change, Finding, Name, PassTally, Reproducer};
pub use symptom::{Harm, Symptom};

use self::batch::{Batch, Outcome};
use self::bench::Benches;
use crate::verification::Verifier;
use crate::{Frame, Probe, Progress, Universe, Variant};

/// How many probes or mutants llc gets in one run.
const BATCH: usize = 100;

/// Says what to audit, and how hard.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Auditor<'a> {
    /// The llc under test.
    pub llc: &'a dyn Build,
    /// The build before a change. What it does wrong too is no finding.
    pub base: Option<&'a dyn Build>,
    /// It checks each pass. Its semantics are replaced by those of each function's target.
    pub verifier: Verifier<'a>,
    /// The passes to check, or with none all.
    pub passes: &'a [&'a str],
    /// The only function to check.
    pub function: Option<&'a str>,
    /// How many variants of the inputs to try besides.
    pub mutants: usize,
    /// How many smaller functions to try for each reduction.
    pub tries: usize,
    /// Is told how many functions are checked, and then how many are reduced.
    pub progress: Progress<'a>,
}

/// A file of MIR or LLVM IR.
pub struct Source {
    /// Its name.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// The triple, processor and options to compile it with.
    pub simulator: Simulator,
}

/// The state of one audit.
struct Session<'a> {
    auditor: &'a Auditor<'a>,
    benches: Benches<'a>,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl<'a> Auditor<'a> {
    /// An auditor of all passes of `llc`.
    pub fn new(llc: &'a dyn Build, verifier: Verifier<'a>) -> Auditor<'a> {
        Auditor {
            llc,
            base: None,
            verifier,
            passes: &[],
            function: None,
            mutants: 0,
            tries: 600,
            progress: &|_, _| {},
        }
    }

    /// Audits the functions of `sources`. A file that cannot be read is one of the audit's errors, and stops no other.
    pub fn files(&self, sources: &[Source]) -> Audit {
        let session = Session::new(self);
        let batches: Vec<_> = sources.par_iter().map(|source| session.batches_of(source)).collect();
        let mut outcomes = Vec::new();
        let batches =
            batches.into_iter().filter_map(|it| it.map_err(|error| outcomes.push(error.into())).ok());
        let batches = Vec::from_iter(batches.flatten());
        if let Some(wanted) = self.function.filter(|_| !batches.is_empty()) {
            let names = Vec::from_iter(batches.iter().flat_map(|it| it.subject.names()));
            if !names.iter().any(|name| name == wanted) {
                outcomes.push(unknown_name("function", wanted, names.iter().map(String::as_str)).into());
            }
        }
        outcomes.extend(session.run_all(&batches));
        session.finish(outcomes)
    }

    /// Audits the legalizer on the probes of the opcodes that `choose` picks for the subtarget, or with none of all.
    pub fn sweep<E: From<Diagnostic>>(
        &self,
        simulator: &Simulator,
        choose: impl FnOnce(&Subtarget) -> Result<Vec<Opcode>, E>,
    ) -> Result<Audit, E> {
        let auditor =
            Auditor { passes: if self.passes.is_empty() { &["legalizer"] } else { self.passes }, ..*self };
        let session = Session::new(&auditor);
        let benches = session.benches.get(simulator, "")?;
        let subtarget = benches.oldest().simulator.subtarget()?;
        if !subtarget.simulator().target().has_tables() && subtarget.table().convention().exit.is_none() {
            let error =
                Diagnostic::new("probes need the registers of this target, which gisel does not know");
            return Err(error
                .with_help("`--target FILE` describes a machine, with a `convention` block")
                .into());
        }
        let mut opcodes = choose(&subtarget)?;
        if opcodes.is_empty() {
            opcodes =
                subtarget.dialect().opcodes().into_iter().filter(|it| it.is(Properties::GENERIC)).collect();
        }
        let universe = Universe::new(&subtarget);
        let queries: Vec<Query> = opcodes.par_iter().flat_map(|&opcode| universe.queries(opcode)).collect();
        session.total.store(queries.len(), Ordering::Relaxed);

        let with_variants = |queries: &[Query]| {
            let probes =
                Vec::from_iter(queries.iter().filter_map(|it| Some((it, Probe::new(&subtarget, it).ok()?))));
            let plain = probes.iter().map(|(query, probe)| (query.to_string(), probe.function.clone()));
            let plain = session.run(&Batch::of_probes(&benches, plain));
            let passed = probes.iter().filter(|(query, _)| plain.passed.contains(&query.to_string()));
            let variants =
                passed.flat_map(|&(query, _)| Variant::new(*query, Frame::Registers).usual_others());
            let built = |it: Variant| Some((it.to_string(), Probe::of(&subtarget, &it).ok()?.function));
            let variants = Vec::from_iter(variants.filter_map(built));
            let batches = variants.chunks(BATCH).map(|it| Batch::of_probes(&benches, it.iter().cloned()));
            let others = session.run_all(&Vec::from_iter(batches));
            Vec::from_iter([plain].into_iter().chain(others))
        };
        Ok(session.finish(queries.par_chunks(BATCH).flat_map(with_variants).collect()))
    }
}

impl<'a> Session<'a> {
    fn new(auditor: &'a Auditor<'a>) -> Session<'a> {
        Session {
            auditor,
            benches: Benches::new(auditor),
            done: AtomicUsize::new(0),
            total: AtomicUsize::new(0),
        }
    }

    fn run_all(&self, batches: &[Batch<'a>]) -> Vec<Outcome<'a>> {
        self.total.fetch_add(batches.iter().map(|it| it.names.len()).sum(), Ordering::Relaxed);
        batches.par_iter().with_max_len(1).map(|batch| self.run(batch)).collect()
    }

    fn advance(&self) {
        (self.auditor.progress)(
            self.done.fetch_add(1, Ordering::Relaxed) + 1,
            self.total.load(Ordering::Relaxed),
        );
    }

    /// Tries the mutants, and groups all suspects.
    fn finish(&self, mut outcomes: Vec<Outcome<'a>>) -> Audit {
        let origins: Vec<Arc<_>> = outcomes.iter_mut().filter_map(|it| it.origin.take()).collect();
        let seed = self.auditor.verifier.options.seed;
        outcomes.extend(self.run_all(&mutate::batches(&origins, self.auditor.mutants, seed)));
        let (mut audit, mut suspects) = (Audit::default(), Vec::new());
        for outcome in outcomes {
            audit.absorb(outcome.audit);
            suspects.extend(outcome.suspects);
        }
        audit.findings = self.findings(suspects);
        audit
    }
}
