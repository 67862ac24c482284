//! Runs two functions on terms, and asks a solver for an input on which they differ.
//!
//! Each way through the branches is one question. Floating-point operations are unknown functions,
//! so splitting a vector can be proved, and an expansion cannot. A model is believed only once the
//! interpreter has confirmed it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gisel_interp::{Bits, Environment, FAST_MATH, Formula, Stop, Unit};
use gisel_mir::{ApInt, Flags, Symbol};

use crate::compare::{self, Pair};
use crate::{Case, Checker, Refutation, TestOptions};

const MAX_PATHS: usize = 64;
const MAX_BRANCHES_ON_A_PATH: usize = 16;

/// An SMT solver.
pub trait Solver {
    /// What the solver prints for an SMT-LIB script, or why it cannot be asked.
    fn run(&self, script: &str) -> Result<String, String>;
}

/// The result of an attempt at a proof.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Proof {
    /// The candidate is right on all inputs.
    Holds,
    /// It is wrong on this one.
    Fails(Box<Refutation>),
    /// There is no answer, for this reason.
    Unknown(String),
}

impl Checker<'_> {
    /// Asks `solver` about all inputs. An original that promises nothing is refined by anything,
    /// which [`Checker::test`] tells apart.
    pub fn prove(&self, solver: &dyn Solver, options: &TestOptions) -> Proof {
        if self.original.is_cross_lane() || self.candidate.is_cross_lane() {
            return Proof::Unknown("waves are only tested".to_owned());
        }
        if let Some(reason) =
            crate::flags::unfounded_promise(self.original.function(), self.candidate.function())
        {
            return Proof::Unknown(reason);
        }
        let mut pending = vec![Vec::new()];
        for _ in 0..MAX_PATHS {
            let Some(forced) = pending.pop() else { break };
            let symbols = Symbols { forced, implicit: self.implicit.clone(), ..Symbols::default() };
            match self.counterexample(&symbols, solver) {
                Ok(None) => {}
                Ok(Some(case)) => {
                    return match self.replay(&case) {
                        Some(mismatch) => Proof::Fails(self.refute(case, mismatch, options)),
                        None => Proof::Unknown(self.why_not_replayed().to_owned()),
                    };
                }
                Err(reason) => return Proof::Unknown(reason),
            }
            let taken: Vec<bool> = symbols.path.borrow().iter().map(|&(_, taken)| taken).collect();
            pending.extend((symbols.forced.len()..taken.len()).map(|at| [&taken[..at], &[true]].concat()));
        }
        if pending.is_empty() { Proof::Holds } else { Proof::Unknown(format!("more than {MAX_PATHS} paths")) }
    }

    fn why_not_replayed(&self) -> &'static str {
        let has_floats =
            |program: &gisel_interp::Program| program.function().insts().any(|it| program.is_float(it));
        if has_floats(&self.original) || has_floats(&self.candidate) {
            "it depends on floating-point arithmetic"
        } else {
            "it depends on an unknown function, or on the pieces of a volatile access"
        }
    }

    fn counterexample(&self, symbols: &Symbols, solver: &dyn Solver) -> Result<Option<Case>, String> {
        let wrong = self.violation(symbols).map_err(|stop| stop.to_string())?;
        let on_path =
            |all: Bits, (condition, taken): &(Bits, bool)| all.and(&condition.equals(&(*taken).into()));
        let wrong = symbols.path.borrow().iter().fold(wrong, on_path);
        if wrong.is_zero() {
            return Ok(None);
        }
        let asked = symbols.asked.borrow();
        let terms: String =
            asked.iter().flat_map(|(_, terms)| terms).map(|term| format!(" {term}")).collect();
        let script = format!(
            "(set-logic QF_UFBV)\n{}(assert (= {wrong} #b1))\n(check-sat)\n(get-value ({terms} true))\n",
            symbols.formula
        );
        let reply = solver.run(&script)?;
        match reply.split_whitespace().next() {
            Some("unsat") => Ok(None),
            Some("sat") => {
                read_model(&asked, &reply).map(Some).ok_or_else(|| "the solver gave no model".to_owned())
            }
            Some("timeout" | "unknown") => Err("the solver ran out of time".to_owned()),
            _ => Err(format!("the solver said {:?}", reply.lines().next().unwrap_or(""))),
        }
    }

    /// The condition under which the candidate is wrong, on the path that `symbols` steers along.
    fn violation(&self, symbols: &Symbols) -> Result<Bits, Stop> {
        let original = self.run_original(symbols, None);
        match &original.stop {
            None | Some(Stop::Trap) => {}
            Some(Stop::Undefined(..)) => return Ok(false.into()),
            Some(stop) => return Err(stop.clone()),
        }
        let candidate = self.run_candidate(symbols, None, &original);
        if let Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_))) = &candidate.stop {
            return Err(stop.clone());
        }
        let mut wrong = candidate.undefined.clone();
        let visit: &mut compare::Visitor = &mut |_, _, expected, actual| {
            wrong = wrong.or(&compare::violates(expected, actual));
            Ok(())
        };
        let pair = Pair { original: &original, candidate: &candidate, environment: symbols, is_wave: false };
        // One unknown address in each space stands for all.
        let spaces: BTreeMap<u32, u32> =
            pair.stores().map(|(space, address, _)| (space, address.width())).collect();
        let any_byte = |width: u32| symbols.formula.unknown("address", &[], width);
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
        let value = self.formula.unknown(name, arguments, width);
        let terms = [&value].into_iter().chain(arguments.iter().copied()).cloned().collect();
        let mut asked = self.asked.borrow_mut();
        if asked.iter().all(|(_, known)| known[0] != value) {
            asked.push((input, terms));
        }
        value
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
        self.formula.unknown(&format!("opaque {name}"), arguments, width)
    }

    fn exploited_flags(&self) -> Flags {
        FAST_MATH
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

/// The reply gives the terms' values in the order asked, each as `#x..` or `#b..` before a `)`.
fn read_model(asked: &[(Input, Vec<Bits>)], reply: &str) -> Option<Case> {
    let mut literals =
        reply.split('#').skip(1).filter_map(|rest| rest.split(')').next()?.split_at_checked(1));
    let mut case = Case::default();
    for (input, terms) in asked {
        let mut next = |term: &Bits| {
            let (radix, digits) = literals.next()?;
            ApInt::parse(term.width(), digits, if radix == "x" { 16 } else { 2 })
        };
        let value = next(&terms[0])?;
        match *input {
            Input::Register(name) => _ = case.inputs.registers.insert(name, vec![value]),
            Input::Byte(space) => {
                _ = case.inputs.memory.insert((space, next(&terms[1])?.low_u64()), value.low_u64() as u8)
            }
            // The candidate runs last, so its garbage is what stays.
            Input::Undef(index) => {
                let undef_bits = &mut case.inputs.undef_bits;
                undef_bits.resize(undef_bits.len().max(index + 1), ApInt::zero(1));
                undef_bits[index] = value;
            }
        }
    }
    Some(case)
}
