//! Tries inputs by the million, a column of them at a time.
//!
//! Both functions run once on terms, as for a proof, and the condition that the candidate is wrong
//! becomes a [`Tape`]. That only picks out suspect inputs. Each is then run alone, and that run decides.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use gisel_interp::{Allowed, Bits, Columns, Environment, Formula, Memory, Tape, Unit};
use gisel_mir::ApInt;
use rayon::prelude::*;

use crate::checker::{Finding, worst};
use crate::compare::Pair;
use crate::inputs::{ColumnSampler, Placement, Sampler};
use crate::{Case, Checker, Evidence, Mismatch, NotExhaustive, TestOptions, Unchecked, Verdict, mismatch};

/// Gets the number of inputs that are done, and their total. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

const MAX_EXHAUSTIVE_BITS: usize = 32;
const MAX_DRAWN_INPUTS: u64 = 1 << 20;
/// So many inputs are one task for a thread.
const BLOCK: u64 = 1 << 18;
/// Undefined values take their bits from so many words in turn.
const UNDEF_WORDS: usize = 3;
/// The cost of interpreting one instruction, or of checking one float against its tolerance, in tape steps.
const INSTRUCTION_COST: u64 = 100;

const ROWS: u64 = Columns::ROWS as u64;

/// The comparison of two functions, as a tape. Its variables are the input registers, then the undef bits.
/// Its results are whether a row is suspect, whether the original defines any output in it, and then three
/// for each float with a tolerance: the original's nominal value, the candidate's value, and its poison bits.
struct Comparison<'c> {
    checker: &'c Checker<'c>,
    units: Vec<Unit>,
    tape: Tape,
    /// The first result of each such float. They are grouped by the original's value, because its
    /// tolerance is costly to compute.
    floats: Vec<Vec<usize>>,
}

/// What some rows showed, if none showed a fault.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// The rows in which the original defines some output.
    defined: u64,
    inconclusive: u64,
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
        let sampler = Sampler::new(self, options.seed, 0);
        evidence.not_exhaustive = match sampler.read.as_ref().map(Vec::len) {
            Some(..=MAX_EXHAUSTIVE_BITS) => {
                let comparison = Comparison::new(self, &sampler);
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
        let Some(comparison) = is_worthwhile.then(|| Comparison::new(self, sampler)).flatten() else {
            return Verdict::Tested(evidence);
        };
        let cost = comparison.tape.cost();
        let rows = (options.column_work / cost).min(MAX_DRAWN_INPUTS);
        let values = sampler.read.as_ref().and_then(|bits| 1u64.checked_shl(bits.len() as u32));
        if values.is_some_and(|all| all <= rows) {
            return self.enumerate(Some(&comparison), sampler, options, evidence, &|_, _| {});
        }
        let (mut columns, mut source) = (comparison.tape.columns(), ColumnSampler::new(sampler));
        let (mut tally, mut rng) = (Tally::default(), Rng::with_seed(options.seed));
        for batch in 0..rows / ROWS {
            source.fill(&mut columns, batch);
            match comparison.judge(&mut columns, &mut rng, &mut tally) {
                Err(Setback::Fault(fault)) => {
                    return Verdict::Refuted(self.shrink(fault.0, fault.1, options));
                }
                Ok(()) if batch * ROWS * cost + tally.work < options.column_work => {}
                _ => break,
            }
        }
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
        let block = |number: u64| {
            let (values, mut tally) = (number * BLOCK..total.min((number + 1) * BLOCK), Tally::default());
            let seed = options.seed ^ number;
            let outcome = match comparison {
                Some(comparison) => comparison.count_through(values.clone(), bits, seed, &mut tally),
                None => {
                    let mut sampler = Sampler::new(self, seed, 0);
                    let mut cases = values.clone().map(|value| sampler.case_of_value(value));
                    cases.try_for_each(|case| self.judge_alone(case, &mut tally))
                }
            };
            if let Ok(mut so_far) = worst_ulps.lock() {
                *so_far = worst(*so_far, tally.worst_ulps);
            }
            let count = values.end - values.start;
            progress(done.fetch_add(count, Ordering::Relaxed) + count, total);
            let unchecked = (tally.inconclusive > 0).then_some(Unchecked::UsesApproximation);
            outcome.err().or(unchecked.map(Setback::Unchecked))
        };
        let numbers = (0..total.div_ceil(BLOCK) as usize).into_par_iter();
        match numbers.find_map_first(|number| block(number as u64)) {
            Some(Setback::Fault(fault)) => Verdict::Refuted(self.shrink(fault.0, fault.1, options)),
            Some(Setback::Unchecked(reason)) => Verdict::Unchecked(reason),
            None => {
                let worst_ulps = worst_ulps.into_inner().unwrap_or_default();
                Verdict::Tested(Evidence { inputs: total, exhaustive: true, worst_ulps, ..evidence })
            }
        }
    }

    /// Runs one case under each approximation.
    fn judge_alone(&self, mut case: Case, tally: &mut Tally) -> Result<(), Setback> {
        for &approximation in self.approximations() {
            case.approximation = approximation;
            let trial = self.trial(&case);
            tally.work += trial.work * INSTRUCTION_COST;
            match trial.finding {
                Finding::Differs(mismatch) => return Err(Setback::Fault(Box::new((case, mismatch)))),
                Finding::CannotRun(stop) => return Err(Setback::Unchecked(Unchecked::Stopped(stop))),
                Finding::Inconclusive => tally.inconclusive += 1,
                Finding::Agrees { worst_ulps } => tally.worst_ulps = worst(tally.worst_ulps, worst_ulps),
                Finding::Vacuous(_) => {}
            }
        }
        Ok(())
    }
}

impl<'c> Comparison<'c> {
    /// `None` for functions that branch on their inputs, have effects, or reach memory outside the stack.
    fn new(checker: &'c Checker<'c>, sampler: &Sampler) -> Option<Comparison<'c>> {
        sampler.read.as_ref()?;
        let formula = Formula::for_columns();
        let variables = Variables { formula: &formula, units: &sampler.units };
        let (mut wrong, mut defined, mut floats) = (Bits::from(false), Bits::from(false), Vec::new());
        for &approximation in checker.distinct_approximations() {
            let settings = Case { approximation, ..Case::default() }.settings();
            let original = checker.original.run(&variables, settings);
            let candidate = checker.run_candidate(&variables, settings, original.work);
            let pair =
                Pair { original: &original, candidate: &candidate, environment: &variables, is_wave: false };
            let is_local = pair.stores().all(|(_, address, _)| Memory::is_stack(address).to_u64() == Some(1));
            (is_local && original.stop.is_none() && !original.uses_approximation).then_some(())?;
            let mut violation = candidate.undefined.clone();
            let compared = pair.state_and_effects(&mut |_, ty, expected, actual| {
                // A tolerance cannot be written as a term, so floats are left out here and checked by row.
                let mut settled = actual.clone();
                for (offset, nominal) in formula.floats_in(expected.bits()) {
                    let float = actual.extract(offset, nominal.width());
                    settled = settled.insert(offset, &nominal.clone().into());
                    let triple = [nominal, float.bits().clone(), float.unknown().clone()];
                    floats.extend((!floats.contains(&triple)).then_some(triple));
                }
                violation = violation.or(&mismatch::violates(ty, expected, &settled));
                defined = defined.or(&expected.unknown().not().any().and(&original.undefined.not()));
                Ok(())
            });
            compared.ok()?;
            wrong = wrong.or(&violation.and(&original.undefined.not()));
        }
        let units = sampler.units.iter().map(|&unit| variables.register(unit, 0));
        let inputs: Vec<Bits> =
            units.chain((0..UNDEF_WORDS).map(|index| variables.undef_bits(index, 64))).collect();
        let results: Vec<Bits> = [wrong, defined].into_iter().chain(floats.concat()).collect();
        let tape = Tape::new(&formula, &inputs, &results)?;
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in (2..results.len()).step_by(3) {
            match groups.iter_mut().find(|group| results[group[0]] == results[index]) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        Some(Comparison { checker, units: sampler.units.clone(), tape, floats: groups })
    }

    fn count_through(
        &self,
        values: Range<u64>,
        bits: &[u32],
        seed: u64,
        tally: &mut Tally,
    ) -> Result<(), Setback> {
        let (mut columns, mut rng) = (self.tape.columns(), Rng::with_seed(seed));
        let placement = Placement::new(&self.units, bits);
        values.step_by(Columns::ROWS).try_for_each(|first| {
            for (index, unit) in self.units.iter().enumerate() {
                columns.variable(index).fill(rng.u64(..) >> (64 - unit.width));
            }
            placement.write(&mut columns, &std::array::from_fn(|row| first + row as u64));
            self.judge(&mut columns, &mut rng, tally)
        })
    }

    /// Checks the inputs that have been written to `columns`.
    fn judge(&self, columns: &mut Columns, rng: &mut Rng, tally: &mut Tally) -> Result<(), Setback> {
        let undef_bits: [u64; UNDEF_WORDS] = std::array::from_fn(|_| rng.u64(..));
        (self.units.len()..).zip(undef_bits).for_each(|(index, word)| columns.variable(index).fill(word));
        columns.run().ok_or(Setback::Unchecked(Unchecked::MalformedFloat))?;
        tally.defined += columns.result(1).iter().sum::<u64>();
        let mut suspects: Vec<usize> = nonzero_rows(columns.result(0)).collect();
        self.floats.iter().for_each(|group| judge_floats(columns, group, tally, &mut suspects));
        suspects.into_iter().try_for_each(|row| {
            let mut case = Case::default();
            for (index, unit) in self.units.iter().enumerate() {
                let value = ApInt::new(unit.width, columns.variable(index)[row].into());
                case.inputs.registers.insert(unit.name, vec![value]);
            }
            case.inputs.undef_bits = undef_bits.map(|word| ApInt::new(64, word.into())).to_vec();
            self.checker.judge_alone(case, tally)
        })
    }
}

/// Adds the rows in which one of the candidate's floats is not among those that the original allows.
fn judge_floats(columns: &Columns, group: &[usize], tally: &mut Tally, suspects: &mut Vec<usize>) {
    let nominal = columns.result(group[0]);
    let mut differences = [0; Columns::ROWS];
    for &index in group {
        let rows = nominal.iter().zip(columns.result(index + 1)).zip(columns.result(index + 2));
        for (difference, ((nominal, actual), poison)) in differences.iter_mut().zip(rows) {
            *difference |= nominal ^ actual | poison;
        }
    }
    for row in nonzero_rows(&differences) {
        tally.work += INSTRUCTION_COST;
        let allowed = columns.allowed(group[0], row);
        for &index in group {
            match (&allowed, columns.result(index + 1)[row], columns.result(index + 2)[row]) {
                (_, actual, 0) if actual == nominal[row] => {}
                (Some(Allowed::Poison), ..) | (Some(Allowed::Unspecified), _, 0) => {}
                (Some(Allowed::Within(tolerance)), actual, 0) if tolerance.allows(actual) => {
                    tally.worst_ulps = worst(tally.worst_ulps, tolerance.measured_error(actual));
                }
                _ => suspects.push(row),
            }
        }
    }
}

/// The rows that are not zero. Mostly there are none, which a vectorized pass finds out first.
fn nonzero_rows(column: &[u64]) -> impl Iterator<Item = usize> {
    let count = if column.iter().fold(0, |any, value| any | value) == 0 { 0 } else { column.len() };
    (0..count).filter(|&row| column[row] != 0)
}

/// An environment whose registers and undef bits are variables. If anything else is read, there is no tape.
struct Variables<'v> {
    formula: &'v Formula,
    units: &'v [Unit],
}

impl Environment for Variables<'_> {
    fn register(&self, unit: Unit, _: usize) -> Bits {
        if self.units.contains(&unit) {
            self.formula.uninterpreted(&format!("${}", unit.name), &[], unit.width)
        } else {
            Bits::zero(unit.width)
        }
    }

    fn byte(&self, _: u32, _: &Bits) -> Bits {
        self.formula.uninterpreted("memory", &[], 8)
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        let word = self.formula.uninterpreted(&format!("undef {}", index % UNDEF_WORDS), &[], 64);
        (1..width.div_ceil(64)).fold(word.clone(), |all, _| all.concat(&word)).zext(width)
    }

    fn opaque(&self, _: &str, _: &[&Bits], width: u32) -> Bits {
        self.formula.uninterpreted("opaque", &[], width)
    }
}
