//! Checks one function.

use gisel_interp::Semantics;
use gisel_mir::op::{G_MEMCPY, G_MEMMOVE, G_MEMSET};
use gisel_mir::{Function, Inst, MemFlags, MemOperand, Opcode, Symbol};
use gisel_simulator::{Subtarget, Target, Unlegalized};
use gisel_verify::{Checker, Invalid, Progress, Solver, TestOptions, Unchecked, Verdict};

use super::calls::without_calls;
use super::{Blame, Model, Overlaps, blame};

/// Tests functions, and proves them if it has a solver.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Verifier<'a> {
    /// What the target's instructions mean.
    pub semantics: &'a dyn Semantics,
    /// How hard to test.
    pub options: TestOptions,
    /// The solver for the functions that pass their tests.
    pub solver: Option<&'a (dyn Solver + Sync)>,
    /// Makes it try [every input](Checker::test_exhaustively), and is told how far that has got.
    pub exhaustive: Option<Progress<'a>>,
    /// How many times as hard a sweep tests the first probe that takes each way through the user's rules.
    pub emphasis: u64,
}

/// What became of one function's legalization.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether the result refines the input.
    pub verdict: Verdict,
    /// For a refutation, the first step after which its input gives a wrong result.
    pub blame: Option<Blame>,
}

impl<'a> Verifier<'a> {
    /// A verifier for the functions of `target`, with no solver.
    pub fn new(target: &'a Target) -> Verifier<'a> {
        Verifier {
            semantics: target.semantics(),
            options: TestOptions::default(),
            solver: None,
            exhaustive: None,
            emphasis: 1,
        }
    }

    /// Legalizes a copy of `function`, and compares the two.
    pub fn verify(&self, function: &Function, subtarget: &Subtarget) -> Result<Report, Unlegalized> {
        let mut legal = function.clone();
        subtarget
            .legalize(&mut legal)
            .map_err(|failure| Unlegalized::new(&failure, &legal, subtarget.table()))?;
        let model = Model::new(self.semantics, subtarget);
        let verdict = self.compare_on(function, &legal, subtarget);
        let blame = verdict.refutation().and_then(|it| blame::find(function, subtarget, &model, it));
        Ok(Report { verdict, blame })
    }

    /// Whether `candidate`, wherever it comes from, is well formed and refines `original` on `subtarget`.
    pub fn compare_on(&self, original: &Function, candidate: &Function, subtarget: &Subtarget) -> Verdict {
        if let Err(fault) = gisel_mir::verify(candidate, subtarget.dialect()) {
            return Verdict::invalid(Invalid::IllFormed(fault));
        }
        if hands_volatile_block_to_library(original, candidate, subtarget) {
            return Verdict::Unchecked(Unchecked::VolatileLibraryCall);
        }
        let model = Model::new(self.semantics, subtarget);
        match [original, candidate].map(|function| model.prepare(function)) {
            [Ok(original), Ok(candidate)] => {
                let overlaps = Overlaps::new(subtarget.table().convention(), &[&original, &candidate], &[]);
                let [original, candidate] = [&original, &candidate].map(|it| overlaps.rename(it));
                Verifier { semantics: model.semantics(), ..*self }.compare(&original, &candidate)
            }
            [Err(reason), _] | [_, Err(reason)] => Verdict::Unchecked(Unchecked::BadMeaning(reason)),
        }
    }

    /// Whether `candidate`, wherever it comes from, refines `original` on the target at large.
    pub fn compare(&self, original: &Function, candidate: &Function) -> Verdict {
        let (original, candidate) = (&without_calls(original, None), &without_calls(candidate, None));
        let checker = Checker::new(original, candidate, self.semantics);
        let (options, exhaustively) =
            (&self.options, |progress| checker.test_exhaustively(&self.options, progress));
        match (self.solver, self.exhaustive.map(exhaustively)) {
            (None, verdict) => verdict.unwrap_or_else(|| checker.test(options)),
            (Some(solver), None) => checker.check(solver, options),
            (Some(solver), Some(verdict)) => checker.conclude(verdict.clone(), solver, options, || verdict),
        }
    }
}

/// Whether `original` copies or fills volatile memory, and `candidate` calls a routine for such a job.
fn hands_volatile_block_to_library(original: &Function, candidate: &Function, subtarget: &Subtarget) -> bool {
    fn blocks(function: &Function) -> impl Iterator<Item = &[MemOperand]> {
        let is_block = |&inst: &Inst| matches!(function.opcode(inst), G_MEMCPY | G_MEMMOVE | G_MEMSET);
        function.insts().filter(is_block).map(|inst| function.memory(inst))
    }
    blocks(original).flatten().any(|access| access.flags.contains(MemFlags::VOLATILE))
        && blocks(&without_calls(candidate, Some(subtarget.table()))).count() > blocks(candidate).count()
}

impl Report {
    /// What tells the blamed step from others, whichever function it was in: its opcode, rule and expansion.
    pub(crate) fn culprit(&self) -> Option<(Opcode, Option<&str>, Option<Symbol>)> {
        self.blame.as_ref().map(|it| (it.opcode, it.rule.as_ref().map(|rule| &*rule.0), it.expansion))
    }
}

impl From<Verdict> for Report {
    fn from(verdict: Verdict) -> Report {
        Report { verdict, blame: None }
    }
}
