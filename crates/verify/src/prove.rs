//! Runs two functions on terms, and asks a solver for an input on which they differ.
//!
//! Each path through the branches is one query. Floating-point operations are uninterpreted functions,
//! so splitting a vector can be proved, and an expansion cannot. A counterexample counts only once the
//! interpreter has confirmed it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gisel_interp::{Bits, Environment, FAST_MATH, Formula, Stop, Unit};
use gisel_mir::{ApInt, Symbol};

use crate::compare::{Pair, Visitor};
use crate::{Case, Checker, Refutation, TestOptions, Unproved, flags, mismatch};

const MAX_PATHS: usize = 64;
const MAX_BRANCHES_ON_A_PATH: usize = 16;

/// An SMT solver.
pub trait Solver {
    /// Runs an SMT-LIB script that ends in one `check-sat` and one `get-value`.
    fn run(&self, script: &str) -> Reply;
}

/// What a [`Solver`] made of a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The assertions cannot all hold.
    Unsat,
    /// They can. These are the bit vectors that `get-value` asked for, in order.
    Sat(Vec<ApInt>),
    /// It gave up, or was stopped at its time limit.
    OutOfTime,
    /// It reached its memory limit.
    OutOfMemory,
    /// It could not be started, died, or gave no answer that can be read. This is the cause, in words.
    BrokeDown(String),
}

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
    /// Asks `solver` about all inputs. This also holds, vacuously, if the original defines no output;
    /// [`Checker::test`] reports that case.
    pub fn prove(&self, solver: &dyn Solver, options: &TestOptions) -> Proof {
        let case = match self.counterexample(solver) {
            Ok(None) => return Proof::Holds,
            Ok(Some(case)) => case,
            Err(reason) => return Proof::Unknown(reason),
        };
        let has_floats = self.original.has_floats() || self.candidate.has_floats();
        match self.replay(&case) {
            Some(mismatch) => Proof::Fails(self.shrink(case, mismatch, options)),
            None if has_floats => Proof::Unknown(Unproved::DependsOnFloats),
            None => Proof::Unknown(Unproved::DependsOnOpaque),
        }
    }

    /// Goes through the paths, until the solver finds an input on which the candidate seems to be wrong.
    fn counterexample(&self, solver: &dyn Solver) -> Result<Option<Case>, Unproved> {
        if self.original.is_cross_lane() || self.candidate.is_cross_lane() {
            return Err(Unproved::CrossLane);
        }
        if let Some(reason) = flags::unjustified_flag(self.original.function(), self.candidate.function()) {
            return Err(Unproved::Invalid(reason));
        }
        let mut pending = vec![Vec::new()];
        for _ in 0..MAX_PATHS {
            let Some(forced) = pending.pop() else { break };
            let symbols = Symbols { forced, implicit: self.implicit.clone(), ..Symbols::default() };
            let wrong = self.violation(&symbols).map_err(Unproved::Stopped)?;
            if let Some(case) = symbols.solve(wrong, solver)? {
                return Ok(Some(case));
            }
            let taken: Vec<bool> = symbols.path.borrow().iter().map(|&(_, taken)| taken).collect();
            pending.extend((symbols.forced.len()..taken.len()).map(|at| [&taken[..at], &[true]].concat()));
        }
        if pending.is_empty() { Ok(None) } else { Err(Unproved::TooManyPaths(MAX_PATHS)) }
    }

    /// The condition under which the candidate is wrong, on the path that `symbols` chooses.
    fn violation(&self, symbols: &Symbols) -> Result<Bits, Stop> {
        let settings = Case { exploited_flags: FAST_MATH, ..Case::default() }.settings();
        let original = self.original.run(symbols, settings);
        match &original.stop {
            None | Some(Stop::Trap) => {}
            Some(Stop::Undefined(..)) => return Ok(false.into()),
            Some(stop) => return Err(*stop),
        }
        let candidate = self.run_candidate(symbols, settings, original.work);
        if let Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_))) = &candidate.stop {
            return Err(*stop);
        }
        let mut wrong = candidate.undefined.clone();
        let visit: &mut Visitor = &mut |_, ty, expected, actual| {
            wrong = wrong.or(&mismatch::violates(ty, expected, actual));
            Ok(())
        };
        let pair = Pair { original: &original, candidate: &candidate, environment: symbols, is_wave: false };
        // One symbolic address in each space stands for all.
        let spaces: BTreeMap<u32, u32> =
            pair.stores().map(|(space, address, _)| (space, address.width())).collect();
        let any_byte = |width: u32| symbols.formula.uninterpreted("address", &[], width);
        let memory =
            spaces.iter().try_for_each(|(&space, &width)| pair.memory(space, &any_byte(width), 1, visit));
        let is_unlike = memory.and_then(|()| pair.state_and_effects(visit)).is_err();
        let lone_writes =
            spaces.iter().flat_map(|(&space, &width)| pair.lone_writes(space, &any_byte(width)));
        let wrong = lone_writes.fold(wrong.or(&is_unlike.into()), |wrong, it| wrong.or(&it));
        Ok(wrong.and(&original.undefined.not()))
    }
}

/// An environment in which every input is a variable.
#[derive(Default)]
struct Symbols {
    formula: Formula,
    implicit: Vec<Unit>,
    /// The inputs that were read, each with the terms whose values a model must give.
    asked: RefCell<Vec<(Input, Vec<Bits>)>>,
    /// The first decisions to take. After those, branches are not taken.
    forced: Vec<bool>,
    path: RefCell<Vec<(Bits, bool)>>,
}

enum Input {
    Register(Symbol),
    Byte(u32),
    Undef(usize),
}

impl Symbols {
    fn input(&self, input: Input, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let value = self.formula.uninterpreted(name, arguments, width);
        let terms = [&value].into_iter().chain(arguments.iter().copied()).cloned().collect();
        let mut asked = self.asked.borrow_mut();
        if asked.iter().all(|(_, known)| known[0] != value) {
            asked.push((input, terms));
        }
        value
    }

    /// An input that takes the path of the last run and satisfies `goal`, if there is one.
    fn solve(&self, goal: Bits, solver: &dyn Solver) -> Result<Option<Case>, Unproved> {
        let on_path =
            |all: Bits, (condition, taken): &(Bits, bool)| all.and(&condition.equals(&(*taken).into()));
        let (goal, asked) = (self.path.borrow().iter().fold(goal, on_path), self.asked.borrow());
        if goal.is_zero() {
            return Ok(None);
        }
        let wanted: Vec<Bits> = asked.iter().flat_map(|(_, terms)| terms.clone()).collect();
        match solver.run(&self.formula.script(&goal, &wanted)) {
            Reply::Unsat => Ok(None),
            Reply::Sat(values) => case_of(&asked, values).map(Some).ok_or(Unproved::NoModel),
            Reply::OutOfTime => Err(Unproved::OutOfTime),
            Reply::OutOfMemory => Err(Unproved::OutOfMemory),
            Reply::BrokeDown(cause) => Err(Unproved::BrokeDown(cause)),
        }
    }
}

impl Environment for Symbols {
    fn register(&self, unit: Unit, _: usize) -> Bits {
        if self.implicit.contains(&unit) {
            return Bits::zero(unit.width);
        }
        self.input(Input::Register(unit.name), &format!("${}", unit.name), &[], unit.width)
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        self.input(Input::Byte(space), &format!("memory {space}"), &[address], 8)
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        self.input(Input::Undef(index), &format!("undef {index}"), &[], width)
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        self.formula.uninterpreted(&format!("opaque {name}"), arguments, width)
    }

    fn decide(&self, condition: &Bits) -> Option<bool> {
        let mut path = self.path.borrow_mut();
        if let Some(&(_, taken)) = path.iter().find(|(known, _)| known == condition) {
            return Some(taken);
        }
        let taken =
            (path.len() < MAX_BRANCHES_ON_A_PATH).then(|| self.forced.get(path.len()) == Some(&true))?;
        path.push((condition.clone(), taken));
        Some(taken)
    }
}

/// The input in which the terms that were `asked` for have `values`; `None` if some are missing.
fn case_of(asked: &[(Input, Vec<Bits>)], values: Vec<ApInt>) -> Option<Case> {
    let (mut case, mut values) = (Case::default(), values.into_iter());
    for (input, terms) in asked {
        let value = values.next()?.zext(terms[0].width());
        match *input {
            Input::Register(name) => _ = case.inputs.registers.insert(name, vec![value]),
            Input::Byte(space) => {
                _ = case.inputs.memory.insert((space, values.next()?.low_u64()), value.low_u64() as u8)
            }
            // Both functions number their undefined values from 0. The candidate runs last, so its bits stay.
            Input::Undef(index) => {
                let undef_bits = &mut case.inputs.undef_bits;
                undef_bits.resize(undef_bits.len().max(index + 1), ApInt::zero(1));
                undef_bits[index] = value;
            }
        }
    }
    Some(case)
}
