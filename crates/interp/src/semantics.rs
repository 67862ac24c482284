//! How a target or an extension gives meaning to what it adds to MIR.

use std::sync::Arc;

use gisel_mir::{FloatFormat, Function, Inst, Opcode, Symbol};

use crate::columns::Kernel;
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

    /// What sets the address space `space` apart.
    fn address_space(&self, _space: u32) -> Option<AddressSpace> {
        None
    }

    /// These semantics on the subtarget whose features `has` knows. By default they are the same on all.
    fn on_subtarget(&self, _has: &dyn Fn(&str) -> bool) -> Option<Arc<dyn Semantics>> {
        None
    }

    /// The number of lanes in a wave, which is at most [`WAVE_LANES`](crate::WAVE_LANES), and that by default.
    fn wave_lanes(&self) -> Option<usize> {
        None
    }

    /// The name of what `inst` needs and the subtarget lacks.
    fn lacks(&self, _function: &Function, _inst: Inst) -> Option<String> {
        None
    }

    /// The physical register that `inst` [reads](Execution::entry_value) without naming it.
    fn hidden_input(&self, _function: &Function, _inst: Inst) -> Option<HiddenInput> {
        None
    }
}

/// What may be done with the accesses to one address space.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AddressSpace {
    /// The most bytes that one instruction is sure to reach. A volatile access of more may be split.
    pub widest_access: u32,
    /// Whether no other thread sees it, so that an atomic access is like a plain one.
    pub is_private: bool,
}

impl Default for AddressSpace {
    fn default() -> AddressSpace {
        AddressSpace { widest_access: 4, is_private: false }
    }
}

/// A register that the calling convention fills.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HiddenInput {
    /// Its name, without the `$`.
    pub register: String,
    /// The alignment of the address that it holds, or `None` if it holds none.
    pub alignment: Option<u64>,
}

impl HiddenInput {
    /// Describes the register `register`.
    pub fn new(register: impl Into<String>, alignment: Option<u64>) -> HiddenInput {
        HiddenInput { register: register.into(), alignment }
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

    fn address_space(&self, space: u32) -> Option<AddressSpace> {
        self.iter().find_map(|layer| layer.address_space(space))
    }

    fn on_subtarget(&self, has: &dyn Fn(&str) -> bool) -> Option<Arc<dyn Semantics>> {
        let layers = self.iter().map(|layer| layer.on_subtarget(has).unwrap_or_else(|| layer.clone()));
        Some(Arc::new(layers.collect::<Vec<_>>()))
    }

    fn wave_lanes(&self) -> Option<usize> {
        self.iter().find_map(|layer| layer.wave_lanes())
    }

    fn lacks(&self, function: &Function, inst: Inst) -> Option<String> {
        self.iter().find_map(|layer| layer.lacks(function, inst))
    }

    fn hidden_input(&self, function: &Function, inst: Inst) -> Option<HiddenInput> {
        self.iter().find_map(|layer| layer.hidden_input(function, inst))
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
    /// The nominal results of a float operation, for a column of arguments at a time.
    pub(crate) kernel: Option<Kernel>,
    /// Whether the results depend on the [`Approximation`](crate::Approximation).
    pub(crate) is_hardware_dependent: bool,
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
        Operation::rounded(move |[x], _| f(x))
    }

    /// The float nearest to `f` of two floats.
    pub fn binary_float(f: fn(f64, f64) -> f64) -> Operation {
        Operation::rounded(move |[a, b], _| f(a, b))
    }

    /// The float nearest to `f` of `N` floats and the result's format.
    pub fn rounded<const N: usize>(
        f: impl Fn([f64; N], FloatFormat) -> f64 + Copy + Send + Sync + 'static,
    ) -> Operation {
        let operation = Operation::float(move |e| {
            let (arguments, format) = (e.floats(), e.format());
            e.round(f(arguments, format))
        });
        operation.with_kernel(Kernel::rounding(f))
    }

    /// What hardware gives for a function of one float that it only estimates. `f` gets the float, its
    /// format, and the [bias](Element::bias).
    pub fn approximate(f: impl Fn(f64, FloatFormat, f64) -> f64 + Copy + Send + Sync + 'static) -> Operation {
        let operation = Operation::float(move |e| {
            let ([x], format) = (e.floats(), e.format());
            e.round(f(x, format, e.bias()))
        });
        operation.with_kernel(Kernel::approximating(f)).hardware_dependent()
    }

    /// Says that this operation asks for the [bias](Element::bias).
    #[must_use]
    pub fn hardware_dependent(self) -> Operation {
        Operation { is_hardware_dependent: true, ..self }
    }

    pub(crate) fn with_kernel(self, kernel: Kernel) -> Operation {
        Operation { kernel: Some(kernel), ..self }
    }

    /// Does something that both functions of a comparison must do alike, such as a call or a barrier.
    /// Its results are any, but the same in both.
    pub fn effect() -> Operation {
        Operation::lane(|step| step.run_opaque(true))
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
        Operation { body, whole_wave: WholeWave::Unmarked, kernel: None, is_hardware_dependent: false }
    }
}
