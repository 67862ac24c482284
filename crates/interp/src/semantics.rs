//! How a target or an extension gives meaning to what it adds to MIR.

use std::sync::Arc;

use gisel_mir::{Function, Opcode, Symbol};

use crate::{Bits, Element, Execution, FloatMode, Stop, Wave};

/// The meaning of a target's opcodes, intrinsics, machine instructions and registers.
///
/// Every method may answer `None`, which leaves the question to the next layer of a
/// `Vec<Arc<dyn Semantics>>`, and in the end to generic MIR.
pub trait Semantics: Send + Sync {
    /// What the opcode or intrinsic called `name` does.
    fn operation(&self, _name: &str) -> Option<Operation> {
        None
    }

    /// The parts of the physical register `name` (without its `$`), lowest first. By default a
    /// register is one part, as wide as the widest value that is copied to or from it.
    fn register(&self, _name: &str) -> Option<Vec<Unit>> {
        None
    }

    /// The mode in which `function` starts. By default denormals are kept.
    fn float_mode(&self, _function: &Function) -> Option<FloatMode> {
        None
    }

    /// The address space and address of the memory that `address` in `space` is another name for.
    /// By default address spaces are disjoint.
    fn alias(&self, _function: &Function, _space: u32, _address: &Bits) -> Option<(u32, Bits)> {
        None
    }
}

/// Generic MIR, with nothing added.
#[derive(Clone, Copy, Debug)]
pub struct Generic;

impl Semantics for Generic {}

/// Layers, of which the first that has an answer gives it.
impl Semantics for Vec<Arc<dyn Semantics>> {
    fn operation(&self, name: &str) -> Option<Operation> {
        self.iter().find_map(|layer| layer.operation(name))
    }

    fn register(&self, name: &str) -> Option<Vec<Unit>> {
        self.iter().find_map(|layer| layer.register(name))
    }

    fn float_mode(&self, function: &Function) -> Option<FloatMode> {
        self.iter().find_map(|layer| layer.float_mode(function))
    }

    fn alias(&self, function: &Function, space: u32, address: &Bits) -> Option<(u32, Bits)> {
        self.iter().find_map(|layer| layer.alias(function, space, address))
    }
}

/// A part of a physical register. Registers overlap by sharing units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The name, such as `vgpr0`.
    pub name: Symbol,
    /// The number of bits.
    pub width: u32,
    /// Whether all lanes of a wave share it.
    pub uniform: bool,
}

/// Which bits of a result an operand's unknown bits make unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// All of them.
    All,
    /// Those at and above the lowest unknown bit, as in a sum.
    Upward,
    /// Those at the same place, unless the other operand decides the bit alone.
    Bitwise,
    /// Those to which the operation moves them, for the first so many operands. All, for the others.
    Moved(usize),
}

/// What an instruction does. Its *arguments* are its explicit sources that are registers or numbers.
#[derive(Clone)]
pub struct Operation {
    pub(crate) body: Body,
    pub(crate) whole_wave: WholeWave,
}

pub(crate) type ElementFn = dyn Fn(&mut Element) -> Bits + Send + Sync;
type LaneFn = dyn Fn(&mut Execution) -> Result<(), Stop> + Send + Sync;
type WaveFn = dyn Fn(&mut Wave) -> Result<(), Stop> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Body {
    Elements(Domain, Arc<ElementFn>),
    Lane(Arc<LaneFn>),
    Wave(Arc<WaveFn>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Integer(Spread),
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WholeWave {
    Unmarked,
    Starts,
    Ends,
}

impl Operation {
    /// Computes each element of the result from the same elements of the arguments, with the
    /// operations of [`Bits`] alone, so that a solver can follow it.
    pub fn integer(spread: Spread, f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
        Operation::of(Body::Elements(Domain::Integer(spread), Arc::new(f)))
    }

    /// Computes each element from arguments that are numbers. To a solver it is an unknown function.
    pub fn float(f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
        Operation::of(Body::Elements(Domain::Float, Arc::new(f)))
    }

    /// The float nearest to `f` of one float.
    pub fn unary_float(f: fn(f64) -> f64) -> Operation {
        Operation::float(move |e| {
            let [x] = e.floats();
            e.round(f(x))
        })
    }

    /// The float nearest to `f` of two floats.
    pub fn binary_float(f: fn(f64, f64) -> f64) -> Operation {
        Operation::float(move |e| {
            let [a, b] = e.floats();
            e.round(f(a, b))
        })
    }

    /// Works on whole values, memory or control flow, once for each active lane.
    pub fn lane(f: impl Fn(&mut Execution) -> Result<(), Stop> + Send + Sync + 'static) -> Operation {
        Operation::of(Body::Lane(Arc::new(f)))
    }

    /// Works across the lanes of a wave, once for all of them.
    pub fn wave(f: impl Fn(&mut Wave) -> Result<(), Stop> + Send + Sync + 'static) -> Operation {
        Operation::of(Body::Wave(Arc::new(f)))
    }

    /// What a target-independent opcode does, for a target's instruction that does the same.
    pub fn generic(opcode: Opcode) -> Option<Operation> {
        crate::generic::operation(opcode)
    }

    /// Makes the instructions that compute this one's arguments run with every lane active, back to
    /// those that [start](Operation::starts_whole_wave) such a region.
    #[must_use]
    pub fn ends_whole_wave(self) -> Operation {
        Operation { whole_wave: WholeWave::Ends, ..self }
    }

    /// Keeps this instruction, and what computes its arguments, under the execution mask. It is to
    /// set its result in all lanes.
    #[must_use]
    pub fn starts_whole_wave(self) -> Operation {
        Operation { whole_wave: WholeWave::Starts, ..self }
    }

    fn of(body: Body) -> Operation {
        Operation { body, whole_wave: WholeWave::Unmarked }
    }
}
