//! Evaluates terms for many inputs at once.
//!
//! A run on terms leaves the definitions of its instructions as a [`Formula`]. A [`Tape`] is the part of
//! that which some results need. Each of its steps is one loop over columns of numbers, which the
//! compiler turns into vector instructions.

mod floats;

use std::sync::Arc;

pub(crate) use floats::{FloatCall, Kernel};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::value::{Atom, Term};
use crate::{Allowed, Bits, Formula};

/// A straight line of steps from some variables to some results.
pub struct Tape {
    /// Each writes the column of its own index. The variables come first.
    steps: Vec<Step>,
    results: Vec<usize>,
}

struct Step {
    width: u32,
    source: Source,
}

enum Source {
    Variable,
    Constant(Bits),
    /// No operand and no result has more than 64 bits.
    Narrow(Term<usize>),
    Wide(Term<usize>),
    Float(Arc<FloatCall>, Vec<usize>),
}

/// The values of all steps of a [`Tape`], for [`Columns::ROWS`] inputs.
pub struct Columns<'t> {
    tape: &'t Tape,
    columns: Vec<Column>,
}

/// Only one of the two is in use, as the width decides.
#[derive(Default)]
struct Column {
    narrow: Vec<u64>,
    wide: Vec<Bits>,
}

impl Tape {
    /// `None` unless `results` depend on no unknown but `variables`, and all those have at most 64 bits.
    pub fn new(formula: &Formula, variables: &[Bits], results: &[Bits]) -> Option<Tape> {
        let definitions = formula.definitions();
        let mut places: FxHashMap<Atom, usize> = variables.iter().map(Bits::atom).zip(0..).collect();
        let mut needed = vec![false; definitions.len()];
        let mut pending: Vec<Atom> = results.iter().map(Bits::atom).collect();
        while let Some(atom) = pending.pop() {
            if let Atom::Term(_, number) = atom
                && !places.contains_key(&atom)
                && !std::mem::replace(&mut needed[number as usize], true)
            {
                pending.extend_from_slice(definitions[number as usize].1.operands());
            }
        }
        let mut steps: Vec<Step> = variables
            .iter()
            .map(|variable| Step { width: variable.width(), source: Source::Variable })
            .collect();
        for (number, (width, term)) in (0..).zip(&definitions).filter(|&(number, _)| needed[number as usize])
        {
            let is_narrow = *width <= 64 && term.operands().iter().all(|operand| operand.width() <= 64);
            let source = match term.map(|operand| place_of(operand, &mut places, &mut steps)) {
                Term::Call(_, arguments) if arguments.len() > FloatCall::MOST_ARGUMENTS => return None,
                Term::Call(function, arguments) => Source::Float(formula.float_call(function)?, arguments),
                term if is_narrow => Source::Narrow(term),
                term => Source::Wide(term),
            };
            places.insert(Atom::Term(*width, number), steps.len());
            steps.push(Step { width: *width, source });
        }
        let is_narrow = variables.iter().chain(results).all(|bits| bits.width() <= 64);
        let results =
            results.iter().map(|result| place_of(&result.atom(), &mut places, &mut steps)).collect();
        is_narrow.then_some(Tape { steps, results })
    }

    /// About how long one input takes, in units of the cheapest step.
    pub fn cost(&self) -> u64 {
        let cost = |step: &Step| match &step.source {
            Source::Variable | Source::Narrow(_) => 1,
            Source::Constant(_) => 0,
            Source::Float(call, _) if call.operation.kernel.is_some() => 4,
            Source::Float(..) | Source::Wide(_) => 64,
        };
        self.steps.iter().map(cost).sum()
    }

    /// Room to run in. Each thread needs its own.
    pub fn columns(&self) -> Columns<'_> {
        let column = |step: &Step| {
            let value = if let Source::Constant(value) = &step.source {
                value.clone()
            } else {
                Bits::zero(step.width)
            };
            match value.to_u64().filter(|_| step.width <= 64) {
                Some(value) => Column { narrow: vec![value; Columns::ROWS], wide: Vec::new() },
                None => Column { narrow: Vec::new(), wide: vec![value; Columns::ROWS] },
            }
        };
        Columns { tape: self, columns: self.steps.iter().map(column).collect() }
    }
}

/// A term has its place by now. A number gets one here.
fn place_of(atom: &Atom, places: &mut FxHashMap<Atom, usize>, steps: &mut Vec<Step>) -> usize {
    if let Atom::Number(number) = atom
        && !places.contains_key(atom)
    {
        places.insert(atom.clone(), steps.len());
        steps.push(Step { width: number.width(), source: Source::Constant(number.clone().into()) });
    }
    places[atom]
}

impl Columns<'_> {
    /// The number of inputs in one run. The columns of a typical expansion then fit the processor's cache.
    pub const ROWS: usize = 256;

    /// The values of variable `index`, which must fit its width.
    pub fn variable(&mut self, index: usize) -> &mut [u64] {
        &mut self.columns[index].narrow
    }

    /// The values of result `index`, after a run.
    pub fn result(&self, index: usize) -> &[u64] {
        &self.columns[self.tape.results[index]].narrow
    }

    /// What else result `index`, one of [`Formula::floats_in`], is allowed to be in `row`.
    pub fn allowed(&self, index: usize, row: usize) -> Option<Allowed> {
        let Source::Float(call, arguments) = &self.tape.steps[self.tape.results[index]].source else {
            return None;
        };
        Some(call.evaluate(arguments.iter().map(|&argument| self.cell(argument, row)))?.1)
    }

    /// Computes the results from the variables. `None` if a float operation does not take its operands.
    pub fn run(&mut self) -> Option<()> {
        for (index, step) in self.tape.steps.iter().enumerate() {
            let mut column = std::mem::take(&mut self.columns[index]);
            match &step.source {
                Source::Variable | Source::Constant(_) => {}
                Source::Narrow(term) => self.narrow(term, step.width, &mut column.narrow),
                Source::Wide(term) => column.fill(|row| Some(self.wide(term, step.width, row)))?,
                Source::Float(call, arguments) => {
                    let typed = |&at: &usize| (self.tape.steps[at].width, &self.columns[at].narrow[..]);
                    let columns: SmallVec<[_; 4]> = arguments.iter().map(typed).collect();
                    if call.on_columns(&columns, &mut column.narrow).is_none() {
                        let cells = |row| {
                            arguments.iter().map(move |&at| (at, row)).map(|(at, row)| self.cell(at, row))
                        };
                        column.fill(|row| Some(call.evaluate(cells(row))?.0))?;
                    }
                }
            }
            self.columns[index] = column;
        }
        Some(())
    }

    fn narrow(&self, term: &Term<usize>, width: u32, results: &mut [u64]) {
        let column = |index: usize| &self.columns[index].narrow[..];
        match *term {
            Term::Binary(name, [a, b]) => Bits::named_on_columns(name, width, column(a), column(b), results),
            Term::Equals([a, b]) => zip([a, b].map(column), results, |[a, b]| (a == b).into()),
            Term::Less([a, b]) => zip([a, b].map(column), results, |[a, b]| (a < b).into()),
            Term::Select(operands) => {
                zip(operands.map(column), results, |[holds, a, b]| b ^ (a ^ b) & holds.wrapping_neg());
            }
            Term::Extract(offset, [whole]) => {
                zip([column(whole)], results, |[whole]| whole >> offset & u64::MAX >> (64 - width));
            }
            Term::Concat([low, high]) => {
                let shift = self.tape.steps[low].width;
                zip([low, high].map(column), results, |[low, high]| low | high << shift);
            }
            Term::Call(..) => unreachable!("a call is a step of its own kind"),
        }
    }

    fn wide(&self, term: &Term<usize>, width: u32, row: usize) -> Bits {
        match term.map(|&operand| self.cell(operand, row)) {
            Term::Binary(name, [a, b]) => a.named(name, &b),
            Term::Equals([a, b]) => a.equals(&b),
            Term::Less([a, b]) => a.ult(&b),
            Term::Select([condition, a, b]) => condition.select(&a, &b),
            Term::Extract(offset, [whole]) => whole.extract(offset, width),
            Term::Concat([low, high]) => low.concat(&high),
            Term::Call(..) => unreachable!("a call is a step of its own kind"),
        }
    }

    #[inline]
    fn cell(&self, index: usize, row: usize) -> Bits {
        let (Column { narrow, wide }, width) = (&self.columns[index], self.tape.steps[index].width);
        narrow.get(row).map_or_else(|| wide[row].clone(), |&value| Bits::new(width, value))
    }
}

impl Column {
    fn fill(&mut self, value: impl Fn(usize) -> Option<Bits>) -> Option<()> {
        for (row, cell) in self.narrow.iter_mut().enumerate() {
            *cell = value(row)?.to_u64()?;
        }
        self.wide.iter_mut().enumerate().try_for_each(|(row, cell)| value(row).map(|value| *cell = value))
    }
}

/// The one loop of every step. With its length known, it has no bounds checks to hinder vectorization.
#[inline(always)]
fn zip<const N: usize>(operands: [&[u64]; N], results: &mut [u64], f: impl Fn([u64; N]) -> u64) {
    let operands = operands.map(|operand| &operand[..Columns::ROWS]);
    for (row, result) in results[..Columns::ROWS].iter_mut().enumerate() {
        *result = f(std::array::from_fn(|index| operands[index][row]));
    }
}
