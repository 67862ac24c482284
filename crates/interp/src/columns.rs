//! Evaluates terms for many inputs at once.
//!
//! A symbolic run records what the function computes as the terms of a [`Formula`]. A [`Tape`] is the part
//! of that which some results need. Each of its steps is one loop over columns of numbers, with a row for
//! each input, which the compiler turns into vector instructions.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::element::{FloatCall, ROWS, zip};
use crate::term::{Atom, BinaryOp, Head, Operator, low_mask};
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
    /// Earlier steps.
    operands: Vec<usize>,
}

enum Source {
    Variable,
    Constant(Bits),
    /// No operand and no result has more than 64 bits.
    Narrow(Operator),
    Wide(Operator),
    Float(Arc<FloatCall>),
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

impl Formula {
    /// The results of float operations that lie whole within `bits`, each with its offset.
    pub fn floats_in(&self, bits: &Bits) -> Vec<(u32, Bits)> {
        let is_float = |(_, part): &(u32, Bits)| matches!(part.definition(), Some((Head::Function(function), _)) if self.float_call(function).is_some());
        bits.parts().into_iter().filter(is_float).collect()
    }

    fn float_call(&self, function: usize) -> Option<Arc<FloatCall>> {
        self.contents().functions[function].clone()?.downcast().ok()
    }
}

impl Tape {
    /// `None` unless `results` can be computed from `variables` alone, and all of these have at most 64 bits.
    pub fn new(formula: &Formula, variables: &[Bits], results: &[Bits]) -> Option<Tape> {
        let mut places: FxHashMap<Atom, usize> = variables.iter().map(Bits::atom).zip(0..).collect();
        let needed = formula.contents().needed_by(results.iter().map(Bits::atom), |_| false);
        let variable = |bits: &Bits| Step { width: bits.width(), source: Source::Variable, operands: vec![] };
        let mut steps: Vec<Step> = variables.iter().map(variable).collect();
        for index in needed {
            let term = formula.contents().terms[index as usize].clone();
            let width = term.sort.width();
            if places.contains_key(&Atom::Term { index, width }) {
                continue;
            }
            let is_narrow = width <= 64 && term.operands.iter().all(|operand| operand.width() <= 64);
            let source = match term.head {
                Head::Operator(operator) if is_narrow => Source::Narrow(operator),
                Head::Operator(operator) => Source::Wide(operator),
                Head::Function(_) if term.operands.len() > FloatCall::MAX_ARGUMENTS => return None,
                Head::Function(function) => Source::Float(formula.float_call(function)?),
            };
            let operands = term.operands.iter().map(|atom| place_of(atom, &mut places, &mut steps)).collect();
            places.insert(Atom::Term { index, width }, steps.len());
            steps.push(Step { width, source, operands });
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
            Source::Float(call) if call.operation.kernel.is_some() => 4,
            Source::Float(_) | Source::Wide(_) => 64,
        };
        self.steps.iter().map(cost).sum()
    }

    /// Allocates the memory to run this tape in. Each thread needs its own.
    pub fn columns(&self) -> Columns<'_> {
        let column = |Step { width, source, .. }: &Step| {
            let value = if let Source::Constant(value) = source { value.clone() } else { Bits::zero(*width) };
            match value.to_u64().filter(|_| *width <= 64) {
                Some(value) => Column { narrow: vec![value; ROWS], wide: Vec::new() },
                None => Column { narrow: Vec::new(), wide: vec![value; ROWS] },
            }
        };
        Columns { tape: self, columns: self.steps.iter().map(column).collect() }
    }
}

/// The step that computes `atom`. A term has one already, and a number gets one at its first use.
fn place_of(atom: &Atom, places: &mut FxHashMap<Atom, usize>, steps: &mut Vec<Step>) -> usize {
    if let Atom::Number(number) = atom
        && !places.contains_key(atom)
    {
        places.insert(atom.clone(), steps.len());
        let source = Source::Constant(number.clone().into());
        steps.push(Step { width: number.width(), source, operands: vec![] });
    }
    places[atom]
}

impl Columns<'_> {
    /// The number of inputs in one run.
    pub const ROWS: usize = ROWS;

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
        let step = &self.tape.steps[self.tape.results[index]];
        let Source::Float(call) = &step.source else { return None };
        Some(call.evaluate(self.cells(step, row))?.1)
    }

    /// Computes the results from the variables. `None` if a float operation does not take its operands.
    pub fn run(&mut self) -> Option<()> {
        for (index, step) in self.tape.steps.iter().enumerate() {
            let mut column = std::mem::take(&mut self.columns[index]);
            match &step.source {
                Source::Variable | Source::Constant(_) => {}
                &Source::Narrow(operator) => self.narrow(operator, step, &mut column.narrow),
                &Source::Wide(operator) => {
                    column.fill(|row| Some(Bits::apply(operator, |at| self.cell(step.operands[at], row))))?;
                }
                Source::Float(call) => {
                    let typed = |&at: &usize| (self.tape.steps[at].width, &self.columns[at].narrow[..]);
                    let columns: SmallVec<[_; 4]> = step.operands.iter().map(typed).collect();
                    if call.on_columns(&columns, &mut column.narrow).is_none() {
                        column.fill(|row| Some(call.evaluate(self.cells(step, row))?.0))?;
                    }
                }
            }
            self.columns[index] = column;
        }
        Some(())
    }

    fn narrow(&self, operator: Operator, step: &Step, results: &mut [u64]) {
        let column = |index: usize| &self.columns[step.operands[index]].narrow[..];
        let (width, mask) = (step.width, low_mask(step.width));
        // Each operator gets a loop of its own, so that none has a branch in it.
        macro_rules! specialized {
            ($op:ident in $($known:ident)+) => {
                match $op {$(
                    BinaryOp::$known => {
                        zip([0, 1].map(column), results, |[a, b]| BinaryOp::$known.on_words(width, a, b) & mask)
                    }
                )+}
            };
        }
        match operator {
            Operator::Binary(op) => specialized!(op in Add Sub Mul UDiv URem And Or Xor Shl LShr AShr),
            Operator::Equal => zip([0, 1].map(column), results, |[a, b]| (a == b).into()),
            Operator::UnsignedLess => zip([0, 1].map(column), results, |[a, b]| (a < b).into()),
            Operator::IfThenElse => {
                zip([0, 1, 2].map(column), results, |[holds, a, b]| b ^ (a ^ b) & holds.wrapping_neg());
            }
            Operator::Extract { offset, .. } => zip([column(0)], results, |[whole]| whole >> offset & mask),
            Operator::Concat => {
                let shift = self.tape.steps[step.operands[1]].width;
                zip([0, 1].map(column), results, |[high, low]| high << shift | low);
            }
        }
    }

    /// The operands of `step` in `row`.
    #[inline]
    fn cells(&self, step: &Step, row: usize) -> impl Iterator<Item = Bits> {
        step.operands.iter().map(move |&operand| self.cell(operand, row))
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
