//! What a sweep covers.

use gisel_mir::{Function, Opcode};

use crate::Footprints;

/// Which probes `lint` and `Verifier::sweep` try. A list of opcodes converts into one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scope<'a> {
    /// The opcodes, or with none all that have rules, and the intrinsics too.
    pub opcodes: &'a [Opcode],
    /// Whether to leave out the probes that the last overlay does not change.
    pub only_changed: bool,
    /// Functions to try besides the probes, for the branches that those do not reach.
    pub functions: &'a [Function],
    /// What earlier sweeps have learnt, and where this one keeps what it learns.
    pub footprints: Option<&'a Footprints>,
    /// Whether `Verifier::sweep` may stop once it has found a fault.
    pub until_fault: bool,
    /// Whether `f16` and `bf16` are asked about even where no rule tells them from `s16`.
    pub(crate) all_halves: bool,
}

impl<'a, T: AsRef<[Opcode]> + ?Sized> From<&'a T> for Scope<'a> {
    fn from(opcodes: &'a T) -> Scope<'a> {
        Scope { opcodes: opcodes.as_ref(), ..Scope::default() }
    }
}
