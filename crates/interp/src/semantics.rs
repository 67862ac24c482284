//! How a target or an extension gives meaning to what it adds to MIR.

use std::sync::Arc;

use gisel_mir::{Function, Inst};

use crate::{AddressSpace, Aperture, Bits, FloatMode, HiddenInput, Operation, Unavailable, Unit};

/// The meaning of a target's opcodes, intrinsics, machine instructions and registers.
///
/// Every method may answer `None`, which leaves the question to the next layer of a
/// `Vec<Arc<dyn Semantics>>`, and in the end to generic MIR.
pub trait Semantics: Send + Sync {
    /// What the opcode or intrinsic called `name` does.
    fn operation(&self, _name: &str) -> Option<Operation> {
        None
    }

    /// What `inst` does, where that depends on more than its name.
    #[doc(hidden)]
    fn meaning(&self, _function: &Function, _inst: Inst) -> Option<Meaning> {
        None
    }

    /// The parts of the physical register `name` (without its `$`), lowest first. By default a
    /// register is one part, as wide as the widest value that is copied to or from it.
    #[doc(hidden)]
    fn register(&self, _name: &str) -> Option<Vec<Unit>> {
        None
    }

    /// The mode in which `function` starts. By default denormals are kept.
    #[doc(hidden)]
    fn float_mode(&self, _function: &Function) -> Option<FloatMode> {
        None
    }

    /// The address space and address of the memory that `address` in `space` is another name for.
    /// By default address spaces are disjoint.
    #[doc(hidden)]
    fn alias(&self, _function: &Function, _space: u32, _address: &Bits) -> Option<(u32, Bits)> {
        None
    }

    /// The ranges of flat addresses that lead into other address spaces.
    #[doc(hidden)]
    fn apertures(&self, _function: &Function) -> Option<Vec<Aperture>> {
        None
    }

    /// What may be done with the accesses to the address space `space`.
    #[doc(hidden)]
    fn address_space(&self, _space: u32) -> Option<AddressSpace> {
        None
    }

    /// These semantics on the subtarget whose features `has` knows. By default they are the same on all.
    #[doc(hidden)]
    fn on_subtarget(&self, _has: &dyn Fn(&str) -> bool) -> Option<Arc<dyn Semantics>> {
        None
    }

    /// The number of lanes in a wave. The default and the maximum is 64.
    fn wave_lanes(&self) -> Option<usize> {
        None
    }

    /// What `inst` needs and the subtarget lacks.
    #[doc(hidden)]
    fn lacks(&self, _function: &Function, _inst: Inst) -> Option<Unavailable> {
        None
    }

    /// The physical register that `inst` [reads](crate::Execution::entry_value) without naming it.
    #[doc(hidden)]
    fn hidden_input(&self, _function: &Function, _inst: Inst) -> Option<HiddenInput> {
        None
    }
}

/// What one instruction does.
#[derive(Clone)]
pub enum Meaning {
    /// This.
    Operation(Operation),
    /// Nothing that a lane can see, whatever its operands say.
    Nothing,
    /// There is no model of it.
    Unknown,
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

    fn meaning(&self, function: &Function, inst: Inst) -> Option<Meaning> {
        self.iter().find_map(|layer| layer.meaning(function, inst))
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

    fn apertures(&self, function: &Function) -> Option<Vec<Aperture>> {
        self.iter().find_map(|layer| layer.apertures(function))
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

    fn lacks(&self, function: &Function, inst: Inst) -> Option<Unavailable> {
        self.iter().find_map(|layer| layer.lacks(function, inst))
    }

    fn hidden_input(&self, function: &Function, inst: Inst) -> Option<HiddenInput> {
        self.iter().find_map(|layer| layer.hidden_input(function, inst))
    }
}
