//! The comparison of two functions, as a tape.

use std::cell::RefCell;
use std::ops::Range;

use fastrand::Rng;
use gisel_interp::{Allowed, Bits, Columns, Environment, Formula, Tape, Unit, Value};
use gisel_mir::ApInt;

use super::{INSTRUCTION_COST, Setback, Tally};
use crate::checker::worst;
use crate::compare::{Findings, nominal};
use crate::inputs::{Draft, Placement, Planter, Row, Sampler, bits_in, laid_out};
use crate::{Case, Checker, Unchecked};

/// Undefined values take their bits from so many words in turn.
const UNDEF_WORDS: usize = 3;

/// What is the same in all rows of a tape.
pub(super) struct Base {
    case: Case,
    /// Which input bits are, and their values.
    mask: Row,
    row: Row,
}

/// Its variables are the words of a row, then the undef bits. Its results are whether a row is suspect, whether
/// the original defines any output in it, and then three for each float with a tolerance: the original's nominal
/// value, the candidate's value, and its poison bits.
pub(super) struct Comparison<'c> {
    checker: &'c Checker<'c>,
    base: Base,
    tape: Tape,
    /// The first result of each such float. They are grouped by the original's value, because its
    /// tolerance is costly to compute.
    floats: Vec<Vec<usize>>,
    /// Whether the tape only checks a bound on what the original can make of undef.
    is_bound: bool,
}

impl Base {
    /// `None` if no input would be left to vary.
    pub fn draw(sampler: &mut Sampler, index: u64) -> Option<Base> {
        Some(Base {
            mask: sampler.steering_bits()?,
            row: sampler.draw_row(index, None),
            case: sampler.surroundings(index),
        })
    }

    pub fn with_step_limit(self, steps: u64) -> Base {
        Base { case: Case { step_limit: Some(steps), ..self.case }, ..self }
    }

    /// Whether no input bit is fixed.
    pub fn is_only_one(&self) -> bool {
        self.mask.iter().all(|&word| word == 0)
    }
}

impl<'c> Comparison<'c> {
    /// `None` if the original is undefined on `base`, or the bits that it leaves open steer after all.
    pub fn new(checker: &'c Checker<'c>, sampler: &Sampler, base: Base) -> Option<Comparison<'c>> {
        let formula = Formula::for_columns();
        let words = (0..base.row.len() + UNDEF_WORDS)
            .map(|index| formula.uninterpreted(&format!("word {index}"), &[], 64));
        let variables =
            Variables { formula: &formula, words: words.collect(), units: &sampler.units, base: &base };
        let source = |_, bits| variables.bits(bits);
        let planter = Planter::new(&sampler.layout, &source, &variables);
        // A tolerance cannot be written as a term, so floats are left out of the condition and checked by row.
        let floats = RefCell::new(Vec::new());
        let without_floats = |expected: &Value, actual: &Value| {
            let (mut settled, mut floats) = (nominal(expected, actual), floats.borrow_mut());
            for (offset, exact) in formula.floats_in(expected.bits()) {
                let float = settled.extract(offset, exact.width());
                settled = settled.insert(offset, &exact.clone().into());
                let triple = [exact, float.bits().clone(), float.unknown().clone()];
                let is_new = !floats.contains(&triple);
                floats.extend(is_new.then_some(triple));
            }
            settled
        };
        let (mut wrong, mut defined, mut is_bound) = (Bits::from(false), Bits::from(false), false);
        for &approximation in checker.distinct_approximations() {
            let settings = Case { approximation, ..base.case.clone() }.settings();
            let original = planter.run(&checker.original, settings);
            (original.stop.is_none() && !original.uses_approximation).then_some(())?;
            let candidate =
                checker.candidate.run(&planter, checker.candidate_settings(settings, original.work));
            let (mut findings, is_defined) = (Findings::new(&without_floats), original.undefined.not());
            checker.pair(&original, &candidate, &planter, settings).compare(&mut findings).ok()?;
            wrong = wrong.or(&findings.wrong.or(&candidate.undefined).and(&is_defined));
            defined = defined.or(&findings.defined.and(&is_defined));
            is_bound |= findings.has_open_bits && original.choices.iter().any(|choice| !choice.is_frozen);
        }
        let results: Vec<Bits> = [wrong, defined].into_iter().chain(floats.take().concat()).collect();
        let tape = Tape::new(&formula, &variables.words, &results)?;
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in (2..results.len()).step_by(3) {
            match groups.iter_mut().find(|group| results[group[0]] == results[index]) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        Some(Comparison { checker, base, tape, floats: groups, is_bound })
    }

    pub fn cost(&self) -> u64 {
        self.tape.cost()
    }

    pub fn columns(&self) -> Columns<'_> {
        self.tape.columns()
    }

    /// Checks the inputs in which `bits` have `values`.
    pub fn count_through(
        &self,
        sampler: &Sampler,
        values: Range<u64>,
        bits: &[u32],
        seed: u64,
        tally: &mut Tally,
    ) -> Result<(), Setback> {
        let (mut columns, mut rng, placement) =
            (self.tape.columns(), Rng::with_seed(seed), Placement::new(bits));
        values.step_by(Columns::ROWS).try_for_each(|first| {
            (0..self.base.row.len()).for_each(|index| columns.variable(index).fill(rng.u64(..)));
            placement.write(&mut columns, &std::array::from_fn(|row| first + row as u64));
            self.judge(sampler, &mut columns, &mut rng, tally)
        })
    }

    /// Checks the inputs that have been written to `columns`.
    pub fn judge(
        &self,
        sampler: &Sampler,
        columns: &mut Columns,
        rng: &mut Rng,
        tally: &mut Tally,
    ) -> Result<(), Setback> {
        let (Base { case, mask, row: fixed }, undef_bits) =
            (&self.base, [(); UNDEF_WORDS].map(|()| rng.u64(..)));
        (mask.len()..).zip(undef_bits).for_each(|(index, word)| columns.variable(index).fill(word));
        columns.run().ok_or(Setback::Unchecked(Unchecked::MalformedFloat))?;
        let defined = columns.result(1).iter().sum::<u64>();
        tally.defined += defined;
        tally.bounded += if self.is_bound { defined } else { 0 };
        let mut suspects: Vec<usize> = nonzero_rows(columns.result(0)).collect();
        self.floats.iter().for_each(|group| judge_floats(columns, group, tally, &mut suspects));
        suspects.into_iter().try_for_each(|row| {
            let word =
                |index: usize| columns.variable(index)[row] & !mask[index] | fixed[index] & mask[index];
            let (words, mut case) = ((0..mask.len()).map(word).collect(), case.clone());
            case.inputs.undef_bits = undef_bits.map(|word| ApInt::new(64, word.into())).to_vec();
            self.checker.judge_alone(sampler.plant(Draft { case, rows: vec![words] }).0, tally)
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

/// An environment whose registers and undef bits are variables, except for the bits that are fixed.
struct Variables<'v> {
    formula: &'v Formula,
    words: Vec<Bits>,
    units: &'v [Unit],
    base: &'v Base,
}

impl Variables<'_> {
    fn bits(&self, bits: Range<u32>) -> Bits {
        let place = |&bit: &u32| (bit / 64, self.base.mask[bit as usize / 64] >> (bit % 64) & 1 == 1);
        let part = |run: &[u32]| match (place(&run[0]), run[0], run.len() as u32) {
            ((_, true), start, width) => bits_in(&self.base.row, start..start + width),
            ((word, false), start, width) => self.words[word as usize].extract(start % 64, width),
        };
        Vec::from_iter(bits).chunk_by(|a, b| place(a) == place(b)).map(part).collect()
    }

    /// The base's inputs, if `arguments` are numbers. Otherwise the result is unknown, and there is no tape.
    fn ask(&self, arguments: &[&Bits], width: u32, ask: impl FnOnce(&dyn Environment) -> Bits) -> Bits {
        match arguments.iter().all(|it| it.to_int().is_some()) {
            true => ask(&self.base.case.inputs),
            false => self.formula.uninterpreted("unknown", &[], width),
        }
    }
}

impl Environment for Variables<'_> {
    fn register(&self, unit: Unit, _: usize) -> Bits {
        let start = laid_out(self.units).find(|it| *it.0 == unit).map(|it| it.1);
        start.map_or(Bits::zero(unit.width), |start| self.bits(start..start + unit.width))
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        self.ask(&[address], 8, |inputs| inputs.byte(space, address))
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        let word = &self.words[self.base.row.len() + index % UNDEF_WORDS];
        (1..width.div_ceil(64)).fold(word.clone(), |all, _| all.concat(word)).zext(width)
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        self.ask(arguments, width, |inputs| inputs.opaque(name, arguments, width))
    }
}
