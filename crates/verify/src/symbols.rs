//! Runs functions on terms, and asks a solver about each path through their branches.

use std::cell::{Cell, RefCell};

use gisel_interp::{Bits, Environment, Formula, Inputs, Stop, Unit};
use gisel_mir::{ApInt, Symbol};
use indexmap::IndexMap;

use crate::Unproved;

const MAX_BRANCHES_ON_A_PATH: usize = 16;

/// How much is asked of a solver.
struct Limits {
    paths: usize,
    /// The bytes of all scripts together.
    size: usize,
}

const THOROUGH: Limits = Limits { paths: 64, size: usize::MAX };
const HASTY: Limits = Limits { paths: 16, size: 1 << 18 };

/// An SMT solver.
pub trait Solver {
    /// Runs an SMT-LIB script that ends in one `check-sat` and one `get-value`.
    fn run(&self, script: &str) -> Reply;

    /// Whether it gives up early, so that large questions and many paths are not worth asking about.
    fn is_hasty(&self) -> bool {
        false
    }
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

/// An environment in which the inputs are variables.
#[derive(Default)]
pub(crate) struct Symbols<'a> {
    formula: Formula,
    /// Numbers for the inputs, so that only what a run makes with [`Symbols::variable`] varies.
    given: Option<&'a dyn Environment>,
    /// Whether each floating-point operation has only the one result that the solver knows.
    pub has_exact_floats: Cell<bool>,
    /// The registers that are zero.
    implicit: &'a [Unit],
    /// The inputs that were read, each with its value and then its arguments.
    asked: RefCell<IndexMap<Bits, (Input, Vec<Bits>)>>,
    /// The first decisions to take. After those, branches are not taken.
    forced: Vec<bool>,
    path: RefCell<Vec<(Bits, bool)>>,
}

enum Input {
    Register(Symbol),
    Byte(u32),
    Undef(usize),
    Opaque(String),
}

impl Symbols<'_> {
    /// Inputs that meet the condition which `goal` gives for their path; `None` if there are none.
    pub fn satisfy(
        given: Option<&dyn Environment>,
        implicit: &[Unit],
        solver: Option<&dyn Solver>,
        goal: &dyn Fn(&Symbols) -> Result<Bits, Stop>,
    ) -> Result<Option<Inputs>, Unproved> {
        let is_hasty = solver.is_none_or(Solver::is_hasty);
        let Limits { paths, mut size } = if is_hasty { HASTY } else { THOROUGH };
        let (mut pending, mut questions) = (vec![Vec::new()], Vec::new());
        // A proof needs every path, but a counterexample only one. So those that can be run are asked about in any case.
        let mut obstacle = None;
        for _ in 0..paths {
            let Some(forced) = pending.pop() else { break };
            let symbols = Symbols { given, implicit, forced, ..Symbols::default() };
            let condition = goal(&symbols);
            let taken: Vec<bool> = symbols.path.borrow().iter().map(|&(_, taken)| taken).collect();
            pending
                .extend((symbols.forced.len()..taken.len()).rev().map(|at| [&taken[..at], &[true]].concat()));
            match condition.map(|condition| symbols.on_path(&condition)) {
                Err(stop) => obstacle = obstacle.or(Some(Unproved::Stopped(stop))),
                Ok(goal) if goal.is_zero() => {}
                Ok(goal) => {
                    let script = symbols.formula.script(&goal, &symbols.wanted());
                    let Some(rest) = size.checked_sub(script.len()) else {
                        obstacle = Some(Unproved::OverBudget);
                        break;
                    };
                    size = rest;
                    questions.push((script, goal, symbols));
                }
            }
        }
        for (script, goal, symbols) in questions {
            match solver.map_or(Reply::OutOfTime, |solver| symbols.ask(solver, &script, &goal)) {
                Reply::Unsat => {}
                Reply::Sat(values) => return symbols.inputs(values).map(Some).ok_or(Unproved::NoModel),
                Reply::OutOfTime | Reply::OutOfMemory if is_hasty => return Err(Unproved::OverBudget),
                Reply::OutOfTime => return Err(Unproved::OutOfTime),
                Reply::OutOfMemory => return Err(Unproved::OutOfMemory),
                Reply::BrokeDown(cause) => return Err(Unproved::BrokeDown(cause)),
            }
        }
        obstacle.or((!pending.is_empty()).then_some(Unproved::TooManyPaths(paths))).map_or(Ok(None), Err)
    }

    /// A variable that is no input.
    pub fn variable(&self, name: &str, width: u32) -> Bits {
        self.formula.uninterpreted(name, &[], width)
    }

    fn input(&self, input: Input, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let value = self.formula.uninterpreted(name, arguments, width);
        let entry = || (input, arguments.iter().copied().cloned().collect());
        self.asked.borrow_mut().entry(value.clone()).or_insert_with(entry);
        value
    }

    /// The numbers for the inputs, if there are some and `arguments` are numbers too.
    fn given_for(&self, arguments: &[&Bits]) -> Option<&dyn Environment> {
        self.given.filter(|_| arguments.iter().all(|it| it.to_int().is_some()))
    }

    /// The condition that `goal` holds on the path of the last run.
    fn on_path(&self, goal: &Bits) -> Bits {
        let and = |all: Bits, (condition, taken): &(Bits, bool)| all.and(&condition.equals(&(*taken).into()));
        self.path.borrow().iter().fold(goal.clone(), and)
    }

    /// The terms whose values make up an input.
    fn wanted(&self) -> Vec<Bits> {
        let asked = self.asked.borrow();
        asked
            .iter()
            .flat_map(|(value, (_, arguments))| [value].into_iter().chain(arguments))
            .cloned()
            .collect()
    }

    /// Runs `script`, in which floating-point operations are uninterpreted. If that meets `goal`, it asks again
    /// with IEEE's. Those mostly give only some of the results that a run may, and then cannot rule out a choice.
    fn ask(&self, solver: &dyn Solver, script: &str, goal: &Bits) -> Reply {
        let reply = solver.run(script);
        let is_open = matches!(reply, Reply::Sat(_)) && (self.given.is_none() || self.has_exact_floats.get());
        let exact = is_open.then(|| self.formula.script_with_floats(goal, &self.wanted())).flatten();
        match exact.map(|script| solver.run(&script)) {
            None | Some(Reply::OutOfTime | Reply::OutOfMemory) => reply,
            Some(better) => better,
        }
    }

    /// The inputs in which the terms that were asked for have `values`; `None` if some are missing.
    fn inputs(&self, values: Vec<ApInt>) -> Option<Inputs> {
        let (mut inputs, mut values) = (Inputs::default(), values.into_iter());
        for (term, (input, arguments)) in self.asked.borrow().iter() {
            let mut next = |term: &Bits| Some(values.next()?.zext(term.width()));
            let (value, arguments) =
                (next(term)?, arguments.iter().map(next).collect::<Option<Vec<ApInt>>>()?);
            match input {
                Input::Register(name) => _ = inputs.registers.insert(*name, vec![value]),
                Input::Byte(space) => {
                    _ = inputs.memory.insert((*space, arguments[0].low_u64()), value.low_u64() as u8)
                }
                // Both functions number their undefined values from 0. The candidate runs first, and its bits stay.
                &Input::Undef(index) if index == inputs.undef_bits.len() => inputs.undef_bits.push(value),
                Input::Undef(_) => {}
                Input::Opaque(name) => {
                    let arguments = Vec::from_iter(arguments.into_iter().map(Bits::from));
                    inputs
                        .opaque_results
                        .insert(Inputs::opaque_key(name, &Vec::from_iter(&arguments)), value);
                }
            }
        }
        Some(inputs)
    }
}

impl Environment for Symbols<'_> {
    fn register(&self, unit: Unit, lane: usize) -> Bits {
        match self.given {
            Some(given) => given.register(unit, lane),
            None if self.implicit.contains(&unit) => Bits::zero(unit.width),
            None => self.input(Input::Register(unit.name), &format!("${}", unit.name), &[], unit.width),
        }
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        let variable = || self.input(Input::Byte(space), &format!("memory {space}"), &[address], 8);
        self.given_for(&[address]).map_or_else(variable, |given| given.byte(space, address))
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        let variable = || self.input(Input::Undef(index), &format!("undef {index}"), &[], width);
        self.given.map_or_else(variable, |given| given.undef_bits(index, width))
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let variable =
            || self.input(Input::Opaque(name.to_owned()), &format!("opaque {name}"), arguments, width);
        self.given_for(arguments).map_or_else(variable, |given| given.opaque(name, arguments, width))
    }

    fn decide(&self, condition: &Bits) -> Option<bool> {
        let (mut path, opposite) = (self.path.borrow_mut(), condition.not());
        if let Some((known, taken)) = path.iter().find(|(known, _)| known == condition || *known == opposite)
        {
            return Some(*taken == (known == condition));
        }
        let taken =
            (path.len() < MAX_BRANCHES_ON_A_PATH).then(|| self.forced.get(path.len()) == Some(&true))?;
        path.push((condition.clone(), taken));
        Some(taken)
    }
}
