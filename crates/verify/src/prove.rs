//! Asks a solver for an input on which two functions differ.
//!
//! A counterexample counts only once the interpreter has confirmed it. Where the original makes choices, the
//! question is whether the candidate differs under each of a few guesses: if there is no such input, there is none
//! on which it differs under every choice.

use gisel_interp::{Bits, FAST_MATH, Hooks, Outcome, Settings, Stop};

use crate::checker::{Effort, Finding};
use crate::choices::{Guess, has_frozen, reading_after};
use crate::compare::{Findings, Pair, Reading, nominal};
use crate::questions::{Goal, satisfy};
use crate::symbols::Symbols;
use crate::testing::Tester;
use crate::{Case, Checker, Evidence, Refutation, Solver, TestOptions, Unproved, Verdict, validity};

/// How many steps a run on terms may spend in loops, or on the accesses that may alias.
const STEP_LIMIT: u64 = 1_000;

/// The result of an attempt at a proof.
#[derive(Clone, Debug)]
pub enum Proof {
    /// The candidate is right on all inputs.
    Holds,
    /// It is wrong on this one.
    Fails(Box<Refutation>),
    /// There is no answer, for this reason.
    Unknown(Unproved),
}

impl Checker<'_> {
    /// Tests and proves. A few inputs find most faults sooner than a solver does, and a proof ends the testing.
    pub fn check(&self, solver: &dyn Solver, options: &TestOptions) -> Verdict {
        if let Some(verdict) = self.for_one_lane().map(|it| it.check(solver, options)).filter(Verdict::passes)
        {
            return verdict;
        }
        let mut tester = Tester::new(self, options);
        self.conclude(tester.first_look(), solver, options, || tester.finish())
    }

    /// Asks `solver` unless the tests that gave `verdict` have found a fault. If there is no answer, the
    /// verdict is that of `test_further`.
    pub fn conclude(
        &self,
        verdict: Verdict,
        solver: &dyn Solver,
        options: &TestOptions,
        test_further: impl FnOnce() -> Verdict,
    ) -> Verdict {
        if verdict.refutation().is_some() {
            return verdict;
        }
        let is_provable =
            |it: &Verdict| matches!(it, Verdict::Tested(it) if !it.is_vacuous && !it.overpromises);
        let proof = match self.prove(solver, options) {
            Proof::Holds if is_provable(&verdict) => return Verdict::Proved,
            Proof::Fails(refutation) => return Verdict::Refuted(refutation),
            proof => proof,
        };
        match (test_further(), proof) {
            (verdict, Proof::Holds) if is_provable(&verdict) => Verdict::Proved,
            (Verdict::Tested(evidence), Proof::Unknown(reason)) => {
                Verdict::Tested(Evidence { proof_unknown: Some(reason), ..evidence })
            }
            (verdict, _) => verdict,
        }
    }

    /// Asks `solver` about all inputs. This also holds, vacuously, if the original defines no output;
    /// [`Checker::test`] reports that case.
    pub fn prove(&self, solver: &dyn Solver, options: &TestOptions) -> Proof {
        if self.is_same {
            return Proof::Holds;
        }
        let effort = Effort::Search(Some(solver));
        for guesses in [&Guess::ALL[..1], &Guess::ALL] {
            let case = match self.counterexample(solver, guesses) {
                Ok(None) => return Proof::Holds,
                Ok(Some(case)) => case,
                Err(reason) => return Proof::Unknown(reason),
            };
            if let Finding::Differs(mismatch) = self.trial(&case, effort).finding {
                return Proof::Fails(self.shrink(case, mismatch, options, effort));
            }
            if self.original.run(&case.inputs, case.settings()).choices.is_empty() {
                let has_floats = self.original.has_floats() || self.candidate.has_floats();
                return Proof::Unknown(if has_floats {
                    Unproved::DependsOnFloats
                } else {
                    Unproved::DependsOnOpaque
                });
            }
        }
        Proof::Unknown(Unproved::DependsOnChoices)
    }

    /// An input on which the candidate seems to be wrong.
    fn counterexample(&self, solver: &dyn Solver, guesses: &[Guess]) -> Result<Option<Case>, Unproved> {
        if self.original.is_cross_lane() || self.candidate.is_cross_lane() {
            return Err(Unproved::CrossLane);
        }
        if let Some(reason) = validity::fault(self.original.function(), self.candidate.function()) {
            return Err(Unproved::Invalid(reason));
        }
        let dynamic = self.original.dynamic_modes();
        for flushes in (0..=dynamic).filter(|flushes| flushes & !dynamic == 0) {
            let mut settings = Case { exploited_flags: FAST_MATH, flushes, ..Case::default() }.settings();
            settings.step_limit = if solver.is_on_a_budget() { STEP_LIMIT } else { settings.step_limit };
            let is_wrong = |symbols: &Symbols| self.violation(symbols, settings, guesses);
            if let Some(inputs) = satisfy(None, &self.implicit, Some(solver), &is_wrong)? {
                return Ok(Some(Case { inputs, flushes, ..Case::default() }));
            }
        }
        Ok(None)
    }

    /// The condition under which the candidate is wrong, on the path that `symbols` chooses.
    fn violation(&self, symbols: &Symbols, settings: Settings, guesses: &[Guess]) -> Result<Goal, Stop> {
        symbols.formula.begin(false);
        let candidate = self.candidate.run(symbols, self.candidate_settings(settings, 0));
        let differs = |original: &Outcome, reading: Reading, name: &str| -> Result<(Bits, bool), Stop> {
            match (original.stop, candidate.stop) {
                (Some(Stop::Undefined(..) | Stop::Endless), _) => return Ok((false.into(), false)),
                (Some(stop), _) if stop != Stop::Trap => return Err(stop),
                (_, Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_)))) => return Err(stop),
                _ => {}
            }
            let any_address = |width| symbols.variable(name, width);
            let pair = Pair {
                any_address: Some(&any_address),
                ..self.pair(original, &candidate, symbols, settings)
            };
            let mut findings = Findings::new(reading);
            let is_certain = pair.compare(&mut findings).is_err();
            Ok((findings.wrong.or(&is_certain.into()).or(&candidate.undefined), findings.has_open_bits))
        };
        symbols.formula.begin(true);
        let tracked = self.original.run(symbols, settings);
        let (wrong, has_open_bits) = differs(&tracked, &nominal, "address")?;
        if !has_frozen(&tracked) && (tracked.choices.is_empty() || !has_open_bits) {
            return Ok(Goal { wanted: wrong, excluded: tracked.undefined });
        }
        let excluded = if has_frozen(&tracked) { false.into() } else { tracked.undefined };
        let mut goal = Goal { wanted: true.into(), excluded };
        for (index, guess) in guesses.iter().enumerate() {
            let choose = |number, mask: &Bits| guess.bits(number, mask.width(), &candidate);
            let hooks = Hooks { choose: Some(&choose), ..Hooks::default() };
            let original = self.original.run_with_hooks(symbols, settings, hooks);
            let (wrong, _) = differs(&original, reading_after(&original), &format!("address {index}"))?;
            goal = Goal { wanted: goal.wanted.and(&wrong), excluded: goal.excluded.or(&original.undefined) };
        }
        Ok(goal)
    }
}
