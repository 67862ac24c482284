//! Tries inputs by the million, a column of them at a time.
//!
//! Both functions run once on terms, as for a proof, and the condition that the candidate is wrong
//! becomes a [`Tape`](gisel_interp::Tape). That only picks out suspect inputs. Each is then run alone, and that run decides.
//! The inputs that branches and addresses depend on are numbers, so each tape covers one path and one layout of memory.

mod comparison;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use comparison::{Base, Comparison};
use fastrand::Rng;
use gisel_interp::Columns;
use rayon::prelude::*;

use crate::checker::{Effort, Finding, worst};
use crate::inputs::{ColumnSampler, Sampler};
use crate::{Case, Checker, Evidence, Mismatch, NotExhaustive, TestOptions, Unchecked, Verdict};

/// Gets the number of inputs that are done, and their total. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

const MAX_EXHAUSTIVE_BITS: usize = 32;
const MAX_DRAWN_INPUTS: u64 = 1 << 20;
/// So many inputs are one task for a thread.
const BLOCK: u64 = 1 << 18;
/// How many tapes share the work, if some inputs steer, and how many draws may go to finding them.
const TAPES: u64 = 4;
const TRIES_FOR_TAPES: u64 = 12;
/// A path through loops gets no tape if it has more steps. To make one would take longer than to run it.
const MAX_TAPE_STEPS: u64 = 2_000;
/// The cost of interpreting one instruction, or of checking one float against its tolerance, in tape steps.
const INSTRUCTION_COST: u64 = 100;

const ROWS: u64 = Columns::ROWS as u64;

/// What some rows showed, if none showed a fault.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// The rows in which the original defines some output.
    defined: u64,
    inconclusive: u64,
    bounded: u64,
    worst_ulps: Option<f64>,
    /// The work that was done outside the tape, in tape steps.
    work: u64,
}

enum Setback {
    Fault(Box<(Case, Mismatch)>),
    Unchecked(Unchecked),
}

impl Checker<'_> {
    /// Like [`Checker::test`], and then tries every value of the input bits that the original reads, if
    /// they are at most 32. It uses all threads of the current pool.
    pub fn test_exhaustively(&self, options: &TestOptions, progress: Progress) -> Verdict {
        let mut evidence = match self.test(&TestOptions { column_work: 0, ..*options }) {
            Verdict::Tested(evidence) if !evidence.exhaustive => evidence,
            verdict => return verdict,
        };
        let mut sampler = Sampler::new(self, options.seed, 0);
        evidence.not_exhaustive = match sampler.read.as_ref().map(Vec::len) {
            Some(..=MAX_EXHAUSTIVE_BITS) => {
                let base = Base::draw(&mut sampler, 0).filter(Base::is_only_one);
                let comparison = base.and_then(|base| Comparison::new(self, &sampler, base));
                return self.enumerate(comparison.as_ref(), &sampler, options, evidence, progress);
            }
            Some(read) => Some(NotExhaustive::TooManyBits { read, limit: MAX_EXHAUSTIVE_BITS }),
            None => Some(NotExhaustive::NotOnlyRegisters),
        };
        Verdict::Tested(evidence)
    }

    /// Tries as many further inputs as [`TestOptions::column_work`] allows, and adds them to `evidence`.
    pub(crate) fn test_in_bulk(
        &self,
        sampler: &mut Sampler,
        options: &TestOptions,
        mut evidence: Evidence,
    ) -> Verdict {
        let is_worthwhile = !evidence.exhaustive
            && options.column_work / ROWS > self.candidate.function().insts().count() as u64;
        if !is_worthwhile || sampler.lanes.is_some() {
            return Verdict::Tested(evidence);
        }
        let (mut tally, mut rng, mut tapes, mut source) =
            (Tally::default(), Rng::with_seed(options.seed), 0, None);
        for index in 0..TRIES_FOR_TAPES {
            let Some(base) = Base::draw(sampler, index).filter(|_| tapes < TAPES) else { break };
            let base = base.with_step_limit(MAX_TAPE_STEPS.min(options.column_work / ROWS / TAPES));
            let share = if base.is_only_one() { TAPES } else { 1 };
            let Some(comparison) = Comparison::new(self, sampler, base) else {
                // Another try may avoid undefined behaviour, but only if some input steers.
                if share == TAPES { break } else { continue }
            };
            let (cost, budget) = (comparison.cost(), options.column_work / TAPES * share);
            let rows = (budget / cost).min(MAX_DRAWN_INPUTS / TAPES * share);
            let values = sampler.read.as_ref().and_then(|bits| 1u64.checked_shl(bits.len() as u32));
            if share == TAPES && values.is_some_and(|all| all <= rows) {
                return self.enumerate(Some(&comparison), sampler, options, evidence, &|_, _| {});
            }
            let (mut columns, source) =
                (comparison.columns(), source.get_or_insert_with(|| ColumnSampler::new(sampler)));
            (tapes, tally.work) = (tapes + share, 0);
            for batch in 0..rows / ROWS {
                source.fill(sampler, &mut columns, batch);
                match comparison.judge(sampler, &mut columns, &mut rng, &mut tally) {
                    Err(Setback::Fault(fault)) => return self.refuted_by(*fault, options),
                    Ok(()) if batch * ROWS * cost + tally.work < budget => {}
                    _ => break,
                }
            }
        }
        evidence.bounded += tally.bounded;
        evidence.inputs += tally.defined.saturating_sub(tally.inconclusive);
        evidence.inconclusive += tally.inconclusive;
        evidence.worst_ulps = worst(evidence.worst_ulps, tally.worst_ulps);
        Verdict::Tested(evidence)
    }

    /// Tries every value of the bits that the original reads. Without a tape, it runs each value alone.
    fn enumerate(
        &self,
        comparison: Option<&Comparison>,
        sampler: &Sampler,
        options: &TestOptions,
        evidence: Evidence,
        progress: Progress,
    ) -> Verdict {
        let bits = sampler.read.as_deref().unwrap_or_default();
        let (total, done, worst_ulps) =
            (1u64 << bits.len(), AtomicU64::new(0), Mutex::new(evidence.worst_ulps));
        let bounded = AtomicU64::new(0);
        let block = |number: u64| {
            let (values, mut tally) = (number * BLOCK..total.min((number + 1) * BLOCK), Tally::default());
            let seed = options.seed ^ number;
            let outcome = match comparison {
                Some(comparison) => comparison.count_through(sampler, values.clone(), bits, seed, &mut tally),
                None => {
                    let mut sampler = Sampler::new(self, seed, 0);
                    let mut cases = values.clone().map(|value| sampler.case_of_value(value));
                    cases.try_for_each(|case| self.judge_alone(case, &mut tally))
                }
            };
            if let Ok(mut so_far) = worst_ulps.lock() {
                *so_far = worst(*so_far, tally.worst_ulps);
            }
            bounded.fetch_add(tally.bounded, Ordering::Relaxed);
            let count = values.end - values.start;
            progress(done.fetch_add(count, Ordering::Relaxed) + count, total);
            let unchecked = (tally.inconclusive > 0).then_some(Unchecked::UsesApproximation);
            outcome.err().or(unchecked.map(Setback::Unchecked))
        };
        let numbers = (0..total.div_ceil(BLOCK) as usize).into_par_iter();
        match numbers.find_map_first(|number| block(number as u64)) {
            Some(Setback::Fault(fault)) => self.refuted_by(*fault, options),
            Some(Setback::Unchecked(reason)) => Verdict::Unchecked(reason),
            None => {
                let worst_ulps = worst_ulps.into_inner().unwrap_or_default();
                let bounded = bounded.into_inner().min(total);
                Verdict::Tested(Evidence {
                    inputs: total,
                    exhaustive: bounded == 0,
                    bounded,
                    worst_ulps,
                    ..evidence
                })
            }
        }
    }

    fn refuted_by(&self, (case, mismatch): (Case, Mismatch), options: &TestOptions) -> Verdict {
        Verdict::Refuted(self.shrink(case, mismatch, options, Effort::Bound))
    }

    /// Runs one case under each approximation.
    fn judge_alone(&self, mut case: Case, tally: &mut Tally) -> Result<(), Setback> {
        for &approximation in self.approximations() {
            case.approximation = approximation;
            let trial = self.trial(&case, Effort::Bound);
            tally.work += trial.work * INSTRUCTION_COST;
            match trial.finding {
                Finding::Differs(mismatch) => return Err(Setback::Fault(Box::new((case, mismatch)))),
                Finding::CannotRun(stop) => return Err(Setback::Unchecked(Unchecked::Stopped(stop))),
                Finding::Inconclusive => tally.inconclusive += 1,
                Finding::Agrees { worst_ulps } => tally.worst_ulps = worst(tally.worst_ulps, worst_ulps),
                Finding::Bounded => tally.bounded += 1,
                Finding::Vacuous(_) => {}
            }
        }
        Ok(())
    }
}
