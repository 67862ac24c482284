//! The inputs of a run on terms, and the path that it takes.

use std::cell::{Cell, RefCell};

use gisel_interp::{Bits, Environment, Formula, Inputs, Unit};
use gisel_mir::{ApInt, Symbol};
use indexmap::IndexMap;

const MAX_BRANCHES_ON_A_PATH: usize = 16;

/// An environment in which the inputs are variables.
#[derive(Default)]
pub(crate) struct Symbols<'a> {
    pub formula: Formula,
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

impl<'a> Symbols<'a> {
    pub fn new(given: Option<&'a dyn Environment>, implicit: &'a [Unit], forced: Vec<bool>) -> Symbols<'a> {
        Symbols { given, implicit, forced, ..Symbols::default() }
    }

    /// For each branch that the run has decided freely, the decisions that lead the other way there.
    pub fn other_paths(&self) -> Vec<Vec<bool>> {
        let taken = Vec::from_iter(self.path.borrow().iter().map(|&(_, taken)| taken));
        (self.forced.len()..taken.len()).rev().map(|at| [&taken[..at], &[true]].concat()).collect()
    }

    /// Whether the inputs are variables.
    pub fn is_open(&self) -> bool {
        self.given.is_none()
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

    /// The condition under which a run leaves this path.
    pub fn off_path(&self) -> Bits {
        Bits::any_of(self.path.borrow().iter().map(|(condition, taken)| condition.xor(&(*taken).into())))
    }

    /// Forgets the inputs that `goal` does not depend on, and gives the terms whose values make up the others.
    pub fn inputs_of(&self, goal: &Bits) -> Vec<Bits> {
        let (mut asked, is_needed) = (self.asked.borrow_mut(), self.formula.parts_of(goal));
        asked.retain(|value, (input, _)| is_needed(value) || matches!(input, Input::Undef(_)));
        asked
            .iter()
            .flat_map(|(value, (_, arguments))| [value].into_iter().chain(arguments))
            .cloned()
            .collect()
    }

    /// The inputs in which the terms that were asked for have `values`; `None` if some are missing.
    pub fn inputs(&self, values: Vec<ApInt>) -> Option<Inputs> {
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
